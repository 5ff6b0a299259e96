/* One cluster of a dump, shared by the parts that read its objects and its logs. */
#ifndef MIDWATCH_SOURCE_DUMP_DUMPED_H
#define MIDWATCH_SOURCE_DUMP_DUMPED_H

#include "layout.h"
#include "midwatch/base/map.h"
#include "midwatch/model/catalog.h"
#include "midwatch/model/event.h"
#include "walk.h"

/* A file that holds a pod's log. */
struct log_file {
    const char *label;
    /* Of several files for one log, the highest is read. */
    int64_t rank;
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
    /* Of struct log_file, by the key of its layout_log. */
    struct map log_files;
    struct map logs_sent;
    size_t things_read;
    int64_t captured;
    int64_t newest;
    struct arena memory;
};

void dumped_send(const struct dumped *dumped, struct event event);
void dumped_complain(const struct dumped *dumped, const char *problem);

/* Whether the file lies in no subfolder. An archive's own folder does not count as one. */
bool dumped_at_top(const struct dumped *dumped, const struct walk_entry *entry);

/* Reads the objects in a file's text. Lines that belong to none go to `leftover`, if given. */
void dumped_read_objects(struct dumped *dumped, const struct walk_entry *entry,
                         const struct buffer *text, struct buffer *leftover);

/* Notes that the kind was collected in the namespace or, with NULL, in all of them. */
void dumped_cover(struct dumped *dumped, const struct kind *kind, const char *namespace);
/* Some objects of the kind may have been lost, so the absence of one proves nothing. */
void dumped_distrust(struct dumped *dumped, const struct kind *kind, const char *problem);
/* Names the problem, and distrusts the kinds that the path names or, with NULL, all kinds. */
void dumped_lose_file(struct dumped *dumped, const char *path, const char *problem);
enum sight dumped_sight(const struct dumped *dumped, const struct query *query,
                        const char **problem);

/* Remembers where a pod's log is, until it is wanted. */
void dumped_file_log(struct dumped *dumped, const struct walk_entry *entry,
                     const struct layout_log *log);
/* Sends a text that belongs to no known pod: by its cluster-info markers, or else as one log. */
void dumped_send_loose_log(struct dumped *dumped, const char *name, const struct buffer *text);
/* Sends those of the wanted logs, struct log_want, that have not been sent. */
void dumped_send_logs(struct dumped *dumped, const struct list *wants);

#endif
