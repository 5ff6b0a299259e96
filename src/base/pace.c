#include "midwatch/base/pace.h"

#include "midwatch/base/clock.h"

enum {
    MOST_SAVED_MS = 3000
};

void pace_charge(struct pace *pace, int64_t started_ms, int64_t ended_ms)
{
    pace->last_work_ms = ended_ms - started_ms;
    pace->rested_by_ms = clock_later(pace->rested_by_ms, ended_ms - MOST_SAVED_MS) +
                         pace->last_work_ms * pace->rest_per_work;
    if (pace->rested_by_ms > ended_ms + pace->longest_rest_ms)
        pace->rested_by_ms = ended_ms + pace->longest_rest_ms;
}

int64_t pace_delay(const struct pace *pace, int64_t now_ms)
{
    return clock_later(pace->rested_by_ms - now_ms, 0);
}
