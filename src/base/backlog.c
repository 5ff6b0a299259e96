#include "midwatch/base/backlog.h"

#include "midwatch/base/buffer.h"

#define ZLIB_CONST

#include <stdlib.h>
#include <zlib.h>

enum {
    GZIP_WINDOW = MAX_WBITS + 16,
    PIECE = 32 * 1024,
    /* Several times a page of the largest objects, compressed. */
    MOST_PILED_UP = 4 << 20,
};

struct backlog {
    struct buffer compressed;
    size_t consumed;
    z_stream stream;
    /* The last piece was full, so zlib may hold more although it has read all. */
    bool overflowed;
    bool failed;
    backlog_take_fn *take;
    void *owner;
};

struct backlog *backlog_new(backlog_take_fn *take, void *owner)
{
    struct backlog *backlog = memory_new(sizeof *backlog);
    backlog->take = take;
    backlog->owner = owner;
    backlog->failed = inflateInit2(&backlog->stream, GZIP_WINDOW) != Z_OK;
    return backlog;
}

void backlog_free(struct backlog *backlog)
{
    if (backlog == NULL)
        return;
    inflateEnd(&backlog->stream);
    buffer_clear(&backlog->compressed);
    free(backlog);
}

void backlog_add(struct backlog *backlog, const char *bytes, size_t length)
{
    buffer_add(&backlog->compressed, bytes, length);
    while (backlog->compressed.length > MOST_PILED_UP && backlog_has_more(backlog))
        backlog_pass_piece(backlog);
}

bool backlog_has_more(const struct backlog *backlog)
{
    return backlog != NULL && !backlog->failed &&
           (backlog->compressed.length > 0 || backlog->overflowed);
}

void backlog_pass_piece(struct backlog *backlog)
{
    char piece[PIECE];
    z_stream *stream = &backlog->stream;
    stream->next_in = (const Bytef *)buffer_text(&backlog->compressed) + backlog->consumed;
    stream->avail_in = (uInt)(backlog->compressed.length - backlog->consumed);
    stream->next_out = (Bytef *)piece;
    stream->avail_out = sizeof piece;
    int status = inflate(stream, Z_NO_FLUSH);

    size_t length = sizeof piece - stream->avail_out;
    backlog->overflowed = length == sizeof piece;
    backlog->consumed = backlog->compressed.length - stream->avail_in;
    if (stream->avail_in == 0) {
        buffer_clear(&backlog->compressed);
        backlog->consumed = 0;
    }

    /* Another member may follow. Z_BUF_ERROR only says that more input is needed. */
    if (status == Z_STREAM_END)
        status = inflateReset(stream);
    backlog->failed = (status != Z_OK && status != Z_BUF_ERROR) ||
                      (length > 0 && !backlog->take(backlog->owner, piece, length));
}

bool backlog_has_failed(const struct backlog *backlog)
{
    return backlog != NULL && backlog->failed;
}
