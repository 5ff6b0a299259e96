#include "midwatch/base/keywords.h"

#include <stdint.h>
#include <string.h>
#include <strings.h>

enum {
    BUCKET_BITS = 13
};

struct keyword {
    const char *word;
    size_t length;
    const void *tag;
    const struct keyword *next;
};

/* Words are filed under their first three bytes. */
struct keywords {
    const struct keyword *buckets[1 << BUCKET_BITS];
};

/* Setting this bit lowers a letter; what it does to other bytes costs a comparison at worst. */
static uint32_t shift_in(uint32_t window, char byte)
{
    return (window << 8 | ((unsigned char)byte | 0x20U)) & 0xffffff;
}

static size_t bucket_of(uint32_t window)
{
    return (window * 2654435761U) >> (32 - BUCKET_BITS);
}

struct keywords *keywords_new(struct arena *arena)
{
    return arena_alloc(arena, sizeof(struct keywords));
}

void keywords_add(struct keywords *keywords, struct arena *arena, const char *word, const void *tag)
{
    uint32_t window = 0;
    for (size_t i = 0; i < KEYWORD_SHORTEST; i++)
        window = shift_in(window, word[i]);

    const struct keyword **bucket = &keywords->buckets[bucket_of(window)];
    struct keyword keyword = {.word = word, .length = strlen(word), .tag = tag, .next = *bucket};
    *bucket = arena_copy(arena, &keyword, sizeof keyword);
}

void keywords_find(const struct keywords *keywords, const char *text, struct list *tags)
{
    uint32_t window = 0;
    for (size_t end = 1; text[end - 1] != '\0'; end++) {
        window = shift_in(window, text[end - 1]);
        const struct keyword *keyword = keywords->buckets[bucket_of(window)];
        for (; keyword != NULL && end >= KEYWORD_SHORTEST; keyword = keyword->next) {
            if (strncasecmp(text + end - KEYWORD_SHORTEST, keyword->word, keyword->length) == 0 &&
                !list_has(tags, keyword->tag))
                list_push(tags, NULL, keyword->tag);
        }
    }
}
