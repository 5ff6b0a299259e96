/* The console's life: start, keys, signals and the end. */
#include "midwatch/tui/console.h"

#include "commands.h"
#include "midwatch/app/playback.h"
#include "midwatch/base/clock.h"
#include "midwatch/base/signals.h"
#include "midwatch/base/text.h"
#include "midwatch/base/until.h"

#include <poll.h>
#include <signal.h>
#include <stdlib.h>

enum {
    /*
     * Ages are shown to the minute or near it, so an idle screen need hardly be drawn. In a flood
     * the next report comes sooner than this.
     */
    TICK_MS = 6000,
    STALE_TICK_MS = 1000,
    /* How soon a terminal that was full is offered the rest. */
    FLUSH_AGAIN_MS = 10,
};

static int64_t next_tick_ms(const struct console *console)
{
    struct arena scratch = {0};
    bool has_gaps = app_verdict(console->app, &scratch).gaps.count > 0;
    arena_clear(&scratch);
    return has_gaps || clock_ticks() < console->message_until_ms ? STALE_TICK_MS : TICK_MS;
}

/* From a timer of its own, since a key's answer must not wait while drawing rests. */
static void flush_again(void *owner)
{
    struct console *console = owner;
    if (!terminal_flush(console->terminal))
        loop_schedule(app_loop(console->app), &console->flush_timer, FLUSH_AGAIN_MS);
    else if (console->has_skipped_frame)
        app_draw_now(console->app);
}

static void draw(void *owner)
{
    struct console *console = owner;
    console->has_skipped_frame = console->lent || !terminal_flush(console->terminal);
    if (!console->has_skipped_frame) {
        console->page_is_old = true;
        page_refresh(console);
        draw_console(console);
        alerts_update_title(console);
    }
    if (!terminal_flush(console->terminal) || (console->has_skipped_frame && !console->lent))
        loop_schedule_by(app_loop(console->app), &console->flush_timer, FLUSH_AGAIN_MS);
    app_draw_in(console->app, next_tick_ms(console));
}

static void review_dialog(void *owner)
{
    struct console *console = owner;
    action_dialog_review(console);
    app_draw_soon(console->app);
}

/* From a timer, since an operation that tells of a change may be the one to be freed. */
static void on_change(void *owner)
{
    struct console *console = owner;
    console->page_is_old = true;
    loop_schedule_by(app_loop(console->app), &console->review_timer, 0);
}

static void take(struct console *console, const struct input *input)
{
    page_refresh(console);
    if (action_dialog_is_open(console)) {
        action_dialog_take(console, input);
    } else if (console->prompt != PROMPT_NONE) {
        prompt_take(console, input);
    } else if (input->key == INPUT_CLICK) {
        if (input->row >= console->first_row_at &&
            input->row < console->first_row_at + console->rows_shown)
            frame_move_to(console,
                          (long)frame_current(console)->top + input->row - console->first_row_at);
    } else if (!input->pasted) {
        const struct console_command *command = keymap_find(console, input->key);
        console->message_until_ms = 0;
        if (command != NULL)
            command->run(console, command);
    }
}

static void on_input(void *owner, int descriptor, int events)
{
    struct console *console = owner;
    (void)descriptor;
    console->quitting |= (events & (POLLHUP | POLLERR | POLLNVAL)) != 0;
    /* The page borrows from the store, which may have changed with no report yet to tell of it. */
    console->page_is_old |= app_is_diagnosis_due(console->app);
    struct input input;
    while (!console->quitting && !console->lent && terminal_read(console->terminal, &input))
        take(console, &input);
    if (console->quitting)
        return;
    action_dialog_review(console);
    app_draw_now(console->app);
}

static void on_signal(void *owner, int signal_number)
{
    struct console *console = owner;
    if (signal_number == SIGWINCH) {
        terminal_resize(console->terminal);
        app_draw_now(console->app);
    } else if (signal_number == SIGTSTP) {
        console_suspend(console);
    } else {
        /* While the terminal is lent, Ctrl-C is meant for the borrower. */
        console->quitting |= signal_number != SIGINT || !console->lent;
    }
}

static bool load_theme(struct console *console, const char *name, struct look *looks,
                       struct error *error)
{
    struct list roles = {0};
#define ADD_NAME(role, text) list_push(&roles, &console->memory, text);
    ROLES(ADD_NAME)
#undef ADD_NAME
    return theme_load(app_config(console->app)->folder, name, &roles, looks, error);
}

static bool start(struct console *console, const struct console_options *options,
                  struct error *error)
{
    struct app *app = console->app;
    struct look looks[ROLE_COUNT];
    if ((options->until != NULL &&
         !until_parse(options->until, app_now(app), &console->until, error)) ||
        !keymap_load(console, error) ||
        !load_theme(console, text_or(options->theme, app_config(app)->theme), looks, error))
        return false;

    /* Before curses, which leaves alone the signals that it finds taken. */
    signals_catch(app_loop(app), on_signal, console);
    console->terminal = terminal_open(looks, app_config(app)->mouse, error);
    if (console->terminal == NULL)
        return false;
    struct error ignored;
    if (!terminal_is_coloured(console->terminal) && load_theme(console, "mono", looks, &ignored))
        terminal_set_looks(console->terminal, looks);

    if (console->until > app_now(app))
        app_set_window_end(app, console->until);
    app_listen(app, (struct app_listener){.changed = on_change,
                                          .announce = alerts_announce,
                                          .draw = draw,
                                          .owner = console});
    if (app_notices(app)->count > 0)
        console_tell(console, ROLE_WARNING, "%s", (const char *)list_last(app_notices(app)));
    if (options->until != NULL && clock_needs_zone(options->until))
        console_tell(console, ROLE_DIM, "--until %s is taken as local time, which is %.5sZ.",
                     options->until, clock_format_time_of_day(&console->memory, console->until));
    else if (options->at != NULL && clock_needs_zone(options->at))
        console_tell(console, ROLE_DIM, "--at %s is taken as UTC.", options->at);
    frame_push(console, (struct place){.screen = console->always_preflight ? SCREEN_PREFLIGHT
                                                                           : SCREEN_OVERVIEW});
    if (app_playback(app) != NULL && options->at == NULL)
        playback_play(app_playback(app), true);
    console_listen_to_keys(console);
    return true;
}

static void stop(struct console *console)
{
    struct app *app = console->app;
    app_listen(app, (struct app_listener){0});
    action_dialog_close(console);
    export_cancel(console);
    free(console->title);
    while (console->frames.count > 0)
        frame_pop(console);
    if (console->terminal != NULL)
        terminal_close(console->terminal);
    signals_release(app_loop(app));
    loop_unwatch_all(app_loop(app), console);
    loop_cancel(app_loop(app), &console->review_timer);
    loop_cancel(app_loop(app), &console->flush_timer);
    list_clear(&console->frames);
    page_clear(&console->page);
    arena_clear(&console->journal.memory);
    buffer_clear(&console->typed);
    free(memory_unconst(console->message.text));
    arena_clear(&console->memory);
}

bool console_run(struct app *app, const struct console_options *options, struct error *error)
{
    struct console console = {.app = app,
                              .wrap = true,
                              .always_preflight = options->preflight,
                              .on_input = on_input,
                              .review_timer = {.fire = review_dialog, .owner = &console},
                              .flush_timer = {.fire = flush_again, .owner = &console}};
    console.listings = systems_listings(&console.memory);
    bool started = start(&console, options, error);
    if (started)
        app_draw_now(app);
    while (started && !console.quitting)
        loop_turn(app_loop(app));
    stop(&console);
    app_leave_run(app);
    return started;
}
