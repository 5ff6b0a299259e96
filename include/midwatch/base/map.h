/* A hash table from borrowed text keys to non-NULL pointers. A zeroed struct is an empty map. */
#ifndef MIDWATCH_BASE_MAP_H
#define MIDWATCH_BASE_MAP_H

#include "midwatch/base/list.h"

#include <stdint.h>

struct map {
    struct map_slot *slots;
    size_t count;
    size_t capacity;
};

/* Declares `value` and visits each one, in no useful order. The body must not change the map. */
#define MAP_EACH(type, value, map)                                                                 \
    for (size_t value##_cursor = 0, value##_once = 1; value##_once; value##_once = 0)              \
        for (type * value; (value = map_next(map, &value##_cursor)) != NULL;)

void *map_get(const struct map *map, const char *key);
void *map_next(const struct map *map, size_t *cursor);

/* A map grows in the arena or, given NULL every time, on the heap until map_clear. */
void map_put(struct map *map, struct arena *arena, const char *key, const void *value);
/* Makes room for that many keys in all. In an arena, each outgrown table would stay behind. */
void map_reserve(struct map *map, struct arena *arena, size_t count);
void map_remove(struct map *map, const char *key);
void map_clear(struct map *map);

/* For a map whose values are lists: appends to the one under key. */
void map_append(struct map *map, struct arena *arena, const char *key, const void *item);

uint64_t map_hash(const char *text);

#endif
