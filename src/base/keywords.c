#include "midwatch/base/keywords.h"

#include <stdint.h>
#include <string.h>
#include <strings.h>

enum {
    HASH_BITS = 16,
    BUCKETS = 512,
    WORD_BITS = 64,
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
    /* A bit for each hash that is in use: small enough to stay in the fastest cache. */
    uint64_t used[(1 << HASH_BITS) / WORD_BITS];
};

/* Setting 0x20 lowers a letter; what it does to other bytes costs a comparison at worst. */
static uint32_t hash_start(const char *text)
{
    const unsigned char *bytes = (const unsigned char *)text;
    uint32_t start = bytes[0] | (uint32_t)bytes[1] << 8 | (uint32_t)bytes[2] << 16;
    return ((start | 0x202020U) * 2654435761U) >> (32 - HASH_BITS);
}

struct keywords *keywords_new(struct arena *arena)
{
    return arena_alloc(arena, sizeof(struct keywords));
}

void keywords_add(struct keywords *keywords, struct arena *arena, const char *word, const void *tag)
{
    uint32_t hash = hash_start(word);
    keywords->used[hash / WORD_BITS] |= (uint64_t)1 << hash % WORD_BITS;

    const struct keyword **bucket = &keywords->buckets[hash % BUCKETS];
    struct keyword keyword = {.word = word, .length = strlen(word), .tag = tag, .next = *bucket};
    *bucket = arena_copy(arena, &keyword, sizeof keyword);
}

void keywords_find(const struct keywords *keywords, const char *text, struct list *tags)
{
    const char *end = text + strlen(text);
    for (const char *at = text; end - at >= KEYWORD_SHORTEST; at++) {
        uint32_t hash = hash_start(at);
        if ((keywords->used[hash / WORD_BITS] >> hash % WORD_BITS & 1) == 0)
            continue;
        const struct keyword *keyword = keywords->buckets[hash % BUCKETS];
        for (; keyword != NULL; keyword = keyword->next) {
            if (strncasecmp(at, keyword->word, keyword->length) == 0 &&
                !list_has(tags, keyword->tag))
                list_push(tags, NULL, keyword->tag);
        }
    }
}
