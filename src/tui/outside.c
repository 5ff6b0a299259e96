/* How the console reaches the user when they are not looking at it, and how text gets out. */
#include "state.h"

#include "midwatch/base/clock.h"
#include "midwatch/base/codec.h"
#include "midwatch/base/file.h"
#include "midwatch/base/text.h"
#include "midwatch/doc/json.h"
#include "midwatch/model/report_json.h"

#include <stdlib.h>
#include <string.h>

enum {
    HELPER_TIMEOUT_MS = 30 * 1000,
    MOST_HELPERS = 16,
    LONGEST_COPY = 70 * 1000
};

struct helper {
    struct console *console;
    struct child *child;
    const char *purpose;
};

static void on_helper_done(void *owner, const struct child_result *result)
{
    struct helper *helper = owner;
    if (result->failure != NULL)
        console_tell(helper->console, ROLE_WARNING, "%s failed: %s %s", helper->purpose,
                     result->failure, result->errors);
    list_remove(&helper->console->helpers, helper);
    free(helper);
}

static void run_helper(struct console *console, const char *purpose, const struct list *arguments,
                       const char *input)
{
    struct helper *helper = memory_new(sizeof *helper);
    *helper = (struct helper){.console = console, .purpose = purpose};
    struct child_spec spec = {.arguments = arguments,
                              .input = input,
                              .timeout_ms = HELPER_TIMEOUT_MS,
                              .done = on_helper_done,
                              .owner = helper};
    struct error error = {"too many are still running"};
    if (console->helpers.count < MOST_HELPERS)
        helper->child = child_start(console->app->loop, &spec, &error);
    if (helper->child != NULL) {
        list_push(&console->helpers, NULL, helper);
    } else {
        console_tell(console, ROLE_WARNING, "%s failed: %s", purpose, error.message);
        free(helper);
    }
}

static void notify(struct console *console, const struct moment *moment,
                   const struct finding *finding)
{
    struct arena scratch = {0};
    struct builder out = {0};
    if (finding != NULL) {
        finding_json(&out, finding);
    } else {
        builder_open(&out, "", DOC_OBJECT);
        builder_text(&out, "id", "complete");
        builder_text(&out, "severity", "info");
        builder_text(&out, "cluster", moment->cluster);
        builder_text(&out, "summary", moment->text);
        builder_close(&out);
    }
    const char *json =
        arena_printf(&scratch, "%s\n", json_format(&scratch, builder_finish(&out, &scratch)));
    run_helper(console, "The notify command", &console->app->config.notify, json);
    arena_clear(&scratch);
}

void outside_announce(void *owner, const struct moment *moment, const struct finding *finding)
{
    struct console *console = owner;
    const struct app *app = console->app;
    if (moment->type == MOMENT_ACTION || moment->type == MOMENT_NOTICE)
        console_tell(console, moment->role, "%s", moment->text);

    /* Nobody is to be woken by what a dump or a recording holds. */
    if (!moment->alerts || app->gate.unwritable_source != NULL)
        return;
    if (app->config.bell && !console->lent)
        terminal_bell();
    if (app->config.notify.count > 0)
        notify(console, moment, finding);
}

void outside_update(struct console *console)
{
    struct arena scratch = {0};
    const char *title =
        arena_printf(&scratch, "\033]2;midwatch: %s\033\\", status_line(&scratch, console->app));
    if (!text_is(title, text_or(console->title, "")) &&
        !text_is(text_or(getenv("TERM"), ""), "linux")) {
        terminal_send(console->terminal, title);
        memory_replace_text(&console->title, title);
    }
    if (console->app->gate.unwritable_source == NULL)
        status_publish(&console->status, console->app);
    arena_clear(&scratch);
}

void outside_copy(struct console *console, const char *text)
{
    struct arena scratch = {0};
    if (!text_empty(getenv("TMUX"))) {
        /* By default tmux ignores an application's OSC 52. */
        struct list arguments = text_split(&scratch, "tmux load-buffer -w -", " ");
        console_tell(console, ROLE_GOOD, "Copied to tmux's buffer.");
        run_helper(console, "Copying", &arguments, text);
    } else if (strlen(text) > LONGEST_COPY) {
        console_tell(console, ROLE_WARNING, "That is more than terminals take; save it to a file.");
    } else {
        terminal_send(console->terminal, arena_printf(&scratch, "\033]52;c;%s\a",
                                                      codec_base64_encode(&scratch, text)));
        console_tell(console, ROLE_GOOD, "Sent to the terminal's clipboard.");
    }
    arena_clear(&scratch);
}

void outside_save(struct console *console, const char *stem, const char *text)
{
    struct arena scratch = {0};
    struct error error;
    const char *folder = file_resolve(&scratch, file_state_folder(&scratch), "saved");
    const char *stamp = clock_format_compact(&scratch, clock_now());
    const char *path = arena_printf(&scratch, "%s/%s-%s", folder, stamp, stem);
    for (int serial = 2; file_is_folder(folder) && file_exists(path) && serial < 1000; serial++)
        path = arena_printf(&scratch, "%s/%s-%d-%s", folder, stamp, serial, stem);
    if (file_make_folder(folder, &error) && file_write_durably(path, text, &error))
        console_tell(console, ROLE_GOOD, "Saved %s", path);
    else
        console_tell(console, ROLE_ERROR, "%s", error.message);
    arena_clear(&scratch);
}

void outside_close(struct console *console)
{
    LIST_EACH (struct helper, helper, &console->helpers) {
        child_cancel(helper->child);
        free(helper);
    }
    list_clear(&console->helpers);
    status_withdraw(&console->status);
    free(console->title);
}
