/* What every unit test needs. Each test gets a fresh arena, named `arena`. */
#ifndef MIDWATCH_TESTS_UNIT_H
#define MIDWATCH_TESTS_UNIT_H

#include "midwatch/base/buffer.h"
#include "midwatch/base/text.h"
#include "midwatch/doc/json.h"
#include "midwatch/doc/yaml.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* It relies on the headers above. */
#include <cmocka.h>

#define TEST(name)                                                                                 \
    static void name##_body(struct arena *arena __attribute__((unused)));                          \
    static void name(void **state)                                                                 \
    {                                                                                              \
        struct arena arena = {0};                                                                  \
        (void)state;                                                                               \
        name##_body(&arena);                                                                       \
        arena_clear(&arena);                                                                       \
    }                                                                                              \
    static void name##_body(struct arena *arena __attribute__((unused)))

static inline void assert_has(const char *text, const char *part)
{
    if (!text_has(text, part))
        fail_msg("'%s' lacks '%s'", text, part);
}

static inline const struct doc *yaml(struct arena *arena, const char *text)
{
    const struct doc *doc = NULL;
    struct error error;
    if (!yaml_parse(arena, text, &doc, &error))
        fail_msg("%s: %s", text, error.message);
    return doc;
}

#define assert_doc(doc, expected_yaml)                                                             \
    assert_string_equal(json_format(arena, doc), json_format(arena, yaml(arena, expected_yaml)))

/* The same on every system, so that a failure can be had again from its seed. */
static inline size_t random_below(uint64_t *seed, size_t bound)
{
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    return (size_t)(*seed >> 33) % bound;
}

static inline const char *repeated(struct arena *arena, const char *text, size_t times)
{
    struct buffer out = {0};
    for (size_t i = 0; i < times; i++)
        buffer_add_text(&out, text);
    return buffer_finish(&out, arena);
}

#endif
