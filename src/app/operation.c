#include "midwatch/app/operation.h"

#include "midwatch/base/clock.h"
#include "midwatch/base/text.h"
#include "outcome.h"

#include <stdlib.h>

/* A store that keeps changing could otherwise keep a draft asking for ever. */
enum {
    MOST_QUESTIONS = 500
};

static void prepare(struct operation *operation);
static void advance(struct operation *operation, const struct reply *reply);

static const struct cluster *cluster_of(const struct operation *operation)
{
    return store_cluster(&operation->app->store, operation->order.target.cluster);
}

static const char *objection_to(struct operation *operation)
{
    return gate_objection(&operation->app->gate, &operation->memory, cluster_of(operation),
                          operation->order.target.kind);
}

static const char *keep(struct operation *operation, const char *text)
{
    return arena_text_or_null(&operation->memory, text);
}

struct order order_copy(struct arena *arena, const struct order *order)
{
    struct order copy = *order;
    const char **texts[] = {&copy.target.cluster, &copy.target.namespace,
                            &copy.target.name,    &copy.uid,
                            &copy.node,           &copy.input,
                            &copy.image};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        *texts[i] = arena_text_or_null(arena, *texts[i]);
    copy.edited_from = doc_copy(arena, order->edited_from);
    return copy;
}

struct order order_for(const struct action *action, const struct cluster *cluster,
                       const struct object *object, const char *node)
{
    if (action->applies == NULL || object == NULL)
        return (struct order){.action = action, .target.cluster = cluster->name};
    return (struct order){.action = action,
                          .target = object->ref,
                          .uid = object->uid,
                          .node = action->per_node ? node : NULL};
}

static struct operation *create(struct app *app, const struct order *order)
{
    struct operation *operation = memory_new(sizeof *operation);
    *operation = (struct operation){
        .app = app, .entry.lock = -1, .undone.lock = -1, .timer.owner = operation};
    operation->order = order_copy(&operation->memory, order);
    operation->order.time = clock_now();
    operation->objection = objection_to(operation);
    list_push(&app->operations, NULL, operation);
    return operation;
}

static void on_answer(void *owner, const struct reply *reply)
{
    struct operation *operation = owner;
    struct reply *kept = arena_copy(&operation->memory, reply, sizeof *reply);
    kept->body = keep(operation, reply->body);
    kept->problem = keep(operation, reply->problem);
    kept->raw = doc_copy(&operation->memory, reply->raw);
    map_put(&operation->replies, &operation->memory, operation->awaited_key, kept);
    prepare(operation);
}

static void prepare(struct operation *operation)
{
    struct app *app = operation->app;
    const struct order *order = &operation->order;
    if (cluster_of(operation) == NULL || operation->replies.count > MOST_QUESTIONS) {
        operation_end(operation, "refused", "the cluster is no longer watched, or keeps changing");
        return;
    }
    arena_clear(&operation->draft_memory);
    struct draft draft = {
        .arena = &operation->draft_memory,
        .order = order,
        .store = &app->store,
        .report = &app->report,
        .config = &app->config,
        .catalog = &app->catalog,
        .offline = operation->objection != NULL,
        .replies = &operation->replies,
        .proposal = {.title = order->action->title, .name = order->target.name},
    };
    draft_run(&draft);

    if (draft.refusal != NULL) {
        operation_end(operation, "refused",
                      draft.offline
                          ? draft_say(&draft, "%s (and %s)", draft.refusal, operation->objection)
                          : draft.refusal);
    } else if (draft.awaited.path != NULL) {
        operation->awaited_key = draft_request_key(&operation->memory, &draft.awaited);
        app->source->ops->send(app->source, &draft.awaited, on_answer, operation);
    } else {
        operation->proposal = draft.proposal;
        operation->proposal.name = keep(operation, draft.proposal.name);
        operation->stage = STAGE_READY;
        app_tell_changed(app);
    }
}

struct operation *operation_start(struct app *app, const struct order *order)
{
    struct operation *operation = create(app, order);
    prepare(operation);
    return operation;
}

/* Reads the entry into the operation's own memory, and keeps it locked. */
static bool adopt_entry(struct operation *operation, const struct entry *given, struct entry *own)
{
    *own = (struct entry){.folder = given->folder, .lock = -1};
    if (!journal_is_for(given, cluster_of(operation)))
        operation_end(operation, "refused",
                      arena_printf(&operation->memory,
                                   "entry %s was written to another cluster, then called %s, at %s",
                                   given->id, given->context, given->server));
    else if (!journal_claim(&operation->memory, own))
        operation_end(operation, "refused", "another midwatch is working on that entry");
    return operation->stage != STAGE_ENDED;
}

struct operation *operation_restore(struct app *app, const struct cluster *cluster,
                                    const struct entry *entry)
{
    struct operation *operation =
        create(app, &(struct order){.action = &action_restore,
                                    .target.cluster = cluster->name,
                                    .input = text_tail(text_tail(entry->target, ' '), '/')});
    if (!adopt_entry(operation, entry, &operation->undone))
        return operation;
    journal_release(&operation->undone);
    operation->order.undo = &operation->undone.writes;
    if (entry->reversible)
        prepare(operation);
    else
        operation_end(operation, "refused",
                      arena_printf(&operation->memory,
                                   "%s cannot be taken back; what it saved is in %s", entry->action,
                                   entry->folder));
    return operation;
}

struct operation *operation_resume(struct app *app, const struct cluster *cluster,
                                   const struct entry *entry)
{
    struct operation *operation = create(app, &(struct order){.target.cluster = cluster->name});
    struct arena *memory = &operation->memory;
    struct entry *own = &operation->entry;
    operation->resumed = true;
    if (!adopt_entry(operation, entry, own))
        return operation;
    if (!text_is(own->outcome, "running")) {
        operation_end(
            operation, "refused",
            arena_printf(memory, "entry %s has ended already: %s", own->id, own->outcome));
        return operation;
    }

    struct proposal *proposal = &operation->proposal;
    *proposal = (struct proposal){
        .title = arena_printf(memory, "finish the interrupted %s on %s", own->action, own->target),
        .reversible = own->reversible};
    list_push(&proposal->warnings, memory,
              arena_printf(memory,
                           "%s started this at %s, and was cut off. The object may be missing "
                           "until it is finished or restored.",
                           own->user, clock_format(memory, own->time)));
    LIST_EACH (const struct write, write, &own->writes) {
        static const char *const words[] = {[WRITE_PENDING] = "to do",
                                            [WRITE_SENT] = "sent; to be checked first",
                                            [WRITE_DONE] = "done",
                                            [WRITE_FAILED] = "failed"};
        list_push(&proposal->consequences, memory,
                  arena_printf(memory, "%s: %s", write->title, words[write->state]));
    }
    proposal->afterword = arena_printf(
        memory, "To put back what was there before instead: midwatch restore %s --context %s",
        own->id, text_shell_quote(memory, cluster->name));
    operation->stage = STAGE_READY;
    return operation;
}

const char *operation_password(const struct operation *operation)
{
    const struct cluster *cluster = cluster_of(operation);
    bool destructive = !operation->resumed && operation->order.action->destructive;
    if (cluster != NULL && gate_policy(&operation->app->gate, cluster).is_protected)
        return operation->order.target.cluster;
    return destructive ? operation->proposal.name : "yes";
}

static void on_reply(void *owner, const struct reply *reply)
{
    advance(owner, reply);
}

static void send_next(void *owner)
{
    struct operation *operation = owner;
    struct source *source = operation->app->source;
    source->ops->send(source, &operation->next, on_reply, operation);
}

static const char *way_back(struct operation *operation)
{
    bool changed = false;
    LIST_EACH (const struct write, write, &operation->entry.writes)
        changed |= write_changes_cluster(write) && write->state == WRITE_DONE;
    if (!changed || !operation->entry.reversible)
        return "";
    return arena_printf(
        &operation->memory, ". To put back what was there: midwatch restore %s --context %s",
        operation->entry.id, text_shell_quote(&operation->memory, operation->order.target.cluster));
}

static void advance(struct operation *operation, const struct reply *reply)
{
    struct runner_move move = runner_advance(&operation->runner, reply, clock_ticks());
    const struct entry *entry = &operation->entry;
    if (move.status == RUNNER_SEND) {
        operation->next = move.request;
        operation->next.cluster = operation->order.target.cluster;
        operation->timer.fire = send_next;
        loop_schedule(operation->app->loop, &operation->timer, move.delay_ms);
        app_tell_changed(operation->app);
    } else if (move.status == RUNNER_FINISHED) {
        outcome_watch(operation);
    } else if (move.status == RUNNER_FAILED) {
        operation_end(operation, "failed",
                      arena_printf(&operation->memory, "%s%s", entry->detail, way_back(operation)));
    } else {
        operation_end(operation, "interrupted",
                      arena_printf(&operation->memory,
                                   "%s. When the cluster is back: midwatch finish %s --context %s",
                                   entry->detail, entry->id,
                                   text_shell_quote(&operation->memory, entry->context)));
    }
}

static bool begin_entry(struct operation *operation, const struct cluster *cluster,
                        struct error *error)
{
    const struct order *order = &operation->order;
    const char *target = order->target.kind != NULL
                             ? ref_describe(&operation->memory, &order->target)
                             : arena_printf(&operation->memory, "cluster %s", cluster->name);
    operation->entry = (struct entry){
        .context = order->target.cluster,
        .server = keep(operation, cluster->details.server),
        .identity = keep(operation, cluster->details.identity),
        .action = order->action->id,
        .target = text_or(operation->undone.target, target),
        .node = order->node,
        .reversible = operation->proposal.reversible,
        .writes = operation->proposal.writes,
        .lock = -1,
    };
    LIST_EACH (struct saved_log, log, &operation->proposal.logs)
        log->text = redact_text(operation->app->catalog.redactor, &operation->memory, log->text);
    return journal_begin(&operation->memory, &operation->entry, &operation->proposal.logs, error);
}

void operation_confirm(struct operation *operation, int64_t watch_ms)
{
    if (operation->stage != STAGE_READY)
        return;

    /* A preview made without the server can never be run, even once the server is back. */
    const char *objection = text_or(operation->objection, objection_to(operation));
    struct error problem;
    if (objection != NULL) {
        operation_end(operation, "refused", objection);
    } else if (!operation->resumed && !begin_entry(operation, cluster_of(operation), &problem)) {
        operation_end(operation, "refused",
                      arena_printf(&operation->memory,
                                   "nothing was sent, because the backup cannot be written: %s",
                                   problem.message));
    } else {
        outcome_note_faults(operation);
        operation->stage = STAGE_RUNNING;
        operation->watch_ms = watch_ms;
        operation->runner =
            (struct runner){.arena = &operation->memory, .entry = &operation->entry};
        advance(operation, NULL);
    }
}

void operation_free(struct operation *operation)
{
    if (operation == NULL)
        return;
    struct app *app = operation->app;
    if (operation->stage == STAGE_WATCHING)
        operation_end(operation, "unknown",
                      "the writes went through; midwatch ended before it saw their effect");
    if (app->source->ops->cancel != NULL)
        app->source->ops->cancel(app->source, operation);
    loop_cancel(app->loop, &operation->timer);
    journal_release(&operation->entry);
    list_remove(&app->operations, operation);
    arena_clear(&operation->draft_memory);
    arena_clear(&operation->memory);
    free(operation);
}

struct list operations_interrupted(struct arena *arena, const struct cluster *cluster)
{
    struct list problems = {0};
    struct list entries = journal_read(arena, &problems);
    struct list interrupted = {0};
    LIST_EACH (const struct entry, entry, &entries) {
        const struct write *first = list_at(&entry->writes, 0);
        if (first != NULL && first->state != WRITE_PENDING && journal_is_for(entry, cluster) &&
            journal_interrupted(entry))
            list_push(&interrupted, arena, entry);
    }
    return interrupted;
}
