#include "midwatch/doc/framer.h"

#include <ctype.h>
#include <string.h>

enum {
    ENVELOPE_DEPTH = 1,
    ARRAY_DEPTH = 2
};

static bool in_item(const struct framer *framer)
{
    return framer->in_array && framer->depth > ARRAY_DEPTH;
}

/* Bytes between the items, such as their commas, belong nowhere. */
static void keep(struct framer *framer, const char *start, const char *end)
{
    size_t length = (size_t)(end - start);
    framer->item.limit = FRAMER_ITEM_LIMIT;
    framer->envelope.limit = FRAMER_ITEM_LIMIT;
    if (in_item(framer))
        framer->item_too_large |= !buffer_add(&framer->item, start, length);
    else if (!framer->in_array && framer->depth > 0)
        framer->envelope_too_large |= !buffer_add(&framer->envelope, start, length);
}

/* Whether the envelope so far ends with `"items":`. */
static bool follows_array_key(const struct framer *framer)
{
    const char *key = framer->array_key != NULL ? framer->array_key : "items";
    const char *text = buffer_text(&framer->envelope);
    size_t end = framer->envelope.length;
    while (end > 0 && (isspace((unsigned char)text[end - 1]) || text[end - 1] == ':'))
        end--;

    size_t length = strlen(key);
    return end >= length + 2 && text[end - length - 2] == '"' &&
           memcmp(text + end - length - 1, key, length) == 0;
}

static void open_bracket(struct framer *framer, const char *bracket)
{
    bool starts_array =
        framer->depth == ENVELOPE_DEPTH && *bracket == '[' && follows_array_key(framer);
    framer->depth++;
    keep(framer, bracket, bracket + 1);
    framer->in_array |= starts_array;
}

static void close_bracket(struct framer *framer, const char *bracket)
{
    if (framer->depth == ARRAY_DEPTH)
        framer->in_array = false;
    keep(framer, bracket, bracket + 1);
    framer->depth--;

    if (framer->in_array && framer->depth == ARRAY_DEPTH) {
        framer->take_item(framer->owner, framer->item_too_large ? NULL : framer->item.bytes,
                          framer->item.length);
        buffer_truncate(&framer->item, 0);
        framer->item_too_large = false;
    } else if (framer->depth == 0) {
        framer->take_envelope(framer->owner,
                              framer->envelope_too_large ? NULL : framer->envelope.bytes,
                              framer->envelope.length);
        framer_clear(framer);
    }
}

/* Returns the position after the closing quote, or `end`. */
static const char *skip_string(struct framer *framer, const char *at, const char *end)
{
    while (at < end) {
        const char *start = at + framer->escaped;
        const char *quote = memchr(start, '"', (size_t)(end - start));
        const char *stop = quote != NULL ? quote : end;
        const char *backslashes = stop;
        while (backslashes > start && backslashes[-1] == '\\')
            backslashes--;
        bool escapes = (stop - backslashes) % 2 == 1;

        framer->escaped = escapes && quote == NULL;
        if (quote == NULL)
            return end;
        at = quote + 1;
        if (!escapes) {
            framer->in_string = false;
            break;
        }
    }
    return at;
}

size_t framer_feed(struct framer *framer, const char *bytes, size_t length)
{
    const char *end = bytes + length;
    const char *unkept = bytes;
    const char *at = bytes;
    while (at < end) {
        if (framer->in_string) {
            at = skip_string(framer, at, end);
            continue;
        }
        if (framer->depth == 0 && *at != '{' && !isspace((unsigned char)*at))
            return (size_t)(at - bytes);

        bool opens = *at == '{' || *at == '[';
        bool closes = *at == '}' || *at == ']';
        if (*at == '"') {
            framer->in_string = true;
        } else if ((opens || closes) && framer->depth > ARRAY_DEPTH + (closes ? 1U : 0U)) {
            /* Deep inside an item only the depth matters. */
            framer->depth = opens ? framer->depth + 1 : framer->depth - 1;
        } else if (opens || closes) {
            keep(framer, unkept, at);
            unkept = at + 1;
            (opens ? open_bracket : close_bracket)(framer, at);
        }
        at++;
    }
    keep(framer, unkept, end);
    return length;
}

bool framer_at_rest(const struct framer *framer)
{
    return framer->depth == 0;
}

void framer_clear(struct framer *framer)
{
    buffer_clear(&framer->envelope);
    buffer_clear(&framer->item);
    *framer = (struct framer){
        .array_key = framer->array_key,
        .take_item = framer->take_item,
        .take_envelope = framer->take_envelope,
        .owner = framer->owner,
    };
}
