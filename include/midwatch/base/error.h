/* A failure, put into words for the user. */
#ifndef MIDWATCH_BASE_ERROR_H
#define MIDWATCH_BASE_ERROR_H

#include "midwatch/base/memory.h"

#include <stdbool.h>

struct error {
    char message[1024];
};

/* Both return false, so that a failing function can end with `return error_set(...)`. */
bool error_set(struct error *error, const char *format, ...) PRINTF_LIKE(2, 3);
/* Puts "CONTEXT: " before the message. */
bool error_prefix(struct error *error, const char *format, ...) PRINTF_LIKE(2, 3);

#endif
