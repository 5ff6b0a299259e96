#include "midwatch/base/keywords.h"

#include <limits.h>
#include <stdint.h>
#include <string.h>
#include <strings.h>

enum {
    HASH_BITS = 14,
    BUCKETS = 2048,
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
    /*
     * By hash: whether a word has those three bytes first or second. So every other place in a text
     * is enough to look at.
     */
    bool used[1 << HASH_BITS];
};

/* Setting 0x20 lowers a letter; what it does to other bytes costs a comparison at worst. */
static uint32_t hash_start(const char *text)
{
    /* One load takes a fourth byte along, at worst the NUL. Setting all its bits drops it. */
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

static void mark_second_place(struct keywords *keywords, const char *word)
{
    char bytes[] = {word[1], word[2], word[3], '\0'};
    keywords->used[hash_start(bytes)] = true;

    /* Anything may follow the shortest words. */
    for (int next = 1; word[KEYWORD_SHORTEST] == '\0' && next <= UCHAR_MAX; next++) {
        bytes[2] = (char)next;
        keywords->used[hash_start(bytes)] = true;
    }
}

void keywords_add(struct keywords *keywords, struct arena *arena, const char *word, const void *tag)
{
    uint32_t hash = hash_start(word);
    keywords->used[hash] = true;
    mark_second_place(keywords, word);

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

static void collect(const struct keywords *keywords, const char *text, size_t left,
                    struct list *tags)
{
    const struct keyword *keyword = keywords->buckets[hash_start(text) % BUCKETS];
    for (; keyword != NULL; keyword = keyword->next) {
        if (stands_at(keyword, text, left) && !list_has(tags, keyword->tag))
            list_push(tags, NULL, keyword->tag);
    }
}

void keywords_find(const struct keywords *keywords, const char *text, struct list *tags)
{
    size_t length = strlen(text);
    if (length < KEYWORD_SHORTEST)
        return;
    size_t last = length - KEYWORD_SHORTEST;
    for (size_t at = 1; at <= last; at += 2) {
        if (__builtin_expect(keywords->used[hash_start(text + at)], false)) {
            collect(keywords, text + at - 1, length - at + 1, tags);
            collect(keywords, text + at, length - at, tags);
        }
    }
    collect(keywords, text + last, KEYWORD_SHORTEST, tags);
}
