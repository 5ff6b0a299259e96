#include "midwatch/kube/logcursor.h"

#include "midwatch/base/map.h"

static bool is_later(struct instant left, struct instant right)
{
    return left.seconds != right.seconds ? left.seconds > right.seconds
                                         : left.nanoseconds > right.nanoseconds;
}

int64_t logcursor_resume(struct logcursor *cursor)
{
    cursor->to_skip = cursor->repeats;
    return cursor->time.seconds;
}

enum logcursor_verdict logcursor_judge(struct logcursor *cursor, const char *line)
{
    /* A line without a time is the kubelet's own complaint, and has no place in the log. */
    struct instant time;
    if (clock_scan(line, &time) == 0)
        return cursor->repeats > 0 ? LOGCURSOR_SKIP : LOGCURSOR_DELIVER;

    uint64_t hash = map_hash(line);
    bool after_gap = cursor->to_skip > 0 && is_later(time, cursor->newest);
    if (cursor->to_skip > 0 && !after_gap) {
        cursor->to_skip -= hash == cursor->hash;
        return LOGCURSOR_SKIP;
    }

    cursor->to_skip = 0;
    cursor->repeats = hash == cursor->hash ? cursor->repeats + 1 : 1;
    cursor->hash = hash;
    cursor->time = time;
    if (is_later(time, cursor->newest))
        cursor->newest = time;
    return after_gap ? LOGCURSOR_AFTER_GAP : LOGCURSOR_DELIVER;
}
