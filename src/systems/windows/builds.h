/* Which Windows images run on which hosts, by the table in rules/windows-builds.yaml. */
#ifndef MIDWATCH_SYSTEMS_WINDOWS_BUILDS_H
#define MIDWATCH_SYSTEMS_WINDOWS_BUILDS_H

#include "midwatch/doc/doc.h"

struct build {
    /* 0 if not known. */
    long number;
    /* -1 if not known. */
    long revision;
    /* Its entry in the table, or NULL. */
    const struct doc *release;
};

/* From "10.0.17763.1039" or "10.0.17763". `releases` are of struct doc. */
struct build build_of_host(const struct list *releases, const char *version);
/* A tag is only a hint: the image's real version is not in the Kubernetes API. */
struct build build_of_image(struct arena *arena, const struct list *releases, const char *image);
const char *build_describe(struct arena *arena, struct build build);

bool builds_can_run(struct build host, struct build image);
/* When the break between their revisions was, as "February 2020"; NULL if there is none. */
const char *builds_break(struct build host, struct build image);

#endif
