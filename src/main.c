
#include "midwatch/cli/invocation.h"
#include "midwatch/tui/console.h"

#include <config.h>
#include <locale.h>
#include <signal.h>
#include <stdio.h>

static int run_console(struct invocation *invocation)
{
    struct app app;
    struct error error;
    struct console_options options = {.theme = invocation->theme,
                                      .until = invocation->until,
                                      .paused = invocation->options.at != NULL};
    int status = EXIT_USAGE;
    invocation->options.memory = MEMORY_KEEP;
    if (cli_open(&app, invocation)) {

        status = console_run(&app, &options, &error) ? EXIT_CLEAR
                                                     : cli_fail(EXIT_USAGE, "%s", error.message);
    }
    app_close(&app);
    return status;
}

int main(int count, char **arguments)
{
    setlocale(LC_CTYPE, "");
    /* A closed pipe or a limit on file size is an error of one write, not the end. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);

    struct invocation invocation;
    struct error error;
    int status = EXIT_CLEAR;
    if (!invocation_parse(&invocation, count, arguments, &error)) {
        status = cli_fail(EXIT_USAGE, "%s\nSee `midwatch --help`.", error.message);
    } else if (invocation.version) {
        puts("midwatch " PACKAGE_VERSION);
    } else if (invocation.help) {
        invocation_print_help(&invocation);
    } else if (invocation.command->run != NULL) {
        status = invocation.command->run(&invocation);
    } else {
        status = run_console(&invocation);
    }
    arena_clear(&invocation.memory);
    return status;
}
