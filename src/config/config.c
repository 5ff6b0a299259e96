#include "midwatch/config/config.h"

#include "midwatch/base/clock.h"
#include "midwatch/base/file.h"
#include "midwatch/base/text.h"
#include "midwatch/config/theme.h"
#include "midwatch/doc/schema.h"

#include <fnmatch.h>

static const struct {
    const char *name;
    int minutes;
} limits[LIMIT_COUNT] = {
    [LIMIT_SETTLE] = {"settle", 2},
    [LIMIT_POD_START] = {"pod-start", 5},
    [LIMIT_DRAIN] = {"drain", 5},
    [LIMIT_JOB] = {"job", 30},
    [LIMIT_NODE_RETURN] = {"node-return", 10},
    [LIMIT_PROVISION] = {"provision", 15},
    [LIMIT_JOIN] = {"join", 15},
    [LIMIT_WINDOWS_JOIN] = {"windows-join", 30},
    [LIMIT_DELETION] = {"deletion", 15},
    [LIMIT_CONTROL_PLANE] = {"control-plane", 15},
    [LIMIT_NODE_UPGRADE] = {"node-upgrade", 30},
    [LIMIT_PHASE] = {"phase", 60},
    [LIMIT_DELIVERY] = {"delivery", 20},
};

const char *limit_name(enum limit limit)
{
    return limits[limit].name;
}

static bool read_limits(struct config *config)
{
    const struct sheet *sheet = &config->sheet;
    struct list names = {0};
    for (size_t i = 0; i < LIMIT_COUNT; i++)
        list_push(&names, &config->memory, limits[i].name);
    const struct doc *given = doc_at(sheet->root, "limits");
    if (!sheet_check(sheet, given, list_join(&names, &config->memory, " ")))
        return false;

    for (size_t i = 0; i < LIMIT_COUNT; i++) {
        const struct doc *value = doc_at(given, limits[i].name);
        config->limits[i] = (int64_t)limits[i].minutes * MINUTE;
        if (value != NULL && !clock_parse_duration(doc_value(value), &config->limits[i]))
            return sheet_fail(sheet, value, "'%s' is not a duration such as 90s, 10m or 1h30m",
                              doc_value(value));
    }
    return true;
}

static bool check_contexts(const struct sheet *sheet)
{
    DOC_EACH (context, doc_at(sheet->root, "contexts")) {
        if (!sheet_check(sheet, context, "read-only:bool protected:bool colour:text"))
            return false;
        struct look look;
        if (!look_parse(doc_text(context, "colour"), &look, sheet->error))
            return sheet_blame(sheet, doc_at(context, "colour"));
    }
    return true;
}

static bool flag(const struct doc *root, const char *key, bool fallback)
{
    return doc_at(root, key) != NULL ? doc_true(root, key) : fallback;
}

bool config_load(struct config *config, const char *folder, struct error *error)
{
    *config = (struct config){0};
    struct arena *memory = &config->memory;
    config->folder = folder != NULL ? folder : file_config_folder(memory);
    const char *path = file_resolve(memory, config->folder, "config.yaml");

    struct sheet *sheet = &config->sheet;
    bool read = file_exists(path) ? sheet_load(sheet, memory, path, error)
                                  : sheet_parse(sheet, memory, path, "", error);
    if (!read || !sheet_check(sheet, sheet->root,
                              "version:number theme:text mouse:bool bell:bool record:bool "
                              "notify:list skip-files-image:text limits:map contexts:map keys:map"))
        return false;

    config->theme = text_or(doc_text(sheet->root, "theme"), "dark");
    config->mouse = flag(sheet->root, "mouse", false);
    config->bell = flag(sheet->root, "bell", true);
    config->record = flag(sheet->root, "record", true);
    config->notify = doc_texts(doc_at(sheet->root, "notify"), memory);
    config->skip_files_image = doc_text(sheet->root, "skip-files-image");
    return read_limits(config) && check_contexts(sheet);
}

void config_clear(struct config *config)
{
    arena_clear(&config->memory);
}

void config_add_policy(const struct config *config, const char *context,
                       struct context_policy *policy)
{
    DOC_EACH (entry, doc_at(config->sheet.root, "contexts")) {
        if (!text_is(doc_key(entry), context) && fnmatch(doc_key(entry), context, 0) != 0)
            continue;
        policy->read_only |= doc_true(entry, "read-only");
        policy->is_protected |= doc_true(entry, "protected");
        policy->colour = text_or(policy->colour, doc_text(entry, "colour"));
    }
}
