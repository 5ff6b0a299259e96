/* How a tree lies in memory. */
#ifndef MIDWATCH_DOC_NODE_H
#define MIDWATCH_DOC_NODE_H

#include "midwatch/doc/doc.h"

/*
 * After the header come the key and its NUL; then a scalar's text and NUL, or the children one
 * after another. Padding would be a tenth of a tree, so there is none.
 */
struct __attribute__((packed)) doc {
    /* Of the node with all that is under it, which is also the way to its next sibling. */
    uint32_t size;
    uint16_t key_length;
    uint8_t type;
    char key[];
};

static inline size_t node_head_size(size_t key_length)
{
    return offsetof(struct doc, key) + key_length + 1;
}

static inline const void *node_offset(const struct doc *node, size_t offset)
{
    return (const char *)node + offset;
}

static inline const void *node_body(const struct doc *node)
{
    return node_offset(node, node_head_size(node->key_length));
}

#endif
