/* What a file's path says. Objects are known by their content, so paths matter only for the rest.
 */
#ifndef MIDWATCH_SOURCE_DUMP_LAYOUT_H
#define MIDWATCH_SOURCE_DUMP_LAYOUT_H

#include "midwatch/base/regex.h"
#include "midwatch/model/feed.h"

struct layouts;

struct layouts *layouts_new(void);
void layouts_free(struct layouts *layouts);

/* If the path is that of a pod's log, returns the key to file it under; else NULL. */
const char *layout_log_key(const struct layouts *layouts, struct arena *arena, const char *path);
/* The keys under which that log may have been filed, best first. */
struct list layout_keys_for(struct arena *arena, const struct log_name *name);

bool layout_may_hold_objects(const char *path);
/* Harvester's collector writes the text "null" for empty values. */
bool layout_spells_null(const char *path);

bool layout_tells_time(const char *path);
/* 0 if the file does not say when the dump was taken. */
int64_t layout_capture_time(struct arena *arena, const char *contents);

#endif
