#include "commands.h"

#include "midwatch/base/regex.h"
#include "midwatch/base/text.h"
#include "replaying.h"

#include <limits.h>

static void move_by(struct console *console, const struct console_command *command)
{
    long rows = command->text != NULL ? (long)command->number *
                                            (console->rows_shown > 1 ? console->rows_shown - 1 : 1)
                                      : command->number;
    frame_move_to(console, (long)frame_current(console)->cursor + rows);
}

static void switch_view(struct console *console, const struct console_command *command)
{
    frame_switch(console,
                 (struct place){.screen = (enum screen)command->number, .name = command->text});
}

static void push_view(struct console *console, const struct console_command *command)
{
    if (frame_current(console)->place.screen != (enum screen)command->number)
        frame_push(console, (struct place){.screen = (enum screen)command->number});
}

static void restore_entry(struct console *console, const char *id)
{
    struct arena scratch = {0};
    struct list problems = {0};
    struct list entries = journal_read(&scratch, &problems);
    LIST_EACH (const struct entry, entry, &entries) {
        LIST_EACH (const struct cluster, cluster,
                   text_is(entry->id, id) ? &console->app->store.clusters : NULL) {
            if (journal_is_for(entry, cluster) && !acting_is_open(console))
                acting_show(console, (journal_interrupted(entry)
                                          ? operation_resume
                                          : operation_restore)(console->app, cluster, entry));
        }
    }
    if (!acting_is_open(console))
        console_tell(console, ROLE_WARNING, "That entry's cluster is not among those watched.");
    arena_clear(&scratch);
}

static void enter(struct console *console, const struct console_command *command)
{
    const struct frame *frame = frame_current(console);
    const struct row *row = frame_row(console);
    (void)command;
    if (row == NULL)
        return;
    if (frame->place.screen == SCREEN_JOURNAL) {
        restore_entry(console, row->key);
    } else if (frame->place.screen == SCREEN_ACTIONS) {
        LIST_EACH (const struct offer, offer, &frame->offers) {
            if (text_is(offer->action->id, row->key))
                acting_begin(console, &offer->orders, false);
        }
        frame_pop(console);
    } else if (row->leads_to.screen != SCREEN_NONE) {
        frame_push(console, row->leads_to);
    }
}

static void back(struct console *console, const struct console_command *command)
{
    struct frame *frame = frame_current(console);
    (void)command;
    console->page_is_old = true;
    if (frame->marks.count > 0)
        frame->marks.count = 0;
    else if (!text_empty(frame->arrangement.filter) || frame->arrangement.problems_only)
        frame->arrangement = (struct arrangement){.sort_by = frame->arrangement.sort_by,
                                                  .descending = frame->arrangement.descending};
    else if (console->frames.count > 1)
        frame_pop(console);
    else
        frame_switch(console, (struct place){.screen = SCREEN_OVERVIEW});
}

static bool has_finding(const struct console *console)
{
    return frame_finding(console) != NULL && frame_current(console)->place.screen != SCREEN_FINDING;
}

static bool has_subject(const struct console *console)
{
    return frame_subject(console).kind != NULL;
}

static bool can_go_back(const struct console *console)
{
    return console->frames.count > 1;
}

static bool can_enter(const struct console *console)
{
    const struct row *row = frame_row(console);
    enum screen screen = frame_current(console)->place.screen;
    return row != NULL && (row->leads_to.screen != SCREEN_NONE || screen == SCREEN_ACTIONS ||
                           screen == SCREEN_JOURNAL);
}

static void explain(struct console *console, const struct console_command *command)
{
    const struct finding *finding = frame_finding(console);
    (void)command;
    if (has_finding(console))
        frame_push(console, (struct place){.screen = SCREEN_FINDING,
                                           .ref = finding->subject,
                                           .name = finding->key});
}

static void describe(struct console *console, const struct console_command *command)
{
    struct ref subject = frame_subject(console);
    if (subject.kind == NULL)
        return;
    if (command->number == SCREEN_YAML)
        frame_open_yaml(console, &subject);
    else
        frame_push(console, (struct place){.screen = SCREEN_OBJECT, .ref = subject});
}

static void open_logs(struct console *console, const struct console_command *command)
{
    const struct row *row = frame_row(console);
    const struct finding *finding = frame_finding(console);
    const struct evidence *evidence =
        finding != NULL && row->node == NULL ? finding_best_evidence(finding) : NULL;
    struct view view = console_view(console);
    struct place place = {.screen = SCREEN_LOG, .ref = frame_subject(console)};
    if (row != NULL && row->leads_to.screen == SCREEN_LOG)
        place = row->leads_to;
    else if (evidence != NULL && evidence->container != NULL && command->text == NULL)
        place = place_of_evidence(&view, evidence);
    place.previous |= command->number != 0;
    if (place.ref.kind != NULL)
        frame_push(console, place);
}

static void switch_log(struct console *console, const struct console_command *command)
{
    struct frame *frame = frame_current(console);
    struct list containers =
        pod_containers(&frame->memory, frame->place.ref.kind == &kind_pod
                                           ? store_find(&console->app->store, &frame->place.ref)
                                           : NULL);
    const struct container *next = list_at(&containers, 0);
    LIST_EACH (const struct container, container, &containers) {
        if (text_is(container->name, text_or(frame->place.name, "")))
            next = list_at(&containers, (container_index + 1) % containers.count);
    }
    if (command->number != 0)
        frame->place.previous = !frame->place.previous;
    else if (next != NULL)
        frame->place.name = arena_text(&frame->memory, next->name);
    frame->following = true;
    console->page_is_old = true;
}

enum toggle {
    TOGGLE_PROBLEMS,
    TOGGLE_FOLLOW,
    TOGGLE_WRAP,
    TOGGLE_TIMESTAMPS,
    TOGGLE_RAW,
};

static void toggle(struct console *console, const struct console_command *command)
{
    struct frame *frame = frame_current(console);
    bool *const switches[] = {&frame->arrangement.problems_only, &frame->following, &console->wrap,
                              &console->log_style.timestamps, &console->log_style.raw};
    bool was_on = *switches[command->number];
    if (command->number == TOGGLE_FOLLOW)
        frame_move_to(console, (long)frame->cursor);
    *switches[command->number] = !was_on;
    console->page_is_old = true;
}

/* Goes to the next line that matches the search or, without one, a rule. */
static void next_match(struct console *console, const struct console_command *command)
{
    struct frame *frame = frame_current(console);
    struct error ignored;
    struct regex *search = text_empty(frame->arrangement.filter)
                               ? NULL
                               : regex_new(frame->arrangement.filter, &ignored);
    size_t count = console->page.rows.count;
    size_t step = 1;
    for (; step <= count; step++) {
        size_t index =
            (command->number > 0 ? frame->cursor + step : frame->cursor + count - step) % count;
        const struct row *row = console->page.rows.items[index];
        if (search != NULL ? regex_find(search, row_text(&console->page, row), NULL)
                           : row->problem) {
            frame_move_to(console, (long)index);
            frame->following = false;
            break;
        }
    }
    if (step > count)
        console_tell(console, ROLE_DIM, "No match.");
    regex_free(search);
}

static void sort(struct console *console, const struct console_command *command)
{
    struct frame *frame = frame_current(console);
    struct arrangement *arrangement = &frame->arrangement;
    const struct list *titles = &console->page.titles;
    const char *title = command->text != NULL ? command->text : list_at(titles, 0);
    LIST_EACH (const char, candidate, command->text == NULL ? titles : NULL) {
        if (text_is(candidate, text_or(arrangement->sort_by, "")))
            title = list_at(titles, candidate_index + 1);
    }
    arrangement->descending = title != NULL && text_is(title, text_or(arrangement->sort_by, "")) &&
                              !arrangement->descending;
    arrangement->sort_by =
        title != NULL && list_has_text(titles, title) ? arena_text(&frame->memory, title) : NULL;
    console->page_is_old = true;
}

static void mark(struct console *console, const struct console_command *command)
{
    struct frame *frame = frame_current(console);
    const struct row *row = frame_row(console);
    (void)command;
    if (row == NULL || row->key == NULL)
        return;
    const char *marked = NULL;
    LIST_EACH (const char, key, &frame->marks)
        marked = text_is(key, row->key) ? key : marked;
    if (marked != NULL)
        list_remove(&frame->marks, marked);
    else
        list_push_new_text(&frame->marks, &frame->memory, row->key);
    frame_move_to(console, (long)frame->cursor + 1);
}

static void open_prompt(struct console *console, const struct console_command *command)
{
    prompt_open(console, (enum prompt_kind)command->number);
}

void command_act(struct console *console, const char *id)
{
    struct arena scratch = {0};
    struct list offers = offers_here(console, &scratch);
    const struct offer *chosen = NULL;
    LIST_EACH (const struct offer, offer, &offers) {
        if (chosen == NULL && (id != NULL ? text_is(offer->action->id, id) : offer->suggested))
            chosen = offer;
    }
    if (chosen != NULL)
        acting_begin(console, &chosen->orders, false);
    else if (id != NULL)
        console_tell(console, ROLE_WARNING, "%s does not apply here.", id);
    else
        console_tell(console, ROLE_WARNING,
                     "No action is a safe fix for this; the advice says what is.");
    arena_clear(&scratch);
}

static void act(struct console *console, const struct console_command *command)
{
    command_act(console, command->text);
}

static void list_actions(struct console *console, const struct console_command *command)
{
    struct arena memory = {0};
    struct list offers = offers_here(console, &memory);
    (void)command;
    if (offers.count == 0) {
        console_tell(console, ROLE_WARNING, "No action applies here.");
        arena_clear(&memory);
        return;
    }
    struct frame *frame = frame_push(console, (struct place){.screen = SCREEN_ACTIONS});
    frame->offers = offers;
    arena_clear(&frame->memory);
    frame->memory = memory;
}

static void pause_all(struct console *console, const struct console_command *command)
{
    struct arena scratch = {0};
    struct list orders = orders_to_pause_all(&scratch, console->app);
    (void)command;
    if (orders.count > 0)
        acting_begin(console, &orders, true);
    else
        console_tell(console, ROLE_DIM, "No rollout that can be paused is running.");
    arena_clear(&scratch);
}

static void add_cluster(struct console *console, const struct console_command *command)
{
    struct source *source = console->app->source;
    struct ref subject = frame_subject(console);
    const struct object *registered = store_find(&console->app->store, &subject);
    const char *id = object_label(registered, RANCHER_ID_LABEL);
    (void)command;
    if (text_empty(id) || source->ops->add_downstream == NULL) {
        frame_switch(console, (struct place){.screen = SCREEN_CLUSTERS});
        console_tell(
            console, ROLE_DIM,
            "Choose a cluster that is not watched; a Rancher management context lists its own.");
        return;
    }

    struct error error;
    const char *name = text_or(object_label(registered, RANCHER_NAME_LABEL), subject.name);
    if (store_cluster(&console->app->store, name) != NULL)
        name = page_say(&console->page, "%s (%s)", name, id);
    if (!source->ops->add_downstream(source, subject.cluster, id, name, &error))
        console_tell(console, ROLE_ERROR, "%s", error.message);
}

static bool needs_login(const struct console *console)
{
    bool needed = false;
    LIST_EACH (const struct cluster, cluster, &console->app->store.clusters)
        needed |= cluster->details.needs_login;
    return needed;
}

static void log_in(struct console *console, const struct console_command *command)
{
    struct source *source = console->app->source;
    (void)command;
    console_lend_terminal(console);
    if (source->ops->login == NULL ||
        !source->ops->login(source, console_reclaim_terminal, console)) {
        console_reclaim_terminal(console);
        console_tell(console, ROLE_DIM, "No credential plugin is waiting for a login.");
    }
}

static void copy(struct console *console, const struct console_command *command)
{
    const struct row *row = frame_row(console);
    (void)command;
    if (row != NULL && !row->is_line && row->ref.kind != NULL)
        outside_copy(console, row->ref.name);
    else
        outside_copy(console, page_text(&console->page));
}

static void save(struct console *console, const struct console_command *command)
{
    (void)command;
    outside_save(console, "screen.txt", page_text(&console->page));
}

static void repaint(struct console *console, const struct console_command *command)
{
    (void)command;
    terminal_repaint();
    console->page_is_old = true;
}

static void suspend(struct console *console, const struct console_command *command)
{
    (void)command;
    console_suspend(console);
}

static void quit(struct console *console, const struct console_command *command)
{
    (void)command;
    console->quitting = true;
}

#define VIEW(view_name, view_keys, screen, table, view_help)                                       \
    {                                                                                              \
        .name = (view_name), .keys = (view_keys), .help = (view_help), .scope = ANYWHERE,          \
        .run = switch_view, .number = (screen), .text = (table)                                    \
    }
#define MOVE(move_name, move_keys, rows, by_page, move_help)                                       \
    {                                                                                              \
        .name = (move_name), .keys = (move_keys), .help = (move_help), .scope = ANYWHERE,          \
        .run = move_by, .number = (rows), .text = (by_page)                                        \
    }

/* Ctrl-A and Ctrl-B belong to screen and tmux, Ctrl-S and Ctrl-Q to flow control. No key writes
 * without a dialog. */
const struct console_command console_commands[] = {
    {.name = "open",
     .keys = "enter right",
     .help = "go to what the row leads to",
     .scope = NOT_IN_LOG,
     .hint = "open",
     .run = enter,
     .is_apt = can_enter},
    {.name = "back",
     .keys = "esc left",
     .help = "clear marks or the filter, or go back",
     .scope = ANYWHERE,
     .hint = "back",
     .run = back,
     .is_apt = can_go_back},
    {.name = "login",
     .keys = "L",
     .help = "give the terminal to a credential plugin",
     .scope = ANYWHERE,
     .hint = "log in",
     .run = log_in,
     .is_apt = needs_login},
    {.name = "evidence",
     .keys = "e",
     .help = "the finding in full, with its evidence",
     .scope = NOT_IN_LOG,
     .hint = "evidence",
     .run = explain,
     .is_apt = has_finding},
    {.name = "log",
     .keys = "l",
     .help = "the log that shows the fault, or the pods' logs",
     .scope = NOT_IN_LOG,
     .hint = "log",
     .run = open_logs,
     .is_apt = has_subject},
    {.name = "merged-logs",
     .keys = "M",
     .help = "the logs of all its pods, merged",
     .scope = NOT_IN_LOG,
     .run = open_logs,
     .text = "merged"},
    {.name = "previous-log",
     .keys = "p",
     .help = "the log of the run before",
     .scope = NOT_IN_LOG,
     .run = open_logs,
     .number = 1},
    {.name = "describe",
     .keys = "d",
     .help = "conditions, Events and relatives",
     .scope = NOT_IN_LOG,
     .run = describe},
    {.name = "yaml",
     .keys = "y",
     .help = "the whole object, with credentials masked",
     .scope = NOT_IN_LOG,
     .hint = "yaml",
     .run = describe,
     .number = SCREEN_YAML,
     .is_apt = has_subject},
    {.name = "fix",
     .keys = "f",
     .help = "preview the finding's best action",
     .scope = NOT_IN_LOG,
     .run = act},
    {.name = "recreate-plan",
     .keys = "R",
     .help = "preview deleting and recreating the Plan",
     .scope = NOT_IN_LOG,
     .run = act,
     .text = "recreate-plan"},
    {.name = "actions",
     .keys = "a",
     .help = "all actions on the row or the marked rows",
     .scope = NOT_IN_LOG,
     .hint = "actions",
     .run = list_actions,
     .is_apt = has_subject},
    {.name = "pause-all",
     .keys = "",
     .help = "preview pausing every running rollout",
     .scope = ANYWHERE,
     .run = pause_all},
    {.name = "mark",
     .keys = "space",
     .help = "mark the row, to act on several",
     .scope = IN_TABLE,
     .run = mark},

    VIEW("overview", "1", SCREEN_OVERVIEW, NULL, "rollouts, and why they are stuck"),
    VIEW("plans", "2", SCREEN_TABLE, "Plans", "Plans"),
    VIEW("jobs", "3", SCREEN_TABLE, "Jobs", "upgrade Jobs"),
    VIEW("machines", "4", SCREEN_TABLE, "Machines", "Machines"),
    VIEW("bundles", "5", SCREEN_TABLE, "Bundles", "Bundles"),
    VIEW("nodes", "6", SCREEN_TABLE, "Nodes", "Nodes"),
    VIEW("logs", "7", SCREEN_LOGS, NULL, "every log that has been read"),
    VIEW("timeline", "8", SCREEN_TIMELINE, NULL, "what has changed, newest first"),
    VIEW("clusters", "9", SCREEN_CLUSTERS, NULL, "clusters, and what is unseen in each"),
    VIEW("deliveries", "", SCREEN_TABLE, "Deliveries", "each Bundle's state in each cluster"),
    VIEW("preflight", "P", SCREEN_PREFLIGHT, NULL, "what will block the pending rollouts"),
    VIEW("journal", "J", SCREEN_JOURNAL, NULL, "what has been written; Enter previews a restore"),
    {.name = "add-cluster",
     .keys = "+",
     .help = "watch a cluster behind a Rancher",
     .scope = NOT_IN_LOG,
     .run = add_cluster},

    MOVE("down", "j down", 1, NULL, "one row down"),
    MOVE("up", "k up", -1, NULL, "one row up"),
    MOVE("page-down", "pgdn ctrl-f", 1, "page", "one screen down"),
    MOVE("page-up", "pgup ctrl-u", -1, "page", "one screen up"),
    MOVE("top", "g home", -INT_MAX / 2, NULL, "the first row"),
    MOVE("bottom", "G end", INT_MAX / 2, NULL, "the last row"),

    {.name = "next-match",
     .keys = "n",
     .help = "the next search hit, or rule match",
     .scope = IN_LOG,
     .hint = "match",
     .run = next_match,
     .number = 1},
    {.name = "previous-match",
     .keys = "N",
     .help = "the one before",
     .scope = IN_LOG,
     .run = next_match,
     .number = -1},
    {.name = "follow",
     .keys = "s",
     .help = "follow new lines, or pause",
     .scope = IN_LOG,
     .hint = "follow",
     .run = toggle,
     .number = TOGGLE_FOLLOW},
    {.name = "wrap",
     .keys = "w",
     .help = "wrap long lines, or cut them",
     .scope = IN_LOG,
     .hint = "wrap",
     .run = toggle,
     .number = TOGGLE_WRAP},
    {.name = "timestamps",
     .keys = "t",
     .help = "show each line's time",
     .scope = IN_LOG,
     .run = toggle,
     .number = TOGGLE_TIMESTAMPS},
    {.name = "raw",
     .keys = "x",
     .help = "JSON records as they came, with stack traces",
     .scope = IN_LOG,
     .run = toggle,
     .number = TOGGLE_RAW},
    {.name = "container",
     .keys = "tab",
     .help = "the pod's next container",
     .scope = IN_LOG,
     .hint = "container",
     .run = switch_log},
    {.name = "previous-run",
     .keys = "p",
     .help = "the run before, or this one",
     .scope = IN_LOG,
     .run = switch_log,
     .number = 1},

    {.name = "filter",
     .keys = "/",
     .help = "REGEX, !REGEX or -l LABELS; searches a log",
     .scope = ANYWHERE,
     .hint = "filter",
     .run = open_prompt,
     .number = PROMPT_FILTER},
    {.name = "problems",
     .keys = "!",
     .help = "only rows with a problem",
     .scope = IN_TABLE | IN_LOG,
     .run = toggle,
     .number = TOGGLE_PROBLEMS},
    {.name = "sort-name",
     .keys = "N",
     .help = "sort by name; again to reverse",
     .scope = IN_TABLE,
     .run = sort,
     .text = "NAME"},
    {.name = "sort-age",
     .keys = "A",
     .help = "sort by age",
     .scope = IN_TABLE,
     .run = sort,
     .text = "AGE"},
    {.name = "sort-state",
     .keys = "S",
     .help = "sort by state",
     .scope = IN_TABLE,
     .run = sort,
     .text = "STATE"},
    {.name = "sort-next",
     .keys = "O",
     .help = "sort by the next column",
     .scope = IN_TABLE,
     .run = sort},
    {.name = "copy",
     .keys = "c",
     .help = "copy the row's name, or the text",
     .scope = ANYWHERE,
     .run = copy},
    {.name = "save",
     .keys = "W",
     .help = "save the page to a file",
     .scope = ANYWHERE,
     .run = save},
    {.name = "handover",
     .keys = "H",
     .help = "save the handover, in Markdown",
     .scope = ANYWHERE,
     .run = replaying_save_handover},
    {.name = "play",
     .keys = "z",
     .help = "replay: pause, or play",
     .scope = ANYWHERE,
     .run = replaying_toggle,
     .hint = "pause",
     .is_apt = replaying_is_on},
    {.name = "faster",
     .keys = ">",
     .help = "replay: faster",
     .scope = ANYWHERE,
     .run = replaying_change_speed,
     .number = 1},
    {.name = "slower",
     .keys = "<",
     .help = "replay: slower",
     .scope = ANYWHERE,
     .run = replaying_change_speed,
     .number = -1},
    {.name = "step",
     .keys = ".",
     .help = "replay: pause at the next change",
     .scope = ANYWHERE,
     .run = replaying_step},
    {.name = "next-finding",
     .keys = "F",
     .help = "replay: pause where the next finding appears",
     .scope = ANYWHERE,
     .run = replaying_next_finding},
    {.name = "rewind",
     .keys = "[",
     .help = "replay: a minute back",
     .scope = ANYWHERE,
     .run = replaying_jump,
     .text = "-1m"},
    {.name = "forward",
     .keys = "]",
     .help = "replay: a minute on",
     .scope = ANYWHERE,
     .run = replaying_jump,
     .text = "+1m"},
    {.name = "jump",
     .keys = "T",
     .help = "replay: go to 03:14, +10m, -90s, start or end",
     .scope = ANYWHERE,
     .run = replaying_jump},
    {.name = "command",
     .keys = ":",
     .help = "type a command or an action's id; Tab completes",
     .scope = ANYWHERE,
     .run = open_prompt,
     .number = PROMPT_COMMAND},
    {.name = "redraw",
     .keys = "ctrl-l ctrl-r",
     .help = "paint the screen again",
     .scope = ANYWHERE,
     .run = repaint},
    {.name = "suspend",
     .keys = "ctrl-z",
     .help = "go to the shell; fg comes back",
     .scope = ANYWHERE,
     .run = suspend},
    {.name = "help",
     .keys = "?",
     .help = "this list",
     .scope = ANYWHERE,
     .hint = "help",
     .run = push_view,
     .number = SCREEN_HELP},
    {.name = "quit",
     .keys = "q ctrl-c",
     .help = "leave",
     .scope = ANYWHERE,
     .hint = "quit",
     .run = quit},
    {0},
};
