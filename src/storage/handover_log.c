#include "midwatch/storage/handover_log.h"

#include "midwatch/action/changes.h"
#include "midwatch/action/journal.h"
#include "midwatch/action/routine.h"
#include "midwatch/base/clock.h"
#include "midwatch/base/text.h"
#include "midwatch/doc/diff.h"
#include "midwatch/doc/edit.h"
#include "midwatch/model/report_json.h"
#include "midwatch/model/saved_state.h"

#include <inttypes.h>

enum {
    /* Evidence changes with every log line; the log need not follow each. */
    REFRESH_SECONDS = 60,
    JOURNAL_SECONDS = DAY,
    /* A node that fails in a loop has no end of them. */
    MOST_PHASES = 40,
};

/* The start of each entry's name. */
static const char *const prefixes[] = {
    [HANDOVER_ROLLOUT] = "ledger rollout ", [HANDOVER_NODE] = "ledger node ",
    [HANDOVER_FINDING] = "ledger finding ", [HANDOVER_ACTION] = "ledger action ",
    [HANDOVER_NOTE] = "ledger note ",       [HANDOVER_WINDOW] = "ledger window ",
};

/* One cluster's entries, for the length of one update. */
struct update {
    const struct storage_context *context;
    const struct cluster *cluster;
    int64_t now;
    struct arena *arena;
    /* By name: the entries of findings that are open, and of nodes that are at work. */
    struct map *open;
};

/* Hashed, since masking could change a name that held a cluster's text. */
static const char *name_of(struct arena *arena, enum handover_topic topic, const char *key)
{
    return arena_printf(arena, "%s%016" PRIx64, prefixes[topic], map_hash(key));
}

static const struct object *find(const struct update *update, const char *name)
{
    return cluster_find(update->cluster, &kind_saved_state, "", name);
}

static void save(const struct update *update, const char *name, const struct doc *contents)
{
    saved_state_send(&update->context->sink, update->cluster->name,
                     saved_state_make(update->arena, name, update->now, contents));
}

static void put(const struct update *update, const char *name, struct builder *out)
{
    builder_close(out);
    const struct doc *contents = builder_finish(out, update->arena);
    if (diff_all(update->arena, "", object_at(find(update, name), "contents"), contents).count > 0)
        save(update, name, contents);
}

static struct builder begin(int64_t time)
{
    struct builder out = {0};
    builder_open(&out, "", DOC_OBJECT);
    builder_integer(&out, "time", time);
    return out;
}

/* A console that was not running when a node moved on cannot know when that was. */
static bool is_seen_throughout(const struct update *update, const struct object *saved)
{
    return object_created(saved) >= update->context->started;
}

static void add_phase(struct builder *out, int64_t time, const char *state, const char *phase)
{
    builder_open(out, "", DOC_OBJECT);
    builder_integer(out, "time", time);
    builder_text(out, "state", state);
    builder_text(out, "phase", phase);
    builder_close(out);
}

/* Returns the time of the last one; 0 if there is none. */
static int64_t copy_phases(struct builder *out, const struct doc *phases)
{
    bool is_full = doc_count(phases) >= MOST_PHASES;
    size_t index = 0;
    int64_t last = 0;
    DOC_EACH (phase, phases) {
        if (index++ != 1 || !is_full)
            builder_copy(out, "", phase);
        last = doc_integer(phase, "time", 0);
    }
    return last;
}

/* Of what a node did before anybody looked, only its start and its wait are known. */
static void add_unseen_phases(struct builder *out, const struct step *step, int64_t until)
{
    if (step->started == 0 || step->started >= until)
        return;
    if (step->waited > 0)
        add_phase(out, step->started, "running", "preparing");
    if (step->started + step->waited < until)
        add_phase(out, step->started + step->waited, "running", "");
}

/* 0 if that is not known. */
static int64_t phase_start(const struct update *update, const struct object *saved,
                           const struct step *step, int64_t last)
{
    int64_t seen = is_seen_throughout(update, saved) ? update->now : 0;
    if (step->state < STEP_QUEUED)
        return step->since > last ? MIN(step->since, update->now) : update->now;
    if (step->state != STEP_DONE || step->finished == 0)
        return seen;

    /* A step's end is that of its work, which came before this phase. */
    bool has_lingered = text_is(object_text(saved, "contents.phase"), "verifying");
    return has_lingered ? clock_later(seen, step->finished) : step->finished;
}

static void add_phases(struct builder *out, const struct update *update, const struct object *saved,
                       const struct step *step, const char *state)
{
    builder_open(out, "phases", DOC_ARRAY);
    int64_t last = copy_phases(out, object_at(saved, "contents.phases"));
    int64_t time = clock_later(phase_start(update, saved, step, last), last);
    if (last == 0)
        add_unseen_phases(out, step, time);
    add_phase(out, time, state, step->phase);
    builder_close(out);
}

static void save_step(const struct update *update, const char *name, const char *rollout,
                      const struct step *step, const char *state)
{
    const struct object *saved = find(update, name);
    const struct doc *before = object_at(saved, "contents");
    bool at_work = step->state < STEP_QUEUED;

    /* A retry replaces the Job, but the node's time runs from its first attempt. */
    bool was_at_work = text_is_any(doc_text(before, "state"), "running|failed");
    bool runs_again = at_work && text_is(doc_text(before, "state"), "done");
    int64_t started = clock_earlier(runs_again ? 0 : doc_integer(before, "time", 0), step->started);
    if (at_work)
        started = clock_earlier(started, update->now);
    int64_t finished = step->state == STEP_DONE ? step->finished : 0;
    if (step->state == STEP_DONE && finished == 0 && was_at_work &&
        is_seen_throughout(update, saved))
        finished = update->now;

    struct builder out = begin(started);
    builder_text(&out, "rollout", rollout);
    builder_text(&out, "node", step->name);
    builder_text(&out, "state", state);
    builder_text(&out, "phase", step->phase);
    builder_integer(&out, "finished", finished);
    builder_bool(&out, "failed", step->state == STEP_FAILED || doc_true(before, "failed"));
    builder_text(&out, "note", at_work ? "" : text_or(step->note, ""));
    add_phases(&out, update, saved, step, state);
    builder_close(&out);
    save(update, name, builder_finish(&out, update->arena));
}

static void observe_step(const struct update *update, const char *rollout, const struct step *step,
                         size_t *room)
{
    static const char *const states[] = {[STEP_FAILED] = "failed",
                                         [STEP_ACTIVE] = "running",
                                         [STEP_QUEUED] = "queued",
                                         [STEP_DONE] = "done",
                                         [STEP_SKIPPED] = "skipped"};
    const char *name = name_of(update->arena, HANDOVER_NODE,
                               arena_printf(update->arena, "%s %s", rollout, step->name));
    const struct doc *before = object_at(find(update, name), "contents");
    bool at_work = step->state < STEP_QUEUED;
    if (at_work)
        map_put(update->open, update->arena, name, step);
    bool is_old_news = before == NULL && !at_work;
    if (is_old_news && (*room == 0 || (step->state != STEP_SKIPPED && step->finished == 0)))
        return;
    *room -= is_old_news;
    bool is_logged =
        text_is(doc_text(before, "state"), states[step->state]) &&
        (step->state != STEP_ACTIVE || text_is(doc_text(before, "phase"), step->phase));
    if (!is_logged)
        save_step(update, name, rollout, step, states[step->state]);
}

const char *handover_log_rollout_id(struct arena *arena, const struct rollout *rollout)
{
    return name_of(arena, HANDOVER_ROLLOUT,
                   arena_printf(arena, "%s %s", ref_describe(arena, &rollout->ref),
                                text_or(rollout->target, "")));
}

static void observe_rollout(const struct update *update, const struct rollout *rollout,
                            uint64_t logged, size_t *room)
{
    const char *name = handover_log_rollout_id(update->arena, rollout);
    LIST_EACH (const struct step, step, &rollout->steps) {
        if (step->state < STEP_QUEUED || step->changed_in > logged)
            observe_step(update, name, step, room);
    }

    const struct doc *before = object_at(find(update, name), "contents");
    bool is_in_window = rollout->state != ROLLOUT_COMPLETE && rollout->window_closes > update->now;
    struct builder out = begin(doc_integer(before, "time", update->now));
    builder_text(&out, "id", name);
    builder_text(&out, "title", ref_describe(update->arena, &rollout->ref));
    builder_text(&out, "target", text_or(rollout->target, ""));
    builder_text(&out, "state", rollout_state_name(rollout->state));
    builder_text(&out, "progress", rollout_progress(update->arena, rollout));
    builder_integer(&out, "closes",
                    is_in_window ? rollout->window_closes : doc_integer(before, "closes", 0));
    put(update, name, &out);
}

/* A log is read after its finding is raised, and a quick fix must not leave its line out. */
static bool has_more_evidence(const struct finding *finding, const struct doc *saved)
{
    size_t now = finding->evidence.count;
    LIST_EACH (const struct effect, effect, &finding->effects)
        now += effect->evidence.count;
    size_t before = doc_count(doc_at(saved, "evidence"));
    DOC_EACH (effect, doc_at(saved, "effects"))
        before += doc_count(doc_at(effect, "evidence"));
    return now > before;
}

static const char *observe_finding(const struct update *update, const struct finding *finding)
{
    const char *name = name_of(update->arena, HANDOVER_FINDING, finding->key);
    const struct object *saved = find(update, name);
    const struct doc *before = object_at(saved, "contents");
    bool is_current = before != NULL && doc_at(before, "gone") == NULL &&
                      text_is(doc_text(before, "finding.summary"), finding->summary) &&
                      !has_more_evidence(finding, doc_at(before, "finding")) &&
                      update->now - object_created(saved) < REFRESH_SECONDS;
    if (is_current)
        return name;

    struct builder described = {0};
    finding_json(&described, finding);
    int64_t since = clock_earlier(doc_integer(before, "time", update->now), finding->since);
    struct builder out = begin(since);
    builder_copy(&out, "finding", builder_finish(&described, update->arena));
    put(update, name, &out);
    return name;
}

/* Its Machine was deleted, or its rollout, or the rollout has another target. */
static const struct doc *node_gone(const struct update *update, const struct object *saved)
{
    const struct doc *contents = object_at(saved, "contents");
    struct builder phases = {0};
    builder_open(&phases, "", DOC_ARRAY);
    int64_t last = copy_phases(&phases, doc_at(contents, "phases"));
    add_phase(&phases, is_seen_throughout(update, saved) ? update->now : last, "gone", "");
    builder_close(&phases);
    contents = edit_set(update->arena, contents, "phases", builder_finish(&phases, update->arena));
    return edit_set_text(update->arena, contents, "state", "gone");
}

static bool says_open(const struct object *saved)
{
    if (text_starts(saved->ref.name, prefixes[HANDOVER_FINDING]))
        return object_at(saved, "contents.gone") == NULL;
    return text_starts(saved->ref.name, prefixes[HANDOVER_NODE]) &&
           text_is_any(object_text(saved, "contents.state"), "running|failed");
}

static void close_the_gone(const struct update *update)
{
    struct list gone = {0};
    LIST_EACH (const struct object, saved,
               cluster_select(update->cluster, &kind_saved_state, says_open)) {
        if (map_get(update->open, saved->ref.name) == NULL)
            list_push(&gone, update->arena, arena_text(update->arena, saved->ref.name));
    }
    LIST_EACH (const char, name, &gone) {
        const struct object *saved = find(update, name);
        if (text_starts(name, prefixes[HANDOVER_NODE]))
            save(update, name, node_gone(update, saved));
        else
            save(update, name,
                 edit_set_text(update->arena, object_at(saved, "contents"), "gone",
                               clock_format(update->arena, update->now)));
    }
}

static void observe_window(const struct update *update)
{
    int64_t closes = update->context->timeline->window_closes;
    if (closes == 0)
        return;
    struct builder out = begin(closes);
    put(update, name_of(update->arena, HANDOVER_WINDOW, ""), &out);
}

bool handover_log_add_report(const struct storage_context *context, uint64_t logged, size_t most)
{
    struct arena scratch = {0};
    const struct report *report = context->report;
    LIST_EACH (const struct cluster, cluster, &context->store->clusters) {
        struct map open = {0};
        struct update update = {context, cluster, report->now, &scratch, &open};
        LIST_EACH (const struct rollout, rollout, &report->rollouts) {
            if (text_is(rollout->ref.cluster, cluster->name))
                observe_rollout(&update, rollout, logged, &most);
        }
        LIST_EACH (const struct finding, finding, &report->findings) {
            if (!finding->predicted && text_is(finding->subject.cluster, cluster->name))
                map_put(&open, &scratch, observe_finding(&update, finding), finding);
        }
        observe_window(&update);
        if (cluster->state == FEED_LIVE && report->pending == 0)
            close_the_gone(&update);
    }
    arena_clear(&scratch);
    return most > 0;
}

const char *handover_log_routine(struct arena *arena, const struct doc *action)
{
    return routine_describe(arena, doc_text(action, "action"), doc_text(action, "node"),
                            doc_text(action, "outcome"));
}

static void note_action(const struct update *update, const struct entry *entry)
{
    const char *outcome = outcome_name(journal_outcome(entry));
    struct builder out = begin(entry->time);
    builder_text(&out, "entry", entry->id);
    builder_text(&out, "user", text_or(entry->user, ""));
    builder_text(&out, "action", entry->action);
    builder_text(&out, "target", entry->target);
    builder_text(&out, "node", text_or(entry->node, ""));
    builder_text(&out, "outcome", outcome);
    builder_text(&out, "detail", text_or(entry->detail, ""));
    if (entry->converges)
        builder_bool(&out, "converges", true);

    /* Each wave's diff names every node let in so far, and the journal has them all. */
    if (routine_describe(update->arena, entry->action, entry->node, outcome) == NULL)
        builder_copy(
            &out, "patches",
            changes_of_writes(update->context->catalog->redactor, update->arena, &entry->writes));
    put(update, name_of(update->arena, HANDOVER_ACTION, entry->id), &out);
}

void handover_log_add_journal(const struct storage_context *context, int64_t now)
{
    struct arena scratch = {0};
    struct list problems = {0};
    struct list entries = journal_read(&scratch, &problems);
    LIST_EACH (const struct entry, entry, &entries) {
        if (entry->time > now || entry->time < now - JOURNAL_SECONDS)
            continue;
        LIST_EACH (const struct cluster, cluster, &context->store->clusters) {
            if (journal_is_for(entry, cluster))
                note_action(&(struct update){context, cluster, now, &scratch, NULL}, entry);
        }
    }
    arena_clear(&scratch);
}

void handover_log_add_note(const struct storage_context *context, const char *text, int64_t now)
{
    struct arena scratch = {0};
    const char *key = arena_printf(&scratch, "%" PRId64 " %s", now, text);
    LIST_EACH (const struct cluster, cluster, &context->store->clusters) {
        struct builder out = begin(now);
        builder_integer(&out, "serial", (int64_t)context->timeline->count);
        builder_text(&out, "text", text);
        put(&(struct update){context, cluster, now, &scratch, NULL},
            name_of(&scratch, HANDOVER_NOTE, key), &out);
    }
    arena_clear(&scratch);
}

static int earlier_first(const void *left, const void *right)
{
    /* Notes of one second keep their order. */
    const char *key =
        doc_integer(left, "time", 0) != doc_integer(right, "time", 0) ? "time" : "serial";
    int64_t a = doc_integer(left, key, 0);
    int64_t b = doc_integer(right, key, 0);
    return (a > b) - (a < b);
}

struct list handover_log_entries(struct arena *arena, const struct cluster *cluster,
                                 enum handover_topic topic)
{
    struct list entries = {0};
    LIST_EACH (const struct object, saved, cluster_objects(cluster, &kind_saved_state)) {
        if (text_starts(saved->ref.name, prefixes[topic]) && object_at(saved, "contents") != NULL)
            list_push(&entries, arena, object_at(saved, "contents"));
    }
    list_sort(&entries, earlier_first);
    return entries;
}

struct list handover_log_notes(struct arena *arena, const struct store *store)
{
    struct map known = {0};
    struct list notes = {0};
    LIST_EACH (const struct cluster, cluster, &store->clusters) {
        struct list entries = handover_log_entries(arena, cluster, HANDOVER_NOTE);
        LIST_EACH (const struct doc, note, &entries) {
            const char *key =
                arena_printf(arena, "%s %s", doc_text(note, "time"), doc_text(note, "text"));
            if (map_get(&known, key) == NULL)
                list_push(&notes, arena, note);
            map_put(&known, arena, key, note);
        }
    }
    list_sort(&notes, earlier_first);
    return notes;
}
