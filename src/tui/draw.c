/* Lays the console out: header, tabs, the page, the finding under it, and the bottom line. */
#include "commands.h"

#include "midwatch/base/clock.h"
#include "midwatch/base/regex.h"
#include "midwatch/base/text.h"
#include "midwatch/base/unicode.h"
#include "replaying.h"

enum {
    MARGIN = 2,
    ROOMY_WIDTH = 100,
    TINY_HEIGHT = 8
};

struct canvas {
    struct console *console;
    struct terminal *terminal;
    /* For this frame's texts, and the panel or dialog. */
    struct page scratch;
    int width;
    int height;
};

static int put(const struct canvas *canvas, int row, int column, const char *text, enum role role)
{
    return terminal_draw(canvas->terminal, row, column, canvas->width, (struct span){text, role});
}

static const char *harmless(struct canvas *canvas, const char *text)
{
    return unicode_harmless(&canvas->scratch.memory, text);
}

static int draw_cluster(struct canvas *canvas, int column, const struct cluster *cluster)
{
    const struct app *app = canvas->console->app;
    struct view view = console_view(canvas->console);
    struct context_policy policy = gate_policy(&app->gate, cluster);
    struct span state = view_cluster_state(&canvas->scratch, &view, cluster);
    struct look look;
    struct error ignored;
    if (!text_empty(policy.colour) && look_parse(policy.colour, &look, &ignored))
        column =
            terminal_draw_in(canvas->terminal, 0, column, harmless(canvas, cluster->name), &look);
    else
        column = put(canvas, 0, column, harmless(canvas, cluster->name), ROLE_HEADER);
    column =
        put(canvas, 0, column,
            page_say(&canvas->scratch, " %s %s", state.role == ROLE_GOOD ? "●" : "◌", state.text),
            state.role);
    if (cluster->details.insecure)
        column = put(canvas, 0, column, " insecure", ROLE_WARNING);
    if (policy.read_only && !app->gate.read_only)
        column = put(canvas, 0, column, " read-only", ROLE_DIM);
    return column + 2;
}

static void draw_cluster_counts(struct canvas *canvas, int column)
{
    const struct list *clusters = &canvas->console->app->store.clusters;
    struct view view = console_view(canvas->console);
    size_t live = 0;
    size_t cut_off = 0;
    size_t insecure = 0;
    LIST_EACH (const struct cluster, cluster, clusters) {
        enum role role = view_cluster_state(&canvas->scratch, &view, cluster).role;
        live += role == ROLE_GOOD;
        cut_off += role == ROLE_WARNING || role == ROLE_ERROR;
        insecure += cluster->details.insecure;
    }
    column = put(canvas, 0, column, text_count(&canvas->scratch.memory, clusters->count, "cluster"),
                 ROLE_HEADER);
    if (live > 0)
        column =
            put(canvas, 0, column, page_say(&canvas->scratch, "  ● %zu live", live), ROLE_GOOD);
    if (cut_off > 0)
        column =
            put(canvas, 0, column,
                page_say(&canvas->scratch, "  ◌ %zu stale or unreachable", cut_off), ROLE_WARNING);
    if (insecure > 0)
        put(canvas, 0, column, page_say(&canvas->scratch, "  %zu insecure", insecure),
            ROLE_WARNING);
}

static struct span window_span(struct canvas *canvas)
{
    struct view view = console_view(canvas->console);
    int64_t closes = view.until;
    bool late = false;
    LIST_EACH (const struct rollout, rollout, &view.report->rollouts) {
        int64_t deadline = view_deadline(&view, rollout);
        closes = clock_earlier(closes, deadline);
        late |= deadline != 0 && rollout->seconds_left > 0 &&
                view.now + rollout->seconds_left > deadline;
    }
    if (closes == 0)
        return (struct span){"", ROLE_NORMAL};
    if (closes <= view.now)
        return (struct span){"window closed  ", ROLE_ERROR};
    const char *left = clock_format_duration(&canvas->scratch.memory, closes - view.now);
    const char *words = canvas->width >= ROOMY_WIDTH ? "window closes in" : "closes in";
    return (struct span){
        page_say(&canvas->scratch, "%s %s%s  ", words, left, late ? ": too soon" : ""),
        late ? ROLE_WARNING : ROLE_NORMAL};
}

static void draw_header(struct canvas *canvas)
{
    enum {
        STATE_ROOM = 12
    };
    const struct app *app = canvas->console->app;
    struct span window = window_span(canvas);
    const char *mode = app->gate.read_only
                           ? "read-only  "
                           : replaying_mode(canvas->console, &canvas->scratch.memory);
    const char *time =
        page_say(&canvas->scratch, replaying_is_on(canvas->console) ? "%.8sZ" : "%.5sZ",
                 clock_format_time_of_day(&canvas->scratch.memory, app_now(app)));
    int right = canvas->width -
                unicode_width(page_say(&canvas->scratch, "%s%s%s ", mode, window.text, time));

    int column = put(canvas, 0, 0, " midwatch  ", ROLE_TITLE);
    int needed = column;
    LIST_EACH (const struct cluster, cluster, &app->store.clusters)
        needed += unicode_width(cluster->name) + STATE_ROOM +
                  (cluster->details.insecure ? STATE_ROOM : 0);
    if (needed > right && app->store.clusters.count > 1) {
        draw_cluster_counts(canvas, column);
    } else {
        LIST_EACH (const struct cluster, cluster, &app->store.clusters)
            column = draw_cluster(canvas, column, cluster);
    }
    if (right >= column - 1)
        put(canvas, 0,
            put(canvas, 0, put(canvas, 0, right, mode, ROLE_WARNING), window.text, window.role),
            time, ROLE_DIM);
}

static bool draw_tab_bar(struct canvas *canvas, const struct place *place)
{
    bool on_a_tab = false;
    int column = 1;
    for (const struct console_command *command = console_commands; command->name != NULL;
         command++) {
        const char *key = keymap_key_of(canvas->console, command->name);
        bool is_tab = command->keys[0] >= '1' && command->keys[0] <= '9';
        /* Just short enough for all the tabs to fit in 80 columns. */
        bool shortened = canvas->width < ROOMY_WIDTH && text_is(command->name, "timeline");
        const char *name = shortened ? "time" : command->name;
        if (!is_tab || column + unicode_width(name) + 2 > canvas->width)
            continue;
        bool current = place->screen == (enum screen)command->number &&
                       text_is(text_or(place->name, ""), text_or(command->text, ""));
        column = put(canvas, 1, column, page_say(&canvas->scratch, "%s ", key), ROLE_KEY);
        column = put(canvas, 1, column,
                     page_say(&canvas->scratch, "%c%s", name[0] - 'a' + 'A', name + 1),
                     current ? ROLE_SELECTED : ROLE_NORMAL);
        column += canvas->width >= ROOMY_WIDTH ? 3 : 1;
        on_a_tab |= current;
    }
    return on_a_tab;
}

/* What narrows or orders the page must always show, or a short list would mislead. */
static const char *describe_arrangement(struct canvas *canvas, const struct frame *frame)
{
    struct page *scratch = &canvas->scratch;
    const struct arrangement *arrangement = &frame->arrangement;
    struct list parts = {0};
    if (frame->place.previous)
        list_push(&parts, &scratch->memory, "previous run");
    else if (frame->place.screen == SCREEN_LOG)
        list_push(&parts, &scratch->memory, frame->following ? "following" : "paused");
    if (!text_empty(arrangement->filter))
        list_push(&parts, &scratch->memory, page_say(scratch, "/%s", arrangement->filter));
    if (arrangement->problems_only)
        list_push(&parts, &scratch->memory, "problems only");
    if (arrangement->sort_by != NULL)
        list_push(&parts, &scratch->memory,
                  page_say(scratch, "by %s%s", arrangement->sort_by,
                           arrangement->descending ? ", reversed" : ""));
    if (frame->marks.count > 0)
        list_push(&parts, &scratch->memory, page_say(scratch, "%zu marked", frame->marks.count));
    if (canvas->console->page.rows.count > (size_t)canvas->console->rows_shown &&
        frame->place.screen != SCREEN_LOG)
        list_push(
            &parts, &scratch->memory,
            page_say(scratch, "%zu/%zu", frame->cursor + 1, canvas->console->page.rows.count));
    return harmless(canvas, list_join(&parts, &scratch->memory, "  "));
}

static void draw_rule(struct canvas *canvas, int row, const char *left, struct span right)
{
    for (int column = 0; column < canvas->width; column++)
        put(canvas, row, column, "─", ROLE_DIM);
    int right_at =
        text_empty(right.text) ? canvas->width : canvas->width - unicode_width(right.text) - 3;
    if (!text_empty(left))
        terminal_draw(canvas->terminal, row, 1, right_at,
                      (struct span){page_say(&canvas->scratch, " %s ",
                                             page_shorten(&canvas->scratch, harmless(canvas, left),
                                                          right_at - 4)),
                                    ROLE_TITLE});
    if (right_at >= 0 && !text_empty(right.text))
        put(canvas, row, right_at, page_say(&canvas->scratch, " %s ", right.text), right.role);
}

static int draw_searched(struct canvas *canvas, int row, int column, struct span span,
                         const struct regex *search)
{
    struct arena *arena = &canvas->scratch.memory;
    struct regex_span hit;
    while (search != NULL && column < canvas->width && regex_find(search, span.text, &hit) &&
           hit.end > hit.start) {
        const char *found = arena_slice(arena, span.text + hit.start, hit.end - hit.start);
        column = put(canvas, row, column, arena_slice(arena, span.text, hit.start), span.role);
        column = put(canvas, row, column, found, ROLE_SELECTED);
        span.text += hit.end;
    }
    return put(canvas, row, column, span.text, span.role);
}

/* Only the first cell shows the selection: a bar across the rest would hide their colours. */
static void draw_spans(struct canvas *canvas, int row, const struct list *spans, bool selected,
                       const struct regex *search)
{
    int column = MARGIN;
    LIST_EACH (const struct span, span, spans) {
        enum role role = selected && span_index == 0 ? ROLE_SELECTED : span->role;
        column = draw_searched(canvas, row, column, (struct span){span->text, role}, search);
    }
}

static void scroll_to_cursor(struct frame *frame, size_t count, size_t room)
{
    if (frame->top + room > count)
        frame->top = count > room ? count - room : 0;
    if (frame->cursor < frame->top)
        frame->top = frame->cursor;
    if (room > 0 && frame->cursor >= frame->top + room)
        frame->top = frame->cursor - room + 1;
}

static void draw_rows(struct canvas *canvas, int top, int bottom)
{
    struct console *console = canvas->console;
    struct frame *frame = frame_current(console);
    struct page *page = &console->page;
    LIST_EACH (const struct row, row, &page->preface) {
        if (top < bottom - 2)
            draw_spans(canvas, top++, &row->spans, false, NULL);
    }
    if (page->titles.count > 0 && page->rows.count > 0 && top < bottom - 1) {
        struct list head = page_render(page, NULL);
        draw_spans(canvas, top++, &head, false, NULL);
    }
    if (page->rows.count == 0 && top < bottom)
        put(canvas, top, MARGIN, text_or(page->when_empty, ""), ROLE_DIM);

    struct error ignored;
    bool searching = frame->place.screen == SCREEN_LOG && !text_empty(frame->arrangement.filter);
    struct regex *search = searching ? regex_new(frame->arrangement.filter, &ignored) : NULL;
    console->first_row_at = top;
    console->rows_shown = bottom > top ? bottom - top : 0;
    scroll_to_cursor(frame, page->rows.count, (size_t)console->rows_shown);
    for (size_t index = frame->top; top < bottom && index < page->rows.count; index++, top++) {
        const struct row *row = page->rows.items[index];
        struct list spans = page_render(page, row);
        draw_spans(canvas, top, &spans, index == frame->cursor && !row->is_line, search);
        put(canvas, top, 0, index == frame->cursor ? "▶" : " ", ROLE_KEY);
        put(canvas, top, 1, row->key != NULL && list_has_text(&frame->marks, row->key) ? "*" : " ",
            ROLE_WARNING);
    }
    regex_free(search);
}

static void add_fixes(struct canvas *canvas, const struct finding *finding)
{
    struct page *panel = &canvas->scratch;
    if (finding->actions.count == 0 && finding->severity == SEVERITY_ERROR)
        page_line(panel, "  fix      by hand, as advised", ROLE_DIM);
    const struct object *subject = store_find(&canvas->console->app->store, &finding->subject);
    LIST_EACH (const char, id, &finding->actions) {
        const struct action *action = systems_action(id, subject);
        const char *key = text_or(keymap_key_of(canvas->console, id_index == 0 ? "fix" : id),
                                  keymap_key_of(canvas->console, "actions"));
        struct row *row = page_line(panel, id_index == 0 ? "  fix      " : "           ", ROLE_DIM);
        row_cell(panel, row, page_say(panel, "%s ", key), ROLE_KEY);
        row_cell(panel, row, page_say(panel, " %s: %s", id, action != NULL ? action->title : ""),
                 ROLE_NORMAL);
    }
}

/* Room that the overview has to spare goes to the nodes of the rollout under the cursor. */
static void draw_nodes(struct canvas *canvas, int top, int bottom)
{
    enum {
        LEAST_ROWS = 8
    };
    const struct row *chosen = frame_row(canvas->console);
    if (bottom - top < LEAST_ROWS || chosen == NULL || chosen->leads_to.screen != SCREEN_ROLLOUT ||
        frame_current(canvas->console)->place.screen != SCREEN_OVERVIEW)
        return;

    struct view view = console_view(canvas->console);
    struct page nodes = {.width = canvas->scratch.width, .height = bottom - top};
    view_rollout_nodes(&nodes, &view, &chosen->ref);
    if (nodes.rows.count > 0)
        draw_rule(canvas, top++, "Its nodes", (struct span){"", ROLE_DIM});
    LIST_EACH (const struct row, row, &nodes.preface)
        draw_spans(canvas, top++, &row->spans, false, NULL);
    for (size_t i = 0; nodes.rows.count > 0 && i <= nodes.rows.count && top < bottom; i++) {
        struct list spans = page_render(&nodes, i > 0 ? nodes.rows.items[i - 1] : NULL);
        draw_spans(canvas, top++, &spans, false, NULL);
    }
    page_clear(&nodes);
}

/* Returns the first row that it takes. */
static int draw_panel(struct canvas *canvas, int top, int bottom)
{
    enum {
        LEAST_ROWS_ABOVE = 5,
        LEAST_PANEL = 4
    };
    const struct console *console = canvas->console;
    const struct finding *finding = frame_finding(console);
    int wanted_above = (int)(console->page.preface.count +
                             (console->page.rows.count < 1000 ? console->page.rows.count : 1000)) +
                       1;
    int room =
        bottom - top - 1 - (wanted_above < LEAST_ROWS_ABOVE ? wanted_above : LEAST_ROWS_ABOVE);
    if (finding == NULL)
        draw_nodes(canvas, top + wanted_above + 1, bottom);
    if (finding == NULL || console->page.titles.count == 0 || room < LEAST_PANEL)
        return bottom;

    struct view view = console_view(console);
    size_t fixes = finding->actions.count < 2 ? finding->actions.count : 2;
    if (frame_current(console)->place.screen == SCREEN_ROLLOUT && room > (bottom - top) / 3)
        room = (bottom - top) / 3 > LEAST_PANEL ? (bottom - top) / 3 : LEAST_PANEL;
    view_chain(&canvas->scratch, &view, finding, (size_t)room - fixes);
    add_fixes(canvas, finding);

    /* It follows the table where both fit, and otherwise keeps to the bottom. */
    int count = (int)canvas->scratch.rows.count < room ? (int)canvas->scratch.rows.count : room;
    int start =
        top + wanted_above + 1 < bottom - count - 1 ? top + wanted_above + 1 : bottom - count - 1;
    const char *heading = finding->severity == SEVERITY_ERROR ? "Why it is stuck" : "Worth knowing";
    draw_rule(canvas, start, finding->predicted ? "What will block it" : heading,
              (struct span){harmless(canvas, finding->id), role_of_severity(finding->severity)});
    for (int i = 0; i < count; i++)
        draw_spans(canvas, start + 1 + i,
                   &((const struct row *)canvas->scratch.rows.items[i])->spans, false, NULL);
    draw_nodes(canvas, start + count + 2, bottom);
    return start;
}

static void draw_hints(struct canvas *canvas, int row)
{
    enum {
        HELP_AND_QUIT = 16
    };
    int column = 1;
    for (const struct console_command *command = console_commands; command->name != NULL;
         command++) {
        const char *key = keymap_key_of(canvas->console, command->name);
        if (command->hint == NULL || text_empty(key) ||
            !command_in_scope(canvas->console, command) ||
            (command->is_apt != NULL && !command->is_apt(canvas->console)))
            continue;
        int reserve = text_is_any(command->name, "help|quit") ? 0 : HELP_AND_QUIT;
        if (column + unicode_width(key) + unicode_width(command->hint) + 1 + reserve <=
            canvas->width)
            column = put(canvas, row, put(canvas, row, column, key, ROLE_KEY) + 1, command->hint,
                         ROLE_DIM) +
                     2;
    }
}

/* Returns the column of the text cursor, or -1. */
static int draw_bottom_line(struct canvas *canvas, int row)
{
    struct console *console = canvas->console;
    if (console->prompt != PROMPT_NONE) {
        int column =
            put(canvas, row,
                put(canvas, row, 0, console->prompt == PROMPT_FILTER ? "/" : ":", ROLE_KEY),
                harmless(canvas, buffer_text(&console->typed)), ROLE_NORMAL);
        put(canvas, row, column, prompt_completion(console), ROLE_DIM);
        return column;
    }
    if (console->message.text != NULL && clock_ticks() < console->message_until_ms)
        put(canvas, row, 1, harmless(canvas, console->message.text), console->message.role);
    else
        draw_hints(canvas, row);
    return -1;
}

static int draw_dialog(struct canvas *canvas)
{
    struct acting *acting = &canvas->console->acting;
    bool wants_answer = false;
    struct page *page = &canvas->scratch;
    const char *question = acting_describe(canvas->console, page, &wants_answer);
    size_t body_rows = page->rows.count;
    page_paragraph(page, (struct span){"", ROLE_KEY}, (struct span){question, ROLE_KEY});

    int last = canvas->height - 1;
    int rule_at = last - (int)(page->rows.count - body_rows) - wants_answer;
    size_t room = rule_at > 2 ? (size_t)rule_at - 2 : 0;
    if (acting->top + room > body_rows)
        acting->top = body_rows > room ? body_rows - room : 0;
    draw_rule(canvas, 1, "", (struct span){"", ROLE_DIM});
    for (size_t i = 0; i < room && acting->top + i < body_rows; i++)
        draw_spans(canvas, 2 + (int)i,
                   &((const struct row *)page->rows.items[acting->top + i])->spans, false, NULL);

    size_t below = body_rows > acting->top + room ? body_rows - acting->top - room : 0;
    draw_rule(canvas, rule_at > 0 ? rule_at : 0, "",
              (struct span){below > 0 ? page_say(page, "%zu more: Down or PgDn", below) : "",
                            ROLE_WARNING});
    for (size_t i = body_rows; i < page->rows.count && rule_at + 1 >= 0; i++)
        draw_spans(canvas, ++rule_at, &((const struct row *)page->rows.items[i])->spans, false,
                   NULL);
    return wants_answer ? put(canvas, last, put(canvas, last, 0, "> ", ROLE_KEY),
                              harmless(canvas, buffer_text(&acting->answer)), ROLE_NORMAL)
                        : -1;
}

static int draw_page(struct canvas *canvas)
{
    struct console *console = canvas->console;
    const struct frame *frame = frame_current(console);
    bool tiny = canvas->height < TINY_HEIGHT;
    int top = tiny ? 1 : 3;
    int bottom = canvas->height - 1;
    bool on_a_tab =
        !tiny && draw_tab_bar(canvas, &((const struct frame *)console->frames.items[0])->place) &&
        console->frames.count == 1;
    draw_rows(canvas, top, draw_panel(canvas, top, bottom));
    if (!tiny)
        draw_rule(canvas, 2, on_a_tab ? "" : text_or(console->page.title, ""),
                  (struct span){describe_arrangement(canvas, frame), ROLE_WARNING});
    return draw_bottom_line(canvas, bottom);
}

void draw_console(struct console *console)
{
    struct canvas canvas = {.console = console,
                            .terminal = console->terminal,
                            .width = terminal_width(),
                            .height = terminal_height()};
    canvas.scratch.width = canvas.width > MARGIN + 2 ? canvas.width - MARGIN - 1 : 1;
    terminal_begin_frame();
    draw_header(&canvas);
    int cursor_column = acting_is_open(console) ? draw_dialog(&canvas) : draw_page(&canvas);
    terminal_end_frame(cursor_column >= 0 ? canvas.height - 1 : -1, cursor_column);
    page_clear(&canvas.scratch);
}
