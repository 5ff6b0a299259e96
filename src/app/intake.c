#include "intake.h"

#include "history.h"
#include "midwatch/base/text.h"
#include "midwatch/diagnose/notes.h"
#include "recorder.h"
#include "rounds.h"

/* Returns whether what can be seen has changed. */
static bool take_object(struct app *app, struct cluster *cluster, const struct event *event,
                        enum urgency *urgency)
{
    const struct kind *kind = event->query->kind;
    struct object *object =
        catalog_admit(&app->catalog, cluster->name, kind, event->api_version, event->raw);
    if (object == NULL)
        return false;
    const struct object *before =
        cluster_find(cluster, kind, object->ref.namespace, object->ref.name);
    if (!catalog_change_presses(&app->catalog, before, object))
        *urgency = URGENCY_MINOR;

    const struct object *changed =
        cluster_put(cluster, cluster_feed(cluster, event->query), object);
    if (changed != NULL)
        record_object(recorder_pen(app), event->query, changed);
    return changed != NULL;
}

/* A key's lines come one at a time, and only the first and last say what they are. */
static const char *mask_key_lines(struct log *log, const char *line)
{
    bool inside = log->in_private_key && !text_has(line, "-----END") && !text_has(line, " ");
    log->in_private_key =
        inside || (text_has(line, "PRIVATE KEY-----") && !text_has(line, "-----END"));
    return inside ? REDACTED : line;
}

/* Returns whether a rule matched. */
static bool take_line(struct app *app, struct cluster *cluster, const struct event *event)
{
    struct arena scratch = {0};
    struct log *log = store_log(cluster, event->log);
    struct log_line line = {.time = event->time, .rule = LOG_NO_RULE};
    const char *text = event->text;
    if (event->line_number > log->lines_seen)
        log->lines_seen = event->line_number;
    if (!event->unmatched) {
        text = redact_text(app->catalog.redactor, &scratch, mask_key_lines(log, text));
        const char *matched = text;
        const struct rule *rule = rules_match_line(app->rules, &scratch, log, text, &matched);
        if (rule != NULL) {
            line.rule = rule->index;
            line.denial = text_is(rule->id, "access-denied");
            log_note_hit(log, &line, matched);
        }
    }
    store_append_line(&app->store, log, &line, text);
    record_newest_line(recorder_pen(app), cluster->name, log);
    arena_clear(&scratch);
    return line.rule != LOG_NO_RULE;
}

/* A recording leaves out what a sync did not change, so it must name what the sync removed. */
static void record_sweep(struct app *app, struct cluster *cluster, const struct query *query)
{
    struct list gone = cluster_unrenewed(cluster, cluster_feed(cluster, query));
    LIST_EACH (const struct object, object, &gone)
        record_removal(recorder_pen(app), query, object);
    list_clear(&gone);
}

/* A server's or a plugin's complaint may quote a credential, and a server's URL may hold one. */
static struct event mask_event(const struct redactor *redactor, struct arena *arena,
                               struct event event)
{
    if (event.text != NULL && event.type != EVENT_CLUSTER_MERGED)
        event.text = redact_text(redactor, arena, event.text);
    if (event.details != NULL) {
        struct cluster_details *details = arena_copy(arena, event.details, sizeof *details);
        details->server = redact_text(redactor, arena, text_or(details->server, ""));
        event.details = details;
    }
    return event;
}

/* Returns whether what can be seen has changed. */
static bool take_other(struct app *app, struct cluster *cluster, const struct event *event)
{
    struct arena scratch = {0};
    struct event masked = mask_event(app->catalog.redactor, &scratch, *event);
    bool changed = false;
    if (event->type == EVENT_SYNC_END && cluster != NULL && app->recorder != NULL)
        record_sweep(app, cluster, event->query);
    if (event->type == EVENT_NOTICE)
        app_notice(app, event->cluster, masked.text);
    else
        changed = store_apply(&app->store, &masked, app_now(app));
    if (changed && app->recorder != NULL)
        record_event(recorder_pen(app), &masked);
    if (event->type == EVENT_CLUSTER)
        history_meet(app, store_cluster(&app->store, event->cluster));
    arena_clear(&scratch);
    return changed;
}

void intake_take(void *owner, const struct event *event)
{
    struct app *app = owner;
    struct cluster *cluster = store_cluster(&app->store, event->cluster);
    if (event->type == EVENT_LOG_LINE) {
        if (cluster != NULL)
            rounds_request(app,
                           take_line(app, cluster, event) ? URGENCY_PRESSING : URGENCY_CHATTER);
        app_tell_changed(app);
        return;
    }

    enum urgency urgency = event->type == EVENT_LOG_BEGIN ? URGENCY_MINOR : URGENCY_PRESSING;
    bool changed = event->type == EVENT_UPSERT
                       ? cluster != NULL && take_object(app, cluster, event, &urgency)
                       : take_other(app, cluster, event);
    if (changed && event->query != NULL && event->query->kind == &kind_note)
        cluster->note_changes++;
    if (changed)
        rounds_request(app, urgency);
}

void intake_keep_note(struct app *app, const char *cluster, const struct doc *note)
{
    struct event event = {
        .type = doc_at(note, "contents") != NULL ? EVENT_UPSERT : EVENT_DELETE,
        .cluster = cluster,
        .query = &(struct query){.kind = &kind_note},
        .raw = note,
        .api_version = "midwatch.invalid/v1",
    };
    intake_take(app, &event);
}

void intake_note(struct app *app, const char *cluster, const char *name, const struct doc *contents)
{
    struct arena scratch = {0};
    intake_keep_note(app, cluster, note_make(&scratch, name, app_now(app), contents));
    arena_clear(&scratch);
}
