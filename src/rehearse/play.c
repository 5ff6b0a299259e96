/*
 * One play of the rollout. Nothing fixes the order of the nodes, of the evictions or of the
 * scheduler's work, so each play draws its own. A node hangs when nothing more can happen; it is
 * then backed out, so that the play shows what comes after it too.
 */
#include "play.h"

enum {
    USUAL_PLAYS = 200,
    /* While every play has hung, more are spent on looking for a way through. */
    MOST_PLAYS = 2000,
    PLAYS_FOR_CERTAINTY = 100,
    /* In steps of a few nanoseconds: for further plays, and for the first. */
    USUAL_WORK = 10 * 1000 * 1000,
    MOST_WORK = 400 * 1000 * 1000,
    WORK_OF_A_MOVE = 20,
};

static bool may_start_node(const struct play *play)
{
    const struct host *next = list_at(&play->order, play->started);
    const struct host *at_work = list_at(&play->active, 0);
    if (next == NULL || at_work == NULL || next->turn->has_begun)
        return next != NULL;
    return next->turn->tier == at_work->turn->tier &&
           play->active.count < (size_t)next->turn->at_once;
}

/* MOVE_COUNT if nothing can happen. */
static enum move draw_move(struct play *play)
{
    bool can_place = play->queue.count > 0 || (play->waiting.count > 0 && play->has_changed);
    play->is_settling &= can_place && play->is_lifelike;
    const bool can_happen[MOVE_COUNT] = {
        [MOVE_START_NODE] = may_start_node(play) && !play->is_settling,
        [MOVE_EVICT_POD] = play->evictions.count > 0,
        [MOVE_PLACE_POD] = can_place,
        [MOVE_POD_IS_GONE] = play->leaving.count > 0,
        [MOVE_FINISH_NODE] = play->drained.count > 0,
    };
    size_t total = 0;
    for (enum move move = 0; move < MOVE_COUNT; move++)
        total += can_happen[move] ? play->weights[move] : 0;
    size_t drawn = world_random(play->world, total);
    for (enum move move = 0; move < MOVE_COUNT; move++) {
        size_t weight = can_happen[move] ? play->weights[move] : 0;
        if (drawn < weight)
            return move;
        drawn -= weight;
    }
    return MOVE_COUNT;
}

static int by_stage(const void *left, const void *right)
{
    const struct turn *a = ((const struct host *)left)->turn;
    const struct turn *b = ((const struct host *)right)->turn;
    return a->has_begun != b->has_begun ? b->has_begun - a->has_begun : (int)a->tier - (int)b->tier;
}

/*
 * In every second play an upgrade takes far longer than a placement, and the nodes of a wave start
 * together or a moment apart. The others try any pace and any placement.
 */
static void set_pace(struct play *play)
{
    struct world *world = play->world;
    play->is_lifelike = world->plays % 2 == 0;
    if (play->is_lifelike) {
        play->weights[MOVE_START_NODE] = world->plays % 4 == 0 ? 1 << 30 : 1 << 19;
        play->weights[MOVE_EVICT_POD] = 1U << (19 + world_random(world, 6));
        play->weights[MOVE_PLACE_POD] = 1 << 20;
        play->weights[MOVE_POD_IS_GONE] = 1 << 20;
        play->weights[MOVE_FINISH_NODE] = 1;
        return;
    }
    for (enum move move = 0; move < MOVE_COUNT; move++)
        play->weights[move] = 1U << world_random(world, 12);
}

static void set_up(struct play *play)
{
    struct world *world = play->world;
    world_reset(world);
    set_pace(play);
    play->started = 0;
    play->waiting.count = 0;
    play->has_hung = false;
    for (size_t i = play->order.count; i > 1; i--) {
        size_t other = world_random(world, i);
        void *host = play->order.items[other];
        play->order.items[other] = play->order.items[i - 1];
        play->order.items[i - 1] = host;
    }
    list_sort(&play->order, by_stage);

    /* In one play of eight, a lifelike one, the pods that are on their way never get ready. */
    bool starts_succeed = world->plays % 8 != 2;
    LIST_EACH (struct budget, budget, &world->budgets)
        budget->healthy += starts_succeed ? budget->in_transit : 0;
    LIST_EACH (struct pod, pod, &world->pods) {
        bool stays_refused =
            pod->is_unplaceable || (pod->is_in_doubt && world_random(world, 2) == 0);
        if (pod->host == NULL && !stays_refused)
            list_push(&play->queue, world->arena, pod);
        else if (pod->host != NULL && pod->health == HEALTH_STARTING)
            pod_set_health(pod, pod->will_work = starts_succeed);
    }
}

static void sum_up(const struct play *play)
{
    struct world *world = play->world;
    world->plays++;
    world->lifelike_plays += play->is_lifelike;
    world->plays_hung += play->has_hung;
    LIST_EACH (struct workload, workload, &world->workloads)
        workload->plays_down += workload->was_down;
    LIST_EACH (struct pod, pod, &play->waiting) {
        if (pod->has_moved && pod->host == NULL)
            pod->plays_stranded++;
    }
}

static void play_once(struct play *play)
{
    struct world *world = play->world;
    set_up(play);
    while (world->work < MOST_WORK) {
        world->work += WORK_OF_A_MOVE;
        enum move move = draw_move(play);
        if (move == MOVE_START_NODE) {
            play_start_node(play);
        } else if (move == MOVE_EVICT_POD) {
            play_evict_pod(play);
        } else if (move == MOVE_PLACE_POD) {
            play_place_pod(play);
        } else if (move == MOVE_POD_IS_GONE) {
            play_remove_pod(play);
        } else if (move == MOVE_FINISH_NODE) {
            play_finish_node(play);
        } else if (play->active.count > 0) {
            play_back_out(play);
        } else {
            sum_up(play);
            return;
        }
    }
    world->is_cut_short = true;
}

void play_often(struct world *world)
{
    struct play play = {.world = world};
    LIST_EACH (const struct host, host, &world->targets)
        list_push(&play.order, world->arena, host);
    world->work = 0;
    do {
        play_once(&play);
    } while (world->work < USUAL_WORK &&
             world->plays < (world->plays_hung == world->plays ? MOST_PLAYS : USUAL_PLAYS));
}

bool happens_in_every_play(const struct world *world, int plays)
{
    return world->plays >= PLAYS_FOR_CERTAINTY && plays == world->plays;
}
