/* When the report is drawn afresh, and what is done with each new one. */
#ifndef MIDWATCH_APP_ROUNDS_H
#define MIDWATCH_APP_ROUNDS_H

#include "midwatch/app/app.h"

enum urgency {
    /* The last list has arrived, and the picture is whole. It does not wait for the pace. */
    URGENCY_AWAITED,
    URGENCY_PRESSING,
    /* It rarely changes a verdict, so where rounds are costly it waits for company. */
    URGENCY_MINOR,
    /* A log line that matches no rule. It waits a second at least. */
    URGENCY_CHATTER,
};

void rounds_request(struct app *app, enum urgency urgency);
void rounds_run(void *owner);
/* Has the source open and close what the report and the screen ask for. Each round ends so. */
void rounds_pass_on_wants(struct app *app);

#endif
