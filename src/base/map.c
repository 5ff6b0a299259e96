#include "midwatch/base/map.h"

#include <stdlib.h>
#include <string.h>

struct map_slot {
    const char *key;
    void *value;
    uint64_t hash;
};

/* FNV-1a, folded because the table uses the low bits. */
uint64_t map_hash(const char *text)
{
    uint64_t hash = 0xcbf29ce484222325U;
    for (; *text != '\0'; text++)
        hash = (hash ^ (unsigned char)*text) * 0x100000001b3U;
    return hash ^ (hash >> 32);
}

/* The slot that holds key, or the empty one where it belongs. */
static struct map_slot *probe(const struct map *map, const char *key, uint64_t hash)
{
    size_t mask = map->capacity - 1;
    for (size_t at = hash & mask;; at = (at + 1) & mask) {
        struct map_slot *slot = &map->slots[at];
        if (slot->key == NULL || (slot->hash == hash && strcmp(slot->key, key) == 0))
            return slot;
    }
}

static bool has_room(const struct map *map, size_t count)
{
    return count * 4 <= map->capacity * 3;
}

void map_reserve(struct map *map, struct arena *arena, size_t count)
{
    if (has_room(map, count))
        return;
    struct map old = *map;
    while (!has_room(map, count))
        map->capacity = map->capacity > 0 ? map->capacity * 2 : 8;
    size_t size = map->capacity * sizeof *map->slots;
    map->slots = arena != NULL ? arena_alloc(arena, size) : memory_new(size);

    for (size_t i = 0; i < old.capacity; i++) {
        if (old.slots[i].key != NULL)
            *probe(map, old.slots[i].key, old.slots[i].hash) = old.slots[i];
    }
    if (arena == NULL)
        free(old.slots);
}

void *map_get(const struct map *map, const char *key)
{
    return map->count > 0 ? probe(map, key, map_hash(key))->value : NULL;
}

void *map_next(const struct map *map, size_t *cursor)
{
    while (map != NULL && *cursor < map->capacity) {
        const struct map_slot *slot = &map->slots[(*cursor)++];
        if (slot->key != NULL)
            return slot->value;
    }
    return NULL;
}

void map_put(struct map *map, struct arena *arena, const char *key, const void *value)
{
    map_reserve(map, arena, map->count + 1);
    uint64_t hash = map_hash(key);
    struct map_slot *slot = probe(map, key, hash);
    if (slot->key == NULL)
        map->count++;
    *slot = (struct map_slot){.key = key, .value = memory_unconst(value), .hash = hash};
}

void map_remove(struct map *map, const char *key)
{
    if (map_get(map, key) == NULL)
        return;
    struct map_slot *removed = probe(map, key, map_hash(key));
    *removed = (struct map_slot){0};
    map->count--;

    /* Later slots of the same run may have probed past the hole, so they are placed again. */
    size_t mask = map->capacity - 1;
    size_t at = ((size_t)(removed - map->slots) + 1) & mask;
    for (; map->slots[at].key != NULL; at = (at + 1) & mask) {
        struct map_slot moved = map->slots[at];
        map->slots[at] = (struct map_slot){0};
        *probe(map, moved.key, moved.hash) = moved;
    }
}

void map_clear(struct map *map)
{
    free(map->slots);
    *map = (struct map){0};
}

void map_append(struct map *map, struct arena *arena, const char *key, const void *item)
{
    struct list *list = map_get(map, key);
    if (list == NULL) {
        list = arena_alloc(arena, sizeof *list);
        map_put(map, arena, key, list);
    }
    list_push(list, arena, item);
}
