/*
 * The hangs that need no play. The world is made as kind as it can ever be: every pod that a drain
 * may take is gone, and every node of the rollout is open. What fits nowhere then never will.
 */
#include "parts.h"

#include "midwatch/base/clock.h"
#include "midwatch/diagnose/disruption.h"

enum {
    /* Beyond the end of its grace period. */
    LONGEST_TERMINATION = 10 * MINUTE
};

static bool is_movable(const struct pod *pod)
{
    return pod->home != NULL && drain_takes(pod->home, pod);
}

static void clear_the_way(struct world *world)
{
    LIST_EACH (struct host, host, &world->targets)
        host->is_cordoned = false;
    LIST_EACH (struct pod, pod, &world->pods) {
        if (is_movable(pod)) {
            host_load(pod->home, pod, -1);
            pod->host = NULL;
        }
    }
}

/* An unready pod gets a new chance only by being evicted. */
static int most_healthy(struct world *world, const struct budget *budget)
{
    int healthy = budget->healthy_now + budget->in_transit;
    int replaceable = 0;
    bool one_can_go = false;
    LIST_EACH (struct pod, pod, &budget->pods) {
        if (pod->health == HEALTH_STARTING) {
            healthy +=
                pod->home != NULL || (!pod->is_unplaceable && fit_is_conceivable(world, pod));
        } else if (pod->health == HEALTH_UNREADY && pod->fate == FATE_REPLACED && is_movable(pod)) {
            replaceable += pod->workload->healthy_now > 0;
            one_can_go |= eviction_budget(pod->home, pod) == NULL;
        }
    }
    return healthy + (one_can_go || budget_lets_go(budget, healthy, false) ? replaceable : 0);
}

static bool is_guarded(const struct pod *pod, const struct budget *budget)
{
    return is_movable(pod) && pod->shape->budgets.count == 1 &&
           eviction_budget(pod->home, pod) == budget;
}

static bool stays_away(struct world *world, struct pod *pod)
{
    return pod->fate == FATE_LOST || pod->fate == FATE_RETURNS ||
           (pod->fate != FATE_MIGRATES && !fit_is_conceivable(world, pod));
}

/* Each ready pod that cannot be replaced while its node is closed uses up one disruption. */
static void prove_by_budget(struct world *world, struct budget *budget, int *spent)
{
    int healthy = most_healthy(world, budget);
    LIST_EACH (struct pod, pod, &budget->pods) {
        if (!is_guarded(pod, budget))
            continue;
        bool is_ready = pod->health == HEALTH_READY;
        int *spent_here = &spent[pod->home->index];
        bool is_stuck = is_ready && budget_lets_go(budget, healthy, true) && stays_away(world, pod);
        if (!budget_lets_go(budget, healthy - (is_stuck ? *spent_here : 0), is_ready))
            hang_note(world, pod->home, pod, OBSTACLE_BUDGET, is_stuck ? pod : NULL)->is_proven =
                true;
        *spent_here += is_stuck;
    }
    LIST_EACH (const struct pod, pod, &budget->pods) {
        if (pod->home != NULL)
            spent[pod->home->index] = 0;
    }
}

/* Any pod can protect its node, even one that the drain would leave alone. */
static bool is_protected(struct world *world, const struct pod *pod)
{
    const struct drain_options *drain = pod->home->turn->drain;
    return drain != NULL && drain->heeds_do_not_disrupt &&
           blocker_in_pod(world->diagnosis, pod->object).type != BLOCKER_NONE;
}

static void prove_by_pod(struct world *world, struct pod *pod)
{
    struct host *host = pod->home;
    enum obstacle refusal = drain_refusal_of(host, pod);
    if (refusal != OBSTACLE_NONE)
        hang_note(world, host, pod, refusal, NULL)->is_proven = true;
    if (is_protected(world, pod))
        hang_note(world, host, pod, OBSTACLE_DO_NOT_DISRUPT, NULL)->is_proven = true;
    if (!drain_takes(host, pod))
        return;
    enum obstacle obstacle = eviction_obstacle(host, pod);
    if (obstacle == OBSTACLE_NONE && eviction_awaits_migration(host, pod) &&
        !fit_is_conceivable(world, pod))
        obstacle = OBSTACLE_NO_PLACE_FOR_VM;
    if (obstacle == OBSTACLE_NONE && host->turn->drain->lists_again && pod->fate == FATE_REPLACED &&
        pod->shape->ignores_cordon)
        obstacle = OBSTACLE_COMES_BACK;
    if (obstacle != OBSTACLE_NONE && obstacle != OBSTACLE_BUDGET)
        hang_note(world, host, pod, obstacle, NULL)->is_proven = true;
}

/* On a node that is down no pod ends, and that has a finding of its own. */
static void prove_by_termination(struct world *world, struct host *host,
                                 const struct object *object)
{
    struct pod pod = {.object = object, .fate = pod_fate(world, object)};
    int64_t due = doc_time(object->doc, "metadata.deletionTimestamp");
    if (drain_takes(host, &pod) && !host->turn->drain->skips_terminating && !host->is_down &&
        diagnosis_past(world->diagnosis, due + LONGEST_TERMINATION))
        hang_note(world, host, arena_copy(world->arena, &pod, sizeof pod), OBSTACLE_TERMINATING,
                  NULL)
            ->is_proven = true;
}

void prove_hangs(struct world *world)
{
    world_reset(world);
    clear_the_way(world);
    LIST_EACH (struct host, host, &world->targets) {
        LIST_EACH (const struct object, object, &host->terminating)
            prove_by_termination(world, host, object);
        LIST_EACH (struct pod, pod, &host->residents)
            prove_by_pod(world, pod);
    }
    int *spent = arena_alloc(world->arena, world->hosts.count * sizeof *spent);
    LIST_EACH (struct budget, budget, &world->budgets)
        prove_by_budget(world, budget, spent);
}
