/* Which nodes the rollouts have touched, and when. */
#include "workloads.h"

#include "midwatch/base/text.h"
#include "midwatch/diagnose/saved_state.h"
#include "midwatch/doc/builder.h"

enum {
    LONGEST_FOLLOWED = 2 * DAY,
    /* For a node whose Job has expired, and with it its times. */
    USUAL_TURN = 15 * MINUTE,
    /* After a longer rest, a rollout with the same name and target is a new one. */
    LONGEST_REST = 6 * HOUR,
};

/* A rollout's time of work on the nodes of this cluster. */
struct span {
    struct rollout *rollout;
    int64_t began;
    int64_t last_move;
    struct list turns;
    /* Finished nodes that do not say when they were started, and those finished long ago. */
    int untimed;
    int ancient;
};

static int64_t if_recent(const struct diagnosis *diagnosis, int64_t time)
{
    return time > diagnosis->now - LONGEST_FOLLOWED ? time : 0;
}

/* NULL if the node has not been touched, or is not this cluster's. */
static const struct object *touched_node(const struct diagnosis *diagnosis, const struct step *step,
                                         bool is_local)
{
    if (step->node_cluster != NULL)
        is_local = text_is(step->node_cluster, diagnosis->cluster->name);
    if (!is_local || step->state == STEP_QUEUED || step->state == STEP_SKIPPED)
        return NULL;
    return diagnosis_find(diagnosis, &kind_node, "", text_or(step->node, step->name));
}

/* When it last became Ready, which after a reboot is when its turn ended. */
static int64_t returned_at(const struct diagnosis *diagnosis, const struct object *node)
{
    return node_is_ready(node) ? if_recent(diagnosis, node_readiness_changed(node)) : 0;
}

static void add_turn(struct diagnosis *diagnosis, struct span *span, const struct step *step,
                     const struct object *node)
{
    /* A node that only waits out a delay before it is marked done has been upgraded. */
    bool is_done = step->state == STEP_DONE || text_is(step->phase, "verifying");
    struct turn turn = {.node = node->ref.name,
                        .rollout = span->rollout,
                        .step = step,
                        .is_in_flight = !is_done,
                        .began = if_recent(diagnosis, step->started)};
    if (step->finished != 0 && if_recent(diagnosis, step->finished) == 0) {
        span->ancient++;
        return;
    }
    if (is_done) {
        turn.ended = clock_later(step->finished, if_recent(diagnosis, step->since));
        if (step->finished == 0)
            turn.ended = clock_later(turn.ended, returned_at(diagnosis, node));
        span->untimed += turn.began == 0;
    } else {
        turn.began = clock_earlier(turn.began, if_recent(diagnosis, step->since));
        turn.began = clock_earlier(turn.began, if_recent(diagnosis, node_cordoned_at(node)));
    }
    span->began = clock_earlier(span->began, turn.began);
    span->last_move = clock_later(span->last_move, clock_later(turn.began, turn.ended));
    if (turn.is_in_flight && step->state == STEP_ACTIVE)
        span->last_move = diagnosis->now;

    /* A drain by hand is done while its node is still out. */
    turn.is_in_flight |= rollout_is_lone_drain(span->rollout) && node_is_cordoned(node);
    list_push(&span->turns, diagnosis->arena, arena_copy(diagnosis->arena, &turn, sizeof turn));
}

/* One node that restarts long after a rollout is no sign of that rollout. */
static bool all_have_ends(const struct span *span)
{
    LIST_EACH (const struct turn, turn, &span->turns) {
        if (turn->ended == 0)
            return false;
    }
    return true;
}

/* The first of the finished nodes' returns, if each has returned in the hours before; else 0. */
static int64_t first_return(const struct span *span)
{
    int64_t first = 0;
    LIST_EACH (const struct turn, turn, &span->turns) {
        if (turn->is_in_flight)
            continue;
        if (turn->ended < span->last_move - LONGEST_REST || turn->ended > span->last_move)
            return 0;
        first = clock_earlier(first, turn->ended);
    }
    return first;
}

/* Fills in, from the rollout's own object, what its steps no longer say. */
static void estimate_times(const struct diagnosis *diagnosis, struct span *span)
{
    const struct rollout *rollout = span->rollout;
    int64_t turned = if_recent(diagnosis, rollout->turned_at);
    int64_t created =
        if_recent(diagnosis, object_created(store_find(diagnosis->store, &rollout->ref)));
    bool is_over = rollout->done >= rollout->total;
    if (is_over && turned != 0)
        span->last_move = turned;
    else if (is_over && span->began == 0 && !all_have_ends(span))
        span->last_move = created;
    else if (span->last_move == 0)
        span->last_move = clock_later(turned, created);

    int64_t first = span->began != 0 ? span->began : span->last_move;
    if (span->untimed > 0 && !is_over && turned != 0 && turned < first - MINUTE) {
        span->began = turned;
    } else if (span->last_move != 0) {
        int width = MAX(rollout->width, 1);
        int64_t waves = (span->untimed + width - 1) / width;
        int64_t returned = waves > 0 ? first_return(span) : 0;
        int64_t guess =
            returned != 0 ? MIN(returned - USUAL_TURN, first) : first - waves * USUAL_TURN;
        span->began = clock_later(guess, MIN(created, first));
    }
}

static const char *span_key(const struct diagnosis *diagnosis, const struct rollout *rollout)
{
    return diagnosis_printf(diagnosis, "%s %s", ref_describe(diagnosis->arena, &rollout->ref),
                            rollout->target);
}

/* What a console saw outlasts the Jobs, and beats any estimate. False if none saw it. */
static bool recall_times(const struct diagnosis *diagnosis, struct span *span)
{
    const struct doc *saved =
        saved_state_read(diagnosis, SAVED_SPAN, span_key(diagnosis, span->rollout));
    int64_t last_move = doc_integer(saved, "lastMove", 0);
    if (saved == NULL || span->began > last_move + LONGEST_REST)
        return false;
    span->began = doc_integer(saved, "began", 0);
    span->last_move = clock_later(span->last_move, last_move);
    return true;
}

static void save_times(struct diagnosis *diagnosis, const struct span *span)
{
    struct builder out = {0};
    builder_open(&out, "", DOC_OBJECT);
    builder_integer(&out, "began", span->began);
    /* To the minute, or each diagnosis would write it. */
    builder_integer(&out, "lastMove", span->last_move / MINUTE * MINUTE);
    builder_close(&out);
    saved_state_write(diagnosis, SAVED_SPAN, span_key(diagnosis, span->rollout),
                      builder_finish(&out, diagnosis->arena));
}

/* NULL if the rollout has not worked on this cluster's nodes of late. */
static struct span *span_of(struct diagnosis *diagnosis, struct rollout *rollout)
{
    bool ended_long_ago = rollout->done >= rollout->total && rollout->turned_at != 0 &&
                          if_recent(diagnosis, rollout->turned_at) == 0;
    if (rollout->is_superseded || ended_long_ago)
        return NULL;
    struct span span = {.rollout = rollout};
    bool is_local = text_is(rollout->ref.cluster, diagnosis->cluster->name);
    LIST_EACH (const struct step, step, &rollout->steps) {
        const struct object *node = touched_node(diagnosis, step, is_local);
        if (node != NULL)
            add_turn(diagnosis, &span, step, node);
    }
    if (span.turns.count == 0)
        return NULL;
    estimate_times(diagnosis, &span);

    /* A node that joins a pool which is up to date is no upgrade. */
    bool only_grows = span.ancient > 0 && rollout_count(rollout, STEP_QUEUED) == 0;
    bool is_known = recall_times(diagnosis, &span);
    if ((!is_known && only_grows) || if_recent(diagnosis, span.last_move) == 0)
        return NULL;

    /* Jobs that are still being read would give a better beginning. */
    if (is_known || diagnosis->report->pending == 0)
        save_times(diagnosis, &span);
    return arena_copy(diagnosis->arena, &span, sizeof span);
}

static int latest_first(const void *left, const void *right)
{
    const struct span *a = left;
    const struct span *b = right;
    return (a->last_move < b->last_move) - (a->last_move > b->last_move);
}

static void add_span(struct arena *arena, struct upgrade *upgrade, const struct span *span)
{
    list_push(&upgrade->rollouts, arena, span->rollout);
    upgrade->began = clock_earlier(upgrade->began, span->began);
    upgrade->last_move = clock_later(upgrade->last_move, span->last_move);
    map_reserve(&upgrade->turns, arena, span->turns.count);
    LIST_EACH (struct turn, turn, &span->turns) {
        if (turn->began == 0)
            turn->began = span->began;
        struct turn *known = map_get(&upgrade->turns, turn->node);
        if (known != NULL)
            known->began = turn->began = MIN(known->began, turn->began);
        if (known != NULL && (known->is_in_flight || !turn->is_in_flight))
            continue;
        map_put(&upgrade->turns, arena, turn->node, turn);
        if (turn->is_in_flight)
            list_push(&upgrade->in_flight, arena, turn);
    }
}

struct upgrade upgrade_survey(struct diagnosis *diagnosis)
{
    struct list spans = {0};
    LIST_EACH (struct rollout, rollout, &diagnosis->report->rollouts) {
        const struct span *span = span_of(diagnosis, rollout);
        if (span != NULL)
            list_push(&spans, diagnosis->arena, span);
    }
    list_sort(&spans, latest_first);

    /* Servers and then agents are one upgrade; yesterday's rollout is another. */
    struct upgrade upgrade = {0};
    LIST_EACH (const struct span, span, &spans) {
        if (span->last_move + AFTERMATH >= upgrade.began)
            add_span(diagnosis->arena, &upgrade, span);
    }
    return upgrade;
}

int64_t upgrade_next_return(const struct watch *watch, int64_t time)
{
    int64_t first = 0;
    MAP_EACH (const struct turn, turn, &watch->upgrade.turns) {
        if (turn->ended >= time)
            first = clock_earlier(first, turn->ended);
    }
    return first;
}

const struct turn *upgrade_awaited_node(const struct watch *watch, int64_t evicted)
{
    /* A retry makes a turn look younger than it is. */
    bool none_has_returned = upgrade_next_return(watch, evicted) == 0;
    LIST_EACH (const struct turn, turn, &watch->upgrade.in_flight) {
        if (turn->began <= evicted || none_has_returned)
            return turn;
    }

    /* An upgraded node stays cordoned through a delay. */
    LIST_EACH (const struct object, node,
               diagnosis_select(watch->diagnosis, &kind_node, node_is_cordoned)) {
        const struct turn *turn = map_get(&watch->upgrade.turns, node->ref.name);
        if (turn != NULL && clock_earlier(turn->began, node_cordoned_at(node)) <= evicted &&
            (turn->step->state != STEP_DONE || turn->ended >= evicted))
            return turn;
    }
    return NULL;
}
