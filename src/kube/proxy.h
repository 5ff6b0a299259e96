/* Chooses a proxy as Go's HTTP client does, which differs from libcurl's own reading. */
#ifndef MIDWATCH_KUBE_PROXY_H
#define MIDWATCH_KUBE_PROXY_H

#include "midwatch/base/arena.h"
#include "midwatch/base/error.h"

/* Sets *proxy to a URL for libcurl, or to "" for none. Fails if either URL is malformed. */
bool proxy_choose(struct arena *arena, const char *server, const char *configured,
                  const char **proxy, struct error *error);

struct url {
    const char *scheme;
    /* An IPv6 address keeps its brackets. */
    const char *host;
    const char *port;
    const char *path;
};

bool url_parse(struct arena *arena, const char *text, struct url *url);

#endif
