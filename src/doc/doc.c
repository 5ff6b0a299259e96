#include "midwatch/doc/doc.h"

#include "midwatch/base/clock.h"
#include "midwatch/base/text.h"
#include "node.h"
#include "yaml_scalar.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum doc_type doc_type(const struct doc *doc)
{
    return doc != NULL ? (enum doc_type)doc->type : DOC_NULL;
}

const char *doc_key(const struct doc *doc)
{
    return doc != NULL ? doc->key : "";
}

const char *doc_value(const struct doc *doc)
{
    return doc_type(doc) > DOC_NULL && doc_type(doc) < DOC_ARRAY ? node_body(doc) : "";
}

const struct doc *doc_first(const struct doc *parent)
{
    if (doc_type(parent) < DOC_ARRAY || parent->size == node_head_size(parent->key_length))
        return NULL;
    return node_body(parent);
}

const struct doc *doc_next(const struct doc *parent, const struct doc *child)
{
    const void *next = node_offset(child, child->size);
    return next != node_offset(parent, parent->size) ? next : NULL;
}

size_t doc_count(const struct doc *parent)
{
    size_t count = 0;
    DOC_EACH (child, parent)
        count++;
    return count;
}

static const struct doc *member(const struct doc *object, const char *key, size_t length)
{
    if (doc_type(object) != DOC_OBJECT)
        return NULL;
    DOC_EACH (child, object) {
        if (child->key_length == length && (length == 0 || child->key[0] == *key) &&
            memcmp(child->key, key, length) == 0)
            return child;
    }
    return NULL;
}

const struct doc *doc_get(const struct doc *object, const char *key)
{
    return object != NULL ? member(object, key, strlen(key)) : NULL;
}

const struct doc *doc_at(const struct doc *doc, const char *path)
{
    while (doc != NULL && *path != '\0') {
        const char *end = strchrnul(path, '.');
        doc = member(doc, path, (size_t)(end - path));
        path = *end == '.' ? end + 1 : end;
    }
    return doc_type(doc) != DOC_NULL ? doc : NULL;
}

const char *doc_text(const struct doc *doc, const char *path)
{
    return doc_value(doc_at(doc, path));
}

int64_t doc_integer(const struct doc *doc, const char *path, int64_t fallback)
{
    const char *text = doc_text(doc, path);
    char *end = NULL;
    errno = 0;
    int64_t value = strtoll(text, &end, 10);
    return end != text && *end == '\0' && errno == 0 ? value : fallback;
}

bool doc_true(const struct doc *doc, const char *path)
{
    /* In a settings file, a boolean keeps its spelling. */
    const struct doc *flag = doc_at(doc, path);
    return text_is_any(doc_value(flag), doc_type(flag) == DOC_BOOL ? TRUE_WORDS : "true");
}

int64_t doc_time(const struct doc *doc, const char *path)
{
    return clock_parse(doc_text(doc, path));
}

const struct doc *doc_find(const struct doc *array, const char *path, const char *value)
{
    DOC_EACH (element, array) {
        if (text_is(doc_text(element, path), value))
            return element;
    }
    return NULL;
}

struct list doc_texts(const struct doc *array, struct arena *arena)
{
    struct list texts = {0};
    DOC_EACH (element, array)
        list_push(&texts, arena, doc_value(element));
    return texts;
}

bool doc_identical(const struct doc *left, const struct doc *right)
{
    if (left == NULL || right == NULL)
        return left == right;
    return left->size == right->size && memcmp(left, right, left->size) == 0;
}

size_t doc_size(const struct doc *doc)
{
    return doc != NULL ? doc->size : 0;
}

const struct doc *doc_copy(struct arena *arena, const struct doc *doc)
{
    return doc != NULL ? arena_copy(arena, doc, doc->size) : NULL;
}
