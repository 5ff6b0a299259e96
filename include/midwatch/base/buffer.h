/* Growable bytes, always followed by a NUL. A zeroed struct is an empty buffer. */
#ifndef MIDWATCH_BASE_BUFFER_H
#define MIDWATCH_BASE_BUFFER_H

#include "midwatch/base/arena.h"

#include <stdbool.h>

struct buffer {
    char *bytes;
    size_t length;
    size_t capacity;
    /* Set on every buffer that is fed from outside; 0 means no ceiling. */
    size_t limit;
};

/* False, with nothing added, if the limit would be passed. */
bool buffer_add(struct buffer *buffer, const void *bytes, size_t length);
/* Adds zeroes, whatever the limit, and returns them for the caller to fill. */
void *buffer_extend(struct buffer *buffer, size_t length);
bool buffer_add_text(struct buffer *buffer, const char *text);
bool buffer_printf(struct buffer *buffer, const char *format, ...) PRINTF_LIKE(2, 3);
void buffer_truncate(struct buffer *buffer, size_t length);

/* Never NULL. */
const char *buffer_text(const struct buffer *buffer);

/* Moves the contents into the arena and clears the buffer. */
char *buffer_finish(struct buffer *buffer, struct arena *arena);
/* Frees the contents; the limit stays. */
void buffer_clear(struct buffer *buffer);

#endif
