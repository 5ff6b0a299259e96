/* The dialog in which an action is previewed, confirmed and followed, for one object or several. */
#include "state.h"

#include "midwatch/base/text.h"

enum {
    WATCH_MS = 15 * 60 * 1000,
    CONTROL_C = 3,
    DIALOG_PAGE = 10
};

#define PASSWORD_FOR_REST "all"

bool acting_is_open(const struct console *console)
{
    const struct acting *acting = &console->acting;
    return acting->operation != NULL || acting->editor.app != NULL || acting->asking_for_rest;
}

static bool acting_is_writing(const struct console *console)
{
    return console->acting.operation != NULL && console->acting.operation->stage == STAGE_RUNNING;
}

/* One that is being watched goes on without the dialog, and reports on the bottom line. */
static void let_go(struct console *console)
{
    struct acting *acting = &console->acting;
    struct operation *operation = acting->operation;
    bool keep_text =
        acting->editor.path != NULL && (operation == NULL || !operation_succeeded(operation));
    if (keep_text)
        console_tell(console, ROLE_WARNING, "Your text is kept in %s", acting->editor.path);
    editor_close(&acting->editor, keep_text);
    if (operation != NULL && operation->stage != STAGE_WATCHING)
        operation_free(operation);
    acting->operation = NULL;
    acting->shown = false;
    acting->top = 0;
    buffer_clear(&acting->answer);
}

void acting_close(struct console *console)
{
    let_go(console);
    arena_clear(&console->acting.memory);
    console->acting = (struct acting){0};
    console->page_is_old = true;
}

void acting_show(struct console *console, struct operation *operation)
{
    console->acting.operation = operation;
    console_redraw_soon(console);
}

static void on_edited(void *owner, const char *problem)
{
    struct console *console = owner;
    console_reclaim_terminal(console);
    if (problem != NULL)
        console->acting.edit_problem = arena_text(&console->acting.memory, problem);
    else
        acting_show(console, operation_start(console->app, &console->acting.editor.order));
}

static void start_next(struct console *console)
{
    struct acting *acting = &console->acting;
    const struct order *order = acting->queue.items[acting->started++];
    let_go(console);
    if (order->action->edits) {
        acting->editor = (struct editor){.app = console->app,
                                         .order = *order,
                                         .taking_terminal = console_lend_terminal,
                                         .done = on_edited,
                                         .owner = console};
        editor_start(&acting->editor);
    } else {
        acting_show(console, operation_start(console->app, order));
    }
}

void acting_begin(struct console *console, const struct list *orders, bool persistent)
{
    struct acting *acting = &console->acting;
    acting->persistent = persistent;
    LIST_EACH (const struct order, order, orders) {
        struct order own = order_copy(&acting->memory, order);
        list_push(&acting->queue, &acting->memory, arena_copy(&acting->memory, &own, sizeof own));
    }
    start_next(console);
}

static size_t remaining(const struct acting *acting)
{
    return acting->queue.count - acting->started;
}

static const char *describe_order(struct arena *arena, const struct order *order)
{
    const char *what =
        order->target.kind != NULL ? ref_describe(arena, &order->target) : "the server nodes";
    return arena_printf(arena, "%s%s%s in %s", what, order->node != NULL ? ", node " : "",
                        text_or(order->node, ""), order->target.cluster);
}

static bool advance_batch(struct console *console)
{
    struct acting *acting = &console->acting;
    struct operation *operation = acting->operation;
    if (operation == NULL || acting->asking_for_rest)
        return false;

    /* A protected cluster is never covered by a confirmation that was given for others. */
    const struct cluster *cluster =
        store_cluster(&console->app->store, operation->order.target.cluster);
    bool covered = acting->rest_confirmed && cluster != NULL &&
                   !gate_policy(&console->app->gate, cluster).is_protected &&
                   !operation->order.action->edits;
    if (operation->stage == STAGE_READY && covered) {
        operation_run(operation, WATCH_MS);
        return true;
    }
    if (operation->stage < STAGE_WATCHING || remaining(acting) == 0 ||
        (!operation_succeeded(operation) && !acting->persistent))
        return false;

    if (!operation_succeeded(operation))
        list_push(&acting->refusals, &acting->memory,
                  arena_printf(&acting->memory, "%s: %s",
                               describe_order(&acting->memory, &operation->order),
                               operation->detail));
    if (operation_succeeded(operation) && !acting->rest_confirmed) {
        acting->asking_for_rest = true;
        acting->shown = false;
        return false;
    }
    start_next(console);
    return true;
}

static void offer_to_finish(struct console *console)
{
    struct app *app = console->app;
    struct arena scratch = {0};
    LIST_EACH (const struct cluster, cluster, &app->store.clusters) {
        if (acting_is_open(console) || console->prompt != PROMPT_NONE ||
            list_has_text(&console->offered, cluster->name) ||
            gate_objection(&app->gate, &scratch, cluster, NULL) != NULL)
            continue;
        struct list entries = operations_interrupted(&scratch, cluster);
        LIST_EACH (const struct entry, entry, &entries) {
            if (!acting_is_open(console) && !list_has_text(&console->offered, entry->id)) {
                list_push_new_text(&console->offered, &console->memory, entry->id);
                acting_show(console, operation_resume(app, cluster, entry));
            }
        }
        if (!acting_is_open(console))
            list_push_new_text(&console->offered, &console->memory, cluster->name);
    }
    arena_clear(&scratch);
}

void acting_review(struct console *console)
{
    struct acting *acting = &console->acting;
    struct list *operations = &console->app->operations;
    while (advance_batch(console))
        continue;
    for (size_t i = operations->count; i-- > 0;) {
        struct operation *operation = operations->items[i];
        if (operation->stage == STAGE_ENDED && operation != acting->operation)
            operation_free(operation);
    }
    offer_to_finish(console);
}

/* What must be typed now; NULL if no answer is awaited. */
static const char *password(const struct acting *acting)
{
    if (acting->asking_for_rest)
        return PASSWORD_FOR_REST;
    const struct operation *operation = acting->operation;
    if (operation == NULL || operation->stage != STAGE_READY || operation->objection != NULL)
        return NULL;
    return operation->password;
}

static void answer(struct console *console)
{
    struct acting *acting = &console->acting;
    if (!text_is(buffer_text(&acting->answer), password(acting))) {
        bool nothing_done = !acting->asking_for_rest && acting->started <= 1;
        console_tell(console, ROLE_DIM, "Cancelled%s.",
                     nothing_done ? "; nothing was changed" : "");
        acting_close(console);
    } else if (acting->asking_for_rest) {
        acting->asking_for_rest = false;
        acting->rest_confirmed = true;
        start_next(console);
    } else {
        buffer_clear(&acting->answer);
        acting->top = 0;
        operation_confirm(acting->operation, WATCH_MS);
    }
}

static bool is_preparing(const struct acting *acting)
{
    if (acting->operation == NULL)
        return acting->edit_problem == NULL;
    enum stage stage = acting->operation->stage;
    return stage == STAGE_PREPARING || stage == STAGE_RECHECKING;
}

void acting_take(struct console *console, const struct input *input)
{
    struct acting *acting = &console->acting;
    size_t rows = input->key == INPUT_PAGE_UP || input->key == INPUT_PAGE_DOWN ? DIALOG_PAGE : 1;
    bool asking = password(acting) != NULL;
    bool cancels = input->key == INPUT_ESCAPE || input->key == CONTROL_C;
    bool leaves =
        !asking && !is_preparing(acting) && (input->key == INPUT_ENTER || input->key == 'q');
    if (input->pasted || acting_is_writing(console))
        return;

    if (input->key == INPUT_DOWN || input->key == INPUT_PAGE_DOWN)
        acting->top += rows;
    else if (input->key == INPUT_UP || input->key == INPUT_PAGE_UP)
        acting->top -= rows < acting->top ? rows : acting->top;
    else if (cancels || leaves)
        acting_close(console);
    else if (asking && acting->shown && input->key == INPUT_ENTER)
        answer(console);
    else if (asking && acting->shown)
        line_edit(&acting->answer, input->key);
}

static void describe_batch(const struct acting *acting, struct page *page)
{
    LIST_EACH (const char, refusal, &acting->refusals)
        page_paragraph(page, (struct span){"not done: ", ROLE_ERROR},
                       (struct span){refusal, ROLE_NORMAL});
    if (remaining(acting) == 0)
        return;
    bool stopped = acting->operation != NULL && acting->operation->stage == STAGE_ENDED &&
                   !operation_succeeded(acting->operation);
    page_heading(page, page_say(page, "%zu more%s", remaining(acting),
                                stopped ? ", not started:" : ", after a second confirmation:"));
    for (size_t i = acting->started; i < acting->queue.count; i++)
        page_paragraph(
            page, (struct span){"  ", ROLE_DIM},
            (struct span){describe_order(&page->memory, acting->queue.items[i]), ROLE_NORMAL});
}

static const char *describe_operation(const struct operation *operation, struct page *page)
{
    if (operation->stage == STAGE_PREPARING || operation->stage == STAGE_RECHECKING) {
        page_line(page, "Reading afresh, checking your rights and making a dry run...",
                  ROLE_ACTIVE);
        return "Esc cancels.";
    }
    if (operation->stage == STAGE_READY) {
        dialog_proposal(page, operation);
        return "This is a preview only. Esc goes back.";
    }
    const char *id = operation->order.action != NULL ? operation->order.action->id : "finish";
    page_paragraph(
        page, (struct span){page_say(page, "%s  ", id), ROLE_TITLE},
        (struct span){text_or(operation->entry.target, text_or(operation->order.target.name,
                                                               operation->order.target.cluster)),
                      ROLE_HEADER});
    dialog_steps(page, operation);
    if (operation->stage == STAGE_ENDED)
        dialog_outcome(page, operation);
    if (operation->stage == STAGE_RUNNING)
        return "Writing; this cannot be left half-way.";
    return operation->stage == STAGE_WATCHING
               ? "Enter goes back; the outcome is reported when it is known."
               : "Enter goes back.";
}

const char *acting_describe(struct console *console, struct page *page, bool *wants_answer)
{
    struct acting *acting = &console->acting;
    const char *question = "Esc goes back.";
    if (acting->operation != NULL)
        question = describe_operation(acting->operation, page);
    else
        page_paragraph(
            page, (struct span){acting->edit_problem != NULL ? "refused: " : "", ROLE_ERROR},
            (struct span){text_or(acting->edit_problem, "Reading the object..."), ROLE_NORMAL});
    describe_batch(acting, page);

    *wants_answer = password(acting) != NULL;
    if (!*wants_answer)
        return question;

    /* Whatever was typed before the question could be read is thrown away. */
    if (!acting->shown)
        terminal_discard_input(console->terminal);
    acting->shown = true;
    const char *what =
        acting->asking_for_rest ? "do the rest, stopping at the first failure" : "go ahead";
    if (acting->asking_for_rest && acting->persistent)
        what = "do the rest";
    return page_say(page, "Type %s and Enter to %s; Esc cancels.", password(acting), what);
}
