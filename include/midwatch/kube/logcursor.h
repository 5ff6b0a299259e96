/*
 * The place reached in a log, for resuming after a break. The server can only start at a whole
 * second, so it sends some lines again; those are skipped up to the last one already delivered.
 */
#ifndef MIDWATCH_KUBE_LOGCURSOR_H
#define MIDWATCH_KUBE_LOGCURSOR_H

#include "midwatch/base/clock.h"

/* A zeroed struct is at the start. */
struct logcursor {
    /* The last line delivered. A coarse clock, as on Windows, gives many lines the same time. */
    struct instant time;
    char start[256];
    /* Its place among the lines with that time, from 1. */
    uint64_t rank;
    /* Lines from two streams may be slightly out of order, so this may be later than `time`. */
    struct instant newest;
    bool skipping;
    /* While skipping: how many lines with that time have come by. */
    uint64_t passed;
};

enum logcursor_verdict {
    LOGCURSOR_SKIP,
    LOGCURSOR_DELIVER,
    /* Deliver it, but the line at which the last read stopped is gone: others may be too. */
    LOGCURSOR_AFTER_GAP,
};

/* Call before each read. Returns the second to ask for, or 0 for the start. */
int64_t logcursor_resume(struct logcursor *cursor);
/* `line` starts with the kubelet's timestamp. */
enum logcursor_verdict logcursor_judge(struct logcursor *cursor, const char *line);

#endif
