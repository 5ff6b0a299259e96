#include "midwatch/base/keywords.h"

#include <stdint.h>
#include <string.h>
#include <strings.h>

enum {
    HASH_BITS = 14,
    BUCKETS = 512,
};

struct keyword {
    const char *word;
    size_t length;
    const void *tag;
    const struct keyword *next;
};

/* Words are filed under their first three bytes. */
struct keywords {
    const struct keyword *buckets[BUCKETS];
    /* By hash. Small enough to stay in the fastest cache. */
    bool used[1 << HASH_BITS];
};

/* Setting 0x20 lowers a letter; what it does to other bytes costs a comparison at worst. */
static uint32_t hash_start(const char *text)
{
    /* One load, which takes a fourth byte along: at worst the NUL. Setting all its bits drops it.
     */
    static const unsigned char lowering[] = {0x20, 0x20, 0x20, 0xff};
    uint32_t start;
    uint32_t mask;
    memcpy(&start, text, sizeof start);
    memcpy(&mask, lowering, sizeof mask);
    return ((start | mask) * 2654435761U) >> (32 - HASH_BITS);
}

struct keywords *keywords_new(struct arena *arena)
{
    return arena_alloc(arena, sizeof(struct keywords));
}

void keywords_add(struct keywords *keywords, struct arena *arena, const char *word, const void *tag)
{
    uint32_t hash = hash_start(word);
    keywords->used[hash] = true;

    const struct keyword **bucket = &keywords->buckets[hash % BUCKETS];
    struct keyword keyword = {.word = word, .length = strlen(word), .tag = tag, .next = *bucket};
    *bucket = arena_copy(arena, &keyword, sizeof keyword);
}

/* Many words start as a keyword does, and few of those end as it does. */
static bool stands_at(const struct keyword *keyword, const char *text, size_t left)
{
    size_t last = keyword->length - 1;
    return last < left && (text[last] | 0x20) == (keyword->word[last] | 0x20) &&
           strncasecmp(text, keyword->word, keyword->length) == 0;
}

static void collect(const struct keyword *keyword, const char *text, size_t left, struct list *tags)
{
    for (; keyword != NULL; keyword = keyword->next) {
        if (stands_at(keyword, text, left) && !list_has(tags, keyword->tag))
            list_push(tags, NULL, keyword->tag);
    }
}

void keywords_find(const struct keywords *keywords, const char *text, struct list *tags)
{
    size_t length = strlen(text);
#pragma GCC unroll 4
    for (size_t at = 0; at + KEYWORD_SHORTEST <= length; at++) {
        uint32_t hash = hash_start(text + at);
        if (__builtin_expect(keywords->used[hash], false))
            collect(keywords->buckets[hash % BUCKETS], text + at, length - at, tags);
    }
}
