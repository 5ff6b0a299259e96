#include "midwatch/base/courtesy.h"

#include "midwatch/base/clock.h"

enum {
    ITEMS_PER_LOOK = 64,
    /* Work that is shorter than this holds up no key. */
    GRACE_MS = 5,
    /* A key that is held down must not keep old news on the screen. */
    PATIENCE_MS = 2000,
};

void courtesy_begin(struct courtesy *courtesy)
{
    courtesy->began_ms = clock_ticks();
    if (!courtesy->gave_way)
        courtesy->owed_since_ms = courtesy->began_ms;
    courtesy->gave_way = false;
}

bool courtesy_gives_way(struct courtesy *courtesy)
{
    if (courtesy == NULL)
        return false;
    if (!courtesy->gave_way && ++courtesy->times_asked % ITEMS_PER_LOOK == 0)
        courtesy->gave_way = clock_ticks() - courtesy->began_ms >= GRACE_MS &&
                             courtesy->began_ms - courtesy->owed_since_ms < PATIENCE_MS &&
                             loop_keys_wait(courtesy->loop);
    return courtesy->gave_way;
}

bool courtesy_gave_way(const struct courtesy *courtesy)
{
    return courtesy != NULL && courtesy->gave_way;
}
