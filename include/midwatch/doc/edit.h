/* New trees made from old ones. */
#ifndef MIDWATCH_DOC_EDIT_H
#define MIDWATCH_DOC_EDIT_H

#include "midwatch/doc/doc.h"

/* RFC 7386: objects merge, a null removes, anything else replaces. */
const struct doc *edit_merge(struct arena *arena, const struct doc *doc, const struct doc *patch);

/* The merge patch that turns one object into the other. */
const struct doc *edit_make_patch(struct arena *arena, const struct doc *from,
                                  const struct doc *to);

/* Puts `value` at the path, making objects on the way. NULL removes. */
const struct doc *edit_set(struct arena *arena, const struct doc *doc, const char *path,
                           const struct doc *value);
const struct doc *edit_set_text(struct arena *arena, const struct doc *doc, const char *path,
                                const char *text);
/* As edit_set, for one key that may hold dots. */
const struct doc *edit_set_key(struct arena *arena, const struct doc *object, const char *key,
                               const struct doc *value);

const struct doc *edit_scalar(struct arena *arena, enum doc_type type, const char *text);

/*
 * Keeps only the given fields, written as "metadata{name labels} spec{containers{name image}}".
 * Arrays are looked through.
 */
struct mask;
const struct mask *edit_compile_mask(struct arena *arena, const char *fields);
const struct doc *edit_trim(struct arena *arena, const struct doc *doc, const struct mask *mask);

#endif
