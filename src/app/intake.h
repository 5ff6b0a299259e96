/* The way from a source's event into the store. */
#ifndef MIDWATCH_APP_INTAKE_H
#define MIDWATCH_APP_INTAKE_H

#include "midwatch/app/app.h"

/* The sink of every source. Here objects are trimmed and log lines matched, and both redacted. */
void intake_take(void *owner, const struct event *event);
/*
 * Keeps a note that note_make has made or, if it has no contents, erases it. Notes are midwatch's
 * own words, so they call for no round.
 */
void intake_keep_note(struct app *app, const char *cluster, const struct doc *note);
/* The same, for a note that is dated now. */
void intake_note(struct app *app, const char *cluster, const char *name,
                 const struct doc *contents);

#endif
