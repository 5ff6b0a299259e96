#include "midwatch/app/status.h"

#include "midwatch/base/file.h"
#include "midwatch/base/text.h"
#include "midwatch/base/unicode.h"
#include "midwatch/doc/builder.h"
#include "midwatch/doc/json.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

const char *status_line(struct arena *arena, const struct app *app)
{
    struct list parts = {0};
    int done = 0;
    int total = 0;
    LIST_EACH (const struct rollout, rollout, &app->report.rollouts) {
        done += rollout->state != ROLLOUT_COMPLETE ? rollout->done : 0;
        total += rollout->state != ROLLOUT_COMPLETE ? rollout->total : 0;
    }

    const struct finding *worst = list_at(&app->report.findings, 0);
    size_t errors = report_count(&app->report, SEVERITY_ERROR);
    if (errors > 0)
        list_push(&parts, arena,
                  arena_printf(arena, "STUCK %s (%s%s)", worst->subject.name, worst->id,
                               errors > 1 ? arena_printf(arena, ", +%zu", errors - 1) : ""));
    if (total > 0)
        list_push(&parts, arena, arena_printf(arena, "%d/%d nodes", done, total));

    struct list cut_off = {0};
    LIST_EACH (const struct cluster, cluster, &app->store.clusters) {
        if (cluster->sight != SIGHT_LIVE)
            list_push(&cut_off, arena,
                      arena_printf(arena, "%s %s", cluster->name, sight_name(cluster->sight)));
    }
    if (cut_off.count > 0)
        list_push(&parts, arena, list_phrase(&cut_off, arena));
    else if (report_is_blind(&app->report))
        list_push(&parts, arena, "partly unseen");
    if (parts.count == 0)
        list_push(&parts, arena, app->report.rollouts.count > 0 ? "all complete" : "no rollouts");

    /* tmux would read a '#' as the start of a format. */
    char *line = text_squeeze(arena, unicode_harmless(arena, list_join(&parts, arena, ", ")), 200);
    for (char *hash; (hash = strchr(line, '#')) != NULL;)
        *hash = '_';
    return line;
}

static const char *status_folder(struct arena *arena)
{
    return file_resolve(arena, file_state_folder(arena), "consoles");
}

static void open_file(struct status_file *file, struct arena *arena)
{
    struct error ignored;
    const char *folder = status_folder(arena);
    file->path = memory_printf("%s/%d", folder, (int)getpid());
    file->contents = memory_copy_text("");
    file->descriptor = file_make_folder(folder, &ignored)
                           ? open(file->path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600)
                           : -1;
    if (file->descriptor >= 0)
        flock(file->descriptor, LOCK_EX);
}

void status_publish(struct status_file *file, const struct app *app)
{
    struct arena scratch = {0};
    struct list contexts = {0};
    LIST_EACH (const struct cluster, cluster, &app->store.clusters) {
        list_push(&contexts, &scratch, cluster->name);
        LIST_EACH (const char, alias, &cluster->aliases)
            list_push(&contexts, &scratch, alias);
    }
    struct builder out = {0};
    builder_open(&out, "", DOC_OBJECT);
    builder_text(&out, "line", status_line(&scratch, app));
    builder_texts(&out, "contexts", &contexts);
    builder_close(&out);

    /* One write, ended by a newline, so that a reader never sees half of a change. */
    const char *contents =
        arena_printf(&scratch, "%s\n", json_format(&scratch, builder_finish(&out, &scratch)));
    if (file->path == NULL)
        open_file(file, &scratch);
    if (file->descriptor >= 0 && !text_is(contents, file->contents) &&
        pwrite(file->descriptor, contents, strlen(contents), 0) > 0)
        memory_replace_text(&file->contents, contents);
    arena_clear(&scratch);
}

void status_withdraw(struct status_file *file)
{
    if (file->path != NULL && file->descriptor >= 0) {
        unlink(file->path);
        close(file->descriptor);
    }
    free(file->path);
    free(file->contents);
    *file = (struct status_file){0};
}

static bool is_held(const char *path)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return false;
    bool held = flock(descriptor, LOCK_SH | LOCK_NB) != 0;
    close(descriptor);
    return held;
}

static bool watches_all(const struct doc *status, const struct list *contexts)
{
    LIST_EACH (const char, pattern, contexts) {
        bool watched = false;
        DOC_EACH (name, doc_at(status, "contexts"))
            watched |=
                text_is(pattern, doc_value(name)) || fnmatch(pattern, doc_value(name), 0) == 0;
        if (!watched)
            return false;
    }
    return status != NULL;
}

const char *status_from_console(struct arena *arena, const struct list *contexts)
{
    struct list paths = {0};
    struct list lines = {0};
    struct error ignored;
    file_list(status_folder(arena), arena, &paths, &ignored);
    LIST_EACH (const char, path, &paths) {
        struct buffer contents = {.limit = 1 << 20};
        if (is_held(path) && file_read(path, &contents, &ignored)) {
            const struct doc *status =
                json_try(arena, text_until(arena, buffer_text(&contents), "\n"));
            if (watches_all(status, contexts))
                list_push_new_text(&lines, arena, doc_text(status, "line"));
        }
        buffer_clear(&contents);
    }
    return lines.count > 0 ? list_join(&lines, arena, " | ") : NULL;
}
