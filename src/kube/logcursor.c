#include "midwatch/kube/logcursor.h"

#include <string.h>

static bool is_later(struct instant left, struct instant right)
{
    return left.seconds != right.seconds ? left.seconds > right.seconds
                                         : left.nanoseconds > right.nanoseconds;
}

static bool is_same(struct instant left, struct instant right)
{
    return left.seconds == right.seconds && left.nanoseconds == right.nanoseconds;
}

int64_t logcursor_resume(struct logcursor *cursor)
{
    cursor->skipping = cursor->rank > 0;
    cursor->passed = 0;
    return cursor->time.seconds;
}

static void skip(struct logcursor *cursor, struct instant time, const char *line)
{
    if (!is_same(time, cursor->time))
        return;
    cursor->passed++;
    /* More may come by than were delivered, since the first read can start in their midst. */
    if (cursor->passed >= cursor->rank &&
        strncmp(line, cursor->start, sizeof cursor->start - 1) == 0) {
        cursor->rank = cursor->passed;
        cursor->skipping = false;
    }
}

enum logcursor_verdict logcursor_judge(struct logcursor *cursor, const char *line)
{
    /* A line without a time is the kubelet's own complaint, and has no place in the log. */
    struct instant time;
    if (clock_scan(line, &time) == 0)
        return cursor->rank > 0 ? LOGCURSOR_SKIP : LOGCURSOR_DELIVER;

    bool after_gap = cursor->skipping && is_later(time, cursor->newest);
    if (cursor->skipping && !after_gap) {
        skip(cursor, time, line);
        return LOGCURSOR_SKIP;
    }

    cursor->skipping = false;
    cursor->rank = is_same(time, cursor->time) ? cursor->rank + 1 : 1;
    size_t length = strnlen(line, sizeof cursor->start - 1);
    memcpy(cursor->start, line, length);
    cursor->start[length] = '\0';
    cursor->time = time;
    if (is_later(time, cursor->newest))
        cursor->newest = time;
    return after_gap ? LOGCURSOR_AFTER_GAP : LOGCURSOR_DELIVER;
}
