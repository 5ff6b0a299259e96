/* One cluster of a dump, shared by the parts that read its objects and its logs. */
#ifndef MIDWATCH_SOURCE_DUMP_DUMPED_H
#define MIDWATCH_SOURCE_DUMP_DUMPED_H

#include "layout.h"
#include "midwatch/base/map.h"
#include "midwatch/model/catalog.h"
#include "midwatch/model/event.h"
#include "walk.h"

/* Where a kind was collected, which is where a missing object proves anything. */
struct coverage {
    bool everywhere;
    struct list namespaces;
    /* Why a file of this kind could not be read whole, or NULL. */
    const char *damage;
};

struct dumped {
    const char *name;
    const struct catalog *catalog;
    const struct layouts *layouts;
    const struct sink *sink;
    /* Of struct walk_root. */
    struct list roots;
    /* Of struct coverage, by kind_resource. */
    struct map coverage;
    /* What `midwatch capture` noted, or NULL. */
    const struct doc *manifest;
    /* The label of each log's file, by layout_log_key. */
    struct map log_files;
    struct map logs_sent;
    size_t things_read;
    int64_t captured;
    int64_t newest;
    struct arena memory;
};

void dumped_send(const struct dumped *dumped, struct event event);
void dumped_complain(const struct dumped *dumped, const char *problem);

/* Reads the objects in a file's text. Lines that belong to none go to `leftover`, if given. */
size_t dumped_read_objects(struct dumped *dumped, const struct walk_entry *entry,
                           const struct buffer *text, struct buffer *leftover);
enum sight dumped_sight(const struct dumped *dumped, const struct query *query,
                        const char **problem);

/* Sends a text that belongs to no known pod: by its cluster-info markers, or else as one log. */
void dumped_send_loose_log(struct dumped *dumped, const char *name, const struct buffer *text);
/* Sends those of the wanted logs, struct log_want, that have not been sent. */
void dumped_send_logs(struct dumped *dumped, const struct list *wants);

#endif
