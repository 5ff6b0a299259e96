#include "midwatch/storage/history.h"

#include "draft.h"
#include "midwatch/base/clock.h"
#include "midwatch/base/file.h"
#include "midwatch/base/text.h"
#include "midwatch/base/throttle.h"
#include "midwatch/doc/builder.h"
#include "midwatch/model/saved_state.h"
#include "midwatch/source/record.h"
#include "midwatch/storage/recordings.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#define KEPT_LOG "kept log "

enum {
    GATHER_MS = 200,
    /* Saving takes no more than this share of the time, however much there is. */
    REST_PER_WORK = 3000,
    LONGEST_REST_MS = 120 * 1000,
    MOST_LOGS = 100,
    MOST_LINES = 400,
};

struct history_file {
    const char *cluster;
    const char *path;
    /* Sums that change whenever there is something new to save. */
    uint64_t seen;
    uint64_t saved;
    /* NULL unless it is being written. */
    struct draft *draft;
};

struct history {
    const struct storage_context *context;
    bool saves;
    /* Of struct history_file, by the cluster's name. */
    struct map files;
    struct timer timer;
    struct timer slice_timer;
    /* The processor time that the drafts have taken so far. */
    int64_t work_ms;
    struct throttle throttle;
    struct arena memory;
};

static const char *history_folder(struct arena *arena)
{
    return file_resolve(arena, file_state_folder(arena), "history");
}

static bool is_kept_log(const struct object *saved)
{
    return text_starts(saved->ref.name, KEPT_LOG);
}

static struct log *kept_log(const struct cluster *cluster, const struct object *saved)
{
    if (!is_kept_log(saved))
        return NULL;
    return map_get(&cluster->logs, object_text(saved, "contents.log"));
}

static bool is_lasting(const struct object *saved)
{
    return !text_starts(saved->ref.name, FIRST_SEEN_PREFIX);
}

static void write_segment(const struct record_writer *writer, const struct cluster *cluster)
{
    record_header(writer, NULL);
    record_objects(writer, cluster->name, &(struct query){.kind = &kind_saved_state},
                   cluster_select(cluster, &kind_saved_state, is_lasting));
    LIST_EACH (const struct object, saved,
               cluster_select(cluster, &kind_saved_state, is_kept_log)) {
        const struct log *log = kept_log(cluster, saved);
        if (log_count(log) > 0)
            record_log(writer, cluster->name, log, MOST_LINES);
    }
    record_sign(writer, RECORD_READY);
}

static void warn_of(const struct history *history, const struct history_file *file,
                    struct error *error)
{
    error_prefix(error, "history is not being saved: %s", file->path);
    history->context->warn(history->context->sink.owner, error->message);
}

static void begin_drafts(struct history *history)
{
    struct arena scratch = {0};
    MAP_EACH (struct history_file, file, &history->files) {
        const struct cluster *cluster = store_cluster(history->context->store, file->cluster);
        struct error error;
        if (cluster == NULL || file->seen == file->saved || file->draft != NULL)
            continue;
        file->saved = file->seen;
        if (file_make_folder(history_folder(&scratch), &error))
            file->draft = draft_open(file->path, &error);
        if (file->draft != NULL)
            write_segment(&file->draft->writer, cluster);
        else
            warn_of(history, file, &error);
    }
    arena_clear(&scratch);
}

/* Writes at most that many records of one draft. Returns false if there was none. */
static bool write_draft(struct history *history, size_t most)
{
    MAP_EACH (struct history_file, file, &history->files) {
        struct error error;
        if (file->draft == NULL)
            continue;
        if (!record_write_backlog(&file->draft->writer, history->context->store, most))
            return true;
        if (!draft_commit(file->draft, &error))
            warn_of(history, file, &error);
        file->draft = NULL;
        return true;
    }
    return false;
}

static void finish_drafts(struct history *history)
{
    while (write_draft(history, SIZE_MAX))
        continue;
}

static void save_soon(struct history *history)
{
    if (history->saves && !history->slice_timer.armed)
        loop_schedule_by(history->context->loop, &history->timer,
                         MAX(throttle_delay(&history->throttle, clock_ticks()), GATHER_MS));
}

static void write_slice(void *owner)
{
    struct history *history = owner;
    int64_t used_ms = clock_processor_ms();
    if (write_draft(history, RECORDS_PER_SLICE)) {
        history->work_ms += clock_processor_ms() - used_ms;
        loop_schedule(history->context->loop, &history->slice_timer, 1);
        return;
    }
    throttle_charge(&history->throttle, clock_ticks() - history->work_ms, clock_ticks());
    MAP_EACH (const struct history_file, file, &history->files) {
        if (file->seen != file->saved)
            save_soon(history);
    }
}

static void save_changes(void *owner)
{
    struct history *history = owner;
    int64_t used_ms = clock_processor_ms();
    begin_drafts(history);
    history->work_ms = clock_processor_ms() - used_ms;
    write_slice(history);
}

static void take_saved(void *owner, const struct event *event)
{
    bool is_saved_state = event->type == EVENT_UPSERT && event->query->kind == &kind_saved_state;
    if (is_saved_state || event->log != NULL)
        sink_send(owner, event);
}

static void take_pace(void *owner, const struct event *event)
{
    if (event->type == EVENT_UPSERT &&
        text_starts(doc_text(event->raw, "metadata.name"), LAST_PACE_PREFIX))
        take_saved(owner, event);
}

static bool is_readable(const struct recording_file *file, struct buffer *lines)
{
    if (file->segments.count != 1 ||
        recording_file_read(file->segments.items[0], lines) != GZIP_WHOLE)
        return false;
    struct arena scratch = {0};
    int64_t version = doc_integer(record_parse(&scratch, buffer_text(lines)), "version", 0);
    arena_clear(&scratch);
    return version == RECORDING_VERSION;
}

static void load(const struct storage_context *context, const struct history_file *file)
{
    struct record_reader reader = {
        .catalog = context->catalog,
        .sink = {.take = context->reads_only_pace ? take_pace : take_saved,
                 .owner = memory_unconst(&context->sink)},
        .cluster = file->cluster};
    struct recording_file saved;
    struct buffer lines = {0};
    struct error error;
    if (recording_file_open(&saved, file->path, &error) && is_readable(&saved, &lines)) {
        for (const char *line = lines.bytes; *line != '\0'; line = record_next(line))
            record_play(&reader, line);
    } else if (file_exists(file->path)) {
        error_set(&error, "%s: damaged, or written by a newer midwatch; starting without history",
                  file->path);
        context->warn(context->sink.owner, error.message);
    }
    buffer_clear(&lines);
    recording_file_close(&saved);
}

static const char *path_for(struct arena *arena, const char *key)
{
    return arena_printf(arena, "%s/%016" PRIx64 ".jsonl.gz", history_folder(arena), map_hash(key));
}

void history_load(struct history *history, const struct cluster *cluster)
{
    if (history == NULL || cluster->state != FEED_LIVE ||
        map_get(&history->files, cluster->name) != NULL)
        return;

    struct arena *memory = &history->memory;
    const char *identity = text_or(cluster->details.identity, cluster->details.server);
    struct history_file *file = arena_alloc(memory, sizeof *file);
    file->cluster = arena_text(memory, cluster->name);
    /* Clones share an identity, and the clusters behind a gateway share an address. */
    file->path = path_for(
        memory, arena_printf(memory, "%s %s %s", identity, cluster->details.server, cluster->name));
    /* A file that is named after the identity alone goes to the first console that meets it. */
    const char *unclaimed = path_for(memory, identity);
    if (!file_exists(file->path) && file_exists(unclaimed) &&
        (!history->saves || rename(unclaimed, file->path) != 0))
        file->path = unclaimed;
    map_put(&history->files, memory, file->cluster, file);
    load(history->context, file);
}

/* Only the log of a pod that is gone gives way; the others would be named again at once. */
static bool make_room(const struct storage_context *context, struct arena *arena,
                      const struct cluster *cluster)
{
    size_t count = 0;
    const struct object *oldest = NULL;
    LIST_EACH (const struct object, saved,
               cluster_select(cluster, &kind_saved_state, is_kept_log)) {
        count++;
        bool pod_is_gone =
            cluster_find(cluster, &kind_pod, object_text(saved, "contents.namespace"),
                         object_text(saved, "contents.pod")) == NULL;
        if (pod_is_gone && (oldest == NULL || object_created(saved) < object_created(oldest)))
            oldest = saved;
    }
    if (count >= MOST_LOGS && oldest != NULL)
        saved_state_send(&context->sink, cluster->name,
                         saved_state_make(arena, oldest->ref.name, 0, NULL));
    return count < MOST_LOGS || oldest != NULL;
}

static void keep_failing_logs(const struct storage_context *context, const struct cluster *cluster)
{
    struct arena scratch = {0};
    LIST_EACH (const struct log_want, want, &context->report->wants.logs) {
        if (want->priority < LOG_FAILING || !text_is(want->cluster, cluster->name))
            continue;
        const char *key = log_name_key(&scratch, &want->name);
        const char *name = arena_printf(&scratch, KEPT_LOG "%016" PRIx64, map_hash(key));
        if (cluster_find(cluster, &kind_saved_state, "", name) != NULL)
            continue;
        if (!make_room(context, &scratch, cluster))
            break;
        struct builder out = {0};
        builder_open(&out, "", DOC_OBJECT);
        builder_text(&out, "log", key);
        builder_text(&out, "namespace", want->name.namespace);
        builder_text(&out, "pod", want->name.pod);
        builder_close(&out);
        saved_state_send(
            &context->sink, cluster->name,
            saved_state_make(&scratch, name, context->report->now, builder_finish(&out, &scratch)));
    }
    arena_clear(&scratch);
}

/* Also marks the kept logs as wanted, so that they are the last that the store drops. */
static uint64_t change_count(const struct store *store, const struct cluster *cluster)
{
    uint64_t sum = cluster->saved_state_changes;
    LIST_EACH (const struct object, saved,
               cluster_select(cluster, &kind_saved_state, is_kept_log)) {
        struct log *log = kept_log(cluster, saved);
        if (log != NULL) {
            log->wanted_in = store->diagnoses;
            sum = sum * 31 + log->lines_seen;
        }
    }
    return sum;
}

void history_update(struct history *history)
{
    if (history == NULL)
        return;
    const struct storage_context *context = history->context;
    MAP_EACH (struct history_file, file, &history->files) {
        const struct cluster *cluster = store_cluster(context->store, file->cluster);
        if (cluster == NULL)
            continue;
        keep_failing_logs(context, cluster);
        file->seen = change_count(context->store, cluster);
        if (file->seen != file->saved)
            save_soon(history);
    }
}

void history_hurry(struct history *history)
{
    if (history != NULL)
        throttle_hurry(&history->throttle);
}

struct history *history_open(const struct storage_context *context, bool saves)
{
    struct history *history = memory_new(sizeof *history);
    *history = (struct history){
        .context = context,
        .saves = saves,
        .throttle = {.rest_per_work = REST_PER_WORK, .longest_rest_ms = LONGEST_REST_MS},
        .timer = {.fire = save_changes, .owner = history},
        .slice_timer = {.fire = write_slice, .owner = history},
    };
    if (saves)
        recordings_prune(history_folder(&history->memory));
    return history;
}

void history_close(struct history *history)
{
    if (history == NULL)
        return;
    history_update(history);
    finish_drafts(history);
    if (history->saves)
        begin_drafts(history);
    finish_drafts(history);
    loop_cancel(history->context->loop, &history->slice_timer);
    loop_cancel(history->context->loop, &history->timer);
    arena_clear(&history->memory);
    free(history);
}
