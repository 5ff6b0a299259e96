/* A growable array of pointers, none of them NULL. A zeroed struct is an empty list. */
#ifndef MIDWATCH_BASE_LIST_H
#define MIDWATCH_BASE_LIST_H

#include "midwatch/base/arena.h"

#include <stdbool.h>

struct list {
    void **items;
    size_t count;
    size_t capacity;
};

/* Declares `item` and visits each one. The body may push to the list, but not remove from it. */
#define LIST_EACH(type, item, list)                                                                \
    for (size_t item##_index = 0, item##_once = 1; item##_once; item##_once = 0)                   \
        for (type * item; (item = list_at(list, item##_index)) != NULL; item##_index++)

/* NULL past the end, and for a NULL list. */
static inline void *list_at(const struct list *list, size_t index)
{
    return list != NULL && index < list->count ? list->items[index] : NULL;
}

void *list_last(const struct list *list);

/* A list grows in the arena or, given NULL every time, on the heap until list_clear. */
void list_push(struct list *list, struct arena *arena, const void *item);
void list_push_new_text(struct list *list, struct arena *arena, const char *text);
void list_insert(struct list *list, struct arena *arena, size_t index, const void *item);
void list_remove(struct list *list, const void *item);
void list_remove_at(struct list *list, size_t index);
void list_clear(struct list *list);

bool list_has(const struct list *list, const void *item);
bool list_has_text(const struct list *list, const char *text);

/* A stable sort. `compare` gets the items themselves. */
void list_sort(struct list *list, int (*compare)(const void *, const void *));
void list_sort_texts(struct list *list);
/* In a sorted list, the index of the first item that does not come before `item`. */
size_t list_place(const struct list *list, const void *item,
                  int (*compare)(const void *, const void *));

const char *list_join(const struct list *texts, struct arena *arena, const char *separator);
/* For a sentence: "a", "a and b", "a, b, c and 7 more". */
const char *list_phrase(const struct list *texts, struct arena *arena);

#endif
