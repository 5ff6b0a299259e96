#include "intake.h"

#include "midwatch/base/text.h"

#include <stdlib.h>

static bool take_object(struct app *app, struct cluster *cluster, const struct event *event)
{
    struct object *object = catalog_admit(&app->catalog, cluster->name, event->query->kind,
                                          event->api_version, event->raw);
    return object != NULL && cluster_put(cluster, cluster_feed(cluster, event->query), object);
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
    const char *text =
        redact_text(app->catalog.redactor, &scratch, mask_key_lines(log, event->text));
    const char *matched = text;
    const struct rule *rule = rules_match_line(app->rules, &scratch, log, text, &matched);

    struct log_line line = {.time = event->time, .rule = rule != NULL ? rule->index : LOG_NO_RULE};
    if (rule != NULL) {
        line.denial = text_is(rule->id, "access-denied");
        log_note_hit(log, &line, matched);
    }
    store_append_line(&app->store, log, &line, text);
    arena_clear(&scratch);
    return rule != NULL;
}

void intake_take(void *owner, const struct event *event)
{
    struct app *app = owner;
    struct cluster *cluster = store_cluster(&app->store, event->cluster);
    if (event->type == EVENT_UPSERT) {
        if (cluster != NULL && take_object(app, cluster, event))
            rounds_request(app, true);
        return;
    }
    if (event->type == EVENT_LOG_LINE) {
        if (cluster != NULL)
            rounds_request(app, take_line(app, cluster, event));
        app_tell_changed(app);
        return;
    }

    /* A server's or a plugin's complaint may quote a credential. */
    struct arena scratch = {0};
    struct event masked = *event;
    if (event->text != NULL && event->type != EVENT_CLUSTER_MERGED)
        masked.text = redact_text(app->catalog.redactor, &scratch, event->text);
    if (event->type == EVENT_NOTICE)
        app_notice(app, event->cluster, masked.text);
    else if (store_apply(&app->store, &masked, app_now(app)))
        rounds_request(app, true);
    arena_clear(&scratch);
}
