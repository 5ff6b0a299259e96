#include "midwatch/base/arena.h"

#include <stdalign.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* clang's way of telling of a sanitizer; gcc has it only from version 14. */
#ifndef __has_feature
#define __has_feature(feature) 0
#endif

/*
 * Blocks double in size, because most arenas hold a few names and some hold megabytes. Under
 * AddressSanitizer each allocation gets a block of its own, so that overruns show.
 */
enum {
    SMALLEST_BLOCK = 256,
#if defined(__SANITIZE_ADDRESS__) || __has_feature(address_sanitizer)
    LARGEST_BLOCK = 0,
#else
    LARGEST_BLOCK = 16 * 1024,
#endif
};

enum {
    ALIGNMENT = 8
};

struct arena_block {
    struct arena_block *next;
    size_t used;
    size_t size;
    alignas(ALIGNMENT) char bytes[];
};

static struct arena_block *add_block(struct arena *arena, size_t needed)
{
    size_t size = arena->blocks != NULL ? arena->blocks->size * 2 : SMALLEST_BLOCK;
    if (size > LARGEST_BLOCK)
        size = LARGEST_BLOCK;
    if (size < needed)
        size = needed;
    struct arena_block *block = memory_new(sizeof *block + size);
    block->size = size;

    /* A block that one allocation fills goes second, so the first keeps serving small ones. */
    struct arena_block **link = &arena->blocks;
    if (needed > LARGEST_BLOCK && *link != NULL)
        link = &(*link)->next;
    block->next = *link;
    *link = block;
    return block;
}

void *arena_alloc(struct arena *arena, size_t size)
{
    size_t needed = (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    struct arena_block *block = arena->blocks;
    if (block == NULL || block->size - block->used < needed)
        block = add_block(arena, needed);

    void *start = block->bytes + block->used;
    block->used += needed;
    return start;
}

void *arena_copy(struct arena *arena, const void *bytes, size_t size)
{
    return memcpy(arena_alloc(arena, size), bytes, size);
}

char *arena_slice(struct arena *arena, const char *text, size_t length)
{
    return memcpy(arena_alloc(arena, length + 1), text, length);
}

char *arena_text(struct arena *arena, const char *text)
{
    return arena_slice(arena, text, strlen(text));
}

char *arena_text_or_null(struct arena *arena, const char *text)
{
    return text != NULL ? arena_text(arena, text) : NULL;
}

char *arena_vprintf(struct arena *arena, const char *format, va_list arguments)
{
    va_list again;
    va_copy(again, arguments);
    char small[256];
    int written = vsnprintf(small, sizeof small, format, arguments);
    size_t length = written > 0 ? (size_t)written : 0;

    char *text = arena_alloc(arena, length + 1);
    if (length < sizeof small)
        memcpy(text, small, length);
    else
        vsnprintf(text, length + 1, format, again);
    va_end(again);
    return text;
}

char *arena_printf(struct arena *arena, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = arena_vprintf(arena, format, arguments);
    va_end(arguments);
    return text;
}

void arena_reset(struct arena *arena)
{
    struct arena_block *block = arena->blocks;
    if (block == NULL || block->size > LARGEST_BLOCK) {
        arena_clear(arena);
        return;
    }
    arena_clear(&(struct arena){block->next});
    block->next = NULL;
    memset(block->bytes, 0, block->used);
    block->used = 0;
}

void arena_clear(struct arena *arena)
{
    while (arena->blocks != NULL) {
        struct arena_block *next = arena->blocks->next;
        free(arena->blocks);
        arena->blocks = next;
    }
}
