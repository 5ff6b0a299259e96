/* Lets long work that can be tried again give way to a key, though not for ever. */
#ifndef MIDWATCH_BASE_COURTESY_H
#define MIDWATCH_BASE_COURTESY_H

#include "midwatch/base/loop.h"

/* One for each kind of work. Zero it, and set `loop`. Times are those of clock_ticks. */
struct courtesy {
    const struct loop *loop;
    /* When the first of the tries began that have given way since the work was last done. */
    int64_t owed_since_ms;
    int64_t began_ms;
    unsigned times_asked;
    bool gave_way;
};

void courtesy_begin(struct courtesy *courtesy);
/* Cheap enough to ask for each item. Once true, it stays so until the next try. Takes NULL. */
bool courtesy_gives_way(struct courtesy *courtesy);
/* For when the work has stopped: whether that was for a key. Takes NULL. */
bool courtesy_gave_way(const struct courtesy *courtesy);

#endif
