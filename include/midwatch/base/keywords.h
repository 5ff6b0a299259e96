/* Finds many literal words in one pass, so that most log lines never meet a pattern. */
#ifndef MIDWATCH_BASE_KEYWORDS_H
#define MIDWATCH_BASE_KEYWORDS_H

#include "midwatch/base/list.h"

enum {
    KEYWORD_SHORTEST = 3
};

struct keywords;

struct keywords *keywords_new(struct arena *arena);
void keywords_add(struct keywords *keywords, struct arena *arena, const char *word,
                  const void *tag);
/* Adds to `tags`, a heap list, the tag of each word in text, once. ASCII letter case is ignored. */
void keywords_find(const struct keywords *keywords, const char *text, struct list *tags);

#endif
