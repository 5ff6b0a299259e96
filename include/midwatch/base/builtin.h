/* Files that scripts/embed compiles into the binary: rules, themes and the demo. */
#ifndef MIDWATCH_BASE_BUILTIN_H
#define MIDWATCH_BASE_BUILTIN_H

#include <stddef.h>

struct builtin_file {
    /* As in the source tree, such as "rules/host.yaml". */
    const char *path;
    /* Followed by a NUL. */
    const char *contents;
    size_t size;
};

/* Ends with an entry whose path is NULL. */
extern const struct builtin_file builtin_files[];

#endif
