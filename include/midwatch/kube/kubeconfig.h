/* Kubeconfig files, merged and checked by kubectl's rules. They are only ever read. */
#ifndef MIDWATCH_KUBE_KUBECONFIG_H
#define MIDWATCH_KUBE_KUBECONFIG_H

#include "midwatch/base/error.h"
#include "midwatch/doc/doc.h"

/* How to reach one cluster as one user. Absent texts are "". Only the token's file is unread. */
struct profile {
    const char *context;
    const char *namespace;
    /* With its scheme and any path prefix, and no slash at the end. */
    const char *server;
    const char *authority;
    const char *tls_server_name;
    bool insecure;
    bool no_compression;
    const char *proxy;

    const char *certificate;
    const char *key;
    const char *token;
    const char *token_file;
    const char *username;
    const char *password;
    /* The plugin's settings, with its command resolved and, if it asks for that, `cluster`. */
    const struct doc *exec;
    /* Header lines. */
    struct list impersonation;
};

struct kubeconfig_options {
    /* NULL for $KUBECONFIG, or else ~/.kube/config, or else the pod's own account. */
    const char *path;
    /* Names or globs; none for the current context. */
    struct list contexts;
    bool all_contexts;
    const char *as_user;
    struct list as_groups;
};

/* A context that was chosen; `problem` says why it cannot be used, if so. */
struct choice {
    struct profile profile;
    const char *problem;
};

/* Fills `choices`. A context named outright must be usable; one that a glob brought in need not. */
bool kubeconfig_choose(struct arena *arena, const struct kubeconfig_options *options,
                       struct list *choices, struct error *error);

#endif
