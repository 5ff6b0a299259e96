/* `wait`: which rollouts are meant, and when they count as complete or stuck. */
#include "progress.h"

#include "midwatch/base/clock.h"
#include "midwatch/base/text.h"

#include <stdlib.h>

enum {
    /* Watches lag one another, and a controller lags a new spec, so a verdict must hold a while. */
    CONFIRM_MS = 3000,
    /* How long unanswered requests may hold back the progress lines and a stuck verdict. */
    PATIENCE_MS = 15 * 1000,
};

enum verdict {
    UNDER_WAY,
    COMPLETE,
    STUCK,
    ABSENT,
    /* Waiting longer would not help. */
    FORBIDDEN,
};

struct waiting {
    struct app *app;
    const struct list *operands;
    struct progress progress;
    /* A Plan is absent for a moment while it is recreated; that is no slip of the user's. */
    bool all_were_found;
    enum verdict verdict;
    char *reason;
    struct timer confirm_timer;
    bool confirmed;
    int64_t settled_ms;
};

/* NAME, KIND/NAME or KIND/NAMESPACE/NAME. */
static bool names_rollout(struct arena *arena, const char *operand, const struct ref *ref)
{
    struct list parts = text_split(arena, operand, "/");
    if (parts.count == 0 || parts.count > 3 || !text_is(list_last(&parts), ref->name))
        return false;
    if (parts.count == 3 && !text_is(parts.items[1], ref->namespace))
        return false;
    return parts.count == 1 || catalog_word_means(parts.items[0], ref->kind);
}

static struct list choose(const struct waiting *waiting, struct arena *arena, struct list *missing)
{
    const struct list *rollouts = &waiting->app->report.rollouts;
    if (waiting->operands->count == 0) {
        if (rollouts->count == 0)
            list_push(missing, arena, "any rollout");
        return *rollouts;
    }
    struct list chosen = {0};
    LIST_EACH (const char, operand, waiting->operands) {
        bool found = false;
        LIST_EACH (const struct rollout, rollout, rollouts) {
            if (!names_rollout(arena, operand, &rollout->ref))
                continue;
            found = true;
            if (!list_has(&chosen, rollout))
                list_push(&chosen, arena, rollout);
        }
        if (!found)
            list_push(missing, arena, operand);
    }
    return chosen;
}

static enum verdict judge_rollout(const struct rollout *rollout)
{
    if (rollout->stale)
        return UNDER_WAY;
    if (rollout->state == ROLLOUT_STUCK || rollout->state == ROLLOUT_FAILED)
        return STUCK;
    if (rollout->state != ROLLOUT_COMPLETE || rollout->done < rollout->total)
        return UNDER_WAY;
    LIST_EACH (const struct finding, finding, &rollout->findings) {
        if (finding->severity == SEVERITY_ERROR || text_is(finding->id, "selects-no-node"))
            return STUCK;
    }
    return COMPLETE;
}

/* The resources, as "jobs.batch in prod", that are forbidden; or else those that are cut off. */
static struct list unseen(const struct report *report, struct arena *arena, bool forbidden)
{
    struct list names = {0};
    LIST_EACH (const struct sighting, sighting, &report->sightings) {
        if (sight_is_blind(sighting->sight) && (sighting->sight == SIGHT_FORBIDDEN) == forbidden)
            list_push(&names, arena,
                      arena_printf(arena, "%s in %s", sighting->resource, sighting->cluster));
    }
    return names;
}

static enum verdict judge(struct waiting *waiting, struct arena *arena, const struct list *rollouts,
                          const struct list *missing, const char **reason)
{
    const struct report *report = &waiting->app->report;
    struct list names[FORBIDDEN] = {0};
    LIST_EACH (const struct rollout, rollout, rollouts)
        list_push(
            &names[judge_rollout(rollout)], arena,
            arena_printf(arena, "%s (%s)", rollout->ref.name, rollout_progress(arena, rollout)));
    if (names[STUCK].count > 0) {
        *reason = list_phrase(&names[STUCK], arena);
        return STUCK;
    }

    /* Whatever cannot be seen may hold another rollout that the user means. */
    struct list cut_off = unseen(report, arena, false);
    if (cut_off.count > 0 || report->pending > 0) {
        *reason = arena_printf(arena, "no answer for %s",
                               cut_off.count > 0 ? list_phrase(&cut_off, arena) : "some requests");
        return UNDER_WAY;
    }
    struct list forbidden = unseen(report, arena, true);
    bool is_missing = missing->count > 0;
    bool is_unknown = false;
    LIST_EACH (const struct rollout, rollout, rollouts)
        is_unknown |= rollout->state == ROLLOUT_UNKNOWN;
    bool all_seem_done = waiting->operands->count == 0 && names[UNDER_WAY].count == 0;
    if (forbidden.count > 0 && (is_missing || is_unknown || all_seem_done)) {
        *reason = arena_printf(arena, "may not read %s", list_phrase(&forbidden, arena));
        return FORBIDDEN;
    }

    waiting->all_were_found |= !is_missing;
    if (is_missing) {
        *reason = arena_printf(arena, "cannot find %s", list_phrase(missing, arena));
        return waiting->all_were_found ? UNDER_WAY : ABSENT;
    }
    enum verdict verdict = names[UNDER_WAY].count > 0 ? UNDER_WAY : COMPLETE;
    *reason = list_phrase(&names[verdict], arena);
    return verdict;
}

static void review(void *owner)
{
    struct waiting *waiting = owner;
    struct arena scratch = {0};
    struct list missing = {0};
    struct list rollouts = choose(waiting, &scratch, &missing);
    if (waiting->app->report.pending == 0)
        waiting->settled_ms = clock_ticks();
    bool is_passing =
        waiting->app->report.pending > 0 && clock_ticks() - waiting->settled_ms < PATIENCE_MS;
    if (is_passing)
        rollouts.count = 0;
    else
        progress_update(&waiting->progress, &rollouts);

    const char *reason = NULL;
    enum verdict verdict = judge(waiting, &scratch, &rollouts, &missing, &reason);

    /*
     * A failure loop keeps asking for new logs, which must not keep a stuck verdict from holding.
     */
    if (is_passing && waiting->verdict == STUCK)
        verdict = STUCK;
    else
        memory_replace_text(&waiting->reason, reason);
    if (verdict == UNDER_WAY)
        loop_cancel(waiting->app->loop, &waiting->confirm_timer);
    else if (verdict != waiting->verdict)
        loop_schedule(waiting->app->loop, &waiting->confirm_timer, CONFIRM_MS);
    waiting->verdict = verdict;
    arena_clear(&scratch);
}

static void confirm(void *owner)
{
    struct waiting *waiting = owner;
    waiting->confirmed = true;
}

static bool is_confirmed(const void *subject)
{
    const struct waiting *waiting = subject;
    return waiting->confirmed;
}

static int conclude(struct waiting *waiting)
{
    static const struct ending {
        const char *result;
        int status;
    } endings[] = {[UNDER_WAY] = {"timeout", EXIT_TIMEOUT},
                   [COMPLETE] = {"complete", EXIT_CLEAR},
                   [STUCK] = {"stuck", EXIT_FOUND},
                   [ABSENT] = {"not found", EXIT_USAGE},
                   [FORBIDDEN] = {"unseen", EXIT_BLIND}};
    struct arena scratch = {0};
    bool cut_off = unseen(&waiting->app->report, &scratch, false).count > 0;
    arena_clear(&scratch);
    const struct ending *ending =
        &endings[waiting->verdict == UNDER_WAY && cut_off ? FORBIDDEN : waiting->verdict];
    progress_end(&waiting->progress, ending->result, ending->status, waiting->reason);
    return ending->status;
}

static int wait_on(struct app *app, const struct invocation *invocation)
{
    struct waiting waiting = {.app = app,
                              .operands = &invocation->operands,
                              .progress = {.app = app, .json = cli_wants_json(invocation)},
                              .confirm_timer = {.fire = confirm, .owner = &waiting},
                              .settled_ms = clock_ticks()};
    app->changed = review;
    app->owner = &waiting;
    review(&waiting);
    app_run_until(app, is_confirmed, &waiting, cli_timeout_ms(invocation, 0));
    app->changed = NULL;
    loop_cancel(app->loop, &waiting.confirm_timer);

    int status = conclude(&waiting);
    free(waiting.reason);
    cli_print_notices(app);
    return status;
}

int wait_run(struct invocation *invocation)
{
    struct app app;
    invocation->options.live.terminal_free = true;
    invocation->options.memory = MEMORY_READ;
    int status = cli_open(&app, invocation) ? wait_on(&app, invocation) : EXIT_USAGE;
    app_close(&app);
    return status;
}
