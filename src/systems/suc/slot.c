/* A node that holds one of a Plan's slots: what its Job is doing, and whether that is stuck. */
#include "suc.h"

#include "midwatch/base/clock.h"
#include "midwatch/base/text.h"
#include "midwatch/diagnose/drain.h"
#include "midwatch/diagnose/logs.h"
#include "midwatch/diagnose/notes.h"
#include "midwatch/diagnose/pods.h"
#include "midwatch/doc/edit.h"

#include <string.h>

struct slot {
    struct survey *survey;
    struct scene *scene;
    /* Any of these may be NULL. */
    const struct object *node;
    const struct object *job;
    const struct object *live_pod;
    const struct object *failed_pod;
    const struct container *running;
    struct step *step;
    int64_t failures;
};

static const char *note_name(const struct survey *survey, const char *node)
{
    return scene_say(survey->scene, "cause %s %s", survey->plan->key, node);
}

/* What was learned under one spec says nothing about the next. */
static const char *fingerprint(const struct survey *survey)
{
    return scene_say(survey->scene, "%s %s %s", survey->plan->uid,
                     object_text(survey->plan, "metadata.generation"), survey->hash);
}

static const struct doc *recall(const struct survey *survey, const char *node)
{
    const struct doc *note = note_read(survey->scene, note_name(survey, node));
    return text_is(doc_text(note, "plan"), fingerprint(survey)) ? note : NULL;
}

void slot_forget(struct survey *survey, const char *node)
{
    if (scene_objects(survey->scene, &kind_note)->count > 0)
        note_erase(survey->scene, note_name(survey, node));
}

static void remember(const struct slot *slot, const struct cause *cause, bool from_failure)
{
    struct arena *arena = slot->scene->arena;
    const struct doc *note = edit_set_text(arena, note_from_cause(slot->scene, cause), "plan",
                                           fingerprint(slot->survey));
    note = edit_set_text(arena, note, "reached", scene_say(slot->scene, "%d", slot->step->reached));
    note = edit_set_text(arena, note, "failed", from_failure ? "true" : "false");
    note_write(slot->scene, note_name(slot->survey, slot->step->name), note);
}

static const char *suggested_actions(const struct cause *cause, bool job_is_over)
{
    if (text_is_any(cause->id,
                    "downgrade-refused|exec-format|pod-unschedulable|windows-build-mismatch"))
        return "edit-plan";
    if (text_is_any(cause->id, "image-pull|container-config"))
        return job_is_over ? "edit-plan retry-node" : "edit-plan";
    return job_is_over || !text_is_any(cause->id,
                                       "drain-blocked|node-not-ready|pod-refused|secret-missing")
               ? "retry-node"
               : NULL;
}

static void blame(struct slot *slot, struct cause *cause, bool from_failure)
{
    const struct doc *note = recall(slot->survey, slot->step->name);
    if (cause->unexplained && note != NULL) {
        struct list fresh = cause->evidence;
        *cause = note_to_cause(slot->scene, note);
        LIST_EACH (const struct evidence, evidence, &fresh)
            list_push(&cause->evidence, slot->scene->arena, evidence);
    } else if (!cause->unexplained && cause->severity == SEVERITY_ERROR) {
        if (text_is(doc_text(note, "id"), cause->id))
            cause->since = clock_earlier(cause->since, doc_integer(note, "since", 0));
        remember(slot, cause, from_failure);
    }
    if (text_empty(cause->actions))
        cause->actions =
            suggested_actions(cause, slot->job == NULL || job_failure(slot->job) != NULL);
    rollout_blame(slot->scene, slot->survey->rollout, &slot->survey->plan->ref, slot->step, cause);
    if (from_failure && slot->live_pod == NULL)
        slot->step->phase = "failed";
}

static void set_phase(struct step *step, const struct container *container)
{
    static const char *const phases[] = {[REACH_STARTING] = "starting",
                                         [REACH_PREPARING] = "preparing",
                                         [REACH_DRAINING] = "draining",
                                         [REACH_UPGRADING] = "upgrading"};
    step->reached = REACH_STARTING;
    if (container != NULL && container->init)
        step->reached = text_is(container->name, "prepare") ? REACH_PREPARING : REACH_DRAINING;
    else if (container != NULL)
        step->reached = REACH_UPGRADING;
    step->phase = phases[step->reached];
}

static void gather_pods(struct slot *slot)
{
    const struct list *pods = map_get(&slot->survey->pods, slot->step->name);
    int64_t failed_pods = 0;
    LIST_EACH (const struct object, pod, pods) {
        bool failed = text_is(object_text(pod, "status.phase"), "Failed") ||
                      pod_failed_container(slot->scene, pod) != NULL;
        failed_pods += failed;
        /* A pod that was cut short says less than the one before it, which failed by itself. */
        if (failed && (slot->failed_pod == NULL || pod_failed_container(slot->scene, pod) != NULL))
            slot->failed_pod = pod;
        else if (!failed && !object_deleting(pod))
            slot->live_pod = pod;
    }
    slot->failures = clock_later(
        failed_pods, doc_integer(object_at(slot->job, "status"), "failed", 0) % INT32_MAX);
    slot->running = pod_running_container(slot->scene, slot->live_pod);

    /* The reader may want the steps that went well too, and they will be gone in 15 minutes. */
    struct list containers = pod_containers(
        slot->scene->arena, slot->live_pod != NULL ? slot->live_pod : slot->failed_pod);
    LIST_EACH (const struct container, container, &containers) {
        if (container_has_started(container) && !container_is_running(container))
            pod_log(slot->scene, slot->live_pod != NULL ? slot->live_pod : slot->failed_pod,
                    container, LOG_BACKGROUND);
    }
}

/* One failure with a known cause is enough. A restart of the node ends a pod or two in any upgrade.
 */
static bool failures_are_a_pattern(const struct slot *slot, const struct cause *cause)
{
    int64_t needed = 1;
    if (cause->transient)
        needed = 3;
    else if (cause->general)
        needed = 2;
    return slot->failures >= needed + (slot->live_pod != NULL && needed > 1);
}

static bool has_failed(struct slot *slot, struct cause *cause)
{
    bool over = job_failure(slot->job) != NULL;
    if (!over && slot->failures == 0)
        return false;

    int reached = slot->step->reached;
    set_phase(slot->step, pod_failed_container(slot->scene, slot->failed_pod));
    bool got_further = !over && slot->live_pod != NULL && reached > slot->step->reached &&
                       slot->failed_pod != NULL;
    job_explain_failure(slot->survey, slot->node, slot->job, slot->failed_pod, cause);
    if (slot->live_pod != NULL)
        set_phase(slot->step, slot->running);
    return over || (!got_further && failures_are_a_pattern(slot, cause));
}

static bool cannot_start(struct slot *slot, struct cause *cause)
{
    struct scene *scene = slot->scene;
    if (slot->live_pod == NULL)
        return slot->failures == 0 && job_pod_refused(scene, slot->job, cause);
    if (!pod_cannot_start(scene, slot->live_pod, cause))
        return false;

    /* The scheduler's message counts the taints of all nodes; only this one's matter. */
    const char *taints = plan_untolerated_taints(scene->arena, slot->survey->plan, slot->node);
    if (text_is(cause->id, "pod-unschedulable") && taints != NULL) {
        cause->summary = scene_say(
            scene, "The pod for {nodes} cannot be scheduled: the Plan does not tolerate taint %s",
            taints);
        cause->advice = "Add a toleration to the Plan's spec.tolerations, or remove the taint.";
        cause->likeness = taints;
    }
    if (text_is(cause->id, "windows-build-mismatch"))
        windows_refine(scene, slot->live_pod, cause);
    return true;
}

static bool drain_is_blocked(struct slot *slot, const struct log *log, struct cause *cause)
{
    enum {
        RECENT_LINES = 20
    };
    const struct log_line *line = NULL;
    for (size_t back = 1; back <= RECENT_LINES && back <= log_count(log) && line == NULL; back++) {
        if (drain_text_shows_block(log_at(log, log_count(log) - back)->text))
            line = log_at(log, log_count(log) - back);
    }

    enum limit limit = line != NULL || log_count(log) == 0 ? LIMIT_DRAIN : LIMIT_DELETION;
    if (!scene_overdue(slot->scene, slot->step->since, limit))
        return false;
    const struct log_line *quoted = line != NULL ? line : log_at(log, log_count(log) - 1);
    *cause =
        (struct cause){.since = slot->step->since, .rule = scene_limit_text(slot->scene, limit)};
    cause_cite_line(slot->scene, cause, log, quoted);
    cause_cite(slot->scene, cause, slot->live_pod, "container drain has been running since %s",
               clock_format(slot->scene->arena, slot->step->since));
    drain_explain(slot->scene, slot->step->name, line != NULL ? line->text : "", cause);

    /* Without a log, and without a pod to point at, a slow drain gets more time. */
    return line != NULL || !text_empty(cause->likeness) ||
           scene_overdue(slot->scene, slot->step->since, LIMIT_DELETION);
}

static int64_t longest_sibling(const struct survey *survey)
{
    int64_t longest = 0;
    MAP_EACH (const struct object, job, &survey->jobs) {
        if (job_succeeded(job))
            longest = clock_later(longest,
                                  doc_time(job->doc, "status.completionTime") - job_started(job));
    }
    return longest;
}

static bool runs_too_long(struct slot *slot, struct cause *cause)
{
    enum {
        TIMES_ITS_SIBLINGS = 4
    };
    struct scene *scene = slot->scene;
    if (!scene_overdue(scene, slot->step->since, LIMIT_NODE_RETURN))
        return false;
    if (slot->survey->longest_sibling < 0)
        slot->survey->longest_sibling = longest_sibling(slot->survey);

    int64_t longest = slot->survey->longest_sibling;
    cause->rule = scene_limit_text(scene, LIMIT_JOB);
    if (longest == 0)
        return scene_overdue(scene, slot->step->since, LIMIT_JOB);
    cause->rule =
        scene_say(scene, "it has run %d times as long as the slowest finished node, which took %s",
                  TIMES_ITS_SIBLINGS, clock_format_duration(scene->arena, longest));
    return scene_past(scene, slot->step->since + longest * TIMES_ITS_SIBLINGS);
}

static bool hangs(struct slot *slot, struct cause *cause)
{
    struct scene *scene = slot->scene;
    enum log_priority priority =
        scene_overdue(scene, slot->step->since, LIMIT_DRAIN) ? LOG_FAILING : LOG_RUNNING;
    const struct log *log =
        slot->running != NULL ? pod_log(scene, slot->live_pod, slot->running, priority) : NULL;
    *cause = (struct cause){.since = slot->step->since};

    const char *telling = NULL;
    if (log != NULL && log->hits.count > 0 && log_explain_hang(scene, log, cause, &telling)) {
        /* A program that still runs may yet get past it. */
        bool lasting = scene_overdue(scene, slot->step->since,
                                     cause->transient ? LIMIT_NODE_RETURN : LIMIT_SETTLE);
        cause->severity = lasting ? SEVERITY_ERROR : SEVERITY_WARNING;
        cause->rule = "its log ends in a known fault";
        windows_refine(scene, slot->live_pod, cause);
        if (lasting || !cause->transient)
            return true;
    }
    if (slot->running != NULL && text_is(slot->running->name, "drain"))
        return drain_is_blocked(slot, log, cause);

    *cause = (struct cause){.id = "job-stalled", .since = slot->step->since};
    if (list_has(&slot->survey->waiting, slot->step) || !runs_too_long(slot, cause))
        return false;
    if (!log_explain_hang(scene, log, cause, &telling)) {
        cause->summary =
            scene_say(scene, "The Job on {nodes} is still %s%s%s", slot->step->phase,
                      telling != NULL ? ": " : "", cause_excerpt(scene, text_or(telling, "")));
        cause->likeness = cause_likeness(scene, text_or(telling, ""), slot->step->name);
        cause->advice = "Read its log, and look on the host at what it is waiting for, before you "
                        "retry the node.";
    }
    if (slot->job != NULL)
        cause_cite(scene, cause, slot->job, "active since %s",
                   clock_format(scene->arena, job_started(slot->job)));
    return true;
}

/* Between two failures a new pod runs for a moment. The cause stands until it gets further. */
static void carry_over(struct slot *slot)
{
    const struct doc *note = recall(slot->survey, slot->step->name);
    if (!doc_true(note, "failed") || slot->step->reached > doc_integer(note, "reached", 0)) {
        slot_forget(slot->survey, slot->step->name);
        return;
    }
    struct cause cause = note_to_cause(slot->scene, note);
    rollout_blame(slot->scene, slot->survey->rollout, &slot->survey->plan->ref, slot->step, &cause);
    slot->step->note = scene_say(slot->scene, "retrying after %s", cause.id);
    slot->step->attempt = NULL;
}

static void await_label(struct slot *slot)
{
    int64_t delay = 0;
    clock_parse_duration(object_text(slot->survey->plan, "spec.postCompleteDelay"), &delay);
    struct step *step = slot->step;
    step->phase = "verifying";
    step->reached = REACH_VERIFYING;
    step->since = doc_time(slot->job->doc, "status.completionTime");
    if (delay > 0)
        step->note = scene_say(slot->scene, "postCompleteDelay %s",
                               clock_format_duration(slot->scene->arena, delay));
    if (step->since != 0)
        slot->survey->owed_since = clock_earlier(slot->survey->owed_since, step->since + delay);
    slot_forget(slot->survey, step->name);
}

static bool waits_in_prepare(const struct slot *slot)
{
    const struct container *container = slot->live_pod != NULL
                                            ? slot->running
                                            : pod_failed_container(slot->scene, slot->failed_pod);
    if (text_empty(plan_prerequisite(slot->survey->plan)))
        return false;
    if (slot->live_pod != NULL)
        return container != NULL && text_is(container->name, "prepare");

    /* The wait counts against the Job's deadline, which then takes the pod away. */
    struct ref other = slot->survey->plan->ref;
    other.name = plan_prerequisite(slot->survey->plan);
    bool timed_out = text_is(doc_text(job_failure(slot->job), "reason"), "DeadlineExceeded") &&
                     (container == NULL || text_is(container->name, "prepare"));
    return timed_out && rollout_blocker(report_rollout(slot->scene->report, &other)) != NULL;
}

void slot_examine(struct survey *survey, const struct object *node, struct step *step)
{
    struct slot slot = {.survey = survey,
                        .scene = survey->scene,
                        .node = node,
                        .job = map_get(&survey->jobs, step->name),
                        .step = step};
    step->state = STEP_ACTIVE;
    if (job_succeeded(slot.job)) {
        await_label(&slot);
        return;
    }
    gather_pods(&slot);
    set_phase(step, slot.running);
    step->attempts = (int)slot.failures + (slot.live_pod != NULL);
    step->attempt = slot.job != NULL ? slot.job->uid : NULL;
    step->since = slot.running != NULL ? doc_time(slot.running->status, "state.running.startedAt")
                                       : step->started;

    struct cause cause = {0};
    bool waits = waits_in_prepare(&slot);
    if (waits)
        list_push(&survey->waiting, slot.scene->arena, step);
    if (slot.job == NULL && slot.live_pod == NULL && slot.failed_pod == NULL) {
        list_push(&survey->jobless, slot.scene->arena, step);
    } else if (slot.live_pod == NULL && waits) {
        step->phase = "failed";
    } else if (node_stays_down(slot.scene, node, &cause) || cannot_start(&slot, &cause)) {
        blame(&slot, &cause, false);
    } else if (!waits && has_failed(&slot, &cause)) {
        blame(&slot, &cause, true);
    } else if (hangs(&slot, &cause)) {
        blame(&slot, &cause, false);
    } else {
        carry_over(&slot);
        /* A Job is made with no parallelism, and started by the controller's next sync. */
        if (doc_integer(object_at(slot.job, "spec"), "parallelism", 1) == 0)
            survey->owed_since = clock_earlier(survey->owed_since, step->started);
    }
}

static void explain_missing_job(struct survey *survey, const struct object *node, struct step *step,
                                struct cause *cause)
{
    enum {
        LONGEST_LABEL = 63
    };
    struct scene *scene = survey->scene;
    const struct doc *complete = object_condition(survey->plan, "Complete");
    const char *hostname = text_or(object_label(node, "kubernetes.io/hostname"), step->name);
    const char *complaint = controller_complaint(scene, survey->plan, cause);
    cause->actions = "edit-plan";
    if (!text_is(hostname, step->name)) {
        cause->summary = "The Job for {nodes} is deleted as soon as it is made: the node's name "
                         "differs from its kubernetes.io/hostname label";
        cause->advice = "The controller looks the one up in a list of the other. Make the label "
                        "equal to the name.";
        cause->actions = NULL;
        cause->likeness = "hostname";
        cause_cite(scene, cause, node, "label kubernetes.io/hostname=%s", hostname);
    } else if (complaint != NULL || strlen(step->name) > LONGEST_LABEL ||
               strlen(survey->rollout->target) > LONGEST_LABEL) {
        cause->summary = scene_say(
            scene, "The Job for {nodes} is rejected: %s",
            cause_excerpt(scene,
                          text_or(complaint,
                                  "the node's name or the version is longer than a label may be")));
        cause->advice = "Correct what the API server objects to; the controller then tries again.";
        cause->likeness = "rejected";
    } else {
        bool failed = text_is(doc_text(complete, "reason"), "JobFailed");
        cause->summary = failed ? "The Job for {nodes} failed and has expired; the node keeps its "
                                  "slot, and no new Job will be made"
                                : "{nodes} holds a slot but has no Job";
        cause->advice = "From v0.15 the controller makes a Job again only when the Plan changes. "
                        "Retry the node, and its log will show why it failed.";
        cause->actions = "retry-node";
        cause->unexplained = true;
    }
    cause_cite_condition(scene, cause, survey->plan, complete);
}

void slot_blame_jobless(struct survey *survey, struct step *step)
{
    struct scene *scene = survey->scene;
    struct slot slot = {.survey = survey,
                        .scene = scene,
                        .node = scene_find(scene, &kind_node, "", step->name),
                        .step = step};
    int64_t since = plan_last_move(survey->plan);
    bool lasts =
        survey->jobs_sight == SIGHT_LIVE && scene_overdue(scene, since, LIMIT_SETTLE) &&
        note_lasts(scene, scene_say(scene, "jobless %s %s", survey->plan->key, step->name));
    if (!lasts) {
        if (recall(survey, step->name) != NULL)
            carry_over(&slot);
        return;
    }

    struct cause cause = {
        .id = "job-missing", .since = since, .rule = scene_limit_text(scene, LIMIT_SETTLE)};
    struct cause down;
    explain_missing_job(survey, slot.node, step, &cause);
    blame(&slot, cause.unexplained && node_stays_down(scene, slot.node, &down) ? &down : &cause,
          true);
    if (node_is_cordoned(slot.node))
        finding_add_effect(scene, list_last(&survey->rollout->findings), "cordon-left",
                           &slot.node->ref, scene_say(scene, "%s stays cordoned", step->name));
}
