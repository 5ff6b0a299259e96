/* JSON text to trees and back. */
#ifndef MIDWATCH_DOC_JSON_H
#define MIDWATCH_DOC_JSON_H

#include "midwatch/base/error.h"
#include "midwatch/doc/doc.h"

/* NULL on failure; the error gives the line. */
const struct doc *json_parse(struct arena *arena, const char *text, size_t length,
                             struct error *error);
/* For text that may well not be JSON: NULL then. */
const struct doc *json_try(struct arena *arena, const char *text);

/*
 * Takes the elements out of the first array with that key, in JSON without white space, which is
 * several times quicker than parsing them. Returns `text` itself if there is no such array.
 */
const char *json_empty_array(struct arena *arena, const char *text, size_t *length,
                             const char *key);

const char *json_format(struct arena *arena, const struct doc *doc);
/* Indented, valid UTF-8 and free of raw control characters: fit for a terminal. */
const char *json_format_pretty(struct arena *arena, const struct doc *doc);

/* How many bytes the string that starts at `quote` takes, or all that are left if it is open. */
size_t json_string_length(const char *quote, size_t left);

#endif
