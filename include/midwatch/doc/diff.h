/* Field-by-field comparison. Absent, null and empty values count as the same. */
#ifndef MIDWATCH_DOC_DIFF_H
#define MIDWATCH_DOC_DIFF_H

#include "midwatch/doc/doc.h"

struct difference {
    /* As "spec.secrets[0].path". */
    const char *path;
    /* NULL where absent. */
    const struct doc *have;
    const struct doc *want;
};

/* Where `have` falls short of `want`; keys that only `have` has are no difference. */
struct list diff_unmet(struct arena *arena, const char *path, const struct doc *have,
                       const struct doc *want);
/* Every difference, in both directions. */
struct list diff_all(struct arena *arena, const char *path, const struct doc *have,
                     const struct doc *want);

/* A false or a zero is wanted and nothing is there, which to a Go program is the same. */
bool diff_is_omitted_zero(const struct difference *difference);

/* The differences' paths. */
struct list diff_paths(struct arena *arena, const struct list *differences);

#endif
