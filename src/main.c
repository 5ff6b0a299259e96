#include "midwatch/cli/invocation.h"
#include "midwatch/tui/console.h"

#include <config.h>
#include <locale.h>
#include <signal.h>
#include <stdio.h>

int main(int count, char **arguments)
{
    setlocale(LC_CTYPE, "");
    signal(SIGPIPE, SIG_IGN);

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
        struct app app;
        struct console_options options = {.theme = invocation.theme, .until = invocation.until};
        if (!cli_open(&app, &invocation))
            status = EXIT_USAGE;
        else if (!console_run(&app, &options, &error))
            status = cli_fail(EXIT_USAGE, "%s", error.message);
        app_close(&app);
    }
    arena_clear(&invocation.memory);
    return status;
}
