/*
 * Cuts a stream of JSON objects, arriving in arbitrary pieces, into the elements of each one's
 * "items" array and the rest, so that a list of any length is parsed an item at a time.
 */
#ifndef MIDWATCH_DOC_FRAMER_H
#define MIDWATCH_DOC_FRAMER_H

#include "midwatch/base/buffer.h"

enum {
    FRAMER_ITEM_LIMIT = 16 << 20
};

struct framer {
    /* The array's key, if not "items". */
    const char *array_key;
    /* Gets each element. An element over FRAMER_ITEM_LIMIT comes as NULL. */
    void (*take_item)(void *owner, const char *json, size_t length);
    /* Gets each whole object, with its array left empty, and NULL as above. */
    void (*take_envelope)(void *owner, const char *json, size_t length);
    void *owner;

    struct buffer envelope;
    struct buffer item;
    size_t depth;
    bool in_array;
    bool in_string;
    bool escaped;
    bool envelope_too_large;
    bool item_too_large;
};

/* Returns how many bytes it took: it stops where something other than an object starts. */
size_t framer_feed(struct framer *framer, const char *bytes, size_t length);
/* False in the middle of an object. */
bool framer_at_rest(const struct framer *framer);
/* Frees its memory and makes it ready for a new stream. */
void framer_clear(struct framer *framer);

#endif
