/* An object as screens and rules see it: trimmed and redacted. No write is built from one. */
#ifndef MIDWATCH_MODEL_OBJECT_H
#define MIDWATCH_MODEL_OBJECT_H

#include "midwatch/model/kind.h"

/* Names an object, and stays good when the object is gone. A zeroed one names nothing. */
struct ref {
    const char *cluster;
    const struct kind *kind;
    const char *namespace;
    const char *name;
};

struct object {
    struct ref ref;
    /* "NAMESPACE/NAME", or the name alone. */
    const char *key;
    const char *uid;
    const struct doc *doc;
};

/* One allocation, to be freed with free. `cluster` is borrowed. */
struct object *object_new(const char *cluster, const struct kind *kind, const struct doc *doc);

/*
 * For a loop over thousands: fetches the object into the processor's cache all at once, where a
 * reader would wait for one line after another. Takes NULL.
 */
void object_prefetch(const struct object *object);

/* By key, for list_sort. */
int object_order(const void *left, const void *right);

/* Like the doc readers, these take NULL. */
const struct doc *object_at(const struct object *object, const char *path);
const char *object_text(const struct object *object, const char *path);
const char *object_label(const struct object *object, const char *key);
bool object_has_label(const struct object *object, const char *key);
const char *object_annotation(const struct object *object, const char *key);
bool object_has_annotation(const struct object *object, const char *key);
int64_t object_created(const struct object *object);
bool object_deleting(const struct object *object);
/* The name of its owner of that kind, or "". */
const char *object_owner(const struct object *object, const char *kind_name);

const struct doc *object_condition(const struct object *object, const char *type);
bool condition_is(const struct doc *condition, const char *status);
int64_t condition_time(const struct doc *condition);
/* "Ready=False (Reason): message". */
const char *condition_describe(struct arena *arena, const struct doc *condition);

const char *key_of(struct arena *arena, const char *namespace, const char *name);

struct ref ref_copy(struct arena *arena, const struct ref *ref);
bool ref_equal(const struct ref *left, const struct ref *right);
/* "Plan cattle-system/upgrader". */
const char *ref_describe(struct arena *arena, const struct ref *ref);
/* Unique among all clusters and kinds. */
const char *ref_id(struct arena *arena, const struct ref *ref);

#endif
