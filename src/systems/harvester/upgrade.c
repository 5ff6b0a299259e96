/* An upgrade's phases and nodes, and which of the things that it waits for is stuck. */
#include "harvester.h"

#include "midwatch/base/clock.h"
#include "midwatch/base/text.h"
#include "midwatch/diagnose/drain.h"
#include "midwatch/diagnose/logs.h"
#include "midwatch/diagnose/pods.h"
#include "midwatch/systems/fleet.h"

#define JOB_NAMESPACE "harvester-system"

static void read_upgrade(const struct object *object, struct upgrade *upgrade)
{
    const struct doc *completed = object_condition(object, "Completed");
    upgrade->phase = object_label(object, "harvesterhci.io/upgradeState");
    upgrade->nodes = object_at(object, "status.nodeStatuses");
    upgrade->label = "harvesterhci.io/upgrade";
    upgrade->succeeded = condition_is(completed, "True") || text_is(upgrade->phase, "Succeeded");
    upgrade->failed = condition_is(completed, "False") || text_is(upgrade->phase, "Failed");
    upgrade->upgrading_nodes = text_is(upgrade->phase, "UpgradingNodes");
    DOC_EACH (condition, object_at(object, "status.conditions")) {
        upgrade->since = clock_later(upgrade->since, condition_time(condition));
        if (condition_is(condition, "False") && !text_is(doc_text(condition, "type"), "LogReady"))
            upgrade->failure = text_or(doc_text(condition, "message"),
                                       text_or(upgrade->failure, doc_text(condition, "reason")));
    }
}

static void read_upgrade_plan(const struct object *object, struct upgrade *upgrade)
{
    upgrade->phase = object_text(object, "status.currentPhase");
    upgrade->nodes = object_at(object, "status.nodeUpgradeStatuses");
    upgrade->label = "management.harvesterhci.io/upgrade-plan";
    upgrade->succeeded = text_is(upgrade->phase, "Succeeded");
    upgrade->failed = text_is(upgrade->phase, "Failed");
    upgrade->upgrading_nodes = text_is(upgrade->phase, "NodeUpgrading");
    upgrade->failure = doc_text(object_condition(object, "Progressing"), "message");
    DOC_EACH (transition, object_at(object, "status.phaseTransitionTimestamps"))
        upgrade->since =
            clock_later(upgrade->since, doc_time(transition, "phaseTransitionTimestamp"));
}

struct upgrade upgrade_read(const struct object *object)
{
    struct upgrade upgrade = {.object = object, .failure = ""};
    (object->ref.kind == &kind_upgrade ? read_upgrade : read_upgrade_plan)(object, &upgrade);
    return upgrade;
}

static int older_first(const void *left, const void *right)
{
    const struct upgrade *a = left;
    const struct upgrade *b = right;
    return (a->since > b->since) - (a->since < b->since);
}

struct list upgrades_in(struct arena *arena, const struct cluster *cluster)
{
    static const struct kind *const kinds[] = {&kind_upgrade, &kind_upgrade_plan};
    struct list upgrades = {0};
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        LIST_EACH (const struct object, object, cluster_objects(cluster, kinds[i])) {
            struct upgrade upgrade = upgrade_read(object);
            list_push(&upgrades, arena, arena_copy(arena, &upgrade, sizeof upgrade));
        }
    }
    list_sort(&upgrades, older_first);
    return upgrades;
}

static const char *job_node(const struct object *job)
{
    return text_or(object_label(job, "harvesterhci.io/node"),
                   object_label(job, "management.harvesterhci.io/node"));
}

/* The newest of the upgrade's own Jobs for a node or, given "", for the cluster. */
static const struct object *job_for(const struct scene *scene, const struct upgrade *upgrade,
                                    const char *node)
{
    const struct object *newest = NULL;
    LIST_EACH (const struct object, job, scene_objects(scene, &kind_job)) {
        bool its_own = text_is(object_label(job, upgrade->label), upgrade->object->ref.name) &&
                       !object_has_label(job, SUC_PLAN_LABEL);
        if (its_own && text_is(job_node(job), node) && job_started(job) >= job_started(newest))
            newest = job;
    }
    return newest;
}

static const struct object *last_pod_of(const struct scene *scene, const struct object *job)
{
    const struct object *last = NULL;
    LIST_EACH (const struct object, pod, job != NULL ? scene_objects(scene, &kind_pod) : NULL) {
        if (text_is(object_owner(pod, "Job"), job->ref.name) && pod_since(pod) >= pod_since(last))
            last = pod;
    }
    return last;
}

static enum step_state step_state_of(const struct upgrade *upgrade, const char *state)
{
    if (text_ends(state, "Failed"))
        return STEP_FAILED;
    if (upgrade->succeeded ||
        text_is_any(
            state,
            "Succeeded|PostDrained|SingleNodeUpgraded|ImageCleaning|ImageCleaned|OSUpgraded"))
        return STEP_DONE;
    return text_is_any(state, "|Images preloaded|ImagePreloaded|Node-upgrade paused|UpgradePaused")
               ? STEP_QUEUED
               : STEP_ACTIVE;
}

static void add_steps(struct scene *scene, const struct upgrade *upgrade, struct rollout *rollout)
{
    DOC_EACH (status, upgrade->nodes) {
        const struct object *node = scene_find(scene, &kind_node, "", doc_key(status));
        const struct object *job = job_for(scene, upgrade, doc_key(status));
        const char *state = doc_text(status, "state");
        int64_t since =
            clock_later(job_started(job), doc_time(object_at(job, "status"), "completionTime"));
        rollout_add_step(scene, rollout,
                         (struct step){
                             .name = doc_key(status),
                             .state = step_state_of(upgrade, state),
                             .phase = text_or(state, "queued"),
                             .version = node_version(node),
                             .note = text_or(doc_text(status, "message"), NULL),
                             .since = since != 0 ? since : node_cordoned_at(node),
                             .work = job != NULL ? job->ref
                                                 : (struct ref){rollout->ref.cluster, &kind_node,
                                                                "", doc_key(status)},
                         });
    }
    rollout->total = (int)(rollout->steps.count > 0 ? rollout->steps.count
                                                    : scene_objects(scene, &kind_node)->count);
    rollout->done = upgrade->succeeded ? rollout->total : (int)rollout_count(rollout, STEP_DONE);
}

static bool virtual_machines_hold(struct scene *scene, const char *node, struct cause *cause)
{
    struct list names = {0};
    scene_need(scene, (struct query){.kind = &kind_virtual_machine,
                                     .labels = scene_say(scene, "kubevirt.io/nodeName=%s", node),
                                     .optional = true});
    LIST_EACH (const struct object, vm, scene_objects(scene, &kind_virtual_machine)) {
        if (!text_is(object_text(vm, "status.nodeName"), node) ||
            text_is_any(object_text(vm, "status.phase"), "Succeeded|Failed"))
            continue;
        list_push(&names, scene->arena, vm->key);
        const struct doc *migratable = object_condition(vm, "LiveMigratable");
        cause_cite(scene, cause, vm, "still runs on %s; %s", node,
                   migratable != NULL ? condition_describe(scene->arena, migratable)
                                      : "not known to be migratable");
    }
    if (names.count == 0)
        return false;
    cause->id = "drain-blocked";
    cause->summary =
        scene_say(scene, "Draining {nodes} is blocked: VM %s has neither migrated nor shut down",
                  list_phrase(&names, scene->arena));
    cause->advice = "Migrate the VM by hand, or shut it down; the upgrade then goes on by itself.";
    return true;
}

static void explain_hang(struct scene *scene, const struct object *pod, const char *what,
                         struct cause *cause)
{
    const struct container *running = pod_running_container(scene, pod);
    const char *telling = NULL;
    if (running != NULL &&
        log_explain_hang(scene, pod_log(scene, pod, running, LOG_FAILING), cause, &telling))
        return;
    cause->id = "machine-stuck";
    cause->summary = scene_say(scene, "%s%s%s", what, telling != NULL ? ": " : "",
                               cause_excerpt(scene, text_or(telling, "")));
    cause->advice = "Read the Job's log for what it waits on, often a Longhorn volume or a chart. "
                    "Do not delete the Upgrade.";
    cause->likeness = cause_likeness(scene, text_or(telling, ""), NULL);
    cause->general = telling == NULL;
}

static bool node_is_stuck(struct scene *scene, const struct upgrade *upgrade,
                          const struct step *step, struct cause *cause)
{
    const struct object *job = job_for(scene, upgrade, step->name);
    const struct object *pod = job_succeeded(job) ? NULL : last_pod_of(scene, job);
    const struct container *running = pod_running_container(scene, pod);
    if (running != NULL)
        pod_log(scene, pod, running, LOG_RUNNING);
    if (pod != NULL &&
        (pod_cannot_start(scene, pod, cause) ||
         (doc_integer(job->doc, "status.failed", 0) > 2 && pod_explain(scene, pod, cause))))
        return true;

    *cause =
        (struct cause){.since = step->since, .rule = scene_limit_text(scene, LIMIT_NODE_UPGRADE)};
    if (!scene_overdue(scene, step->since, LIMIT_NODE_UPGRADE))
        return false;
    if (node_stays_down(scene, scene_find(scene, &kind_node, "", step->name), cause))
        return true;

    cause_cite(scene, cause, upgrade->object, "node %s: %s", step->name, step->phase);
    explain_hang(scene, pod, scene_say(scene, "{nodes} stays at %s", step->phase), cause);
    if (text_is_any(step->phase, "Pre-draining|PreDraining") &&
        !text_has(text_lower(scene->arena, cause->summary), "volume") &&
        virtual_machines_hold(scene, step->name, cause))
        return true;
    if (text_is_any(step->phase, "Pre-drained|PreDrained"))
        drain_explain(scene, step->name, "", cause);
    return true;
}

/* What Rancher says of the same node, "draining node", follows from the hook that holds it. */
static void absorb_machine_findings(struct scene *scene, struct finding *root, const char *node,
                                    bool root_is_vague)
{
    for (size_t i = scene->report->findings.count; i-- > 0;) {
        struct finding *other = scene->report->findings.items[i];
        const struct object *machine = other->subject.kind == &kind_capi_machine
                                           ? store_find(scene->brief->store, &other->subject)
                                           : NULL;
        if (machine == NULL || !text_is(machine->ref.cluster, scene->cluster->name) ||
            !text_is(object_text(machine, "status.nodeRef.name"), node))
            continue;
        finding_absorb(scene, root_is_vague ? other : root, root_is_vague ? root : other);
        return;
    }
}

static void examine_nodes(struct scene *scene, const struct upgrade *upgrade,
                          struct rollout *rollout)
{
    LIST_EACH (struct step, step, &rollout->steps) {
        struct cause cause;
        bool preloading = text_has(text_lower(scene->arena, step->phase), "preloading");
        if (step->state == STEP_ACTIVE && !preloading &&
            node_is_stuck(scene, upgrade, step, &cause))
            absorb_machine_findings(scene,
                                    rollout_blame(scene, rollout, &rollout->ref, step, &cause),
                                    step->name, cause.general);
    }
}

static bool depends_on(const struct scene *scene, const struct upgrade *upgrade,
                       const struct rollout *other)
{
    if (!text_is(other->ref.cluster, scene->cluster->name))
        return false;
    if (other->ref.kind == &kind_rke_control_plane)
        return text_is(other->ref.namespace, "fleet-local");
    return other->ref.kind == &kind_plan &&
           (text_starts(other->ref.name, upgrade->object->ref.name) ||
            text_is(object_label(store_find(scene->brief->store, &other->ref), upgrade->label),
                    upgrade->object->ref.name));
}

static struct finding *blocker_elsewhere(struct scene *scene, const struct upgrade *upgrade,
                                         const struct rollout *rollout)
{
    struct finding *blocker = NULL;
    LIST_EACH (const struct rollout, other, &scene->report->rollouts) {
        if (!depends_on(scene, upgrade, other))
            continue;
        scene_link(scene, &rollout->ref, &other->ref);
        if (blocker == NULL)
            blocker = rollout_blocker(other);
    }

    /* System services are upgraded through Fleet, and the upgrade waits for each of their Bundles.
     */
    LIST_EACH (struct finding, finding,
               blocker == NULL &&
                       text_is_any(upgrade->phase, "UpgradingSystemServices|ClusterUpgrading")
                   ? &scene->report->findings
                   : NULL) {
        if (finding->subject.kind == &kind_bundle && finding->severity == SEVERITY_ERROR &&
            text_is(finding->subject.cluster, scene->cluster->name))
            return finding;
    }
    return blocker;
}

static const struct object *failed_job(const struct scene *scene, const struct upgrade *upgrade,
                                       const struct rollout *rollout)
{
    LIST_EACH (const struct step, step, &rollout->steps) {
        if (job_failure(job_for(scene, upgrade, step->name)) != NULL)
            return job_for(scene, upgrade, step->name);
    }
    return job_failure(job_for(scene, upgrade, "")) != NULL ? job_for(scene, upgrade, "") : NULL;
}

static void report_failure(struct scene *scene, const struct upgrade *upgrade,
                           struct rollout *rollout, struct finding *root)
{
    struct cause cause = {
        .id = "harvester-upgrade-failed",
        .summary = scene_say(scene, "The upgrade to %s has failed for good: %s", rollout->target,
                             cause_excerpt(scene, text_or(upgrade->failure, "no reason is given"))),
        .advice = "It is never retried. Mend the cause, and start a new upgrade only if no node "
                  "has been upgraded yet; otherwise take a support bundle first.",
        .since = upgrade->since,
    };
    cause_cite(scene, &cause, upgrade->object, "phase Failed: %s", upgrade->failure);

    const struct object *job = failed_job(scene, upgrade, rollout);
    const struct object *pod = last_pod_of(scene, job);
    struct cause of_pod;
    if (root == NULL && pod != NULL && pod_explain(scene, pod, &of_pod)) {
        if (!of_pod.general)
            root = rollout_blame(scene, rollout, &rollout->ref,
                                 rollout_step(rollout, job_node(job)), &of_pod);
        cause.because = finding_summary(
            scene->arena, &(struct finding){.summary = of_pod.summary, .subject = job->ref});
        LIST_EACH (const struct evidence, evidence, of_pod.general ? &of_pod.evidence : NULL)
            list_push(&cause.evidence, scene->arena, evidence);
    }

    struct finding *finding = rollout_blame(scene, rollout, &rollout->ref, NULL, &cause);
    LIST_EACH (const struct step, step, &rollout->steps) {
        if (step->state == STEP_FAILED)
            list_push(&finding->nodes, scene->arena, step->name);
    }
    if (root != NULL)
        finding_absorb(scene, root, finding);
}

static void examine_phase(struct scene *scene, const struct upgrade *upgrade,
                          struct rollout *rollout)
{
    const struct object *job = job_for(scene, upgrade, "");
    const struct object *pod = job_succeeded(job) ? NULL : last_pod_of(scene, job);
    struct cause cause;
    if (pod != NULL && pod_cannot_start(scene, pod, &cause)) {
        rollout_blame(scene, rollout, &rollout->ref, NULL, &cause);
        return;
    }

    /* Preloading and upgrading take their time for each node, and are judged node by node. */
    int64_t since = upgrade->since;
    LIST_EACH (const struct step, step, &rollout->steps) {
        since = clock_later(
            since,
            clock_later(step->since, condition_time(object_condition(
                                         scene_find(scene, &kind_node, "", step->name), "Ready"))));
        if (step->state == STEP_ACTIVE)
            return;
    }
    cause = (struct cause){.since = since, .rule = scene_limit_text(scene, LIMIT_PHASE)};
    if (!scene_overdue(scene, since, LIMIT_PHASE))
        return;
    explain_hang(
        scene, pod,
        scene_say(scene, "The upgrade stays in phase %s", text_or(upgrade->phase, "(none)")),
        &cause);
    if (text_is(cause.id, "machine-stuck") && pod != NULL)
        cause.id = "job-stalled";
    cause_cite(scene, &cause, upgrade->object, "phase %s since %s", upgrade->phase,
               clock_format(scene->arena, upgrade->since));
    rollout_blame(scene, rollout, &rollout->ref, NULL, &cause);
}

static bool is_paused_by_hand(const struct rollout *rollout)
{
    bool paused = false;
    LIST_EACH (const struct step, step, &rollout->steps)
        paused |= text_ends(step->phase, "aused");
    return paused && rollout_count(rollout, STEP_ACTIVE) == 0;
}

static void survey_upgrade(struct scene *scene, const struct upgrade *upgrade, bool latest)
{
    const struct object *object = upgrade->object;
    struct rollout *rollout =
        rollout_new(scene, "harvester", object,
                    text_or(object_text(object, "spec.version"),
                            object_text(object, "status.releaseMetadata.harvester")));
    rollout->state = upgrade->succeeded ? ROLLOUT_COMPLETE : ROLLOUT_PROGRESSING;
    rollout->state = upgrade->failed ? ROLLOUT_FAILED : rollout->state;
    rollout->note = upgrade->succeeded ? NULL : upgrade->phase;
    if (latest && !upgrade->succeeded) {
        scene_need(scene, (struct query){.kind = &kind_job,
                                         .namespace = JOB_NAMESPACE,
                                         .labels = upgrade->label});
        scene_need(scene, (struct query){.kind = &kind_pod,
                                         .namespace = JOB_NAMESPACE,
                                         .labels = upgrade->label});
    }
    add_steps(scene, upgrade, rollout);

    /* A failure that a later upgrade has followed is history. */
    if (upgrade->succeeded || !latest)
        return;
    if (upgrade->failed) {
        report_failure(scene, upgrade, rollout, blocker_elsewhere(scene, upgrade, rollout));
        return;
    }
    examine_nodes(scene, upgrade, rollout);
    struct finding *blocker = blocker_elsewhere(scene, upgrade, rollout);
    if (rollout_blocker(rollout) != NULL)
        return;
    if (is_paused_by_hand(rollout))
        rollout->state = ROLLOUT_PAUSED;
    else if (blocker != NULL)
        rollout_wait_on(scene, rollout, blocker,
                        scene_say(scene, "%s waits for it, in phase %s",
                                  ref_describe(scene->arena, &object->ref), upgrade->phase));
    else
        examine_phase(scene, upgrade, rollout);
}

void harvester_relate(struct scene *scene)
{
    scene_need(scene, (struct query){.kind = &kind_upgrade});
    scene_need(scene, (struct query){.kind = &kind_upgrade_plan});
    struct list upgrades = upgrades_in(scene->arena, scene->cluster);
    LIST_EACH (const struct upgrade, upgrade, &upgrades)
        survey_upgrade(scene, upgrade, upgrade == list_last(&upgrades));
    skip_files_examine(scene, &upgrades);
}
