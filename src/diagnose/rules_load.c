#include "ruleset.h"

#include "midwatch/base/builtin.h"
#include "midwatch/base/file.h"
#include "midwatch/base/text.h"
#include "midwatch/doc/sheet.h"

#include <stdlib.h>
#include <string.h>

static bool compile(const struct sheet *sheet, const struct doc *pattern, struct regex **regex)
{
    if (pattern == NULL)
        return true;
    *regex = regex_new(doc_value(pattern), sheet->error);
    return *regex != NULL || sheet_blame(sheet, pattern);
}

static bool file_rule(struct rules *rules, const struct sheet *sheet, const struct rule *rule)
{
    const struct doc *keywords = doc_at(rule->entry, "keywords");
    if (text_is(rule->id, "harmless")) {
        list_push(&rules->harmless, &rules->memory, rule);
        return true;
    }
    if (doc_first(keywords) == NULL)
        list_push(&rules->unfiltered, &rules->memory, rule);
    DOC_EACH (keyword, keywords) {
        if (strlen(doc_value(keyword)) < KEYWORD_SHORTEST)
            return sheet_fail(sheet, keyword, "a keyword needs at least %d characters",
                              KEYWORD_SHORTEST);
        keywords_add(rules->keywords, &rules->memory, doc_value(keyword), rule);
    }
    return true;
}

static bool add_rule(struct rules *rules, const struct sheet *sheet, const struct doc *entry)
{
    if (!sheet_check(sheet, entry,
                     "id class scope keywords:list pattern cause advice transient:bool "
                     "matches:list ignores:list"))
        return false;
    struct rule *rule = arena_alloc(&rules->memory, sizeof *rule);
    *rule = (struct rule){
        .id = doc_text(entry, "id"),
        .class = doc_text(entry, "class"),
        .cause = doc_text(entry, "cause"),
        .advice = doc_text(entry, "advice"),
        .transient = doc_true(entry, "transient"),
        .entry = entry,
        .index = (int)rules->all.count,
    };
    list_push(&rules->all, &rules->memory, rule);

    if (text_empty(rule->id) || text_empty(doc_text(entry, "pattern")) ||
        (text_empty(rule->cause) && !text_is(rule->id, "harmless")))
        return sheet_fail(sheet, entry, "a rule needs an id, a pattern and a cause");
    return compile(sheet, doc_at(entry, "pattern"), &rule->pattern) &&
           compile(sheet, doc_at(entry, "scope"), &rule->scope) && file_rule(rules, sheet, rule);
}

static bool add_sheet(struct rules *rules, const struct sheet *sheet)
{
    if (!sheet_check(sheet, sheet->root, "version:number rules:list windows:list"))
        return false;
    DOC_EACH (entry, doc_at(sheet->root, "rules")) {
        if (!add_rule(rules, sheet, entry))
            return false;
    }
    DOC_EACH (entry, doc_at(sheet->root, "windows")) {
        if (!sheet_check(
                sheet, entry,
                "build:number name tags:list runs:list same-revision:bool breaks:map updates:map"))
            return false;
        if (doc_integer(entry, "build", 0) <= 0)
            return sheet_fail(sheet, entry, "a Windows release needs its build number");
        list_push(&rules->windows, &rules->memory, entry);
    }
    return true;
}

static bool add_user_files(struct rules *rules, const char *folder, struct list *sheets,
                           struct error *error)
{
    struct arena *memory = &rules->memory;
    struct list paths = {0};
    folder = file_resolve(memory, folder, "rules");
    if (file_is_folder(folder) && !file_list(folder, memory, &paths, error))
        return false;
    LIST_EACH (const char, path, &paths) {
        if (!text_ends(path, ".yaml") && !text_ends(path, ".yml"))
            continue;
        struct sheet *sheet = arena_alloc(memory, sizeof *sheet);
        if (!sheet_load(sheet, memory, path, error) || !add_sheet(rules, sheet))
            return false;
        list_push(sheets, memory, sheet);
    }
    return true;
}

static bool add_builtin_files(struct rules *rules, struct error *error)
{
    for (const struct builtin_file *file = builtin_files; file->path != NULL; file++) {
        struct sheet sheet;
        if (text_starts(file->path, "rules/") &&
            (!sheet_parse(&sheet, &rules->memory, file->path, file->contents, error) ||
             !add_sheet(rules, &sheet)))
            return false;
    }
    return true;
}

/* The test suite runs the built-in samples; a user's are run here, where a slip can be named. */
static bool check_samples(const struct rules *rules, const struct list *sheets)
{
    int index = 0;
    LIST_EACH (const struct sheet, sheet, sheets) {
        for (size_t left = doc_count(doc_at(sheet->root, "rules")); left > 0; left--) {
            const struct rule *rule = rules_at(rules, index++);
            const struct doc *sample = rules_failing_sample(rules, rule);
            if (sample != NULL)
                return sheet_fail(sheet, sample, "rule %s gets this sample wrong", rule->id);
        }
    }
    return true;
}

struct rules *rules_load(const char *folder, struct error *error)
{
    struct rules *rules = memory_new(sizeof *rules);
    rules->keywords = keywords_new(&rules->memory);
    struct list sheets = {0};
    if (add_user_files(rules, folder, &sheets, error) && add_builtin_files(rules, error) &&
        check_samples(rules, &sheets))
        return rules;
    rules_free(rules);
    return NULL;
}

void rules_free(struct rules *rules)
{
    if (rules == NULL)
        return;
    LIST_EACH (struct rule, rule, &rules->all) {
        regex_free(rule->pattern);
        regex_free(rule->scope);
    }
    arena_clear(&rules->memory);
    free(rules);
}

const struct rule *rules_at(const struct rules *rules, int index)
{
    return index >= 0 ? list_at(&rules->all, (size_t)index) : NULL;
}

const struct list *rules_windows(const struct rules *rules)
{
    return &rules->windows;
}
