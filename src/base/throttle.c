#include "midwatch/base/throttle.h"

#include "midwatch/base/clock.h"

enum {
    MOST_SAVED_MS = 30 * 1000,
    /* Whatever has been saved, or however great the hurry, other work gets most of the time. */
    LEAST_REST_PER_WORK = 3,
    FIRST_HURRIED_REST_MS = 10,
    /* It is a flood once this many more changes have come than one in each FOLLOWED_MS. */
    FLOOD_CHANGES = 25,
    FOLLOWED_MS = 50,
};

void throttle_charge(struct throttle *throttle, int64_t started_ms, int64_t ended_ms)
{
    throttle->last_work_ms = ended_ms - started_ms;
    throttle->last_end_ms = ended_ms;
    throttle->free_at_ms = clock_later(throttle->free_at_ms, ended_ms - MOST_SAVED_MS) +
                           throttle->last_work_ms * throttle->rest_per_work;
    if (throttle->free_at_ms > ended_ms + throttle->longest_rest_ms)
        throttle->free_at_ms = ended_ms + throttle->longest_rest_ms;

    throttle->hurried_rest_ms *= 2;
    if (throttle->hurried_rest_ms > throttle->longest_rest_ms)
        throttle->hurried_rest_ms = 0;
}

void throttle_hurry(struct throttle *throttle)
{
    throttle->hurried_rest_ms = FIRST_HURRIED_REST_MS;
}

int64_t throttle_delay(const struct throttle *throttle, int64_t now_ms)
{
    int64_t rest_ms = throttle->free_at_ms - throttle->last_end_ms;
    if (throttle->hurried_rest_ms != 0)
        rest_ms = MIN(rest_ms, throttle->hurried_rest_ms);
    rest_ms = MAX(rest_ms, throttle->last_work_ms * LEAST_REST_PER_WORK);
    return MAX(throttle->last_end_ms + MIN(rest_ms, throttle->longest_rest_ms) - now_ms, 0);
}

bool flood_is_on(struct flood *flood, int64_t now_ms)
{
    int64_t followed = now_ms / FOLLOWED_MS - flood->asked_ms / FOLLOWED_MS;
    flood->asked_ms = now_ms;
    flood->changes = MIN(MAX(flood->changes - followed, 0), FLOOD_CHANGES);
    return flood->changes == FLOOD_CHANGES;
}
