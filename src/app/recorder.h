/* Writes what a live console sees to the state folder, and keeps that folder within its limits. */
#ifndef MIDWATCH_APP_RECORDER_H
#define MIDWATCH_APP_RECORDER_H

#include "midwatch/app/app.h"
#include "midwatch/source/record.h"

/* A failure, now or later, is a notice and ends the recording alone. */
void recorder_start(struct app *app);
void recorder_stop(struct app *app);

/* For writing a change that has just been made. Drops it when nothing is being recorded. */
const struct pen *recorder_pen(struct app *app);
void recorder_note_moment(struct app *app, const struct moment *moment);

/* The path of the recording that was started last; NULL if there is none. */
const char *recorder_latest(struct arena *arena, struct error *error);

/* Removes the folder's files beyond the limits of age and size, oldest first, unless in use. */
void recorder_prune(const char *folder);

#endif
