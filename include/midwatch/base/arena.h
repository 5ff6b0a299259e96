/* Memory that is dropped whole. A zeroed struct is an empty arena. */
#ifndef MIDWATCH_BASE_ARENA_H
#define MIDWATCH_BASE_ARENA_H

#include "midwatch/base/memory.h"

struct arena {
    struct arena_block *blocks;
};

/* The block is zeroed. */
void *arena_alloc(struct arena *arena, size_t size);
void *arena_copy(struct arena *arena, const void *bytes, size_t size);
char *arena_text(struct arena *arena, const char *text);
char *arena_text_or_null(struct arena *arena, const char *text);
/* Copies length bytes and ends them with a NUL. */
char *arena_slice(struct arena *arena, const char *text, size_t length);
char *arena_printf(struct arena *arena, const char *format, ...) PRINTF_LIKE(2, 3);
char *arena_vprintf(struct arena *arena, const char *format, va_list arguments) PRINTF_LIKE(2, 0);

/* Drops everything; the arena may be used again. */
void arena_clear(struct arena *arena);
/* As arena_clear, but keeps its newest block, for an arena that serves one small job after another.
 */
void arena_reset(struct arena *arena);

#endif
