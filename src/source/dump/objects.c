#include "dumped.h"

#include "midwatch/base/clock.h"
#include "midwatch/base/text.h"
#include "midwatch/doc/builder.h"
#include "midwatch/doc/yaml.h"
#include "sections.h"

#include <string.h>

struct file_reading {
    struct dumped *dumped;
    const struct walk_entry *entry;
    struct arena memory;
    /* The path's parts, with the extension taken off the last. */
    struct list parts;
    /* Items of a typed list, which learn their kind only from the list around them. */
    struct list untyped;
    /* In the list being read. */
    size_t items;
};

static void note_newest_time(struct dumped *dumped, const struct doc *doc)
{
    static const char happenings[] =
        "creationTimestamp|lastTransitionTime|lastUpdateTime|lastHeartbeatTime|lastTimestamp|"
        "eventTime|startedAt|finishedAt|startTime|completionTime|lastSeen|lastUpdated|timeAdded|"
        "phaseTransitionTimestamp";
    DOC_EACH (member, doc) {
        const char *value = doc_value(member);
        if (doc_type(member) >= DOC_ARRAY && !text_is(doc_key(member), "managedFields"))
            note_newest_time(dumped, member);
        else if (*value == '2' && text_is_any(doc_key(member), happenings))
            dumped->newest = clock_later(dumped->newest, clock_parse(value));
    }
}

static void restore_nulls(struct builder *out, const struct doc *doc)
{
    if (doc_type(doc) >= DOC_ARRAY) {
        builder_open(out, doc_key(doc), doc_type(doc));
        DOC_EACH (member, doc)
            restore_nulls(out, member);
        builder_close(out);
    } else if (text_is(doc_value(doc), "null")) {
        builder_scalar(out, doc_key(doc), DOC_NULL, "");
    } else {
        builder_copy(out, doc_key(doc), doc);
    }
}

static struct coverage *coverage_of(struct dumped *dumped, const struct kind *kind)
{
    struct arena scratch = {0};
    const char *resource = kind_resource(&scratch, kind);
    struct coverage *coverage = map_get(&dumped->coverage, resource);
    if (coverage == NULL) {
        coverage = arena_alloc(&dumped->memory, sizeof *coverage);
        map_put(&dumped->coverage, &dumped->memory, arena_text(&dumped->memory, resource),
                coverage);
    }
    arena_clear(&scratch);
    return coverage;
}

/* A file under a namespace's name speaks for that namespace alone. */
static void cover(struct file_reading *reading, const struct kind *kind, const char *namespace)
{
    struct coverage *coverage = coverage_of(reading->dumped, kind);
    if (kind->namespaced && !reading->entry->named && list_has_text(&reading->parts, namespace))
        list_push_new_text(&coverage->namespaces, &reading->dumped->memory, namespace);
    else
        coverage->everywhere = true;
}

static bool path_names(struct file_reading *reading, const struct kind *kind)
{
    for (size_t back = 1; back <= 2 && back <= reading->parts.count; back++) {
        const char *part = list_at(&reading->parts, reading->parts.count - back);
        bool plural = text_is(text_until(&reading->memory, part, "."), kind->plural);
        if (plural || (back == 2 && text_is(part, kind->name)))
            return true;
    }
    return false;
}

/* One object pasted into a ticket says nothing of the others of its kind; a list does. */
static void take_object(struct file_reading *reading, const struct doc *raw,
                        const char *api_version, const char *kind_name, bool in_list)
{
    struct dumped *dumped = reading->dumped;
    const struct kind *kind = catalog_by_type(dumped->catalog, api_version, kind_name);
    dumped->things_read += !text_empty(kind_name);
    if (kind == NULL)
        return;

    struct builder restored = {0};
    if (layout_spells_null(reading->entry->path)) {
        restore_nulls(&restored, raw);
        raw = builder_peek(&restored, 0);
    }
    if (in_list || path_names(reading, kind))
        cover(reading, kind, doc_text(raw, "metadata.namespace"));
    note_newest_time(dumped, raw);
    dumped_send(dumped, (struct event){.type = EVENT_UPSERT,
                                       .query = &(struct query){.kind = kind},
                                       .raw = raw,
                                       .api_version = api_version});
    builder_clear(&restored);
}

static void take_item(void *owner, const struct doc *item)
{
    struct file_reading *reading = owner;
    reading->items++;
    if (text_empty(doc_text(item, "kind")))
        list_push(&reading->untyped, &reading->memory, doc_copy(&reading->memory, item));
    else
        take_object(reading, item, doc_text(item, "apiVersion"), doc_text(item, "kind"), true);
}

/* An empty list means "collected, none", but only its type or its file's name says of what. */
static void take_empty_list(struct file_reading *reading, const struct kind *typed)
{
    reading->dumped->things_read++;
    LIST_EACH (const struct kind, kind, &reading->dumped->catalog->kinds) {
        if (typed != NULL ? kind != typed : !path_names(reading, kind))
            continue;
        struct coverage *coverage = coverage_of(reading->dumped, kind);
        coverage->everywhere |=
            !kind->namespaced || reading->parts.count <= (reading->entry->in_archive ? 2U : 1U);
        LIST_EACH (const char, part, &reading->parts)
            list_push_new_text(&coverage->namespaces, &reading->dumped->memory, part);
    }
}

static void take_document(void *owner, const struct doc *document)
{
    struct file_reading *reading = owner;
    const char *api_version = doc_text(document, "apiVersion");
    const char *kind_name = doc_text(document, "kind");
    if (doc_type(document) == DOC_ARRAY) {
        DOC_EACH (item, document)
            take_item(reading, item);
    } else if (text_ends(kind_name, "List") || doc_get(document, "items") != NULL) {
        const char *item_kind =
            arena_slice(&reading->memory, kind_name,
                        strlen(kind_name) - (text_ends(kind_name, "List") ? strlen("List") : 0));
        LIST_EACH (const struct doc, item, &reading->untyped)
            take_object(reading, item, api_version, item_kind, true);
        if (reading->items == 0)
            take_empty_list(reading,
                            catalog_by_type(reading->dumped->catalog, api_version, item_kind));
    } else {
        take_object(reading, document, api_version, kind_name, false);
    }
    reading->untyped = (struct list){0};
    reading->items = 0;
}

static void take_problem(void *owner, const struct error *problem)
{
    struct file_reading *reading = owner;
    const char *message =
        arena_printf(&reading->memory, "%s: %s", reading->entry->label, problem->message);
    dumped_complain(reading->dumped, message);

    /* What the file was to hold is now only partly known, and proves no absence. */
    LIST_EACH (const struct kind, kind, &reading->dumped->catalog->kinds) {
        if (path_names(reading, kind))
            coverage_of(reading->dumped, kind)->damage =
                arena_text(&reading->dumped->memory, message);
    }
}

size_t dumped_read_objects(struct dumped *dumped, const struct walk_entry *entry,
                           const struct buffer *text, struct buffer *leftover)
{
    struct file_reading reading = {.dumped = dumped, .entry = entry};
    reading.parts = text_split(&reading.memory, entry->path, "/");
    char *extension = reading.parts.count > 0 ? strrchr(list_last(&reading.parts), '.') : NULL;
    bool claims_format = extension != NULL && text_is_any(extension, ".yaml|.yml|.json");
    if (claims_format)
        *extension = '\0';

    struct section_reader reader = {.take_item = take_item,
                                    .take_document = take_document,
                                    .take_problem = take_problem,
                                    .owner = &reading,
                                    .leftover = leftover};
    size_t sections = sections_read(buffer_text(text), text->length, &reader);

    /* No line looked like the start of an object. It may be flow style, or simply broken. */
    if (sections == 0 && claims_format) {
        struct yaml_reader whole = {
            .take_item = take_item, .take_document = take_document, .owner = &reading};
        struct error problem;
        if (!yaml_read(buffer_text(text), text->length, &whole, &problem))
            take_problem(&reading, &problem);
        if (leftover != NULL)
            buffer_truncate(leftover, 0);
    }
    arena_clear(&reading.memory);
    return sections;
}

static enum sight captured_sight(const struct doc *feed, const char **problem)
{
    *problem = doc_text(feed, "problem");
    return sight_named(doc_text(feed, "sight"));
}

enum sight dumped_sight(const struct dumped *dumped, const struct query *query,
                        const char **problem)
{
    struct arena scratch = {0};
    const struct doc *captured =
        doc_find(doc_at(dumped->manifest, "feeds"), "query", query_key(&scratch, query));
    const struct coverage *coverage =
        map_get(&dumped->coverage, kind_resource(&scratch, query->kind));
    arena_clear(&scratch);

    /* A capture holds what was asked for then, and so no whole kind. */
    *problem = coverage != NULL ? coverage->damage : NULL;
    if (dumped->manifest != NULL && *problem == NULL)
        return captured != NULL ? captured_sight(captured, problem) : SIGHT_NOT_COLLECTED;
    if (coverage == NULL || *problem != NULL)
        return SIGHT_NOT_COLLECTED;
    bool covered = text_empty(query->namespace)
                       ? coverage->namespaces.count > 0
                       : list_has_text(&coverage->namespaces, query->namespace);
    return covered || coverage->everywhere ? SIGHT_LIVE : SIGHT_NOT_COLLECTED;
}
