#include "dumped.h"

#include "midwatch/base/clock.h"
#include "midwatch/base/lines.h"
#include "midwatch/base/text.h"
#include "midwatch/base/unicode.h"
#include "midwatch/model/log.h"
#include "midwatch/model/logtext.h"

#include <string.h>

#define START_MARKER "==== START logs for container "
#define END_MARKER "==== END logs for container "

struct log_reading {
    struct dumped *dumped;
    /* The log that was asked for, or the loose one. */
    struct log_name name;
    /* Sends every marked section under its own name. */
    bool loose;
    /* Where the lines go now; NULL to drop them. */
    const struct log_name *current;
    struct log_name section;
    /* The start of a line that the runtime, or whoever pasted it, broke in two. */
    struct buffer held;
    int64_t held_time;
    struct arena memory;
};

static void mark_read(struct dumped *dumped, const struct log_name *name, enum sight sight)
{
    const char *key = log_name_key(&dumped->memory, name);
    map_put(&dumped->logs_sent, &dumped->memory, key, key);
    const struct doc *captured = doc_find(doc_at(dumped->manifest, "logs"), "log", key);
    if (captured != NULL)
        sight = sight_named(doc_text(captured, "sight"));
    dumped_send(dumped, (struct event){.type = EVENT_LOG_STATE,
                                       .log = name,
                                       .sight = sight,
                                       .text = doc_text(captured, "problem")});
}

static void flush(struct log_reading *reading)
{
    if (reading->held.bytes != NULL && reading->current != NULL) {
        reading->dumped->newest = clock_later(reading->dumped->newest, reading->held_time);
        dumped_send(reading->dumped, (struct event){.type = EVENT_LOG_LINE,
                                                    .log = reading->current,
                                                    .text = reading->held.bytes,
                                                    .time = reading->held_time});
    }
    buffer_clear(&reading->held);
}

/* "CONTAINER of pod NAMESPACE/POD ====" */
static void start_section(struct log_reading *reading, const char *title)
{
    struct arena *memory = &reading->memory;
    const char *pod = text_or(text_after(title, " of pod "), "");
    reading->section = (struct log_name){
        .namespace = text_until(memory, pod, "/"),
        .pod = text_until(memory, text_tail(pod, '/'), " "),
        .container = text_until(memory, title, " "),
    };
    bool wanted = reading->loose || text_is(reading->section.container, reading->name.container);
    reading->current = wanted ? &reading->section : NULL;
    if (reading->loose)
        mark_read(reading->dumped, &reading->section, SIGHT_LIVE);
}

static void take_line(void *owner, char *line, size_t length, bool cut)
{
    struct log_reading *reading = owner;
    if (length > 0 && line[length - 1] == '\r')
        line[--length] = '\0';
    unicode_drop_nuls(line, length);
    if (text_starts(line, START_MARKER) || text_starts(line, END_MARKER)) {
        flush(reading);
        reading->current = NULL;
        if (text_starts(line, START_MARKER))
            start_section(reading, line + strlen(START_MARKER));
        return;
    }

    int64_t time = 0;
    bool partial = false;
    const char *text = logtext_unstamp(line, &time, &partial);
    if (text_starts(buffer_text(&reading->held), "{\"") && text_starts(text, "{\""))
        flush(reading);
    reading->held_time = clock_later(reading->held.bytes != NULL ? reading->held_time : 0, time);
    if (!buffer_add_text(&reading->held, text)) {
        flush(reading);
        buffer_add_text(&reading->held, text);
    }

    bool record_goes_on =
        text_starts(reading->held.bytes, "{\"") && !text_ends(reading->held.bytes, "}");
    if (cut || (!partial && !record_goes_on))
        flush(reading);
    if (cut && reading->current != NULL)
        dumped_send(
            reading->dumped,
            (struct event){.type = EVENT_LOG_GAP, .log = reading->current, .text = LOG_LINE_CUT});
}

static void send_text(struct dumped *dumped, const struct log_name *name, bool loose,
                      const struct buffer *text)
{
    struct log_reading reading = {.dumped = dumped,
                                  .name = *name,
                                  .loose = loose,
                                  .current = name,
                                  .held.limit = LOG_LINE_LIMIT};
    struct lines lines = {.take = take_line, .owner = &reading, .partial.limit = LOG_LINE_LIMIT};
    if (loose && text_has(buffer_text(text), START_MARKER))
        reading.current = NULL;
    else
        mark_read(dumped, name, SIGHT_LIVE);
    lines_feed(&lines, text->bytes, text->length);
    lines_finish(&lines);
    flush(&reading);
    arena_clear(&reading.memory);
}

void dumped_send_loose_log(struct dumped *dumped, const char *name, const struct buffer *text)
{
    send_text(dumped, &(struct log_name){.namespace = "", .pod = name, .container = ""}, true,
              text);
    dumped->things_read++;
}

struct log_search {
    struct dumped *dumped;
    /* Lists of struct log_name, by the label of the file that holds them. */
    struct map by_file;
};

static void visit(void *owner, const struct walk_entry *entry)
{
    struct log_search *search = owner;
    const struct list *names = map_get(&search->by_file, entry->label);
    if (names == NULL)
        return;
    struct buffer text = {0};
    struct error problem;
    if (walk_read_text(entry, &text, &problem)) {
        LIST_EACH (const struct log_name, name, names)
            send_text(search->dumped, name, false, &text);
    } else {
        dumped_complain(search->dumped, problem.message);
    }
    buffer_clear(&text);
}

static const char *file_of(const struct dumped *dumped, struct arena *arena,
                           const struct log_name *name)
{
    struct list keys = layout_keys_for(arena, name);
    LIST_EACH (const char, key, &keys) {
        if (map_get(&dumped->log_files, key) != NULL)
            return map_get(&dumped->log_files, key);
    }
    return NULL;
}

void dumped_send_logs(struct dumped *dumped, const struct list *wants)
{
    struct arena scratch = {0};
    struct log_search search = {.dumped = dumped};
    LIST_EACH (const struct log_want, want, wants) {
        if (!text_is(want->cluster, dumped->name) ||
            map_get(&dumped->logs_sent, log_name_key(&scratch, &want->name)) != NULL)
            continue;
        mark_read(dumped, &want->name, SIGHT_NOT_COLLECTED);
        const char *file = file_of(dumped, &scratch, &want->name);
        if (file != NULL)
            map_append(&search.by_file, &scratch, file, &want->name);
    }

    /* An archive is a stream, so all that is wanted is fetched in one more pass over it. */
    struct error already_told;
    LIST_EACH (const struct walk_root, root, search.by_file.count > 0 ? &dumped->roots : NULL)
        walk(root, &(struct walk_visitor){.visit = visit, .owner = &search}, &already_told);
    arena_clear(&scratch);
}
