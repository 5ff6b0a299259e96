#include "midwatch/base/error.h"

#include <stdio.h>
#include <stdlib.h>

bool error_set(struct error *error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    /* Formatted apart, because an argument may be the old message. */
    char *message = memory_vprintf(format, arguments);
    va_end(arguments);

    snprintf(error->message, sizeof error->message, "%s", message);
    free(message);
    return false;
}

bool error_prefix(struct error *error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *context = memory_vprintf(format, arguments);
    va_end(arguments);

    error_set(error, "%s: %s", context, error->message);
    free(context);
    return false;
}
