#include "index.h"

#include "midwatch/base/text.h"

#include <stdlib.h>
#include <string.h>

struct bucket {
    struct list objects;
    char heading[];
};

/* NULL if the index leaves it out. */
static const char *heading_of(const struct index *index, const struct object *object)
{
    if (object == NULL || (index->test != NULL && !index->test(object)))
        return NULL;
    return index->heading != NULL ? index->heading(object) : "";
}

static struct bucket *open_bucket(struct index *index, const char *heading)
{
    struct bucket *bucket = map_get(&index->buckets, heading);
    if (bucket == NULL) {
        size_t size = strlen(heading) + 1;
        bucket = memory_new(sizeof *bucket + size);
        memcpy(bucket->heading, heading, size);
        map_put(&index->buckets, NULL, bucket->heading, bucket);
    }
    return bucket;
}

static void free_bucket(struct bucket *bucket)
{
    list_clear(&bucket->objects);
    free(bucket);
}

void index_update(struct index *index, const struct object *before, const struct object *after)
{
    const char *from = heading_of(index, before);
    const char *to = heading_of(index, after);
    if (from != NULL) {
        struct bucket *bucket = open_bucket(index, from);
        size_t place = list_place(&bucket->objects, before, object_order);
        if (to != NULL && text_is(from, to)) {
            bucket->objects.items[place] = memory_unconst(after);
            return;
        }
        list_remove_at(&bucket->objects, place);
        if (bucket->objects.count == 0) {
            map_remove(&index->buckets, from);
            free_bucket(bucket);
        }
    }
    if (to != NULL) {
        struct list *objects = &open_bucket(index, to)->objects;
        list_insert(objects, NULL, list_place(objects, after, object_order), after);
    }
}

const struct list *index_get(const struct index *index, const char *heading)
{
    static const struct list none = {0};
    const struct bucket *bucket = map_get(&index->buckets, heading);
    return bucket != NULL ? &bucket->objects : &none;
}

void index_clear(struct index *index)
{
    MAP_EACH (struct bucket, bucket, &index->buckets)
        free_bucket(bucket);
    map_clear(&index->buckets);
}
