/* The store, written as a dump that --from diagnoses as the clusters themselves were. */
#ifndef MIDWATCH_APP_CAPTURE_H
#define MIDWATCH_APP_CAPTURE_H

#include "midwatch/app/app.h"

/* Makes a folder for the cluster in `folder`, and gives its path. Fails if it exists already. */
const char *capture_write(struct arena *arena, const struct app *app, const struct cluster *cluster,
                          const char *folder, struct error *error);

#endif
