/* What a rehearsal needs to know of each pod: whose it is, how it fares, and what replaces it. */
#include "parts.h"

#include "midwatch/base/clock.h"
#include "midwatch/base/text.h"
#include "midwatch/diagnose/kinds.h"
#include "midwatch/diagnose/matching.h"
#include "midwatch/model/placement.h"

#include <stdlib.h>
#include <string.h>

bool pod_belongs_to_job(const struct pod *pod)
{
    return text_is(doc_text(pod_controller(pod->object), "kind"), kind_job.name);
}

const struct object *pod_virtual_machine(const struct world *world, const struct object *pod)
{
    return diagnosis_find(world->diagnosis, &kind_virtual_machine, pod->ref.namespace,
                          object_owner(pod, kind_virtual_machine.name));
}

static bool has_own_budget(const struct world *world, const struct object *launcher)
{
    struct list budgets = budgets_of(world->diagnosis, launcher);
    LIST_EACH (const struct object, budget, &budgets) {
        if (!text_empty(object_owner(budget, kind_virtual_machine.name)))
            return true;
    }
    return false;
}

/* A VM that is not migrated is shut down, and its VirtualMachine starts it again. */
static enum fate fate_of_launcher(const struct world *world, const struct object *pod)
{
    const struct object *vm = pod_virtual_machine(world, pod);
    const char *strategy = object_text(vm, "spec.evictionStrategy");
    bool must_migrate =
        text_is(strategy, "LiveMigrate") || (text_empty(strategy) && has_own_budget(world, pod));
    if (condition_is(object_condition(vm, "LiveMigratable"), "False"))
        return must_migrate ? FATE_IMMOVABLE : FATE_REPLACED;
    bool migrates = must_migrate || vm == NULL || text_is(strategy, "LiveMigrateIfPossible");
    return migrates ? FATE_MIGRATES : FATE_REPLACED;
}

enum fate pod_fate(const struct world *world, const struct object *pod)
{
    const struct doc *owner = pod_controller(pod);
    const char *kind = doc_text(owner, "kind");
    if (object_has_annotation(pod, "kubernetes.io/config.mirror"))
        return FATE_STATIC;
    if (text_is(kind, "DaemonSet"))
        return FATE_DAEMON;
    if (text_is(kind, kind_virtual_machine.name))
        return fate_of_launcher(world, pod);

    /* OpenShift's guard pods have no owner. They stand for the static pods, in their budgets. */
    bool is_guard =
        text_starts(pod->ref.namespace, "openshift-") && text_is(object_label(pod, "app"), "guard");
    if (is_guard || text_is(kind, kind_longhorn_instance_manager.name))
        return FATE_RETURNS;
    return owner != NULL ? FATE_REPLACED : FATE_LOST;
}

static bool has_failed_to_start(const struct doc *statuses)
{
    DOC_EACH (status, statuses) {
        const char *reason = doc_text(status, "state.waiting.reason");
        if (doc_integer(status, "restartCount", 0) > 0 ||
            !text_is_any(text_or(reason, "PodInitializing"), "ContainerCreating|PodInitializing"))
            return true;
    }
    return false;
}

static enum health health_of(const struct world *world, const struct pod *pod)
{
    const struct object *object = pod->object;
    const struct doc *ready = object_condition(object, "Ready");
    if (pod->home == NULL || object_deleting(object))
        return HEALTH_STARTING;
    if (ready != NULL ? condition_is(ready, "True") : !pod->is_unstarted)
        return HEALTH_READY;
    if (pod->home->is_in_flight)
        return HEALTH_STARTING;
    if (has_failed_to_start(object_at(object, "status.containerStatuses")) ||
        has_failed_to_start(object_at(object, "status.initContainerStatuses")))
        return HEALTH_UNREADY;
    return diagnosis_past(world->diagnosis, object_created(object) + LONGEST_START)
               ? HEALTH_UNREADY
               : HEALTH_STARTING;
}

/* A Deployment's ReplicaSets are named after it, and their pods say with which suffix. */
static const char *workload_name(struct arena *arena, const struct object *pod)
{
    const char *name = text_or(doc_text(pod_controller(pod), "name"), pod->ref.name);
    const char *hash = object_label(pod, "pod-template-hash");
    if (text_empty(hash) || !text_has(name, "-") || !text_is(text_tail(name, '-'), hash))
        return name;
    return arena_slice(arena, name, strlen(name) - strlen(hash) - 1);
}

static struct workload *workload_of(struct world *world, struct map *known,
                                    const struct object *pod)
{
    const struct pod *before = list_last(&world->pods);
    if (before != NULL && pod_controller(pod) != NULL &&
        text_is(before->object->ref.namespace, pod->ref.namespace) &&
        doc_identical(pod_controller(before->object), pod_controller(pod)))
        return before->workload;

    const char *key = key_of(world->arena, pod->ref.namespace, workload_name(world->arena, pod));
    const char *id =
        arena_printf(world->arena, "%s %s", doc_text(pod_controller(pod), "kind"), key);
    struct workload *workload = map_get(known, id);
    if (workload == NULL) {
        workload = arena_alloc(world->arena, sizeof *workload);
        workload->key = key;
        map_put(known, world->arena, id, workload);
        list_push(&world->workloads, world->arena, workload);
    }
    return workload;
}

/* Notes what it waits for or would lose, and returns the volumes that tie it to some nodes. */
static struct list read_volumes(struct world *world, struct pod *pod)
{
    const struct doc *scheduled =
        pod->home == NULL ? object_condition(pod->object, "PodScheduled") : NULL;
    struct list local = {0};
    pod->is_unplaceable = text_is(doc_text(scheduled, "reason"), "SchedulingGated");
    DOC_EACH (entry, object_at(pod->object, "spec.volumes")) {
        pod->has_empty_dir |= doc_at(entry, "emptyDir") != NULL;
        const char *name = doc_text(entry, "persistentVolumeClaim.claimName");
        if (text_empty(name))
            continue;
        const struct object *claim =
            diagnosis_find(world->diagnosis, &kind_claim, pod->object->ref.namespace, name);
        const struct object *volume = diagnosis_find(world->diagnosis, &kind_volume, "",
                                                     object_text(claim, "spec.volumeName"));
        pod->is_unplaceable |= claim != NULL && text_empty(object_text(claim, "spec.volumeName")) &&
                               text_has(doc_text(scheduled, "message"), "unbound");
        if (volume_node_terms(volume) != NULL)
            list_push(&local, world->arena, volume);
    }
    return local;
}

static void add_pod(struct world *world, struct map *workloads, const struct object *object)
{
    const char *node = object_text(object, "spec.nodeName");
    struct host *home = map_get(&world->hosts_by_name, node);
    if (pod_is_finished(object) || (home == NULL && !text_empty(node)))
        return;

    /* Other controllers have made the replacement of a terminating pod already. */
    if (object_deleting(object)) {
        if (home != NULL)
            list_push(&home->terminating, world->arena, object);
        if (text_empty(object_owner(object, kind_stateful_set.name)))
            return;
        home = NULL;
    }

    struct pod *pod = arena_alloc(world->arena, sizeof *pod);
    pod->object = object;
    pod->home = home;
    pod->is_unstarted = text_is(object_text(object, "status.phase"), "Pending");
    pod->fate = pod_fate(world, object);
    pod->health = health_of(world, pod);
    struct list volumes = read_volumes(world, pod);
    pod->shape = shape_of(world, object, &volumes);
    pod->workload = workload_of(world, workloads, object);
    pod->workload->healthy_now += pod->health == HEALTH_READY;
    list_push(&pod->workload->pods, world->arena, pod);
    list_push(&pod->shape->pods, world->arena, pod);
    list_push(&world->pods, world->arena, pod);
    if (home != NULL)
        list_push(&home->residents, world->arena, pod);
    if (text_has(object->ref.name, "cluster-autoscaler") && pod->health == HEALTH_READY)
        world->autoscaler = "the cluster autoscaler";
}

static int by_ordinal(const void *left, const void *right)
{
    long a = strtol(text_tail(((const struct pod *)left)->object->ref.name, '-'), NULL, 10);
    long b = strtol(text_tail(((const struct pod *)right)->object->ref.name, '-'), NULL, 10);
    return (a > b) - (a < b);
}

static void order_stateful_set(const struct world *world, struct workload *workload)
{
    const struct object *first = ((const struct pod *)workload->pods.items[0])->object;
    const struct object *set =
        diagnosis_find(world->diagnosis, &kind_stateful_set, first->ref.namespace,
                       object_owner(first, kind_stateful_set.name));
    if (!text_is(object_text(set, "spec.podManagementPolicy"), "OrderedReady"))
        return;
    list_sort(&workload->pods, by_ordinal);
    LIST_EACH (struct pod, pod, &workload->pods)
        pod->predecessor = pod_index > 0 ? workload->pods.items[pod_index - 1] : NULL;
}

void pods_gather(struct world *world)
{
    struct map workloads = {0};
    const struct list *objects = diagnosis_objects(world->diagnosis, &kind_pod);
    LIST_EACH (const struct object, object, objects) {
        object_prefetch(list_at(objects, object_index + 1));
        add_pod(world, &workloads, object);
    }
    LIST_EACH (struct workload, workload, &world->workloads)
        order_stateful_set(world, workload);
}

struct pod *pod_awaited_predecessor(const struct pod *pod)
{
    struct pod *lowest = NULL;
    struct pod *before = pod->has_moved ? pod->predecessor : NULL;
    for (; before != NULL; before = before->predecessor) {
        if (!before->is_healthy)
            lowest = before;
    }
    return lowest;
}
