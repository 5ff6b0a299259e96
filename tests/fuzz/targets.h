/* One entry for each parser of ours. Each takes any bytes, and must neither crash nor leak. */
#ifndef MIDWATCH_TESTS_FUZZ_TARGETS_H
#define MIDWATCH_TESTS_FUZZ_TARGETS_H

#include "midwatch/base/arena.h"

#include <stdbool.h>

struct input {
    /* Followed by a NUL. */
    const char *bytes;
    size_t size;
    struct arena *arena;
};

struct target {
    /* Also the name of its folder in the corpus. */
    const char *name;
    /* Returns whether the input was accepted. */
    bool (*read)(const struct input *input);
};

/* Ends with an entry without a name. */
extern const struct target targets[];

/* Makes a scratch folder, and points the XDG variables at it. */
void targets_set_up(void);
void targets_tear_down(void);
bool target_run(const struct target *target, const void *bytes, size_t size);

#endif
