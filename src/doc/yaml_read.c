#include "midwatch/doc/yaml.h"

#include "midwatch/base/file.h"
#include "midwatch/base/map.h"
#include "midwatch/base/text.h"
#include "midwatch/doc/builder.h"
#include "midwatch/doc/json.h"

#include <ctype.h>
#include <string.h>
#include <yaml.h>

struct reading {
    yaml_parser_t parser;
    yaml_event_t event;
    const char *text;
    size_t length;
    const struct yaml_reader *reader;
    struct arena anchor_memory;
    struct map anchors;
    size_t alias_bytes;
    struct error *error;
};

static bool read_node(struct reading *reading, struct builder *tree, const char *key, int depth);

static bool fail(struct reading *reading, const char *problem)
{
    return error_set(reading->error, "line %zu: %s",
                     reading->reader->lines_before + reading->event.start_mark.line + 1, problem);
}

static void mark(const struct reading *reading, const struct builder *tree, size_t line_from_zero)
{
    if (reading->reader->take_mark != NULL)
        reading->reader->take_mark(reading->reader->owner, tree->bytes.length, line_from_zero + 1);
}

static size_t count_lines(const char *text, size_t length)
{
    size_t count = 0;
    for (size_t at = 0; at < length; at++)
        count += text[at] == '\n';
    return count;
}

static bool is_indented_by_tab(const struct reading *reading, size_t line_from_zero)
{
    size_t at = 0;
    for (size_t line = 0; line < line_from_zero && at < reading->length; at++)
        line += reading->text[at] == '\n';
    while (at < reading->length && reading->text[at] == ' ')
        at++;
    return at < reading->length && reading->text[at] == '\t';
}

static bool advance(struct reading *reading)
{
    yaml_event_delete(&reading->event);
    const yaml_parser_t *parser = &reading->parser;
    if (yaml_parser_parse(&reading->parser, &reading->event))
        return true;

    /* A bad byte is met ahead of the parser, and comes with an offset in place of a line. */
    size_t line = parser->problem_mark.line;
    if (parser->error == YAML_READER_ERROR)
        line = count_lines(reading->text, parser->problem_offset);
    const char *problem = text_or(parser->problem, "out of memory");
    if (parser->error == YAML_SCANNER_ERROR && is_indented_by_tab(reading, line))
        problem = "the line is indented with a tab; use spaces";
    return error_set(reading->error, "line %zu: malformed YAML: %s",
                     reading->reader->lines_before + line + 1, problem);
}

static const char *skip_digits(const char *text)
{
    size_t count = strspn(text, "0123456789");
    return count > 0 ? text + count : NULL;
}

/* Only what JSON would call a number is one, so that 010 and 0x5 stay as they were written. */
static bool is_number(const char *text)
{
    text += *text == '-';
    text = *text == '0' ? text + 1 : skip_digits(text);
    if (text != NULL && *text == '.')
        text = skip_digits(text + 1);
    if (text != NULL && (*text == 'e' || *text == 'E'))
        text = skip_digits(text + 1 + (text[1] == '+' || text[1] == '-'));
    return text != NULL && *text == '\0';
}

static enum doc_type scalar_type(const yaml_event_t *event)
{
    const char *text = (const char *)event->data.scalar.value;
    if (!event->data.scalar.plain_implicit)
        return DOC_STRING;
    if (text_is_any(text, "|~|null|Null|NULL"))
        return DOC_NULL;
    if (text_is_any(text, "true|True|TRUE|false|False|FALSE"))
        return DOC_BOOL;
    return is_number(text) ? DOC_NUMBER : DOC_STRING;
}

static int depth_of(const struct doc *doc)
{
    int deepest = 0;
    DOC_EACH (child, doc) {
        int depth = depth_of(child) + 1;
        if (depth > deepest)
            deepest = depth;
    }
    return deepest;
}

static bool read_alias(struct reading *reading, struct builder *tree, const char *key, int depth)
{
    /* An anchor is known only once its node has ended, so no alias can form a cycle. */
    const struct doc *target =
        map_get(&reading->anchors, (const char *)reading->event.data.alias.anchor);
    if (target == NULL)
        return fail(reading, "malformed YAML: an alias has no anchor");
    reading->alias_bytes += doc_size(target);
    if (reading->alias_bytes > YAML_ALIAS_LIMIT)
        return fail(reading, "aliases expand beyond the limit of 64 MiB");
    if (depth + depth_of(target) > DOC_DEEPEST)
        return fail(reading, "nested deeper than the limit of 100 levels");
    builder_copy(tree, key, target);
    return true;
}

static bool read_sequence(struct reading *reading, struct builder *tree, const char *key, int depth)
{
    const struct yaml_reader *reader = reading->reader;
    bool streamed = depth == 1 && reader->take_item != NULL && text_is(key, "items");
    builder_open(tree, key, DOC_ARRAY);
    while (advance(reading)) {
        if (reading->event.type == YAML_SEQUENCE_END_EVENT) {
            builder_close(tree);
            return true;
        }
        struct builder item = {0};
        mark(reading, tree, reading->event.start_mark.line);
        bool read = read_node(reading, streamed ? &item : tree, "", depth + 1);
        if (read && streamed)
            reader->take_item(reader->owner, builder_peek(&item, 0));
        builder_clear(&item);
        if (!read)
            break;
    }
    return false;
}

/* Members written in the mapping itself win over those that "<<" brings in. */
static void merge_into(struct builder *tree, const struct doc *source, struct map *written,
                       struct arena *scratch)
{
    DOC_EACH (member, source) {
        if (doc_type(source) == DOC_ARRAY) {
            merge_into(tree, member, written, scratch);
        } else if (map_get(written, doc_key(member)) == NULL) {
            map_put(written, scratch, doc_key(member), member);
            builder_copy(tree, doc_key(member), member);
        }
    }
}

static void apply_merges(struct builder *tree, size_t offset, const struct doc *merges)
{
    struct arena scratch = {0};
    const struct doc *own = doc_copy(&scratch, builder_peek(tree, offset));
    struct map written = {0};
    buffer_truncate(&tree->bytes, offset);
    builder_open(tree, doc_key(own), DOC_OBJECT);
    merge_into(tree, own, &written, &scratch);
    merge_into(tree, merges, &written, &scratch);
    builder_close(tree);
    arena_clear(&scratch);
}

static bool read_member(struct reading *reading, struct builder *tree, struct builder *merges,
                        int depth)
{
    if (reading->event.type != YAML_SCALAR_EVENT)
        return fail(reading, "malformed YAML: a key is not text");

    /* The key's event is kept while the value is read. */
    yaml_event_t key_event = reading->event;
    memset(&reading->event, 0, sizeof reading->event);
    const char *key = (const char *)key_event.data.scalar.value;
    bool is_merge = text_is(key, "<<") && key_event.data.scalar.plain_implicit;
    if (is_merge && merges->open == 0)
        builder_open(merges, "", DOC_ARRAY);

    mark(reading, tree, key_event.start_mark.line);
    bool read = advance(reading) && read_node(reading, is_merge ? merges : tree, key, depth + 1);
    yaml_event_delete(&key_event);
    return read;
}

static bool read_mapping(struct reading *reading, struct builder *tree, const char *key, int depth)
{
    size_t offset = tree->bytes.length;
    struct builder merges = {0};
    builder_open(tree, key, DOC_OBJECT);

    bool read = advance(reading);
    while (read && reading->event.type != YAML_MAPPING_END_EVENT)
        read = read_member(reading, tree, &merges, depth) && advance(reading);
    if (read) {
        builder_close(tree);
        if (merges.open != 0) {
            builder_close(&merges);
            apply_merges(tree, offset, builder_peek(&merges, 0));
        }
    }
    builder_clear(&merges);
    return read;
}

static const char *anchor_of(struct reading *reading)
{
    const yaml_event_t *event = &reading->event;
    const yaml_char_t *anchor = NULL;
    if (event->type == YAML_SCALAR_EVENT)
        anchor = event->data.scalar.anchor;
    else if (event->type == YAML_SEQUENCE_START_EVENT)
        anchor = event->data.sequence_start.anchor;
    else if (event->type == YAML_MAPPING_START_EVENT)
        anchor = event->data.mapping_start.anchor;
    return anchor != NULL ? arena_text(&reading->anchor_memory, (const char *)anchor) : NULL;
}

static bool read_node(struct reading *reading, struct builder *tree, const char *key, int depth)
{
    if (depth > DOC_DEEPEST)
        return fail(reading, "nested deeper than the limit of 100 levels");
    const char *anchor = anchor_of(reading);
    size_t offset = tree->bytes.length;

    bool read = true;
    if (reading->event.type == YAML_ALIAS_EVENT)
        read = read_alias(reading, tree, key, depth);
    else if (reading->event.type == YAML_SEQUENCE_START_EVENT)
        read = read_sequence(reading, tree, key, depth);
    else if (reading->event.type == YAML_MAPPING_START_EVENT)
        read = read_mapping(reading, tree, key, depth);
    else
        builder_scalar(tree, key, scalar_type(&reading->event),
                       (const char *)reading->event.data.scalar.value);
    if (!read)
        return false;

    if (tree->bytes.length > YAML_TREE_LIMIT)
        return fail(reading, "an object, with its aliases expanded, is over the limit of 16 MiB");
    if (anchor != NULL) {
        const struct doc *node = doc_copy(&reading->anchor_memory, builder_peek(tree, offset));
        map_put(&reading->anchors, &reading->anchor_memory, anchor, node);
        reading->alias_bytes += doc_size(node);
    }
    return reading->alias_bytes <= YAML_ALIAS_LIMIT ||
           fail(reading, "aliases expand beyond the limit of 64 MiB");
}

static bool read_document(struct reading *reading)
{
    struct builder tree = {0};
    bool read = advance(reading) && read_node(reading, &tree, "", 0);
    if (read && doc_type(builder_peek(&tree, 0)) != DOC_NULL)
        reading->reader->take_document(reading->reader->owner, builder_peek(&tree, 0));
    builder_clear(&tree);
    return read;
}

bool yaml_read(const char *text, size_t length, const struct yaml_reader *reader,
               struct error *error)
{
    struct reading reading = {.text = text, .length = length, .reader = reader, .error = error};
    if (!yaml_parser_initialize(&reading.parser))
        return error_set(error, "out of memory");
    yaml_parser_set_input_string(&reading.parser, (const unsigned char *)text, length);

    bool read = true;
    while (read && reading.event.type != YAML_STREAM_END_EVENT) {
        read = advance(&reading);
        if (read && reading.event.type == YAML_DOCUMENT_START_EVENT)
            read = read_document(&reading);
    }
    yaml_event_delete(&reading.event);
    yaml_parser_delete(&reading.parser);
    arena_clear(&reading.anchor_memory);
    return read;
}

struct first_document {
    struct arena *arena;
    const struct doc *doc;
};

static void keep_first(void *owner, const struct doc *document)
{
    struct first_document *first = owner;
    if (first->doc == NULL)
        first->doc = doc_copy(first->arena, document);
}

bool yaml_parse(struct arena *arena, const char *text, const struct doc **doc, struct error *error)
{
    /* libyaml refuses some valid JSON, such as surrogate pairs. */
    struct first_document first = {.arena = arena};
    if (text[strspn(text, " \t\r\n")] == '{')
        first.doc = json_try(arena, text);

    struct yaml_reader reader = {.take_document = keep_first, .owner = &first};
    bool read = first.doc != NULL || yaml_read(text, strlen(text), &reader, error);
    *doc = first.doc;
    return read;
}

bool yaml_load(struct arena *arena, const char *path, const struct doc **doc, struct error *error)
{
    struct buffer contents = {.limit = YAML_TREE_LIMIT};
    bool read = file_read_text(path, &contents, error);
    if (read && strlen(buffer_text(&contents)) != contents.length)
        read = error_set(error, "%s: not a text file", path);
    else if (read && !yaml_parse(arena, buffer_text(&contents), doc, error))
        read = error_prefix(error, "%s", path);
    buffer_clear(&contents);
    return read;
}
