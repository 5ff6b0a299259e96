/* From Plans, Nodes and Jobs to rollouts. Only the hash and slots of a status are believed. */
#include "suc.h"

#include "midwatch/base/clock.h"
#include "midwatch/base/text.h"
#include "midwatch/diagnose/loading.h"
#include "midwatch/diagnose/matching.h"
#include "midwatch/diagnose/pods.h"

static const char *plan_name_of(const struct object *work)
{
    return text_or(object_label(work, SUC_PLAN_LABEL), NULL);
}

/* Of a Job or its pod. */
struct work_facts {
    const char *node;
    /* The hash that it applies, or "" if it does not say. */
    const char *hash;
    /* Of a Job's Plan, or a pod's Job. */
    const char *owner_uid;
    bool is_deleting;
};

static void read_work_facts(const struct object *work, void *facts)
{
    struct arena scratch = {0};
    const struct kind *owner = work->ref.kind == &kind_job ? &kind_plan : &kind_job;
    const struct doc *owners = object_at(work, "metadata.ownerReferences");
    *(struct work_facts *)facts = (struct work_facts){
        .node = object_label(work, SUC_NODE_LABEL),
        .hash = object_label(work, plan_done_label(&scratch, object_label(work, SUC_PLAN_LABEL))),
        .owner_uid = doc_text(doc_find(owners, "kind", owner->name), "uid"),
        .is_deleting = object_deleting(work),
    };
    arena_clear(&scratch);
}

static const struct facts_type work_facts_type = {sizeof(struct work_facts), read_work_facts,
                                                  .texts = 3};

static bool belongs(const struct survey *survey, const struct object *work)
{
    return text_is(work->ref.namespace, survey->plan->ref.namespace) &&
           text_is(text_or(OBJECT_FACTS(work_facts, work)->hash, survey->hash), survey->hash);
}

static bool owned_by(const struct object *work, const struct object *owner)
{
    const char *uid = OBJECT_FACTS(work_facts, work)->owner_uid;
    return text_empty(uid) || text_empty(owner->uid) || text_is(uid, owner->uid);
}

static int older_first(const void *left, const void *right)
{
    return (pod_since(left) > pod_since(right)) - (pod_since(left) < pod_since(right));
}

/* Pods that have succeeded tell little, and in a large cluster they are most of the bytes. */
static void need_pods(const struct survey *survey)
{
    struct diagnosis *diagnosis = survey->diagnosis;
    if (loading_size_is_unknown(diagnosis))
        return;
    struct query pods = {
        .kind = &kind_pod, .namespace = survey->plan->ref.namespace, .labels = SUC_PLAN_LABEL};
    if (loading_is_large(diagnosis) || loading_puts_off(diagnosis, &pods))
        pods.fields = "status.phase!=Succeeded";
    diagnosis_need(diagnosis, pods);
}

/* Those that have not succeeded hold the causes, so they come first where there are many. */
static enum feed_state need_jobs(const struct survey *survey)
{
    struct diagnosis *diagnosis = survey->diagnosis;
    struct query all = {
        .kind = &kind_job, .namespace = survey->plan->ref.namespace, .labels = SUC_PLAN_LABEL};
    struct query unfinished = all;
    unfinished.fields = "status.successful=0";
    if ((loading_is_large(diagnosis) || diagnosis->is_starting) &&
        loading_has_not_begun(diagnosis, &all))
        diagnosis_need(diagnosis, unfinished);
    return diagnosis_puts_off(diagnosis, &all) ? FEED_SYNCING : diagnosis_need(diagnosis, all);
}

static void need_work(struct survey *survey)
{
    struct diagnosis *diagnosis = survey->diagnosis;
    const char *namespace = survey->plan->ref.namespace;
    need_pods(survey);
    survey->jobs_state = need_jobs(survey);
    diagnosis_need(
        diagnosis,
        (struct query){.kind = &kind_event, .namespace = namespace, .fields = "type=Warning"});
}

static void gather_work(struct survey *survey, const struct list *jobs, const struct list *pods)
{
    struct diagnosis *diagnosis = survey->diagnosis;

    /* Before v0.15 a Plan's status does not record its moves, so its Jobs have to tell. */
    bool jobs_tell_moves =
        text_empty(doc_text(object_condition(survey->plan, "Complete"), "reason"));
    survey->last_move = plan_last_move(survey->plan);
    map_reserve(&survey->jobs, diagnosis->arena, jobs->count);

    /* The Jobs of a deleted Plan of the same name linger until they are collected. */
    LIST_EACH (const struct object, job, jobs) {
        const struct work_facts *facts = OBJECT_FACTS(work_facts, job);
        if (!belongs(survey, job) || !owned_by(job, survey->plan) || facts->is_deleting)
            continue;
        map_put(&survey->jobs, diagnosis->arena, facts->node, job);
        int64_t completed = job_completed(job);
        if (completed != 0 && job_succeeded(job))
            survey->longest_sibling = MAX(survey->longest_sibling, completed - job_started(job));
        if (jobs_tell_moves)
            survey->last_move = clock_later(survey->last_move, completed);
    }

    /*
     * A failed pod says nothing while its Job, which may have succeeded since, is yet to be read.
     */
    bool jobs_are_hidden = survey->jobs_state != FEED_LIVE && survey->jobs_state != FEED_SYNCING;
    LIST_EACH (const struct object, pod, pods) {
        if (!belongs(survey, pod))
            continue;
        const char *node = OBJECT_FACTS(work_facts, pod)->node;
        const struct object *job = map_get(&survey->jobs, node);
        if (job != NULL ? !owned_by(pod, job) : !jobs_are_hidden)
            continue;
        if (!text_is(object_text(pod, "status.phase"), "Succeeded"))
            map_append(&survey->pods, diagnosis->arena, node, pod);
        else if (job != NULL && !job_succeeded(job))
            map_put(&survey->succeeded, diagnosis->arena, node, pod);
    }
    MAP_EACH (struct list, of_one_node, &survey->pods)
        list_sort(of_one_node, older_first);
}

static void add_step(struct survey *survey, const struct object *node, const char *name,
                     const struct map *slots)
{
    struct rollout *rollout = survey->rollout;
    const struct object *job = map_get(&survey->jobs, name);
    struct step *step = rollout_add_step(
        survey->diagnosis, rollout,
        (struct step){
            .name = name,
            .state = STEP_QUEUED,
            .phase = "queued",
            .version = node_version(node),
            .work =
                job != NULL ? job->ref : (struct ref){rollout->ref.cluster, &kind_node, "", name},
            .started = job_started(job),
        });

    struct arena *arena = survey->diagnosis->arena;
    const char *mark = node_mark(arena, node, survey->done_label);
    survey->has_held_label |= node_label_hold(arena, node, survey->done_label) != HOLD_NONE;
    if (text_is(mark, DISABLED)) {
        step->state = STEP_SKIPPED;
        step->phase = "skipped";
        rollout->skipped++;
        return;
    }
    rollout->total++;
    if (!text_empty(survey->hash) && text_is(mark, survey->hash)) {
        rollout->done++;
        completion_examine(survey, node, job, step);
        slot_forget(survey, name);
        return;
    }

    if (node != NULL)
        list_push(&survey->pending, survey->diagnosis->arena, node);

    step->hold = node_hold(arena, node, survey->plan->doc, survey->done_label);
    if (step->hold != HOLD_NONE) {
        step->phase = step->hold == HOLD_ABORTED ? "aborted" : "held";
        rollout->held++;
    }
    if (step->hold != HOLD_NONE && job_failure(job) == NULL) {
        slot_forget(survey, name);
        return;
    }

    /* A node whose slot a pause took away is still half done, and must not look merely queued. */
    const char *hostname = object_label(node, HOSTNAME_LABEL);
    if (node == NULL || map_get(slots, hostname) != NULL || job_failure(job) != NULL ||
        plan_pause_excludes(survey->plan->doc, hostname))
        slot_examine(survey, step);
}

static void add_steps(struct survey *survey)
{
    struct diagnosis *diagnosis = survey->diagnosis;
    const struct doc *applying = object_at(survey->plan, "status.applying");
    struct map slots = {0};
    DOC_EACH (hostname, applying)
        map_put(&slots, diagnosis->arena, doc_value(hostname), hostname);

    const struct list *nodes = diagnosis_objects(diagnosis, &kind_node);
    const struct doc *selector = object_at(survey->plan, "spec.nodeSelector");

    /* A node that midwatch's own terms keep out is still the Plan's, whoever has changed it since.
     */
    bool selector_says_all = !plan_has_hold_term(survey->plan->doc) &&
                             plan_pause_exclusions(diagnosis->arena, survey->plan->doc).count == 0;
    bool has_index = selector_says_all && doc_at(selector, "matchLabels") != NULL;
    const struct list *candidates =
        has_index ? objects_matching(diagnosis, &kind_node, "", selector) : nodes;
    LIST_EACH (const struct object, node, candidates) {
        object_prefetch(list_at(candidates, node_index + 1));
        if (selector_says_all ? selector_selects(selector, node) : plan_selects(survey->plan, node))
            add_step(survey, node, node->ref.name, &slots);
    }

    /* Without the Nodes, those that hold a slot are all that is known. */
    if (nodes->count > 0 || survey->nodes_state == FEED_LIVE)
        return;
    DOC_EACH (hostname, applying)
        add_step(survey, NULL, doc_value(hostname), &slots);
}

static bool holds_slots(const struct survey *survey)
{
    return doc_first(object_at(survey->plan, "status.applying")) != NULL;
}

/*
 * The window decides only when a rollout begins. A finished node's slot is refilled while the
 * status still names it, so from then on the controller does not look at the window again.
 */
static enum window_state examine_window(struct survey *survey)
{
    struct diagnosis *diagnosis = survey->diagnosis;
    const struct doc *window = object_at(survey->plan, "spec.window");
    if (doc_type(window) != DOC_OBJECT)
        return WINDOW_OPEN;
    int64_t this_minute = diagnosis->now / MINUTE * MINUTE;
    diagnosis_past(diagnosis, this_minute + MINUTE);

    int64_t closes = 0;
    enum window_state state = window_at(window, diagnosis->now, &closes);
    if (state == WINDOW_CLOSED && holds_slots(survey))
        closes = this_minute;
    if (!plan_is_paused(survey->plan))
        survey->rollout->window_closes = closes;
    return state;
}

static bool waits_for_window(const struct survey *survey, enum window_state state)
{
    const struct diagnosis *diagnosis = survey->diagnosis;
    const struct doc *window = object_at(survey->plan, "spec.window");
    if (doc_type(window) != DOC_OBJECT || holds_slots(survey))
        return false;
    bool told = text_is(doc_text(object_condition(survey->plan, "Complete"), "reason"), "Waiting");
    if (state != WINDOW_OPEN)
        return state == WINDOW_CLOSED || told;

    /* The controller looks at a closed window once a minute. */
    int64_t a_moment_ago = diagnosis->now - diagnosis->options->config->limits[LIMIT_SETTLE];
    return told && window_at(window, a_moment_ago, NULL) != WINDOW_OPEN;
}

static void report_window(struct survey *survey, enum window_state state)
{
    struct diagnosis *diagnosis = survey->diagnosis;
    struct rollout *rollout = survey->rollout;
    const struct doc *window = object_at(survey->plan, "spec.window");
    if (rollout->state == ROLLOUT_COMPLETE || rollout->state == ROLLOUT_PAUSED)
        return;
    if (state == WINDOW_UNKNOWN)
        rollout->note = window_zone_problem(diagnosis->arena, window);
    else if (waits_for_window(survey, state))
        rollout->note =
            diagnosis_printf(diagnosis, "window %s", window_describe(diagnosis->arena, window));
    else if (state == WINDOW_CLOSED)
        rollout->note = "outside its window, which does not stop it; pause does";
}

static enum rollout_state natural_state(struct survey *survey, enum window_state window)
{
    struct rollout *rollout = survey->rollout;
    bool in_flight = holds_slots(survey);
    bool hash_is_current =
        text_is(object_text(survey->plan, "status.latestVersion"), rollout->target);
    bool nodes_known = survey->nodes_state == FEED_LIVE || survey->nodes_state == FEED_STALE ||
                       (survey->nodes_state == FEED_NOT_COLLECTED &&
                        diagnosis_objects(survey->diagnosis, &kind_node)->count > 0);
    if (plan_is_paused(survey->plan))
        return ROLLOUT_PAUSED;
    if (!nodes_known)
        return ROLLOUT_UNKNOWN;
    if (survey->pending.count == 0 && (hash_is_current || rollout->total == 0))
        return ROLLOUT_COMPLETE;
    if (rollout->held > 0)
        return ROLLOUT_PAUSED;
    if (waits_for_window(survey, window))
        return ROLLOUT_WAITING;
    if (window == WINDOW_UNKNOWN && !in_flight)
        return ROLLOUT_UNKNOWN;
    if (!in_flight || !hash_is_current)
        survey->owed_since = clock_later(survey->last_move, plan_spec_changed_at(survey->plan));
    bool jobs_hidden = feed_is_unavailable(survey->jobs_state) && survey->jobs_state != FEED_STALE;
    return jobs_hidden ? ROLLOUT_UNKNOWN : ROLLOUT_PROGRESSING;
}

/* The nodes are done for the hash in the status, which may be that of an earlier spec. */
static void verify_complete(struct survey *survey)
{
    int64_t due = 0;
    survey->rollout->spec_is_unobserved = spec_is_unobserved(survey, &due);
    if (survey->rollout->spec_is_unobserved && survey->rollout->total > 0)
        survey->owed_since = due;
}

static void report_queue(struct survey *survey)
{
    struct finding *blocker = rollout_blocker(survey->rollout);
    size_t queued = rollout_count(survey->rollout, STEP_QUEUED);
    bool slots_all_held =
        rollout_count(survey->rollout, STEP_FAILED) >= (size_t)survey->rollout->width;
    if (blocker != NULL && queued > 0 && slots_all_held && survey->rollout->width > 0)
        finding_add_effect(survey->diagnosis, blocker, "waiting", &survey->plan->ref,
                           diagnosis_printf(survey->diagnosis, "%s queued behind it",
                                            text_count(survey->diagnosis->arena, queued, "node")));
}

static struct survey begin_survey(struct diagnosis *diagnosis, const struct object *plan,
                                  enum feed_state nodes_state)
{
    struct survey survey = {
        .diagnosis = diagnosis,
        .plan = plan,
        .rollout = rollout_new(diagnosis, "suc", plan, plan_target(diagnosis->arena, plan)),
        .hash = object_text(plan, "status.latestHash"),
        .done_label = plan_done_label(diagnosis->arena, plan->ref.name),
        .nodes_state = nodes_state,
    };
    survey.rollout->turned_at = condition_time(object_condition(plan, "Complete"));
    survey.rollout->width = object_count(plan, "spec.concurrency", 0);
    survey.rollout->targets_kubelet = plan_targets_kubelet(diagnosis, plan);
    need_work(&survey);
    return survey;
}

static void survey_plan(struct diagnosis *diagnosis, const struct object *plan,
                        enum feed_state nodes_state)
{
    struct survey survey = begin_survey(diagnosis, plan, nodes_state);
    gather_work(&survey, cluster_filed(diagnosis->cluster, &kind_job, plan_name_of, plan->ref.name),
                cluster_filed(diagnosis->cluster, &kind_pod, plan_name_of, plan->ref.name));
    add_steps(&survey);
    job_times_examine(&survey);

    enum window_state window = examine_window(&survey);
    enum rollout_state state = natural_state(&survey, window);
    if (rollout_blocker(survey.rollout) == NULL || state == ROLLOUT_PAUSED)
        survey.rollout->state = state;
    if (state == ROLLOUT_COMPLETE)
        verify_complete(&survey);
    report_window(&survey, window);
    hold_examine(&survey);
    survey.rollout->wait_is_intended = state == ROLLOUT_WAITING;
    survey.rollout->last_progress = clock_later(survey.last_move, plan_spec_written_at(plan));

    /* A move that the controller owes has a limit of its own. */
    survey.rollout->is_timed =
        survey.owed_since != 0 && survey.jobs_state == FEED_LIVE && survey.rollout->width > 0;
    if (!validity_examine(&survey)) {
        selection_examine(&survey);
        if (!controller_examine(&survey)) {
            LIST_EACH (struct step, step, &survey.jobless)
                slot_blame_jobless(&survey, step);
        }
    }
    prerequisite_examine(&survey);
    report_queue(&survey);
}

void suc_survey(struct diagnosis *diagnosis)
{
    enum feed_state plans = diagnosis_need(diagnosis, (struct query){.kind = &kind_plan});
    enum feed_state nodes = diagnosis_need(diagnosis, (struct query){.kind = &kind_node});

    /* Those that others wait for come first. */
    LIST_EACH (const struct object, plan, diagnosis_objects(diagnosis, &kind_plan)) {
        if (text_empty(plan_prerequisite(plan)))
            survey_plan(diagnosis, plan, nodes);
    }
    LIST_EACH (const struct object, plan, diagnosis_objects(diagnosis, &kind_plan)) {
        if (!text_empty(plan_prerequisite(plan)))
            survey_plan(diagnosis, plan, nodes);
    }
    LIST_EACH (const struct object, plan, diagnosis_objects(diagnosis, &kind_plan))
        drift_examine(diagnosis, plan);
    if (plans == FEED_NOT_COLLECTED)
        orphans_examine(diagnosis);
    exclusive_waits_examine(diagnosis);
}
