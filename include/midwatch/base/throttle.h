/*
 * Keeps recurring work to a share of the time. Quiet time is saved up, so work that comes after a
 * pause hardly waits.
 */
#ifndef MIDWATCH_BASE_THROTTLE_H
#define MIDWATCH_BASE_THROTTLE_H

#include <stdbool.h>
#include <stdint.h>

/* Times are those of clock_ticks. */
struct throttle {
    int rest_per_work;
    int64_t longest_rest_ms;
    int64_t free_at_ms;
    int64_t last_work_ms;
    int64_t last_end_ms;
    /* While it is not 0, the longest rest. Each piece of work doubles it. */
    int64_t hurried_rest_ms;
};

void throttle_charge(struct throttle *throttle, int64_t started_ms, int64_t ended_ms);
/* Cuts the present rest to the shortest, and lets the following ones grow from there. */
void throttle_hurry(struct throttle *throttle);
/* How long the next piece of work must wait; 0 if it need not. */
int64_t throttle_delay(const struct throttle *throttle, int64_t now_ms);

/* Changes that come faster than a person can follow. A zeroed struct has had none. */
struct flood {
    /* The caller adds each one. */
    int64_t changes;
    int64_t asked_ms;
};

/* The answer depends on their rate, and not on how often it is asked. */
bool flood_is_on(struct flood *flood, int64_t now_ms);

#endif
