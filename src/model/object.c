#include "midwatch/model/object.h"

#include "midwatch/base/text.h"

#include <stdalign.h>
#include <stdlib.h>
#include <string.h>

struct memo {
    const struct facts_type *type;
    struct memo *next;
    alignas(int64_t) char facts[];
};

/* One allocation, with the doc last. The names come first, since a search reads nothing else. */
struct whole_object {
    struct object object;
    struct memo *memos;
    char names[];
};

struct object *object_new(const char *cluster, const struct kind *kind, const struct doc *doc)
{
    const char *namespace = kind->namespaced ? doc_text(doc, "metadata.namespace") : "";
    const char *name = doc_text(doc, "metadata.name");
    size_t names_size = strlen(namespace) * 2 + strlen(name) + sizeof "\0/";

    struct whole_object *whole = memory_new(sizeof *whole + names_size + doc_size(doc));
    const struct doc *own = memcpy(whole->names + names_size, doc, doc_size(doc));
    char *key = stpcpy(whole->names, namespace) + 1;
    char *own_name = text_empty(namespace) ? key : stpcpy(stpcpy(key, namespace), "/");
    stpcpy(own_name, name);

    whole->object = (struct object){
        .ref = {.cluster = cluster, .kind = kind, .namespace = whole->names, .name = own_name},
        .key = key,
        .uid = doc_text(own, "metadata.uid"),
        .doc = own,
        .memos = &whole->memos,
    };
    return &whole->object;
}

void object_free(struct object *object)
{
    while (object != NULL && *object->memos != NULL) {
        struct memo *first = *object->memos;
        *object->memos = first->next;
        free(first);
    }
    free(object);
}

static struct memo *memo_new(const struct facts_type *type, const void *facts)
{
    const char *const *originals = facts;
    size_t size = type->size;
    for (size_t i = 0; i < type->texts; i++)
        size += strlen(originals[i]) + 1;

    struct memo *memo = memory_new(sizeof *memo + size);
    memo->type = type;
    const char **copies = memcpy(memo->facts, facts, type->size);
    char *unused = (char *)copies + type->size;
    for (size_t i = 0; i < type->texts; i++) {
        copies[i] = unused;
        unused = stpcpy(unused, originals[i]) + 1;
    }
    return memo;
}

const void *object_facts(const struct object *object, const struct facts_type *type, void *room)
{
    bool can_keep = object != NULL && object->memos != NULL;
    for (struct memo *known = can_keep ? *object->memos : NULL; known != NULL;
         known = known->next) {
        if (known->type == type)
            return known->facts;
    }
    type->read(object, room);
    if (!can_keep)
        return room;
    struct memo *memo = memo_new(type, room);
    memo->next = *object->memos;
    *object->memos = memo;
    return memo->facts;
}

void object_prefetch(const struct object *object)
{
    enum {
        CACHE_LINE = 64
    };
    size_t size = object != NULL ? doc_size(object->doc) : 0;
    for (size_t at = 0; at < size; at += CACHE_LINE)
        __builtin_prefetch((const char *)object->doc + at);
}

int object_order(const void *left, const void *right)
{
    const struct object *a = left;
    const struct object *b = right;
    return strcmp(a->key, b->key);
}

const struct doc *object_at(const struct object *object, const char *path)
{
    return object != NULL ? doc_at(object->doc, path) : NULL;
}

const char *object_text(const struct object *object, const char *path)
{
    return doc_value(object_at(object, path));
}

const char *object_label(const struct object *object, const char *key)
{
    return doc_value(doc_get(object_at(object, "metadata.labels"), key));
}

bool object_has_label(const struct object *object, const char *key)
{
    return doc_get(object_at(object, "metadata.labels"), key) != NULL;
}

const char *object_annotation(const struct object *object, const char *key)
{
    return doc_value(doc_get(object_at(object, "metadata.annotations"), key));
}

bool object_has_annotation(const struct object *object, const char *key)
{
    return doc_get(object_at(object, "metadata.annotations"), key) != NULL;
}

int64_t object_created(const struct object *object)
{
    return doc_time(object_at(object, "metadata"), "creationTimestamp");
}

bool object_deleting(const struct object *object)
{
    return !text_empty(object_text(object, "metadata.deletionTimestamp"));
}

const char *object_owner(const struct object *object, const char *kind_name)
{
    return doc_text(doc_find(object_at(object, "metadata.ownerReferences"), "kind", kind_name),
                    "name");
}

const struct doc *object_condition(const struct object *object, const char *type)
{
    return doc_find(object_at(object, "status.conditions"), "type", type);
}

bool condition_is(const struct doc *condition, const char *status)
{
    return text_is(doc_text(condition, "status"), status);
}

int64_t condition_time(const struct doc *condition)
{
    /* Rancher's controllers write only the second. */
    int64_t changed = doc_time(condition, "lastTransitionTime");
    return changed != 0 ? changed : doc_time(condition, "lastUpdateTime");
}

const char *condition_describe(struct arena *arena, const struct doc *condition)
{
    const char *text =
        arena_printf(arena, "%s=%s", doc_text(condition, "type"), doc_text(condition, "status"));
    if (!text_empty(doc_text(condition, "reason")))
        text = arena_printf(arena, "%s (%s)", text, doc_text(condition, "reason"));
    if (!text_empty(doc_text(condition, "message")))
        text = arena_printf(arena, "%s: %s", text, doc_text(condition, "message"));
    return text;
}

const char *key_of(struct arena *arena, const char *namespace, const char *name)
{
    if (text_empty(namespace))
        return arena_text(arena, name);
    char *key = arena_alloc(arena, strlen(namespace) + sizeof "/" + strlen(name));
    stpcpy(stpcpy(stpcpy(key, namespace), "/"), name);
    return key;
}

struct ref ref_copy(struct arena *arena, const struct ref *ref)
{
    if (ref->kind == NULL)
        return (struct ref){0};
    return (struct ref){
        .cluster = arena_text(arena, ref->cluster),
        .kind = ref->kind,
        .namespace = arena_text(arena, ref->namespace),
        .name = arena_text(arena, ref->name),
    };
}

bool ref_equal(const struct ref *left, const struct ref *right)
{
    return left->kind != NULL && left->kind == right->kind && text_is(left->name, right->name) &&
           text_is(left->namespace, right->namespace) && text_is(left->cluster, right->cluster);
}

const char *ref_describe(struct arena *arena, const struct ref *ref)
{
    return arena_printf(arena, "%s %s", ref->kind->name, key_of(arena, ref->namespace, ref->name));
}

const char *ref_id(struct arena *arena, const struct ref *ref)
{
    return arena_printf(arena, "%s %s.%s %s/%s", ref->cluster, ref->kind->plural, ref->kind->group,
                        ref->namespace, ref->name);
}
