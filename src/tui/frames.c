/* The way in from the overview, and the page and cursor of its last level. */
#include "commands.h"

#include "midwatch/base/text.h"

#include <stdlib.h>

struct frame *frame_current(const struct console *console)
{
    return list_last(&console->frames);
}

struct frame *frame_push(struct console *console, struct place place)
{
    struct frame *frame = memory_new(sizeof *frame);
    frame->console = console;
    frame->place = place_copy(&frame->memory, &place);
    frame->following = place.screen == SCREEN_LOG;
    list_push(&console->frames, NULL, frame);
    console->page_is_old = true;
    return frame;
}

void frame_pop(struct console *console)
{
    struct frame *frame = frame_current(console);
    struct source *source = console->app->source;
    if (source->ops->cancel != NULL)
        source->ops->cancel(source, frame);
    console->frames.count--;
    console->page_is_old = true;
    free(frame->cursor_key);
    arena_clear(&frame->wants_memory);
    arena_clear(&frame->memory);
    free(frame);
}

void frame_switch(struct console *console, struct place place)
{
    while (console->frames.count > 0)
        frame_pop(console);
    frame_push(console, place);
}

static void on_whole_object(void *owner, const struct reply *reply)
{
    struct frame *frame = owner;
    const struct kind *kind = frame->place.ref.kind;
    if (reply->problem != NULL || reply->raw == NULL) {
        frame->remark = arena_printf(
            &frame->memory, "Only the fields that midwatch keeps; the rest could not be read: %s",
            text_or(reply->problem, "malformed JSON"));
    } else {
        /* The digest is what takes the files, and any Secret among them, out of a Bundle. */
        const struct doc *whole = kind->digest != NULL && !kind->built_in
                                      ? kind->digest(&frame->memory, reply->raw)
                                      : reply->raw;
        frame->object = redact_doc(frame->console->app->catalog.redactor, &frame->memory, whole);
        frame->remark = NULL;
    }
    console_redraw_soon(frame->console);
}

void frame_open_yaml(struct console *console, const struct ref *ref)
{
    const struct object *object = store_find(&console->app->store, ref);
    struct source *source = console->app->source;
    struct frame *frame = frame_push(console, (struct place){.screen = SCREEN_YAML, .ref = *ref});
    frame->object = doc_copy(&frame->memory, object_at(object, ""));
    frame->remark = "Only the fields that midwatch keeps.";
    if (object == NULL || source->ops->send == NULL || ref->kind->names_only)
        return;
    const char *path = kind_path(&frame->memory, ref->kind, object_text(object, "apiVersion"),
                                 ref->namespace, ref->name);
    source->ops->send(source,
                      &(struct request){.cluster = ref->cluster, .method = "GET", .path = path},
                      on_whole_object, frame);
}

static void build_yaml(struct page *page, const struct frame *frame)
{
    page->title = page_say(page, "yaml of %s", frame->place.ref.name);
    page->when_empty = "This object is gone, or not in sight.";
    if (frame->object == NULL)
        return;
    view_yaml(page, frame->object);
    page->in_preface = true;
    if (frame->remark != NULL)
        page_line(page, frame->remark, ROLE_DIM);
}

static void build_journal(struct page *page)
{
    struct list problems = {0};
    struct list entries = journal_read(&page->memory, &problems);
    struct list newest_first = {0};
    for (size_t i = entries.count; i-- > 0;)
        list_push(&newest_first, &page->memory, entries.items[i]);
    dialog_journal(page, &newest_first);
    page->in_preface = true;
    LIST_EACH (const char, problem, &problems)
        page_line(page, problem, ROLE_WARNING);
}

static void build(struct console *console, struct page *page, const struct frame *frame)
{
    struct view view = console_view(console);
    const struct place *place = &frame->place;
    switch (place->screen) {
    case SCREEN_NONE:
    case SCREEN_OVERVIEW:
        view_overview(page, &view, place->name);
        break;
    case SCREEN_PREFLIGHT:
        view_preflight(page, &view);
        break;
    case SCREEN_TABLE:
        view_table(page, &view, place->name);
        break;
    case SCREEN_CLUSTERS:
        view_clusters(page, &view);
        break;
    case SCREEN_LOGS:
        view_logs(page, &view);
        break;
    case SCREEN_TIMELINE:
        view_timeline(page, &view);
        break;
    case SCREEN_ROLLOUT:
        view_rollout(page, &view, &place->ref);
        break;
    case SCREEN_OBJECT:
        view_object(page, &view, &place->ref);
        break;
    case SCREEN_FINDING:
        view_finding(page, &view, place->name);
        break;
    case SCREEN_LOG:
        page->no_wrap = !console->wrap;
        view_log(page, &view, place, console->log_style);
        break;
    case SCREEN_YAML:
        build_yaml(page, frame);
        break;
    case SCREEN_JOURNAL:
        build_journal(page);
        break;
    case SCREEN_ACTIONS:
        offers_show(page, &frame->offers);
        break;
    case SCREEN_HELP:
        keymap_help(page, console);
        break;
    }
}

/* On an object's page, the relative that is nearest to the fault; elsewhere the top. */
static size_t starting_row(const struct page *page, const struct frame *frame)
{
    size_t start = SIZE_MAX;
    LIST_EACH (const struct row, row, frame->place.screen == SCREEN_OBJECT ? &page->rows : NULL) {
        if (row->key != NULL && row->problem)
            return row_index;
        if (row->key != NULL && start == SIZE_MAX)
            start = row_index;
    }
    return start != SIZE_MAX ? start : 0;
}

/* A log opens at the last line that the finding quotes: what follows it may well mislead. */
static void go_to_quote(const struct page *page, struct frame *frame)
{
    enum {
        ROWS_BEFORE = 3
    };
    const struct row *quoted = NULL;
    const struct row *last_line = NULL;
    size_t index = 0;
    LIST_EACH (const struct row, row, &page->rows) {
        last_line = row->key != NULL ? row : last_line;
        if (row->quoted) {
            quoted = row;
            index = row_index;
        }
    }
    if (quoted == NULL || quoted == last_line)
        return;
    frame->following = false;
    frame->top = index > ROWS_BEFORE ? index - ROWS_BEFORE : 0;
    memory_replace_text(&frame->cursor_key, quoted->key);
}

static void place_cursor(const struct page *page, struct frame *frame)
{
    if (frame->cursor_key == NULL) {
        frame->cursor = starting_row(page, frame);
        go_to_quote(page, frame);
    }
    LIST_EACH (const struct row, row, text_empty(frame->cursor_key) ? NULL : &page->rows) {
        if (row->key != NULL && text_is(row->key, frame->cursor_key))
            frame->cursor = row_index;
    }
    if (frame->following || frame->cursor >= page->rows.count)
        frame->cursor = page->rows.count > 0 ? page->rows.count - 1 : 0;
}

/* What the pages on the way in asked for stays too, since this one may be about a part of it. */
static void pin_wants(struct console *console)
{
    struct frame *current = frame_current(console);
    struct page *page = &console->page;
    arena_clear(&current->wants_memory);
    current->wants = wants_copy(&current->wants_memory, &page->wants);

    struct wants all = {.logs = page->wants.logs};
    LIST_EACH (const struct frame, frame, &console->frames) {
        LIST_EACH (const struct feed_want, want, &frame->wants.feeds)
            list_push(&all.feeds, &page->memory, want);
    }
    app_pin(console->app, &all);
}

void frame_refresh(struct console *console)
{
    if (!console->page_is_old)
        return;
    struct frame *frame = frame_current(console);
    struct page *page = &console->page;
    page->width = terminal_width() > 4 ? terminal_width() - 2 : 2;
    page->height = terminal_height();
    page_clear(page);
    build(console, page, frame);

    /* In a log the filter is a search, which hides nothing; only an inverse one does. */
    struct arrangement arrangement = frame->arrangement;
    if (frame->place.screen == SCREEN_LOG && !text_starts(text_or(arrangement.filter, ""), "!"))
        arrangement.filter = NULL;
    struct error problem;
    if (!page_arrange(page, &arrangement, &problem) && console->prompt == PROMPT_NONE)
        console_tell(console, ROLE_WARNING, "The filter is not a pattern: %s", problem.message);
    place_cursor(page, frame);
    console->page_is_old = false;

    const struct frame *root = console->frames.items[0];
    pin_wants(console);
    app_set_preflight(console->app,
                      console->always_preflight || root->place.screen == SCREEN_PREFLIGHT);
}

const struct row *frame_row(const struct console *console)
{
    return list_at(&console->page.rows, frame_current(console)->cursor);
}

void frame_move_to(struct console *console, long index)
{
    struct frame *frame = frame_current(console);
    long last = (long)console->page.rows.count - 1;
    frame->cursor = (size_t)(index < 0 || last < 0 ? 0 : index);
    if (last >= 0 && index > last)
        frame->cursor = (size_t)last;
    frame->following = frame->place.screen == SCREEN_LOG && index > last;

    const struct row *row = frame_row(console);
    memory_replace_text(&frame->cursor_key, row != NULL ? text_or(row->key, "") : "");
}

const struct finding *frame_finding(const struct console *console)
{
    const struct row *row = frame_row(console);
    return row != NULL && row->finding != NULL ? report_finding(&console->app->report, row->finding)
                                               : NULL;
}

struct ref frame_subject(const struct console *console)
{
    const struct row *row = frame_row(console);
    return row != NULL && row->ref.kind != NULL ? row->ref : frame_current(console)->place.ref;
}
