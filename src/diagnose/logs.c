#include "midwatch/diagnose/logs.h"

#include "midwatch/base/text.h"

#include <string.h>

enum {
    MOST_LINES_WEIGHED = 400,
    /* A match this far before the telling line is still part of the same failure. */
    NEARBY = 12,
    RECENT = 6,
    /* Quoted from the end where no line states an error. */
    CONTEXT_LINES = 3,
    /* From this weight on, a line states an error outright. */
    OUTRIGHT = 3,
};

static bool has_word(const struct list *words, const char *choices)
{
    LIST_EACH (const char, word, words) {
        if (text_is_any(word, choices))
            return true;
    }
    return false;
}

/* Says only that something failed, which an earlier line will have explained. */
static bool is_epilogue(const struct list *words)
{
    LIST_EACH (const char, word, words) {
        bool is_number = word[strspn(word, "0123456789")] == '\0';
        if (!is_number &&
            !text_is_any(word, "error|errors|fatal|failed|failure|exit|exited|exiting|status|code|"
                               "with|command|script|upgrade|process|aborting|aborted|non-zero|rc|"
                               "make|the|see|above|log|logs|for|details|terminated|step|job"))
            return false;
    }
    return true;
}

static int weigh(struct arena *arena, const struct logtext *line)
{
    if (line->level == LEVEL_TRACE)
        return 0;
    const char *lower = text_lower(arena, text_squeeze(arena, line->message, 1000));
    struct list words = text_split(arena, lower, " :;,()[]!*");
    if (is_epilogue(&words) || text_has(lower, " 0 errors") || text_has(lower, "no errors") ||
        text_has(lower, "categoryinfo") || text_has(lower, "fullyqualifiederrorid"))
        return 0;

    bool routine = line->level == LEVEL_INFO || line->level == LEVEL_WARNING;
    if (line->level == LEVEL_FATAL ||
        (!routine && (text_has(lower, "fatal:") || text_has(lower, "panic:"))))
        return OUTRIGHT + 1;
    if (line->level == LEVEL_ERROR ||
        (!routine &&
         (text_has(lower, "error:") || text_has(lower, "exception") || text_starts(lower, "e: "))))
        return OUTRIGHT;
    bool complains =
        has_word(&words, "error|fatal|failed|failure|cannot|can't|couldn't|unable|invalid|unknown|"
                         "unrecognized|unsupported|refused|refusing|denied|missing|mismatch|"
                         "timeout|unexpected|illegal|unbound|conflict|killed") ||
        text_has(lower, "could not") || text_has(lower, "not found") ||
        text_has(lower, "no such") || text_has(lower, "does not") || text_has(lower, "timed out");
    return complains ? OUTRIGHT - (routine ? 2 : 1) : 0;
}

struct telling {
    const struct log_line *best;
    int weight;
    const struct log_line *runner_up;
    /* The last line that is more than a shell's echo. */
    const struct log_line *last;
};

static struct telling find_telling(struct arena *arena, const struct log *log, size_t most_lines)
{
    struct telling telling = {0};
    size_t count = log_count(log);
    for (size_t i = count > most_lines ? count - most_lines : 0; i < count; i++) {
        const struct log_line *line = log_at(log, i);
        struct logtext decoded = logtext_decode(arena, line->text);
        if (line->gap || decoded.level == LEVEL_TRACE ||
            text_empty(text_trim(arena, decoded.message)))
            continue;
        telling.last = line;

        /*
         * Of equals the later wins, and a heavy line far back loses to a lighter one near the end.
         */
        int weight = weigh(arena, &decoded);
        bool far_behind =
            telling.best != NULL && line->number - telling.best->number > (uint64_t)NEARBY * 5;
        if (weight > 0 && weight >= telling.weight - far_behind) {
            if (telling.best != NULL && !text_is(telling.best->text, line->text))
                telling.runner_up = telling.best;
            telling.best = line;
            telling.weight = weight;
        }
    }
    return telling;
}

/* The last match, unless a more specific rule matched just before it. */
static const struct log_line *best_hit(const struct log *log)
{
    const struct log_line *last = log != NULL ? list_last(&log->hits) : NULL;
    const struct log_line *best = last;
    LIST_EACH (const struct log_line, hit, last != NULL ? &log->hits : NULL) {
        if (hit->rule < best->rule && hit->number + RECENT >= last->number)
            best = hit;
    }
    return best;
}

static void adopt_hit(struct scene *scene, const struct log *log, const struct log_line *hit,
                      struct cause *cause)
{
    cause_adopt_rule(scene, cause, rules_at(scene->brief->rules, hit->rule),
                     logtext_decode(scene->arena, hit->text).message);
    cause_cite_line(scene, cause, log, hit);
}

static const char *cite_telling(struct scene *scene, const struct log *log,
                                const struct log_line *line, struct cause *cause)
{
    cause_cite_line(scene, cause, log, line);
    return line != NULL ? logtext_decode(scene->arena, line->text).message : NULL;
}

/* A program that got past a denial or a refused connection did not die of it. */
static bool was_survived(struct scene *scene, const struct log_line *hit,
                         const struct telling *telling)
{
    if (telling->best == NULL || telling->best->number <= hit->number)
        return false;
    enum log_level level = logtext_decode(scene->arena, hit->text).level;
    if (level == LEVEL_INFO || level == LEVEL_WARNING)
        return telling->weight >= OUTRIGHT - 1;
    bool transient = rules_at(scene->brief->rules, hit->rule)->transient;
    return telling->best->number - hit->number > NEARBY &&
           (transient || telling->weight >= OUTRIGHT);
}

bool log_explain_failure(struct scene *scene, const struct log *log, struct cause *cause,
                         const char **telling)
{
    struct telling lines = find_telling(scene->arena, log, MOST_LINES_WEIGHED);
    const struct log_line *hit = best_hit(log);
    if (hit != NULL && !was_survived(scene, hit, &lines)) {
        adopt_hit(scene, log, hit, cause);
        if (lines.best != NULL && lines.best->number > hit->number && lines.weight >= OUTRIGHT)
            cause_cite_line(scene, cause, log, lines.best);
        return true;
    }

    /* Where the script said nothing, the command that it was running is all there is. */
    const struct log_line *fallback =
        lines.last != NULL ? lines.last : log_at(log, log_count(log) - 1);
    *telling = cite_telling(scene, log, lines.best != NULL ? lines.best : fallback, cause);
    cause_cite_line(scene, cause, log, lines.runner_up);
    for (size_t back = CONTEXT_LINES; lines.weight < OUTRIGHT && back > 0; back--)
        cause_cite_line(scene, cause, log, log_at(log, log_count(log) - back));
    return false;
}

bool log_explain_hang(struct scene *scene, const struct log *log, struct cause *cause,
                      const char **telling)
{
    const struct log_line *hit = best_hit(log);
    struct telling lines = find_telling(scene->arena, log, NEARBY);
    if (hit != NULL && hit->number + RECENT >= log->lines_seen) {
        adopt_hit(scene, log, hit, cause);
        return true;
    }
    *telling = cite_telling(scene, log, lines.best != NULL ? lines.best : lines.last, cause);
    return false;
}

bool log_ends_badly(struct scene *scene, const struct log *log)
{
    struct telling lines = find_telling(scene->arena, log, MOST_LINES_WEIGHED);
    const struct log_line *last = log_at(log, log_count(log) - 1);
    if (last == NULL || lines.best == NULL)
        return false;
    bool exits_with_failure =
        text_starts(last->text, "+ exit ") && !text_is(last->text, "+ exit 0");
    bool says_so = lines.weight >= OUTRIGHT || lines.best->rule != LOG_NO_RULE;
    return exits_with_failure ||
           (says_so && lines.best->number + CONTEXT_LINES > lines.last->number);
}

const struct log_line *log_last_with(const struct log *log, const char *part)
{
    for (size_t i = log_count(log); i-- > 0;) {
        if (text_has(log_at(log, i)->text, part))
            return log_at(log, i);
    }
    return NULL;
}
