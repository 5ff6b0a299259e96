#include "ruleset.h"

#include "midwatch/base/buffer.h"
#include "midwatch/base/text.h"

#include <ctype.h>
#include <string.h>

static const struct rule *first_match(const struct list *candidates, const struct rule *best,
                                      const char *source, const char *message)
{
    LIST_EACH (const struct rule, rule, candidates) {
        if (best != NULL && best->index < rule->index)
            continue;
        bool in_scope =
            rule->scope == NULL || source == NULL || regex_find(rule->scope, source, NULL);
        if (in_scope && regex_find(rule->pattern, message, NULL))
            best = rule;
    }
    return best;
}

static const struct rule *match_ignoring_look_alikes(const struct rules *rules, const char *source,
                                                     const char *message)
{
    struct list candidates = {0};
    keywords_find(rules->keywords, message, &candidates);
    const struct rule *best = first_match(&candidates, NULL, source, message);
    list_clear(&candidates);
    return first_match(&rules->unfiltered, best, source, message);
}

const struct rule *rules_match(const struct rules *rules, const char *source, const char *message)
{
    const struct rule *rule = match_ignoring_look_alikes(rules, source, message);
    return rule != NULL && first_match(&rules->harmless, NULL, source, message) == NULL ? rule
                                                                                        : NULL;
}

static bool may_continue(const struct log_line *before, const char *line,
                         const struct logtext *decoded)
{
    enum {
        NARROWEST_WRAP = 40,
        WIDEST_WRAP = 1000
    };
    if (before == NULL || before->gap || before->rule != LOG_NO_RULE ||
        decoded->level != LEVEL_UNKNOWN || decoded->record != NULL)
        return false;
    size_t width = strnlen(before->text, WIDEST_WRAP);
    return width >= NARROWEST_WRAP && width < WIDEST_WRAP && *line != '\0' && *line != '[' &&
           !isdigit((unsigned char)*line);
}

const struct rule *rules_match_line(const struct rules *rules, struct arena *arena,
                                    const struct log *log, const char *line, const char **matched)
{
    struct logtext decoded = logtext_decode(arena, line);
    *matched = line;
    if (decoded.level == LEVEL_TRACE)
        return NULL;
    const char *source = log != NULL ? log->key : NULL;
    const struct rule *rule = rules_match(rules, source, decoded.message);
    const struct log_line *before = log_at(log, log_count(log) - 1);
    if (rule != NULL || !may_continue(before, line, &decoded))
        return rule;

    /* PowerShell wraps between words, and a terminal in the middle of one. */
    static const char *const joints[] = {" ", ""};
    for (size_t i = 0; i < COUNT_OF(joints) && rule == NULL; i++) {
        *matched = arena_printf(arena, "%s%s%s", text_trim(arena, before->text), joints[i],
                                text_trim(arena, line));
        decoded = logtext_decode(arena, *matched);
        if (decoded.level != LEVEL_TRACE)
            rule = rules_match(rules, source, decoded.message);
    }
    return rule;
}

const char *rule_explain(const struct rule *rule, struct arena *arena, const char *message)
{
    enum {
        LONGEST_CAPTURE = 160
    };
    bool found = regex_find(rule->pattern, message, NULL);
    struct buffer out = {0};
    for (const char *at = rule->cause; *at != '\0'; at++) {
        if (*at != '{' || strchr(at, '}') == NULL) {
            buffer_add(&out, at, 1);
            continue;
        }
        const char *field = text_until(arena, at + 1, "}");
        const char *value =
            found ? regex_group(rule->pattern, message, text_until(arena, field, "|"), arena) : "";
        buffer_add_text(&out, text_or(text_squeeze(arena, value, LONGEST_CAPTURE),
                                      text_or(text_after(field, "|"), "")));
        at += strlen(field) + 1;
    }
    return buffer_finish(&out, arena);
}

static bool sample_matches(const struct rules *rules, const struct rule *rule, const char *sample)
{
    struct arena scratch = {0};
    const char *message = logtext_decode(&scratch, sample).message;
    const struct rule *winner = rules_match(rules, NULL, message);
    bool matches = winner == rule;
    if (text_is(rule->id, "harmless"))
        matches = regex_find(rule->pattern, message, NULL);
    arena_clear(&scratch);
    return matches;
}

const struct doc *rules_failing_sample(const struct rules *rules, const struct rule *rule)
{
    DOC_EACH (sample, doc_at(rule->entry, "matches")) {
        if (!sample_matches(rules, rule, doc_value(sample)))
            return sample;
    }
    DOC_EACH (sample, doc_at(rule->entry, "ignores")) {
        if (sample_matches(rules, rule, doc_value(sample)))
            return sample;
    }
    return NULL;
}
