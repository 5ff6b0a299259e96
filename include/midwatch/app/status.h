/* One line for a status bar. A running console publishes it, so that asking costs no request. */
#ifndef MIDWATCH_APP_STATUS_H
#define MIDWATCH_APP_STATUS_H

#include "midwatch/app/app.h"

const char *status_line(struct arena *arena, const struct app *app);

struct status_file {
    char *path;
    char *contents;
    /* Its lock is what shows that the console is alive. */
    int descriptor;
};

/*
 * Starts from a zeroed struct. Failures are ignored: the status bar then asks the clusters itself.
 */
void status_publish(struct status_file *file, const struct app *app);
void status_withdraw(struct status_file *file);

/* The line of a running console that watches all of the contexts; NULL if there is none. */
const char *status_from_console(struct arena *arena, const struct list *contexts);

#endif
