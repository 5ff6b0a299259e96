#include "midwatch/base/memory.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void *memory_checked(void *block)
{
    if (block == NULL)
        abort();
    return block;
}

void *memory_new(size_t size)
{
    return memory_checked(calloc(1, size > 0 ? size : 1));
}

void *memory_resize(void *block, size_t size)
{
    return memory_checked(realloc(block, size > 0 ? size : 1));
}

char *memory_copy_text(const char *text)
{
    return memory_checked(strdup(text));
}

char *memory_vprintf(const char *format, va_list arguments)
{
    char *text = NULL;
    if (vasprintf(&text, format, arguments) < 0)
        abort();
    return text;
}

char *memory_printf(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = memory_vprintf(format, arguments);
    va_end(arguments);
    return text;
}

void memory_replace_text(char **slot, const char *text)
{
    char *copy = memory_copy_text(text);
    free(*slot);
    *slot = copy;
}

void *memory_unconst(const void *pointer)
{
    union {
        const void *given;
        void *returned;
    } both = {.given = pointer};
    return both.returned;
}
