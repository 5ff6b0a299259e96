#include "midwatch/doc/builder.h"

#include "node.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static struct doc *node_at(const struct builder *builder, size_t offset)
{
    void *start = builder->bytes.bytes + offset;
    return start;
}

/* Ends a key or a text with its NUL, and pads to the next node. */
static void terminate(struct builder *builder)
{
    static const char zeroes[NODE_ALIGNMENT] = {0};
    size_t length = builder->bytes.length;
    buffer_add(&builder->bytes, zeroes, node_align(length + 1) - length);
}

static size_t begin_node(struct builder *builder, const char *key, enum doc_type type)
{
    size_t offset = builder->bytes.length;
    struct doc head = {.key_length = (uint16_t)strnlen(key, UINT16_MAX), .type = (uint8_t)type};
    buffer_add(&builder->bytes, &head, offsetof(struct doc, key));
    buffer_add(&builder->bytes, key, head.key_length);
    terminate(builder);
    return offset;
}

static void end_node(struct builder *builder, size_t offset)
{
    node_at(builder, offset)->size = (uint32_t)(builder->bytes.length - offset);
}

void builder_open(struct builder *builder, const char *key, enum doc_type container)
{
    /* Until it is closed, a container's size field remembers the container around it. */
    size_t offset = begin_node(builder, key, container);
    node_at(builder, offset)->size = builder->open;
    builder->open = (uint32_t)offset + 1;
}

void builder_close(struct builder *builder)
{
    size_t offset = builder->open - 1;
    builder->open = node_at(builder, offset)->size;
    end_node(builder, offset);
}

void builder_scalar(struct builder *builder, const char *key, enum doc_type type, const char *text)
{
    size_t offset = begin_node(builder, key, type);
    buffer_add_text(&builder->bytes, text);
    terminate(builder);
    end_node(builder, offset);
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
    size_t offset = begin_node(builder, key, doc_type(doc));
    buffer_add(&builder->bytes, node_body(doc), doc->size - node_head_size(doc->key_length));
    end_node(builder, offset);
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
