/*
 * The one way through: an event changes the store, the store is diagnosed, the front end is told.
 */
#include "state.h"

#include "midwatch/base/clock.h"
#include "midwatch/base/text.h"
#include "midwatch/model/remask.h"
#include "midwatch/model/saved_state.h"
#include "midwatch/storage/handover_log.h"
#include "midwatch/storage/history.h"
#include "midwatch/systems/system.h"
#include "notifier.h"

enum {
    MOST_NOTICES = 100,
    WHILE_LOADING_MS = 250,
    /* Feeds that are no longer wanted are closed after a diagnosis, so there is one this often. */
    IDLE_SECONDS = 60,
    /* While answers are outstanding, a finding may be a passing one, and is not announced. */
    LONGEST_UNANNOUNCED_MS = 3000,
    /* A few milliseconds' work on the handover log, after which keys get their turn. */
    NODES_PER_SLICE = 500,
};

void update_request_diagnosis(void *owner)
{
    struct app *app = owner;
    scheduler_request(&app->scheduler, TASK_DIAGNOSE);
    app->is_diagnosis_due = true;
}

/* Whether more will be asked once it is known. Nodes' pods are listed all night, as nodes go by. */
static bool opens_the_way(const struct event *event)
{
    if (event->type != EVENT_FEED_STATE || event->query == NULL)
        return event->type == EVENT_CLUSTER;
    return !text_starts(text_or(event->query->fields, ""), "spec.nodeName=");
}

/* A list that is still arriving is seldom worth a diagnosis, and its end is worth one at once. */
static void request_diagnosis_of(struct app *app, const struct event *event)
{
    scheduler_count_change(&app->scheduler, TASK_DIAGNOSE);
    bool is_loading = app->report.pending > 0;
    bool is_one_of_many = event->type == EVENT_UPSERT || event->type == EVENT_LOG_LINE;
    if (is_loading && opens_the_way(event))
        scheduler_hurry(&app->scheduler, TASK_DIAGNOSE);
    else if (is_loading && is_one_of_many && !app->is_diagnosis_due)
        scheduler_request_in(&app->scheduler, TASK_DIAGNOSE, WHILE_LOADING_MS);
    else if (!is_one_of_many || !app->is_diagnosis_due)
        scheduler_request(&app->scheduler, TASK_DIAGNOSE);
    app->is_diagnosis_due = true;
}

/* Once a run has applied the files, the cluster's own Plans are the ones to look at. */
static void tell_run(struct app *app)
{
    run_take_change(app->run);
    if (run_status(app->run)->is_set_up && app->diagnosis_options.plan_files != NULL) {
        app->diagnosis_options.plan_files = NULL;
        app->diagnosis_options.pending_objects = (struct list){0};
        update_request_diagnosis(app);
    }
}

void update_tell_listener(void *owner)
{
    struct app *app = owner;
    if (app->run != NULL)
        tell_run(app);
    if (app->listener.changed != NULL)
        app->listener.changed(app->listener.owner);
    scheduler_request(&app->scheduler, TASK_DRAW);
}

/* Returns the text as it is kept; NULL if there is no room for it. */
static const char *add_notice(struct app *app, const char *cluster, const char *text)
{
    struct arena scratch = {0};
    text = redact_text(app->catalog.redactor, &scratch, text);
    const char *kept = NULL;
    LIST_EACH (const char, known, &app->notices) {
        if (text_is(known, text))
            kept = known;
    }
    if (kept == NULL && app->notices.count < MOST_NOTICES) {
        kept = arena_text(&app->memory, text);
        list_push(&app->notices, &app->memory, kept);
        struct timeline_entry entry = {.type = TIMELINE_NOTICE,
                                       .time = app_now(app),
                                       .cluster = cluster,
                                       .text = kept,
                                       .role = ROLE_WARNING};
        timeline_add(&app->timeline, entry, NULL);
        update_tell_listener(app);
    }
    arena_clear(&scratch);
    return kept;
}

void update_warn(void *owner, const char *text)
{
    add_notice(owner, "", text);
}

/* A source's notice says that something was not read, so the verdict cannot be "all is well". */
static void take_notice(struct app *app, const struct event *event)
{
    const char *text =
        text_or(add_notice(app, event->cluster, event->text), "more input, not named here");
    if (list_has_text(&app->diagnosis_options.unread_input, text))
        return;
    list_push(&app->diagnosis_options.unread_input, &app->memory, text);
    update_request_diagnosis(app);
}

void update_take_event(void *owner, const struct event *event)
{
    struct app *app = owner;
    if (event->type == EVENT_NOTICE) {
        take_notice(app, event);
        return;
    }
    bool changed = intake_apply(&app->intake, event, app_now(app));
    if (event->type == EVENT_CLUSTER)
        history_load(app->history, store_cluster(&app->store, event->cluster));

    /* Saved state is the diagnosis's own product, and calls for no new one. */
    if (changed && (event->query == NULL || event->query->kind != &kind_saved_state))
        request_diagnosis_of(app, event);
}

void update_take_timeline_entry(void *owner, const struct timeline_entry *entry,
                                const struct finding *finding)
{
    struct app *app = owner;
    recorder_add_timeline_entry(app->intake.recorder, entry);
    if (app->notifier != NULL && entry->alert != ALERT_NONE)
        notifier_send(app->notifier, entry, finding);
    if (app->listener.announce != NULL)
        app->listener.announce(app->listener.owner, entry);
    if (entry->type == TIMELINE_ACTION) {
        app->journal_has_changed = true;
        /* Somebody is waiting to see what it does. */
        scheduler_hurry(&app->scheduler, TASK_DIAGNOSE);
        app->is_diagnosis_due = true;
    }
}

static void add_to_handover_log(struct app *app)
{
    if (handover_log_add_report(&app->storage, app->logged_report, NODES_PER_SLICE))
        app->logged_report = app->report.number;
    else
        loop_schedule(app->loop, &app->handover_timer, 1);
}

void update_continue_handover_log(void *owner)
{
    struct app *app = owner;
    add_to_handover_log(app);
    if (!app->handover_timer.armed) {
        history_update(app->history);
        update_tell_listener(app);
    }
}

static void remember_report(struct app *app)
{
    LIST_EACH (const struct saved_state_change, change, &app->report.saved_state_changes)
        saved_state_send(&app->storage.sink, change->cluster, change->state);
    bool is_overdue = clock_ticks() - app->timeline_updated_ms > LONGEST_UNANNOUNCED_MS;
    if (app->report.pending == 0 || is_overdue) {
        timeline_observe(&app->timeline, &app->report, &app->store);
        if (app->keeps_handover_log)
            add_to_handover_log(app);
        app->timeline_updated_ms = clock_ticks();
    }
    if (app->keeps_handover_log && app->journal_has_changed)
        handover_log_add_journal(&app->storage, app_now(app));
    app->journal_has_changed = false;
    history_update(app->history);
}

/* Has the source open and close what the report and the screen ask for. */
static void subscribe(struct app *app)
{
    struct arena scratch = {0};
    struct wants wants = {0};
    wants_add(&wants, &scratch, &app->report.wants);
    wants_add(&wants, &scratch, &app->screen_wants);
    wants_add(&wants, &scratch, run_wants(app->run));
    LIST_EACH (const struct operation, operation, &app->operations.all) {
        if (operation->stage < STAGE_RUNNING)
            wants_add(&wants, &scratch, &operation->wants);
    }

    /* A recording tells of each want as it arises, so one that it does not know was never read. */
    if (app->intake.recorder != NULL)
        intake_mark_unknown(&app->intake, &wants, FEED_SYNCING, app_now(app));
    if (app->playback != NULL &&
        intake_mark_unknown(&app->intake, &wants, FEED_NOT_COLLECTED, app_now(app)))
        update_request_diagnosis(app);

    LIST_EACH (const struct log_want, want, &wants.logs) {
        struct cluster *cluster = store_cluster(&app->store, want->cluster);
        if (cluster != NULL)
            store_log(cluster, &want->name)->wanted_in = app->store.diagnoses;
    }
    app->source->ops->want(app->source, &wants);

    /* A dump sends each log once, so what is dropped would not come back. */
    if (app_is_live(app))
        store_trim_logs(&app->store);
    arena_clear(&scratch);
}

/* "Stuck" arrives with no event: a time limit runs out. */
static void await_next_deadline(struct app *app)
{
    const struct report *report = &app->report;
    int64_t deadline = clock_earlier(report->next_deadline, app->timeline.window_closes);
    int64_t seconds = report->pending > 0 ? 1 : IDLE_SECONDS;
    if (deadline != 0)
        seconds = MIN(seconds, MAX(deadline - report->now, 1));
    scheduler_request_in(&app->scheduler, TASK_DIAGNOSE, seconds * 1000);
}

void update_diagnose(void *owner)
{
    struct app *app = owner;
    app->is_diagnosis_due = false;
    remask_store(&app->store, &app->catalog);
    systems_derive(&app->diagnosis_options, app_now(app), &app->report);
    app->store.diagnoses++;

    LIST_EACH (const char, text, &app->report.unread_input)
        update_warn(app, text);

    /* A replay has the saved state and the timeline that its console made. */
    if (app->playback == NULL)
        remember_report(app);
    operations_take_feeds(&app->operations);
    operations_review(&app->operations);
    operations_start_sequels(&app->operations);
    if (app->plan_option != NULL)
        plan_option_try(app->plan_option, app->source, &app->report);
    subscribe(app);
    if (app_is_live(app) && app->diagnosis_options.watching)
        await_next_deadline(app);
    update_tell_listener(app);
}
