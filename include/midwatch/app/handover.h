/* The night's story in Markdown, for whoever takes over. */
#ifndef MIDWATCH_APP_HANDOVER_H
#define MIDWATCH_APP_HANDOVER_H

#include "midwatch/app/app.h"

/* As of the app's clock. Text from a cluster can be neither markup nor a control sequence in it. */
const char *handover_write(struct arena *arena, struct app *app);

#endif
