/* In a large cluster, a change that is about one node is shown without waiting for a round. */
#ifndef MIDWATCH_APP_REVISIONS_H
#define MIDWATCH_APP_REVISIONS_H

#include "midwatch/app/app.h"

/* Whether the cluster's changes are tried as revisions at this time. */
bool revisions_are_on(const struct app *app, const struct cluster *cluster);
/* After a change to the store that is about these nodes. False if it needs a round after all. */
bool revisions_make(struct app *app, const struct cluster *cluster, const struct list *nodes);
/* What the app's revision_timer fires. */
void revisions_tell(void *owner);

#endif
