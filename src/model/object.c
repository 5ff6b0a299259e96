#include "midwatch/model/object.h"

#include "midwatch/base/text.h"

#include <stdio.h>
#include <string.h>

struct object *object_new(const char *cluster, const struct kind *kind, const struct doc *doc)
{
    const char *namespace = kind->namespaced ? doc_text(doc, "metadata.namespace") : "";
    const char *name = doc_text(doc, "metadata.name");
    size_t key_size = strlen(namespace) + strlen(name) + 2;

    struct object *object = memory_new(sizeof *object + doc_size(doc) + key_size);
    const struct doc *own = memcpy(object + 1, doc, doc_size(doc));
    char *key = (char *)(object + 1) + doc_size(doc);
    snprintf(key, key_size, "%s%s%s", namespace, text_empty(namespace) ? "" : "/", name);

    *object = (struct object){
        .ref.cluster = cluster,
        .ref.kind = kind,
        .ref.namespace = kind->namespaced ? doc_text(own, "metadata.namespace") : "",
        .ref.name = doc_text(own, "metadata.name"),
        .key = key,
        .uid = doc_text(own, "metadata.uid"),
        .doc = own,
    };
    return object;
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
    return text_empty(namespace) ? arena_text(arena, name)
                                 : arena_printf(arena, "%s/%s", namespace, name);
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
