#include "midwatch/systems/revise.h"

#include "midwatch/base/text.h"

#include <string.h>

bool systems_narrow(struct arena *arena, const struct object *before, const struct object *after,
                    struct list *nodes)
{
    for (const struct system *const *system = systems; *system != NULL; system++) {
        if ((*system)->narrow != NULL && (*system)->narrow(arena, before, after, nodes))
            return true;
    }
    return false;
}

static bool is_in_a_finding(const struct report *report, const struct object *node)
{
    LIST_EACH (const struct finding, finding, &report->findings) {
        if (list_has_text(&finding->nodes, node->ref.name))
            return true;
    }
    return false;
}

static bool has_been_read(const struct scene *scene, const struct log_name *name)
{
    const struct log *log = map_get(&scene->cluster->logs, log_name_key(scene->arena, name));
    return log != NULL && log->sight == SIGHT_LIVE;
}

/* False if the rules have something to say about the node, or may have once a log is read. */
static bool survey_quietly(struct scene *scene, const struct object *node)
{
    for (const struct system *const *system = systems; *system != NULL; system++) {
        if ((*system)->survey_node != NULL && !(*system)->survey_node(scene, node))
            return false;
    }
    LIST_EACH (const struct log_want, want, &scene->report->wants.logs) {
        if (want->priority >= LOG_FAILING && !has_been_read(scene, &want->name))
            return false;
    }
    return scene->report->findings.count == 0 && scene->report->note_changes.count == 0;
}

static int step_order(const void *left, const void *right)
{
    const struct step *a = left;
    const struct step *b = right;
    return strcmp(a->name, b->name);
}

static struct step *find_step(const struct rollout *rollout, const char *name)
{
    size_t place = list_place(&rollout->steps, &(struct step){.name = name}, step_order);
    struct step *step = list_at(&rollout->steps, place);
    return step != NULL && text_is(step->name, name) ? step : NULL;
}

static bool is_on_the_way(const struct step *step)
{
    return step->state != STEP_FAILED && step->state != STEP_SKIPPED;
}

static bool is_under_way(const struct rollout *rollout)
{
    return rollout->state == ROLLOUT_PROGRESSING || rollout->state == ROLLOUT_STUCK;
}

static bool revise_step(struct revision *revision, struct rollout *rollout, struct step *step,
                        const struct step *fresh)
{
    bool moves = step->state != fresh->state || !text_is(step->phase, fresh->phase);
    int done = rollout->done + (fresh->state == STEP_DONE) - (step->state == STEP_DONE);
    bool is_routine = is_on_the_way(step) && is_on_the_way(fresh) && is_under_way(rollout) &&
                      rollout->done < rollout->total && done < rollout->total;
    if (moves && !is_routine)
        return false;

    *step = step_copy(&revision->report->memory, fresh);
    rollout->done = done;
    if (moves)
        revision->moved(revision->owner, rollout, step);
    return true;
}

static bool revise_rollout(struct revision *revision, struct rollout *rollout,
                           const struct rollout *fresh, const char *node)
{
    if (fresh == NULL || !text_is(fresh->target, rollout->target))
        return false;
    struct step *step = find_step(rollout, node);
    const struct step *fresh_step = find_step(fresh, node);
    if (step == NULL || fresh_step == NULL)
        return step == fresh_step;
    return revise_step(revision, rollout, step, fresh_step);
}

static struct log_want *find_want(const struct report *report, const struct log_want *like)
{
    LIST_EACH (struct log_want, want, &report->wants.logs) {
        if (log_name_equal(&want->name, &like->name) && text_is(want->cluster, like->cluster))
            return want;
    }
    return NULL;
}

/* Logs that are no longer wanted stay until the next round. */
static void add_wants(struct revision *revision, const struct wants *fresh)
{
    struct report *report = revision->report;
    struct wants copies = wants_copy(&report->memory, &(struct wants){.logs = fresh->logs});
    LIST_EACH (const struct log_want, want, &copies.logs) {
        struct log_want *known = find_want(report, want);
        revision->wants_changed |=
            known == NULL || known->finished != want->finished || !text_is(known->run, want->run);
        if (known != NULL)
            *known = *want;
        else
            list_push(&report->wants.logs, &report->memory, want);
    }
}

bool systems_revise(struct revision *revision, const struct cluster *cluster, const char *name)
{
    const struct object *node = cluster_find(cluster, &kind_node, "", name);
    if (node == NULL || revision->brief->preflight || is_in_a_finding(revision->report, node))
        return false;

    struct arena scratch = {0};
    struct scene scene;
    scene_begin(&scene, revision->brief, &scratch, revision->now);
    scene_enter(&scene, cluster);
    bool revised = survey_quietly(&scene, node);
    LIST_EACH (struct rollout, rollout, &revision->report->rollouts) {
        if (revised && text_is(rollout->ref.cluster, cluster->name))
            revised = revise_rollout(revision, rollout, report_rollout(scene.report, &rollout->ref),
                                     name);
    }
    if (revised)
        add_wants(revision, &scene.report->wants);
    arena_clear(&scratch);
    return revised;
}
