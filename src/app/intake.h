/* The way from a source's event into the store, and the rounds that follow. */
#ifndef MIDWATCH_APP_INTAKE_H
#define MIDWATCH_APP_INTAKE_H

#include "midwatch/app/app.h"

/* The sink of every source. Here objects are trimmed and log lines matched, and both redacted. */
void intake_take(void *owner, const struct event *event);
/* Keeps a note or, without contents, erases it. */
void intake_note(struct app *app, const char *cluster, const char *name,
                 const struct doc *contents);

/* Arranges for a round; `urgent` is false for what rarely changes a verdict. */
void rounds_request(struct app *app, bool urgent);
void rounds_run(void *owner);

#endif
