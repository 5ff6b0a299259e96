#include "midwatch/doc/builder.h"

#include "midwatch/base/map.h"
#include "node.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static struct doc *node_at(const struct builder *builder, size_t offset)
{
    void *start = builder->bytes.bytes + offset;
    return start;
}

/* Returns the room for its body. */
static char *add_node(struct builder *builder, const char *key, enum doc_type type,
                      size_t body_size)
{
    size_t key_length = strnlen(key, UINT16_MAX);
    size_t head_size = node_head_size(key_length);
    struct doc *node = buffer_extend(&builder->bytes, head_size + body_size);
    node->size = (uint32_t)(head_size + body_size);
    node->key_length = (uint16_t)key_length;
    node->type = (uint8_t)type;
    memcpy(node->key, key, key_length);
    return (char *)node + head_size;
}

void builder_open(struct builder *builder, const char *key, enum doc_type container)
{
    /* Until it is closed, a container's size field remembers the container around it. */
    size_t offset = builder->bytes.length;
    add_node(builder, key, container, 0);
    node_at(builder, offset)->size = builder->open;
    builder->open = (uint32_t)offset + 1;
}

void builder_close(struct builder *builder)
{
    size_t offset = builder->open - 1;
    builder->open = node_at(builder, offset)->size;
    node_at(builder, offset)->size = (uint32_t)(builder->bytes.length - offset);
}

/* Searching is quicker than hashing for the few members that most objects have. */
static bool may_have_key_twice(const struct doc *object)
{
    enum {
        MOST_SEARCHED = 32
    };
    const struct doc *earlier[MOST_SEARCHED];
    size_t count = 0;
    DOC_EACH (member, object) {
        if (count == MOST_SEARCHED)
            return true;
        for (size_t i = 0; i < count; i++) {
            if (earlier[i]->key_length == member->key_length &&
                strcmp(earlier[i]->key, member->key) == 0)
                return true;
        }
        earlier[count++] = member;
    }
    return false;
}

void builder_close_unique(struct builder *builder)
{
    size_t offset = builder->open - 1;
    builder_close(builder);
    if (!may_have_key_twice(node_at(builder, offset)))
        return;

    struct arena scratch = {0};
    const struct doc *object = doc_copy(&scratch, node_at(builder, offset));
    struct map last = {0};
    DOC_EACH (member, object)
        map_put(&last, &scratch, doc_key(member), member);

    buffer_truncate(&builder->bytes, offset);
    builder_open(builder, doc_key(object), DOC_OBJECT);
    DOC_EACH (member, object) {
        if (map_get(&last, doc_key(member)) == member)
            builder_copy(builder, doc_key(member), member);
    }
    builder_close(builder);
    arena_clear(&scratch);
}

void builder_scalar(struct builder *builder, const char *key, enum doc_type type, const char *text)
{
    size_t size = strlen(text) + 1;
    memcpy(add_node(builder, key, type, size), text, size);
}

void builder_text(struct builder *builder, const char *key, const char *text)
{
    builder_scalar(builder, key, DOC_STRING, text);
}

void builder_integer(struct builder *builder, const char *key, int64_t value)
{
    char digits[24];
    snprintf(digits, sizeof digits, "%" PRId64, value);
    builder_scalar(builder, key, DOC_NUMBER, digits);
}

void builder_bool(struct builder *builder, const char *key, bool value)
{
    builder_scalar(builder, key, DOC_BOOL, value ? "true" : "false");
}

void builder_texts(struct builder *builder, const char *key, const struct list *texts)
{
    builder_open(builder, key, DOC_ARRAY);
    LIST_EACH (const char, text, texts)
        builder_text(builder, "", text);
    builder_close(builder);
}

void builder_copy(struct builder *builder, const char *key, const struct doc *doc)
{
    if (doc == NULL)
        return;
    size_t size = doc->size - node_head_size(doc->key_length);
    memcpy(add_node(builder, key, doc_type(doc), size), node_body(doc), size);
}

const struct doc *builder_peek(const struct builder *builder, size_t offset)
{
    return offset < builder->bytes.length ? node_at(builder, offset) : NULL;
}

const struct doc *builder_finish(struct builder *builder, struct arena *arena)
{
    const struct doc *doc = doc_copy(arena, builder_peek(builder, 0));
    builder_clear(builder);
    return doc;
}

void builder_clear(struct builder *builder)
{
    buffer_clear(&builder->bytes);
    builder->open = 0;
}
