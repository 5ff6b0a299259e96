/*
 * What a handover tells and the cluster soon forgets: how long each node took, findings that are
 * gone, and actions. It is kept as notes, so history and recordings carry it.
 */
#ifndef MIDWATCH_APP_LEDGER_H
#define MIDWATCH_APP_LEDGER_H

#include "midwatch/app/app.h"

#define LEDGER_ROLLOUT "ledger rollout "
#define LEDGER_NODE "ledger node "
#define LEDGER_FINDING "ledger finding "
#define LEDGER_ACTION "ledger action "

/* Leaves nodes for the next time if the app's courtesy gives way. */
void ledger_observe(struct app *app);
/* For a step that has changed since the last round. */
void ledger_observe_step(struct app *app, const struct rollout *rollout, const struct step *step);
/* Takes in the recent actions on the app's clusters, whichever midwatch ran them. */
void ledger_read_journal(struct app *app);
/* The contents of the cluster's notes of one of the sorts above, by their "time". */
struct list ledger_entries(struct arena *arena, const struct cluster *cluster, const char *sort);

#endif
