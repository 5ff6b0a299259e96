/* `check` and `status`: one look, and out. */
#include "cli.h"

#include "midwatch/app/status.h"
#include "midwatch/model/report_json.h"
#include "midwatch/view/views.h"

enum {
    CHECK_SECONDS = 90,
    STATUS_SECONDS = 10
};

static bool look_once(struct app *app, struct invocation *invocation, int64_t default_seconds)
{
    invocation->options.live.once = true;
    invocation->options.live.terminal_free = true;
    if (!cli_open(app, invocation))
        return false;

    /* A dump always answers, so only a cluster is given a deadline. */
    bool is_dump = app->gate.unwritable_source != NULL;
    app_settle(app, is_dump ? 0 : cli_timeout_ms(invocation, default_seconds));
    return true;
}

static int exit_status(const struct app *app)
{
    if (report_count(&app->report, SEVERITY_ERROR) > 0)
        return EXIT_FOUND;
    bool blind = report_is_blind(&app->report) || app->report.pending > 0 || app->notices.count > 0;
    return blind ? EXIT_BLIND : EXIT_CLEAR;
}

int check_run(struct invocation *invocation)
{
    struct app app;
    int status = EXIT_USAGE;
    if (look_once(&app, invocation, CHECK_SECONDS)) {
        cli_print_notices(&app);
        cli_print_troubles(&app);
        struct page page = {.width = PAGE_UNBOUNDED};
        struct view view = {.store = &app.store, .report = &app.report, .now = app.report.now};
        if (cli_wants_json(invocation)) {
            cli_print_json(report_json(&page.memory, &app.report, &app.store, &app.notices));
        } else {
            view_summary(&page, &view);
            cli_print_page(&page);
        }
        page_clear(&page);
        status = exit_status(&app);
    }
    app_close(&app);
    return status;
}

int status_run(struct invocation *invocation)
{
    const struct app_options *options = &invocation->options;
    bool live = options->from.count == 0 && !options->demo;
    const char *line =
        live ? status_from_console(&invocation->memory, &options->live.kubeconfig.contexts) : NULL;
    if (line != NULL) {
        cli_print("%s", line);
        return EXIT_CLEAR;
    }

    struct app app;
    bool opened = look_once(&app, invocation, STATUS_SECONDS);
    if (opened)
        cli_print("%s", status_line(&invocation->memory, &app));
    app_close(&app);
    return opened ? EXIT_CLEAR : EXIT_USAGE;
}
