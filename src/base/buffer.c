#include "midwatch/base/buffer.h"

#include <stdlib.h>
#include <string.h>

enum {
    LEAST_GROWTH = 256
};

/* Returns where the new bytes go. */
static char *grow(struct buffer *buffer, size_t length)
{
    size_t needed = buffer->length + length + 1;
    if (needed > buffer->capacity) {
        buffer->capacity = needed + needed / 2 + LEAST_GROWTH;
        buffer->bytes = memory_resize(buffer->bytes, buffer->capacity);
    }
    buffer->length += length;
    buffer->bytes[buffer->length] = '\0';
    return buffer->bytes + buffer->length - length;
}

bool buffer_add(struct buffer *buffer, const void *bytes, size_t length)
{
    if (buffer->limit > 0 && length > buffer->limit - buffer->length)
        return false;
    char *room = grow(buffer, length);
    if (length > 0)
        memcpy(room, bytes, length);
    return true;
}

void *buffer_extend(struct buffer *buffer, size_t length)
{
    return memset(grow(buffer, length), 0, length);
}

bool buffer_add_text(struct buffer *buffer, const char *text)
{
    return buffer_add(buffer, text, strlen(text));
}

bool buffer_printf(struct buffer *buffer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = memory_vprintf(format, arguments);
    va_end(arguments);

    bool added = buffer_add_text(buffer, text);
    free(text);
    return added;
}

void buffer_truncate(struct buffer *buffer, size_t length)
{
    if (length < buffer->length) {
        buffer->length = length;
        buffer->bytes[length] = '\0';
    }
}

const char *buffer_text(const struct buffer *buffer)
{
    return buffer->bytes != NULL ? buffer->bytes : "";
}

char *buffer_finish(struct buffer *buffer, struct arena *arena)
{
    char *text = arena_slice(arena, buffer_text(buffer), buffer->length);
    buffer_clear(buffer);
    return text;
}

void buffer_clear(struct buffer *buffer)
{
    free(buffer->bytes);
    *buffer = (struct buffer){.limit = buffer->limit};
}
