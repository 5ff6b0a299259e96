/* The hosts and the budgets, and the state from which every play starts. */
#include "parts.h"

#include "midwatch/base/text.h"
#include "midwatch/model/quantity.h"

#include <string.h>

enum {
    /* The node controller looks every five seconds. */
    LONGEST_UNTAINTING = MINUTE
};

static void add_host(struct world *world, const struct object *node)
{
    struct host *host = arena_alloc(world->arena, sizeof *host);
    host->node = node;
    host->index = world->hosts.count;
    host->node_is_down = object_condition(node, "Ready") != NULL && !node_is_ready(node);
    host->is_just_back =
        node_is_ready(node) &&
        !diagnosis_past(world->diagnosis, node_readiness_changed(node) + LONGEST_UNTAINTING);
    host->node_is_cordoned = node_is_cordoned(node);
    list_push(&world->hosts, world->arena, host);
    map_put(&world->hosts_by_name, world->arena, node->ref.name, host);
    if (object_has_label(node, "karpenter.sh/nodepool"))
        world->autoscaler = "Karpenter";
}

static void mark_in_flight(struct world *world)
{
    LIST_EACH (const struct rollout, rollout, &world->diagnosis->report->rollouts) {
        if (!text_is(rollout->ref.cluster, world->diagnosis->cluster->name))
            continue;
        LIST_EACH (const struct step, step, &rollout->steps) {
            struct host *host = map_get(&world->hosts_by_name, text_or(step->node, step->name));
            if (host != NULL && step->state == STEP_ACTIVE)
                host->is_in_flight = true;
        }
    }
}

void world_build(struct world *world)
{
    const struct list *nodes = diagnosis_objects(world->diagnosis, &kind_node);
    LIST_EACH (const struct object, node, nodes) {
        object_prefetch(list_at(nodes, node_index + 1));
        add_host(world, node);
    }
    mark_in_flight(world);
    LIST_EACH (const struct turn, turn, &world->scenario->turns) {
        struct host *host = map_get(&world->hosts_by_name, turn->node);
        if (host == NULL || host->turn != NULL)
            continue;
        host->turn = turn;
        world->tier_sizes[turn->tier]++;
        host->is_in_flight |= turn->has_begun;
        list_push(&world->targets, world->arena, host);
    }
    LIST_EACH (struct host, host, &world->hosts)
        host->is_down = host->node_is_down && !host->is_in_flight;
}

/* What a node does not state is no limit. Only an extended resource is lacking when not named. */
static void measure_host(struct world *world, struct host *host)
{
    const struct doc *allocatable = object_at(host->node, "status.allocatable");
    size_t size = world->resources.count * sizeof *host->free;
    host->capacity = arena_alloc(world->arena, size);
    host->free = arena_alloc(world->arena, size);
    LIST_EACH (const char, resource, &world->resources) {
        const struct doc *amount = doc_get(allocatable, resource);
        bool is_unknown = allocatable == NULL || (amount == NULL && !text_has(resource, "/"));
        host->capacity[resource_index] =
            is_unknown ? INT64_MAX / 2 : quantity_parse(resource, doc_value(amount));
    }
}

/* The API server goes by the status, which also counts pods that a dump may lack. */
static void read_status(struct budget *budget)
{
    const struct object *object = budget->object;
    int allowed = object_count(object, "status.disruptionsAllowed", 0);
    budget->desired = object_count(object, "status.desiredHealthy", 0);
    budget->healthy_now =
        allowed > 0 ? budget->desired + allowed : object_count(object, "status.currentHealthy", 0);
    bool has_failed =
        text_is(doc_text(object_condition(object, "DisruptionAllowed"), "reason"), "SyncFailed");
    bool counts_none = doc_integer(object->doc, "status.expectedPods", 1) <= 0;
    budget->is_frozen = allowed == 0 && (has_failed || counts_none);
    if (allowed == 0 && !budget->is_frozen)
        budget->healthy_now = MIN(budget->healthy_now, budget->desired);
}

/*
 * An eviction shows in the budget, in the evicted pod and in its replacement at different moments.
 * In between, a pod is missing from the counts, though the budget was open just before.
 */
static int count_in_transit(const struct world *world, const struct budget *budget)
{
    int64_t closed = condition_time(object_condition(budget->object, "DisruptionAllowed"));
    if (budget->is_frozen || budget->healthy_now > budget->desired ||
        diagnosis_past(world->diagnosis, closed + LONGEST_START))
        return 0;
    int missing = object_count(budget->object, "status.expectedPods", 0) - budget->healthy_now;
    int needed = budget->desired + 1 - budget->healthy_now;
    LIST_EACH (const struct pod, pod, &budget->pods) {
        missing -= pod->health != HEALTH_READY;
        needed -= pod->health == HEALTH_STARTING;
    }
    return MAX(MIN(missing, needed), 0);
}

static bool some_node_is_in_flight(const struct world *world)
{
    LIST_EACH (const struct host, host, &world->hosts) {
        if (host->is_in_flight)
            return true;
    }
    return false;
}

static void gather_budgets(struct world *world)
{
    bool is_under_way = some_node_is_in_flight(world);
    LIST_EACH (const struct object, object, diagnosis_objects(world->diagnosis, &kind_budget)) {
        /* Longhorn and KubeVirt keep these closed on purpose. Their own rules decide. */
        if (text_starts(object->ref.name, "instance-manager-") ||
            !text_empty(object_owner(object, "VirtualMachineInstance")))
            continue;
        struct budget *budget = arena_alloc(world->arena, sizeof *budget);
        budget->object = object;
        read_status(budget);
        list_push(&world->budgets, world->arena, budget);
        struct list shapes =
            shapes_matching(world, object->ref.namespace, object_at(object, "spec.selector"));
        LIST_EACH (struct shape, shape, &shapes) {
            list_push(&shape->budgets, world->arena, budget);
            shape_add_pods(world, &budget->pods, shape);
        }
        budget->in_transit = is_under_way ? count_in_transit(world, budget) : 0;
    }
}

void world_gather(struct world *world)
{
    list_push(&world->resources, world->arena, "pods");
    list_push(&world->resources, world->arena, "cpu");
    list_push(&world->resources, world->arena, "memory");
    pods_gather(world);
}

void world_link(struct world *world)
{
    LIST_EACH (struct host, host, &world->hosts)
        measure_host(world, host);
    gather_budgets(world);
    constraints_spread_repulsion(world);
}

void host_load(struct host *host, const struct pod *pod, int sign)
{
    const struct shape *shape = pod->shape;
    for (size_t i = 0; i < shape->demand_count; i++)
        host->free[shape->demands[i].resource] -= sign * shape->demands[i].amount;
}

static void reset_pod(struct world *world, struct pod *pod)
{
    pod->host = pod->home;
    pod->leaving = NULL;
    pod->is_healthy = pod->health == HEALTH_READY;
    pod->will_work = pod->health != HEALTH_UNREADY;
    pod->has_moved = false;
    pod->is_awaited = false;
    pod->refused_at = 0;
    if (pod->host != NULL) {
        host_load(pod->host, pod, 1);
        list_push(&pod->host->pods, world->arena, pod);
    }
}

void world_reset(struct world *world)
{
    LIST_EACH (struct host, host, &world->hosts) {
        memcpy(host->free, host->capacity, world->resources.count * sizeof *host->free);
        host->is_cordoned = host->node_is_cordoned && !host->is_in_flight;
        host->pods.count = 0;
        host->awaited = 0;
        host->is_refused = false;
    }
    LIST_EACH (struct pod, pod, &world->pods)
        reset_pod(world, pod);
    LIST_EACH (struct budget, budget, &world->budgets) {
        budget->healthy = budget->healthy_now;
        budget->held.count = 0;
    }
    LIST_EACH (struct workload, workload, &world->workloads) {
        workload->healthy = workload->healthy_now;
        workload->was_down = false;
    }
    world->openings.count = 0;
    world->work += world->hosts.count + world->pods.count;
}

/* Knuth's linear congruential generator, whose upper bits are the good ones. */
size_t world_random(struct world *world, size_t count)
{
    world->random = world->random * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return (size_t)(((world->random >> 32) * count) >> 32);
}
