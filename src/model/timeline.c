#include "midwatch/model/timeline.h"

#include "midwatch/base/text.h"

#include <stdlib.h>
#include <string.h>

enum {
    MOST_ENTRIES = 2000
};

/* The last that was said of one thing. */
struct known {
    char *key;
    char *state;
    uint64_t seen_in;
    /* Of a finding, to say what it was once it is gone. */
    char *cluster;
    /* Of a finding: it has been an error, and somebody was told. */
    bool has_alerted;
    /* Of a rollout: nodes were left to do since it was last complete. */
    bool has_had_work;
    /* Of a rollout: when its window was last said to close. */
    int64_t window_closes;
    /* Of a rollout: its steps, as struct known, by name. */
    struct map steps;
    /* Of a step at work: which try it is on, and how far that has got. Else zeroes. */
    int64_t started;
    int attempts;
    int reached;
};

enum role role_of_rollout(enum rollout_state state)
{
    static const enum role roles[] = {
        [ROLLOUT_FAILED] = ROLE_ERROR,   [ROLLOUT_STUCK] = ROLE_ERROR,
        [ROLLOUT_PAUSED] = ROLE_WARNING, [ROLLOUT_PROGRESSING] = ROLE_ACTIVE,
        [ROLLOUT_WAITING] = ROLE_NORMAL, [ROLLOUT_UNKNOWN] = ROLE_WARNING,
        [ROLLOUT_COMPLETE] = ROLE_GOOD,
    };
    return roles[state];
}

enum role role_of_step(enum step_state state)
{
    static const enum role roles[] = {[STEP_FAILED] = ROLE_ERROR,
                                      [STEP_ACTIVE] = ROLE_ACTIVE,
                                      [STEP_QUEUED] = ROLE_DIM,
                                      [STEP_DONE] = ROLE_GOOD,
                                      [STEP_SKIPPED] = ROLE_WARNING};
    return roles[state];
}

enum role role_of_severity(enum severity severity)
{
    static const enum role roles[] = {[SEVERITY_ERROR] = ROLE_ERROR,
                                      [SEVERITY_WARNING] = ROLE_WARNING,
                                      [SEVERITY_INFO] = ROLE_ACTIVE};
    return roles[severity];
}

enum role role_of_feed_state(enum feed_state state)
{
    if (state == FEED_LIVE)
        return ROLE_GOOD;
    if (state == FEED_SYNCING || !feed_is_unavailable(state))
        return ROLE_DIM;
    return state == FEED_UNREACHABLE ? ROLE_ERROR : ROLE_WARNING;
}

void timeline_add(struct timeline *timeline, struct timeline_entry entry,
                  const struct finding *finding)
{
    /* The texts follow the entry in its block, since an arena for each would be wasteful. */
    bool named = entry.subject.kind != NULL;
    const char **texts[] = {&entry.text, &entry.cluster, &entry.subject.namespace,
                            &entry.subject.name};
    size_t size = 0;
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        size += strlen(text_or(*texts[i], "")) + 1;
    struct timeline_entry *kept = memory_new(sizeof *kept + size);
    char *unused = (char *)(kept + 1);
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        const char *original = text_or(*texts[i], "");
        *texts[i] = unused;
        unused = stpcpy(unused, original) + 1;
    }
    entry.subject.cluster = named ? entry.cluster : NULL;
    entry.number = timeline->count++;
    *kept = entry;
    list_push(&timeline->entries, NULL, kept);
    if (timeline->entries.count > MOST_ENTRIES) {
        free(timeline->entries.items[0]);
        list_remove_at(&timeline->entries, 0);
    }
    if (timeline->announce != NULL)
        timeline->announce(timeline->owner, kept, finding);
}

enum change {
    UNCHANGED,
    FIRST_SEEN,
    CHANGED,
};

static enum change track_in(struct map *all, const char *key, const char *state,
                            struct known **entry)
{
    struct known *known = map_get(all, key);
    enum change change = known == NULL ? FIRST_SEEN : CHANGED;
    if (known == NULL) {
        known = memory_new(sizeof *known);
        known->key = memory_copy_text(key);
        map_put(all, NULL, known->key, known);
    } else if (text_is(known->state, state)) {
        change = UNCHANGED;
    }
    if (change != UNCHANGED)
        memory_replace_text(&known->state, state);
    *entry = known;
    return change;
}

/* What is not tracked in an update is gone. */
static enum change track(struct timeline *timeline, const char *key, const char *state,
                         struct known **entry)
{
    enum change change = track_in(&timeline->known, key, state, entry);
    (*entry)->seen_in = timeline->updates;
    return change;
}

static void free_known(struct known *known)
{
    MAP_EACH (struct known, step, &known->steps)
        free_known(step);
    map_clear(&known->steps);
    free(known->key);
    free(known->state);
    free(known->cluster);
    free(known);
}

static struct timeline_entry entry_of(const struct rollout *rollout, enum timeline_entry_type type,
                                      int64_t now)
{
    return (struct timeline_entry){
        .type = type, .time = now, .cluster = rollout->ref.cluster, .subject = rollout->ref};
}

/* A pod, its Job, its Node and its Plan arrive by four watches, in any order. */
static bool seems_to_go_back(const struct known *known, const struct step *step)
{
    bool is_same_try = known != NULL && known->started != 0 && known->started == step->started &&
                       step->attempts <= known->attempts;
    return is_same_try && step->reached < known->reached &&
           (step->state == STEP_ACTIVE || step->state == STEP_QUEUED);
}

/* Returns whether its phase is news. */
static bool track_step(struct map *steps, const struct step *step)
{
    struct known *known = map_get(steps, step->name);
    if (seems_to_go_back(known, step))
        return false;

    /* Thousands of nodes are held or let go at once, and the rollout's own entry says so. */
    const char *phase = step->state == STEP_QUEUED ? "queued" : step->phase;
    enum change change = track_in(steps, step->name, phase, &known);
    known->started = step->state == STEP_ACTIVE ? step->started : 0;
    known->attempts = step->attempts;
    known->reached = step->reached;
    return change == CHANGED;
}

static void forget_gone_steps(struct map *steps, const struct rollout *rollout)
{
    struct map present = {0};
    LIST_EACH (const struct step, step, &rollout->steps) {
        const struct known *known = map_get(steps, step->name);
        if (known != NULL)
            map_put(&present, NULL, known->key, known);
    }
    MAP_EACH (struct known, known, steps) {
        if (map_get(&present, known->key) == NULL)
            free_known(known);
    }
    map_clear(steps);
    *steps = present;
}

static void observe_steps(struct timeline *timeline, struct arena *arena,
                          const struct rollout *rollout, struct map *steps, int64_t now)
{
    struct timeline_entry entry = entry_of(rollout, TIMELINE_STEP, now);
    LIST_EACH (const struct step, step, &rollout->steps) {
        bool may_be_news = step->state < STEP_QUEUED || step->changed_in >= timeline->next_report;
        if (!may_be_news || !track_step(steps, step))
            continue;
        entry.text = arena_printf(arena, "%s: %s %s (%s)", rollout->ref.name, step->name,
                                  step->phase, rollout_progress(arena, rollout));
        entry.role = role_of_step(step->state);
        timeline_add(timeline, entry, NULL);
    }
    if (steps->count > rollout->steps.count)
        forget_gone_steps(steps, rollout);
}

static void observe_window_of(struct timeline *timeline, struct arena *arena,
                              const struct rollout *rollout, struct known *known, int64_t now)
{
    bool has_closed =
        known->window_closes != 0 && known->window_closes <= now && rollout->window_closes == 0;
    if (has_closed && rollout->state != ROLLOUT_COMPLETE) {
        struct timeline_entry entry = entry_of(rollout, TIMELINE_ROLLOUT, now);
        entry.text = arena_printf(arena, "the window of %s has closed (%s)", rollout->ref.name,
                                  rollout_progress(arena, rollout));
        entry.role = ROLE_WARNING;
        entry.alert = ALERT_WINDOW_CLOSED;
        timeline_add(timeline, entry, NULL);
    }
    known->window_closes = rollout->window_closes;
}

static void observe_rollout(struct timeline *timeline, struct arena *arena,
                            const struct rollout *rollout, int64_t now)
{
    struct known *known = NULL;
    const char *state = rollout_state_name(rollout->state);
    bool is_complete = rollout->state == ROLLOUT_COMPLETE;
    enum change change = track(timeline, ref_id(arena, &rollout->ref), state, &known);
    observe_steps(timeline, arena, rollout, &known->steps, now);
    if (change == CHANGED || (change == FIRST_SEEN && !is_complete)) {
        struct timeline_entry entry = entry_of(rollout, TIMELINE_ROLLOUT, now);
        entry.text = arena_printf(arena, "%s is %s (%s)", rollout->ref.name, state,
                                  rollout_progress(arena, rollout));
        entry.role = role_of_rollout(rollout->state);
        entry.alert = is_complete && known->has_had_work ? ALERT_COMPLETE : ALERT_NONE;
        timeline_add(timeline, entry, NULL);
    }

    /* A node that restarts after the end makes it wait again, but finishes nothing. */
    bool only_waits_again = change != FIRST_SEEN && rollout->state == ROLLOUT_WAITING &&
                            rollout->done == rollout->total;
    if (!only_waits_again)
        known->has_had_work = !is_complete;
    observe_window_of(timeline, arena, rollout, known, now);
}

static void observe_window(struct timeline *timeline, struct arena *arena,
                           const struct report *report)
{
    if (timeline->window_closes == 0 || report->now < timeline->window_closes)
        return;
    timeline->window_closes = 0;
    struct list unfinished = {0};
    LIST_EACH (const struct rollout, rollout, &report->rollouts) {
        if (rollout->state != ROLLOUT_COMPLETE)
            list_push(&unfinished, arena,
                      arena_printf(arena, "%s (%s)", rollout->ref.name,
                                   rollout_progress(arena, rollout)));
    }
    struct timeline_entry entry = {.type = TIMELINE_NOTICE,
                                   .time = report->now,
                                   .text = "the maintenance window has closed",
                                   .role = ROLE_WARNING,
                                   .alert = ALERT_WINDOW_CLOSED};
    if (unfinished.count > 0)
        entry.text = arena_printf(arena, "%s; not complete: %s", entry.text,
                                  list_phrase(&unfinished, arena));
    timeline_add(timeline, entry, NULL);
}

static void observe_finding(struct timeline *timeline, struct arena *arena,
                            const struct finding *finding, int64_t now)
{
    struct known *known = NULL;
    const char *state = arena_printf(arena, "%s %s on %s", severity_name(finding->severity),
                                     finding->id, finding->subject.name);
    if (finding->predicted || track(timeline, finding->key, state, &known) == UNCHANGED)
        return;
    memory_replace_text(&known->cluster, finding->subject.cluster);
    bool alerts = finding->severity == SEVERITY_ERROR && !known->has_alerted;
    known->has_alerted |= alerts;
    struct timeline_entry entry = {
        .type = TIMELINE_FINDING,
        .time = now,
        .cluster = finding->subject.cluster,
        .subject = finding->subject,
        .text = arena_printf(arena, "%s: %s", finding->id, finding->summary),
        .role = role_of_severity(finding->severity),
        .alert = alerts ? ALERT_FINDING : ALERT_NONE,
    };
    timeline_add(timeline, entry, finding);
}

static void forget_the_gone(struct timeline *timeline, struct arena *arena, int64_t now)
{
    struct list gone = {0};
    MAP_EACH (struct known, known, &timeline->known) {
        if (known->seen_in != timeline->updates)
            list_push(&gone, arena, known);
    }
    LIST_EACH (struct known, known, &gone) {
        struct timeline_entry entry = {.type = TIMELINE_RESOLVED,
                                       .time = now,
                                       .cluster = known->cluster,
                                       .text = arena_printf(arena, "gone: %s", known->state),
                                       .role = ROLE_GOOD};
        if (known->cluster != NULL)
            timeline_add(timeline, entry, NULL);
        map_remove(&timeline->known, known->key);
        free_known(known);
    }
}

static void observe_cluster(struct timeline *timeline, struct arena *arena,
                            const struct cluster *cluster, int64_t now)
{
    struct known *known = NULL;
    enum change change = track(timeline, cluster->name, feed_state_name(cluster->state), &known);
    bool is_cut_off = cluster->state > FEED_LIVE;
    if (change == UNCHANGED || (change == FIRST_SEEN && !is_cut_off))
        return;
    struct timeline_entry entry = {
        .type = TIMELINE_CLUSTER,
        .time = now,
        .cluster = cluster->name,
        .text = arena_printf(arena, "the cluster is %s%s%s", feed_state_name(cluster->state),
                             text_empty(cluster->problem) ? "" : ": ", cluster->problem),
        .role = role_of_feed_state(cluster->state),
        .alert = is_cut_off ? ALERT_CLUSTER_STALE : ALERT_NONE,
    };
    timeline_add(timeline, entry, NULL);
}

void timeline_observe(struct timeline *timeline, const struct report *report,
                      const struct store *store)
{
    struct arena scratch = {0};
    timeline->updates++;
    LIST_EACH (const struct cluster, cluster, &store->clusters)
        observe_cluster(timeline, &scratch, cluster, report->now);
    LIST_EACH (const struct rollout, rollout, &report->rollouts)
        observe_rollout(timeline, &scratch, rollout, report->now);
    LIST_EACH (const struct finding, finding, &report->findings)
        observe_finding(timeline, &scratch, finding, report->now);
    observe_window(timeline, &scratch, report);
    forget_the_gone(timeline, &scratch, report->now);
    timeline->next_report = report->number + 1;
    arena_clear(&scratch);
}

void timeline_clear(struct timeline *timeline)
{
    LIST_EACH (struct timeline_entry, entry, &timeline->entries)
        free(entry);
    MAP_EACH (struct known, known, &timeline->known)
        free_known(known);
    list_clear(&timeline->entries);
    map_clear(&timeline->known);
    *timeline = (struct timeline){.announce = timeline->announce, .owner = timeline->owner};
}
