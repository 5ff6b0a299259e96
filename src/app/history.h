/*
 * Carries a cluster's notes and failing logs from one run to the next, by the cluster's identity.
 */
#ifndef MIDWATCH_APP_HISTORY_H
#define MIDWATCH_APP_HISTORY_H

#include "midwatch/app/app.h"

/* Without `saves`, history is only read. The others do nothing unless it has been opened. */
void history_open(struct app *app, bool saves);
void history_close(struct app *app);

/* Loads the cluster's history when it is first known who the cluster is. */
void history_meet(struct app *app, struct cluster *cluster);
/* After each round: names the failing logs that are to be kept, and saves soon what has changed. */
void history_review(struct app *app);

#endif
