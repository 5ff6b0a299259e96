#include "layout.h"

#include "midwatch/base/clock.h"
#include "midwatch/base/text.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

#define NAMESPACE "(?<namespace>[^/]+)"
#define POD "(?<pod>[^/]+)"
#define CONTAINER "(?<container>[^/]+?)"

static const char *const log_paths[] = {
    /* OpenShift's must-gather */
    "(?:^|/)namespaces/" NAMESPACE "/pods/" POD "/" CONTAINER
    "/[^/]+/logs/(?:current|(?<previous>previous))(?:\\.insecure)?\\.log$",
    /* Rancher's collector: a node's own files, or all of a pod's containers in one */
    "(?:^|/)podlogs/(?<namespace>[^/_]+)_(?<pod>[^/_]+)_[^/]+/" CONTAINER "/\\d+\\.log$",
    "(?:^|/)podlogs/(?<joined>[^/]+?)(?<previous>-previous)?$",
    /* kubectl cluster-info dump */
    "(?:^|/)" NAMESPACE "/" POD "/logs\\.txt$",
    /* midwatch capture, Harvester's support bundle and troubleshoot */
    "(?:^|/)logs/" NAMESPACE "/" POD "/" CONTAINER
    "(?:(?<previous>[.-]previous)\\.log|\\.log(?<previous>\\.1)?)$",
    /* Cluster API's test artifacts */
    "(?:^|/)logs/" NAMESPACE "/[^/]+/" POD "/" CONTAINER "\\.log$",
};

struct layouts {
    struct regex *log_paths[COUNT_OF(log_paths)];
};

struct layouts *layouts_new(void)
{
    struct layouts *layouts = memory_new(sizeof *layouts);
    for (size_t i = 0; i < COUNT_OF(log_paths); i++)
        layouts->log_paths[i] = regex_must(log_paths[i]);
    return layouts;
}

void layouts_free(struct layouts *layouts)
{
    for (size_t i = 0; i < COUNT_OF(log_paths); i++)
        regex_free(layouts->log_paths[i]);
    free(layouts);
}

/* Rancher joins namespace and pod with a dash, which cannot be undone, so all keys do the same. */
static const char *make_key(struct arena *arena, const char *namespace, const char *pod,
                            const char *container, bool previous)
{
    return arena_printf(arena, "%s%s%s/%s%s", namespace, text_empty(namespace) ? "" : "-", pod,
                        container, previous ? " previous" : "");
}

const char *layout_log_key(const struct layouts *layouts, struct arena *arena, const char *path)
{
    for (size_t i = 0; i < COUNT_OF(log_paths); i++) {
        const struct regex *pattern = layouts->log_paths[i];
        if (!regex_find(pattern, path, NULL))
            continue;
        const char *pod = text_or(regex_group(pattern, path, "pod", arena),
                                  regex_group(pattern, path, "joined", arena));
        bool previous = !text_empty(regex_group(pattern, path, "previous", arena));
        return make_key(arena, regex_group(pattern, path, "namespace", arena), pod,
                        regex_group(pattern, path, "container", arena), previous);
    }
    return NULL;
}

struct list layout_keys_for(struct arena *arena, const struct log_name *name)
{
    struct list keys = {0};
    list_push(&keys, arena,
              make_key(arena, name->namespace, name->pod, name->container, name->previous));
    list_push(&keys, arena, make_key(arena, name->namespace, name->pod, "", name->previous));
    return keys;
}

bool layout_may_hold_objects(const char *path)
{
    const char *name = text_tail(path, '/');
    if (text_ends(name, "-log-metadata.json") || text_ends(name, "-errors.json"))
        return false;
    return text_is_any(text_tail(name, '.'), "yaml|yml|json|YAML|JSON") ||
           text_has(name, ".yaml.") || text_has(name, ".json.") ||
           text_has(path, "kubectl/rancher-prov/");
}

bool layout_spells_null(const char *path)
{
    return text_has(path, "yamls/cluster/") || text_has(path, "yamls/namespaced/");
}

bool layout_tells_time(const char *path)
{
    return text_is_any(text_tail(path, '/'), "timestamp|metadata.yaml") ||
           text_ends(path, "systeminfo/date");
}

int64_t layout_capture_time(struct arena *arena, const char *contents)
{
    struct instant instant = {0};
    const char *created = text_after(text_lower(arena, contents), "createdat:");
    if (created != NULL) {
        contents += strlen(contents) - strlen(created);
        clock_scan(contents + strspn(contents, " \""), &instant);
        return instant.seconds;
    }

    /* Go's and date's default forms. Zone names are ambiguous, so only UTC is believed. */
    static const char *const formats[] = {"%Y-%m-%d %H:%M:%S", "%a %b %d %H:%M:%S UTC %Y",
                                          "%a %b %d %I:%M:%S %p UTC %Y"};
    struct list lines = text_split(arena, contents, "\r\n");
    const char *line = lines.count > 0 ? list_last(&lines) : "";
    for (size_t i = 0; i < COUNT_OF(formats) && text_has(line, " UTC"); i++) {
        struct tm parts = {0};
        if (strptime(line, formats[i], &parts) != NULL)
            return timegm(&parts);
    }
    return 0;
}
