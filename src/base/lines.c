#include "midwatch/base/lines.h"

#include <string.h>

static void deliver(struct lines *lines)
{
    lines->take(lines->owner, lines->partial.bytes, lines->partial.length, lines->cut);
    buffer_truncate(&lines->partial, 0);
    lines->cut = false;
}

void lines_feed(struct lines *lines, const char *bytes, size_t length)
{
    while (length > 0) {
        const char *newline = memchr(bytes, '\n', length);
        size_t piece = newline != NULL ? (size_t)(newline - bytes) : length;
        if (!buffer_add(&lines->partial, bytes, piece)) {
            buffer_add(&lines->partial, bytes, lines->partial.limit - lines->partial.length);
            lines->cut = true;
        }
        if (newline == NULL)
            return;
        deliver(lines);
        bytes += piece + 1;
        length -= piece + 1;
    }
}

void lines_finish(struct lines *lines)
{
    if (lines->partial.length > 0)
        deliver(lines);
    lines_clear(lines);
}

void lines_clear(struct lines *lines)
{
    buffer_clear(&lines->partial);
    lines->cut = false;
}
