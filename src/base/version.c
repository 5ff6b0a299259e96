#include "midwatch/base/version.h"

#include "midwatch/base/memory.h"

#include <ctype.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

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
        const char *start = text;
        for (; isdigit((unsigned char)*text); text++) {
            if (text - start == MOST_DIGITS)
                return false;
            *parts[count] = *parts[count] * 10 + (*text - '0');
        }
        count++;
        if (*text++ != '.')
            break;
    }
    return count >= 2;
}

static int compare_numbers(const struct version *a, const struct version *b)
{
    long differences[] = {a->major - b->major, a->minor - b->minor, a->patch - b->patch,
                          a->revision - b->revision};
    for (size_t i = 0; i < COUNT_OF(differences); i++) {
        if (differences[i] != 0)
            return differences[i] < 0 ? -1 : 1;
    }
    return 0;
}

int version_compare(const char *left, const char *right)
{
    if (strcmp(left, right) == 0)
        return 0;
    struct version a;
    struct version b;
    return version_parse(left, &a) && version_parse(right, &b) ? compare_numbers(&a, &b) : 0;
}

/* What follows the last '+' or '-', split before its final number: "rke2r" and 2. */
struct build {
    const char *name;
    size_t name_length;
    long number;
};

static struct build build_of(const char *version)
{
    const char *end = version + strlen(version);
    const char *digits = end;
    while (digits > version && isdigit((unsigned char)digits[-1]))
        digits--;
    const char *name = digits;
    while (name > version && name[-1] != '+' && name[-1] != '-')
        name--;
    if (name == version || digits == end)
        return (struct build){.name = ""};
    return (struct build){name, (size_t)(digits - name), strtol(digits, NULL, 10)};
}

/* A release comes after all its candidates. */
static long candidate_number(const char *version)
{
    const char *mark = strstr(version, "-rc");
    return mark != NULL ? strtol(mark + strspn(mark, "-rc."), NULL, 10) : LONG_MAX;
}

bool version_is_behind(const char *actual, const char *wanted)
{
    struct version a;
    struct version b;
    if (strcmp(actual, wanted) == 0 || !version_parse(actual, &a) || !version_parse(wanted, &b))
        return false;
    int order = compare_numbers(&a, &b);
    if (order != 0)
        return order < 0;

    /* A Windows kubelet reports the numbers alone. */
    struct build have = build_of(actual);
    struct build want = build_of(wanted);
    if (have.name_length == want.name_length &&
        strncmp(have.name, want.name, have.name_length) == 0 && have.number != want.number)
        return have.number < want.number;
    return candidate_number(actual) < candidate_number(wanted);
}
