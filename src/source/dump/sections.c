#include "sections.h"

#include "midwatch/base/text.h"
#include "midwatch/doc/framer.h"
#include "midwatch/doc/json.h"
#include "midwatch/doc/yaml.h"

#include <string.h>

struct cursor {
    const char *at;
    const char *end;
    size_t line;
};

static const char *line_end(const struct cursor *cursor)
{
    const char *newline = memchr(cursor->at, '\n', (size_t)(cursor->end - cursor->at));
    return newline != NULL ? newline + 1 : cursor->end;
}

static void next_line(struct cursor *cursor)
{
    cursor->at = line_end(cursor);
    cursor->line++;
}

static bool line_has(const struct cursor *cursor, const char *part)
{
    return memmem(cursor->at, (size_t)(line_end(cursor) - cursor->at), part, strlen(part)) != NULL;
}

/* One bit for each key that a Kubernetes object may start with; 0 for any other line. */
static unsigned top_key(const char *line)
{
    static const char *const keys[] = {
        "apiVersion:", "kind:", "metadata:", "items:", "spec:", "status:"};
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        if (text_starts(line, keys[i]))
            return 1U << i;
    }
    return 0;
}

static bool is_blank(const char *line)
{
    return strchr("\r\n", line[strspn(line, " \t")]) != NULL;
}

static bool has_key_shape(const char *line)
{
    size_t length = strcspn(line, " :\r\n");
    return line[0] >= 'a' && line[0] <= 'z' && line[length] == ':' &&
           strchr(" \r\n", line[length + 1]) != NULL;
}

static bool is_prompt(const struct cursor *cursor, const char *line)
{
    size_t word = strcspn(line, " \r\n");
    bool ends_like_prompt = word > 0 && strchr("$#>%", line[word - 1]) != NULL;
    return ends_like_prompt || text_starts(line, "PS ") || line_has(cursor, "]$") ||
           line_has(cursor, "]#") || line_has(cursor, "kubectl ");
}

/* A stray line that is not clearly the end is left in, for the parser to complain of. */
static bool ends_yaml(const struct cursor *cursor, size_t indent, bool after_blank,
                      unsigned *keys_seen)
{
    size_t spaces = strspn(cursor->at, " ");
    const char *line = cursor->at + spaces;
    if (spaces > indent || is_blank(line) || *line == '#' || text_starts(line, "- "))
        return false;
    if (text_starts(line, "---") || text_starts(line, "```") || text_starts(line, "====") ||
        (*keys_seen & top_key(line)) != 0)
        return true;
    *keys_seen |= top_key(line);
    return !has_key_shape(line) && (after_blank || spaces < indent || is_prompt(cursor, line));
}

static void read_yaml(struct cursor *cursor, const struct section_reader *reader)
{
    struct cursor start = *cursor;
    size_t indent = strspn(cursor->at, " ");
    unsigned keys_seen = 0;
    for (bool after_blank = false;
         cursor->at < cursor->end && !ends_yaml(cursor, indent, after_blank, &keys_seen);
         next_line(cursor))
        after_blank = is_blank(cursor->at);

    struct yaml_reader yaml = {.take_item = reader->take_item,
                               .take_document = reader->take_document,
                               .owner = reader->owner,
                               .lines_before = start.line};
    struct error problem;
    if (!yaml_read(start.at, (size_t)(cursor->at - start.at), &yaml, &problem))
        reader->take_problem(reader->owner, &problem);
}

struct json_section {
    const struct section_reader *reader;
    const struct cursor *cursor;
};

static void deliver_json(const struct json_section *section, const char *json, size_t length,
                         void (*take)(void *, const struct doc *))
{
    struct arena scratch = {0};
    struct error problem;
    const struct doc *doc = json != NULL ? json_parse(&scratch, json, length, &problem) : NULL;
    if (doc != NULL) {
        take(section->reader->owner, doc);
    } else {
        const char *why = json != NULL ? text_or(text_after(problem.message, ": "), problem.message)
                                       : "larger than the limit of 16 MiB";
        error_set(&problem, "the object that ends on line %zu: %s", section->cursor->line + 1, why);
        section->reader->take_problem(section->reader->owner, &problem);
    }
    arena_clear(&scratch);
}

static void take_json_item(void *owner, const char *json, size_t length)
{
    const struct json_section *section = owner;
    deliver_json(section, json, length, section->reader->take_item);
}

static void take_json_envelope(void *owner, const char *json, size_t length)
{
    const struct json_section *section = owner;
    deliver_json(section, json, length, section->reader->take_document);
}

static void read_json(struct cursor *cursor, const struct section_reader *reader)
{
    struct json_section section = {.reader = reader, .cursor = cursor};
    struct framer framer = {
        .take_item = take_json_item, .take_envelope = take_json_envelope, .owner = &section};

    /* A bare array, as `jq .items` gives, is read as the items of a list. */
    bool bare = cursor->at[strspn(cursor->at, " ")] == '[';
    if (bare)
        framer_feed(&framer, "{\"items\":", strlen("{\"items\":"));
    do {
        framer_feed(&framer, cursor->at, (size_t)(line_end(cursor) - cursor->at));
        if (bare && framer.depth == 1)
            framer_feed(&framer, "}", 1);
        next_line(cursor);
    } while (cursor->at < cursor->end && !framer_at_rest(&framer));

    if (!framer_at_rest(&framer)) {
        struct error problem;
        error_set(&problem, "line %zu: malformed JSON: it ends in the middle of an object",
                  cursor->line);
        reader->take_problem(reader->owner, &problem);
    }
    framer_clear(&framer);
}

/* A log's JSON records start with a brace too, but are no objects. */
static bool starts_json(const struct cursor *cursor, const char *line)
{
    if (*line != '{' && *line != '[')
        return false;
    bool object_on_one_line =
        (line_has(cursor, "\"apiVersion\"") || line_has(cursor, "\"items\"")) &&
        !line_has(cursor, "\"msg\"");
    return is_blank(line + 1) || ((*line == '{' || line[1] == '{') && object_on_one_line);
}

size_t sections_read(const char *text, size_t length, const struct section_reader *reader)
{
    struct cursor cursor = {.at = text, .end = text + length};
    size_t count = 0;
    bool in_log = false;
    while (cursor.at < cursor.end) {
        const char *line = cursor.at + strspn(cursor.at, " ");
        if (text_starts(line, "==== "))
            in_log = text_starts(line, "==== START");

        if (!in_log &&
            (top_key(line) != 0 || (text_starts(line, "- ") && top_key(line + 2) != 0))) {
            read_yaml(&cursor, reader);
            count++;
        } else if (!in_log && starts_json(&cursor, line)) {
            read_json(&cursor, reader);
            count++;
        } else {
            if (reader->leftover != NULL)
                buffer_add(reader->leftover, cursor.at, (size_t)(line_end(&cursor) - cursor.at));
            next_line(&cursor);
        }
    }
    return count;
}
