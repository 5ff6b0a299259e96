/* The source that reads from API servers. */
#ifndef MIDWATCH_SOURCE_LIVE_H
#define MIDWATCH_SOURCE_LIVE_H

#include "midwatch/base/loop.h"
#include "midwatch/kube/kubeconfig.h"
#include "midwatch/source/source.h"

struct live_options {
    struct kubeconfig_options kubeconfig;
    /* List and read once; do not watch. */
    bool once;
    /* Credential plugins may use the terminal whenever they run. */
    bool terminal_free;
    /* A file to note requests in, or NULL. */
    const char *debug_log;
};

/* Announces the clusters to the sink and returns without waiting for any of them. */
struct source *live_open(struct loop *loop, const struct live_options *options,
                         const struct sink *sink, struct error *error);

#endif
