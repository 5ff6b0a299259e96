#include "midwatch/base/version.h"

#include "midwatch/base/memory.h"

#include <ctype.h>
#include <stdlib.h>

enum {
    MOST_DIGITS = 9
};

bool version_parse(const char *text, struct version *version)
{
    *version = (struct version){0};
    long *parts[] = {&version->major, &version->minor, &version->patch, &version->revision};
    if (*text == 'v')
        text++;

    size_t count = 0;
    while (count < COUNT_OF(parts) && isdigit((unsigned char)*text)) {
        char *end = NULL;
        *parts[count++] = strtol(text, &end, 10);
        if (end - text > MOST_DIGITS)
            return false;
        if (*end != '.')
            break;
        text = end + 1;
    }
    return count >= 2;
}

int version_compare(const char *left, const char *right)
{
    struct version a;
    struct version b;
    if (!version_parse(left, &a) || !version_parse(right, &b))
        return 0;

    long differences[] = {a.major - b.major, a.minor - b.minor, a.patch - b.patch,
                          a.revision - b.revision};
    for (size_t i = 0; i < COUNT_OF(differences); i++) {
        if (differences[i] != 0)
            return differences[i] < 0 ? -1 : 1;
    }
    return 0;
}
