#include "midwatch/base/list.h"

#include "midwatch/base/buffer.h"

#include <stdlib.h>
#include <string.h>

void *list_last(const struct list *list)
{
    return list->count > 0 ? list->items[list->count - 1] : NULL;
}

static void grow(struct list *list, struct arena *arena)
{
    list->capacity = list->capacity > 0 ? list->capacity * 2 : 2;
    size_t size = list->capacity * sizeof *list->items;
    if (arena == NULL) {
        list->items = memory_resize(list->items, size);
        return;
    }
    void **items = arena_alloc(arena, size);
    if (list->count > 0)
        memcpy(items, list->items, list->count * sizeof *items);
    list->items = items;
}

void list_push(struct list *list, struct arena *arena, const void *item)
{
    if (list->count == list->capacity)
        grow(list, arena);
    list->items[list->count++] = memory_unconst(item);
}

void list_push_new_text(struct list *list, struct arena *arena, const char *text)
{
    if (!list_has_text(list, text))
        list_push(list, arena, arena_text(arena, text));
}

void list_insert(struct list *list, struct arena *arena, size_t index, const void *item)
{
    size_t following = list->count - index;
    list_push(list, arena, item);
    memmove(list->items + index + 1, list->items + index, following * sizeof *list->items);
    list->items[index] = memory_unconst(item);
}

void list_remove_at(struct list *list, size_t index)
{
    size_t following = --list->count - index;
    memmove(list->items + index, list->items + index + 1, following * sizeof *list->items);
}

void list_remove(struct list *list, const void *item)
{
    size_t kept = 0;
    for (size_t i = 0; i < list->count; i++) {
        if (list->items[i] != item)
            list->items[kept++] = list->items[i];
    }
    list->count = kept;
}

void list_clear(struct list *list)
{
    free(list->items);
    *list = (struct list){0};
}

bool list_has(const struct list *list, const void *item)
{
    LIST_EACH (const void, candidate, list) {
        if (candidate == item)
            return true;
    }
    return false;
}

bool list_has_text(const struct list *list, const char *text)
{
    LIST_EACH (const char, candidate, list) {
        if (strcmp(candidate, text) == 0)
            return true;
    }
    return false;
}

/* qsort is not stable, and an order that depends on the C library would change verdicts. */
static void merge_sort(void **items, void **spare, size_t count,
                       int (*compare)(const void *, const void *))
{
    if (count < 2)
        return;
    size_t half = count / 2;
    merge_sort(items, spare, half, compare);
    merge_sort(items + half, spare, count - half, compare);
    if (compare(items[half - 1], items[half]) <= 0)
        return;

    memcpy(spare, items, half * sizeof *items);
    size_t left = 0;
    size_t right = half;
    for (size_t out = 0; left < half; out++) {
        bool take_right = right < count && compare(items[right], spare[left]) < 0;
        items[out] = take_right ? items[right++] : spare[left++];
    }
}

void list_sort(struct list *list, int (*compare)(const void *, const void *))
{
    void **spare = memory_new(list->count / 2 * sizeof *spare);
    merge_sort(list->items, spare, list->count, compare);
    free(spare);
}

static int compare_texts(const void *left, const void *right)
{
    return strcmp(left, right);
}

void list_sort_texts(struct list *list)
{
    list_sort(list, compare_texts);
}

size_t list_place(const struct list *list, const void *item,
                  int (*compare)(const void *, const void *))
{
    size_t low = 0;
    size_t high = list->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (compare(list->items[middle], item) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

const char *list_join(const struct list *texts, struct arena *arena, const char *separator)
{
    struct buffer joined = {0};
    LIST_EACH (const char, text, texts)
        buffer_printf(&joined, "%s%s", text_index > 0 ? separator : "", text);
    return buffer_finish(&joined, arena);
}

const char *list_phrase(const struct list *texts, struct arena *arena)
{
    enum {
        MOST_NAMED = 3
    };
    if (texts->count < 2)
        return list_join(texts, arena, "");

    bool too_many = texts->count > MOST_NAMED + 1;
    struct list head = {.items = texts->items, .count = too_many ? MOST_NAMED : texts->count - 1};
    const char *start = list_join(&head, arena, ", ");
    if (too_many)
        return arena_printf(arena, "%s and %zu more", start, texts->count - head.count);
    return arena_printf(arena, "%s and %s", start, (const char *)list_last(texts));
}
