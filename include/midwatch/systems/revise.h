/*
 * Brings one node's steps up to date without a round. A revision only moves a healthy node along
 * a rollout. It makes no finding, so a round must still follow, but need not hurry.
 */
#ifndef MIDWATCH_SYSTEMS_REVISE_H
#define MIDWATCH_SYSTEMS_REVISE_H

#include "midwatch/systems/system.h"

struct revision {
    const struct brief *brief;
    int64_t now;
    struct report *report;
    /* Called for each step of the report that has been given another state or phase. */
    void (*moved)(void *owner, const struct rollout *rollout, const struct step *step);
    void *owner;
    /* Set if the report now asks for other logs. */
    bool wants_changed;
};

/*
 * Whether the change is about a few nodes and nothing else; their names are then added to `nodes`.
 * `before` is NULL for an object that is new, and `after` for one that is gone.
 */
bool systems_narrow(struct arena *arena, const struct object *before, const struct object *after,
                    struct list *nodes);

/* False if a round is needed. */
bool systems_revise(struct revision *revision, const struct cluster *cluster, const char *node);

#endif
