#include "midwatch/doc/json.h"

#include "midwatch/base/unicode.h"
#include "midwatch/doc/builder.h"

#include <cjson/cJSON.h>
#include <ctype.h>
#include <limits.h>
#include <string.h>
#include <strings.h>

size_t json_string_length(const char *quote, size_t left)
{
    size_t at = 1;
    while (at < left) {
        const char *next = memchr(quote + at, '"', left - at);
        if (next == NULL)
            break;
        size_t backslashes = 0;
        while (*(next - backslashes - 1) == '\\')
            backslashes++;
        at = (size_t)(next - quote) + 1;
        if (backslashes % 2 == 0)
            return at;
    }
    return left;
}

const char *json_empty_array(struct arena *arena, const char *text, size_t *length, const char *key)
{
    /* Within a string the second quote would be escaped, so only a key can match. */
    const char *opening = arena_printf(arena, "\"%s\":[", key);
    const char *first = memmem(text, *length, opening, strlen(opening));
    if (first == NULL)
        return text;
    first += strlen(opening);

    const char *end = text + *length;
    size_t depth = 1;
    for (const char *at = first; at < end;
         at += *at == '"' ? json_string_length(at, (size_t)(end - at)) : 1) {
        depth += *at == '[';
        depth -= *at == ']';
        if (depth > 0)
            continue;
        *length -= (size_t)(at - first);
        char *shorter = arena_alloc(arena, *length + 1);
        memcpy(mempcpy(shorter, text, (size_t)(first - text)), at, (size_t)(end - at));
        return shorter;
    }
    return text;
}

/* cJSON keeps numbers as doubles, so their digits are read from the text, in the same order. */
struct conversion {
    struct builder tree;
    const char *unread;
    const char *end;
};

static void copy_next_number(struct conversion *conversion, const char *key)
{
    const char *at = conversion->unread;
    while (at < conversion->end && *at != '-' && !isdigit((unsigned char)*at))
        at += *at == '"' ? json_string_length(at, (size_t)(conversion->end - at)) : 1;

    char digits[64] = "";
    for (size_t length = 0; at < conversion->end && *at != '\0' && strchr("+-.eE0123456789", *at);
         at++) {
        if (length < sizeof digits - 1)
            digits[length++] = *at;
    }
    conversion->unread = at;
    builder_scalar(&conversion->tree, key, DOC_NUMBER, digits);
}

static bool convert(struct conversion *conversion, const cJSON *item, int depth)
{
    struct builder *tree = &conversion->tree;
    const char *key = item->string != NULL ? item->string : "";
    if (cJSON_IsString(item)) {
        builder_text(tree, key, item->valuestring);
    } else if (cJSON_IsNumber(item)) {
        copy_next_number(conversion, key);
    } else if (cJSON_IsBool(item)) {
        builder_bool(tree, key, cJSON_IsTrue(item));
    } else if (cJSON_IsNull(item)) {
        builder_scalar(tree, key, DOC_NULL, "");
    } else {
        builder_open(tree, key, cJSON_IsArray(item) ? DOC_ARRAY : DOC_OBJECT);
        for (const cJSON *child = item->child; child != NULL; child = child->next) {
            if (depth >= DOC_DEEPEST || !convert(conversion, child, depth + 1))
                return false;
        }
        if (cJSON_IsArray(item))
            builder_close(tree);
        else
            builder_close_unique(tree);
    }
    return true;
}

#define NUL_ESCAPE "\\u0000"

enum {
    ESCAPE_LENGTH = 6
};

static bool is_surrogate_escape(const char *text, size_t left, const char *second_digits)
{
    return left >= ESCAPE_LENGTH && strncasecmp(text, "\\ud", 3) == 0 && text[3] != '\0' &&
           strchr(second_digits, text[3]) != NULL && isxdigit((unsigned char)text[4]) &&
           isxdigit((unsigned char)text[5]);
}

/* cJSON ends a string silently at \u0000, and refuses a whole text for half a surrogate pair. */
static const char *replace_odd_escapes(struct arena *arena, const char *text, size_t *length)
{
    const char *first = memchr(text, '\\', *length);
    if (first == NULL)
        return text;

    struct buffer out = {0};
    const char *end = text + *length;
    const char *uncopied = text;
    for (const char *escape = first; end - escape >= ESCAPE_LENGTH; escape++) {
        if (*escape != '\\')
            continue;
        size_t left = (size_t)(end - escape);
        bool is_nul = memcmp(escape, NUL_ESCAPE, ESCAPE_LENGTH) == 0;
        bool high = is_surrogate_escape(escape, left, "89abAB");
        if (high && is_surrogate_escape(escape + ESCAPE_LENGTH, left - ESCAPE_LENGTH, "cdefCDEF")) {
            escape += ESCAPE_LENGTH;
        } else if (is_nul || is_surrogate_escape(escape, left, "89abcdefABCDEF")) {
            buffer_add(&out, uncopied, (size_t)(escape - uncopied));
            buffer_add_text(&out, is_nul ? DOC_NUL : "\\ufffd");
            uncopied = escape + ESCAPE_LENGTH;
        }
        escape++;
    }
    if (uncopied == text)
        return text;
    buffer_add(&out, uncopied, (size_t)(end - uncopied));
    *length = out.length;
    return buffer_finish(&out, arena);
}

static size_t line_of(const char *text, const char *position)
{
    size_t line = 1;
    for (; text < position; text++)
        line += *text == '\n';
    return line;
}

/* cJSON's hooks take no argument. An arena makes it twice as fast as malloc does. */
static struct arena cjson_memory;

static void *cjson_allocate(size_t size)
{
    return arena_alloc(&cjson_memory, size);
}

static void cjson_release(void *block)
{
    (void)block;
}

/* What cJSON makes from now on is good until cjson_end. */
static void cjson_begin(void)
{
    cJSON_InitHooks(&(cJSON_Hooks){.malloc_fn = cjson_allocate, .free_fn = cjson_release});
}

static void cjson_end(void)
{
    cJSON_InitHooks(NULL);
    arena_reset(&cjson_memory);
}

const struct doc *json_parse(struct arena *arena, const char *text, size_t length,
                             struct error *error)
{
    text = replace_odd_escapes(arena, text, &length);
    const char *end = text + length;
    const char *stopped = text;
    cjson_begin();
    const cJSON *root = cJSON_ParseWithLengthOpts(text, length, &stopped, false);
    while (root != NULL && stopped < end && isspace((unsigned char)*stopped))
        stopped++;

    struct conversion conversion = {.unread = text, .end = end};
    const struct doc *doc = NULL;
    if (root == NULL || stopped != end)
        error_set(error, "line %zu: malformed JSON", line_of(text, stopped));
    else if (!convert(&conversion, root, 0))
        error_set(error, "nested deeper than the limit of %d levels", DOC_DEEPEST);
    else
        doc = builder_finish(&conversion.tree, arena);
    builder_clear(&conversion.tree);
    cjson_end();
    return doc;
}

const struct doc *json_try(struct arena *arena, const char *text)
{
    struct error ignored;
    return json_parse(arena, text, strlen(text), &ignored);
}

static cJSON *to_cjson(const struct doc *doc)
{
    switch (doc_type(doc)) {
    case DOC_NULL:
        return cJSON_CreateNull();
    case DOC_BOOL:
        return cJSON_CreateBool(doc_true(doc, ""));
    case DOC_NUMBER:
        return cJSON_CreateRaw(doc_value(doc));
    case DOC_STRING:
        return cJSON_CreateStringReference(doc_value(doc));
    case DOC_ARRAY:
    case DOC_OBJECT:
        break;
    }

    bool is_array = doc_type(doc) == DOC_ARRAY;
    cJSON *container = memory_checked(is_array ? cJSON_CreateArray() : cJSON_CreateObject());
    DOC_EACH (child, doc) {
        if (is_array)
            cJSON_AddItemToArray(container, memory_checked(to_cjson(child)));
        else
            cJSON_AddItemToObjectCS(container, doc_key(child), memory_checked(to_cjson(child)));
    }
    return container;
}

static const char *print(struct arena *arena, const struct doc *doc, bool indents)
{
    cjson_begin();
    /* A tree is about as large as its text, so the room seldom has to grow. */
    int room = (int)MIN(doc_size(doc), INT_MAX - 1) + 1;
    const char *text = memory_checked(cJSON_PrintBuffered(to_cjson(doc), room, indents));
    struct buffer out = {0};
    for (const char *nul; (nul = strstr(text, DOC_NUL)) != NULL; text = nul + strlen(DOC_NUL)) {
        buffer_add(&out, text, (size_t)(nul - text));
        buffer_add_text(&out, NUL_ESCAPE);
    }
    buffer_add_text(&out, text);
    cjson_end();
    return buffer_finish(&out, arena);
}

const char *json_format(struct arena *arena, const struct doc *doc)
{
    return print(arena, doc, false);
}

const char *json_format_pretty(struct arena *arena, const struct doc *doc)
{
    /*
     * cJSON indents with tabs, which it escapes inside strings, and passes other bytes as they are.
     */
    const char *text = print(arena, doc, true);
    struct buffer out = {0};
    uint32_t previous = 0;
    while (*text != '\0') {
        uint32_t character = unicode_next(&text);
        if (character == '\t')
            buffer_add_text(&out, previous == ':' ? " " : "  ");
        else if (character >= 0x7f && character < 0xa0)
            buffer_printf(&out, "\\u%04x", (unsigned)character);
        else
            unicode_append(&out, character);
        previous = character;
    }
    return buffer_finish(&out, arena);
}
