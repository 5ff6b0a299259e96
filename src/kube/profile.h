/* Turns a context's entries into a profile. */
#ifndef MIDWATCH_KUBE_PROFILE_H
#define MIDWATCH_KUBE_PROFILE_H

#include "midwatch/kube/kubeconfig.h"

/* A named cluster, user or context. */
struct entry {
    const char *name;
    const struct doc *settings;
    const char *file;
};

/* A user that is not defined has no settings. */
bool profile_build(struct arena *arena, const struct entry *cluster, const struct entry *user,
                   const struct kubeconfig_options *options, struct profile *profile,
                   struct error *error);

#endif
