/* The one place that decides whether a cluster may be written to. */
#ifndef MIDWATCH_ACTION_GATE_H
#define MIDWATCH_ACTION_GATE_H

#include "midwatch/config/config.h"
#include "midwatch/model/cluster.h"

struct gate {
    const struct config *config;
    /* From --read-only. */
    bool read_only;
    /* What the source is, if it cannot write: "dump" or "replay". Else NULL. */
    const char *unwritable_source;
};

/* Why nothing may be sent to the cluster, or NULL. `kind` may be NULL. */
const char *gate_objection(const struct gate *gate, struct arena *arena,
                           const struct cluster *cluster, const struct kind *kind);

/* A cluster is as guarded as the most guarded of the contexts that reach it. */
struct context_policy gate_policy(const struct gate *gate, const struct cluster *cluster);

#endif
