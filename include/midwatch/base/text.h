/* Questions about, and cuts from, NUL-terminated text. */
#ifndef MIDWATCH_BASE_TEXT_H
#define MIDWATCH_BASE_TEXT_H

#include "midwatch/base/list.h"

bool text_is(const char *text, const char *other);
/* `choices` are separated by '|'. */
bool text_is_any(const char *text, const char *choices);
bool text_starts(const char *text, const char *prefix);
bool text_ends(const char *text, const char *suffix);
bool text_has(const char *text, const char *part);
/* True for NULL too. */
bool text_empty(const char *text);
const char *text_or(const char *text, const char *fallback);

/* What follows the first `marker`, or NULL if there is none. */
const char *text_after(const char *text, const char *marker);
/* What follows the last `separator`, or all of text. */
const char *text_tail(const char *text, char separator);
/* What comes before the first of the `stops`, or all of text. */
char *text_until(struct arena *arena, const char *text, const char *stops);

/* Empty pieces are left out. */
struct list text_split(struct arena *arena, const char *text, const char *separators);
char *text_lower(struct arena *arena, const char *text);
char *text_trim(struct arena *arena, const char *text);
/* Joins lines, folds white space and ends with "..." beyond `most` bytes. */
char *text_squeeze(struct arena *arena, const char *text, size_t most);

/* "1 node", "2 nodes". */
const char *text_count(struct arena *arena, size_t count, const char *noun);
/* The candidate that `word` is most likely a slip for, or NULL. */
const char *text_nearest(const char *word, const struct list *candidates);
/* As a POSIX shell must be given it. */
const char *text_shell_quote(struct arena *arena, const char *text);

#endif
