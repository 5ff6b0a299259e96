/* Cuts a stream that arrives in arbitrary pieces into lines. */
#ifndef MIDWATCH_BASE_LINES_H
#define MIDWATCH_BASE_LINES_H

#include "midwatch/base/buffer.h"

struct lines {
    /* Gets each line without its LF, followed by a NUL. `cut`: the rest was over the limit. */
    void (*take)(void *owner, char *line, size_t length, bool cut);
    void *owner;
    /* The unfinished line. Its limit is the longest line. */
    struct buffer partial;
    bool cut;
};

void lines_feed(struct lines *lines, const char *bytes, size_t length);
/* At a proper end: delivers a last line that has no LF. */
void lines_finish(struct lines *lines);
/* Drops the unfinished line and frees its memory. */
void lines_clear(struct lines *lines);

#endif
