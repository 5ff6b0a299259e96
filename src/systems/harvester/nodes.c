/* A node that stays in one step of its upgrade. */
#include "harvester.h"

#include "midwatch/base/text.h"
#include "midwatch/diagnose/drain.h"
#include "midwatch/diagnose/logs.h"
#include "midwatch/diagnose/nodes.h"
#include "midwatch/diagnose/pods.h"

static void blame_virtual_machines(struct scene *scene, const char *node, struct cause *cause)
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
        return;
    cause->id = "drain-blocked";
    cause->general = false;
    cause->summary =
        scene_say(scene, "Draining {nodes} is blocked: VM %s has neither migrated nor shut down",
                  list_phrase(&names, scene->arena));
    cause->advice = "Migrate the VM by hand, or shut it down; the upgrade then goes on by itself.";
}

void upgrade_explain_hang(struct scene *scene, const struct object *pod, const char *what,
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

static bool pod_is_stuck(struct scene *scene, const struct object *job, const struct object *pod,
                         struct cause *cause)
{
    enum {
        FAILURES_THAT_MAKE_A_PATTERN = 3
    };
    if (object_count(job, "status.failed", 0) >= FAILURES_THAT_MAKE_A_PATTERN)
        return pod_explain(scene, pod, cause);
    return pod_cannot_start(scene, pod, cause);
}

static bool takes_too_long(struct scene *scene, const struct upgrade *upgrade,
                           const struct rollout *rollout, const struct step *step,
                           struct cause *cause)
{
    *cause =
        (struct cause){.since = step->since, .rule = scene_limit_text(scene, LIMIT_NODE_UPGRADE)};
    if (step->since != 0)
        return scene_overdue(scene, step->since, LIMIT_NODE_UPGRADE);

    /* Without its Job, only the phase's start is known. Each node before it is given its time. */
    cause->since = upgrade->since + rollout->done * scene->brief->config->limits[LIMIT_PHASE];
    cause->rule = scene_limit_text(scene, LIMIT_PHASE);
    return upgrade->since != 0 && scene_overdue(scene, cause->since, LIMIT_PHASE);
}

static bool node_is_stuck(struct scene *scene, const struct upgrade *upgrade,
                          const struct rollout *rollout, const struct step *step,
                          struct cause *cause)
{
    const struct object *job = upgrade_job(scene, upgrade, step->name);
    const struct object *pod = job_last_pod(scene, job);
    const struct container *running = pod_running_container(scene, pod);
    if (running != NULL)
        pod_log(scene, pod, running, LOG_RUNNING);
    if (pod != NULL && pod_is_stuck(scene, job, pod, cause))
        return true;
    if (!takes_too_long(scene, upgrade, rollout, step, cause))
        return false;
    if (node_stays_down(scene, scene_find(scene, &kind_node, "", step->name), cause))
        return true;

    cause_cite(scene, cause, upgrade->object, "node %s: %s", step->name, step->phase);
    upgrade_explain_hang(scene, pod, scene_say(scene, "{nodes} stays at %s", step->phase), cause);
    bool waits_for_volume = text_has(text_lower(scene->arena, cause->summary), "volume");
    if (text_is_any(step->phase, "Pre-draining|PreDraining") && !waits_for_volume)
        blame_virtual_machines(scene, step->name, cause);
    else if (text_is_any(step->phase, "Pre-drained|PreDrained"))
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

        /* The Machine and the node are one host under two names, so the root keeps its own. */
        struct finding *kept = root_is_vague ? other : root;
        size_t names = kept->nodes.count;
        finding_absorb(scene, kept, root_is_vague ? root : other);
        kept->nodes.count = names;
        return;
    }
}

void upgrade_examine_nodes(struct scene *scene, const struct upgrade *upgrade,
                           struct rollout *rollout)
{
    LIST_EACH (struct step, step, &rollout->steps) {
        struct cause cause;
        bool preloading = text_has(text_lower(scene->arena, step->phase), "preloading");
        if (step->state != STEP_ACTIVE || preloading ||
            !node_is_stuck(scene, upgrade, rollout, step, &cause))
            continue;
        struct finding *finding = rollout_blame(scene, rollout, &rollout->ref, step, &cause);
        absorb_machine_findings(scene, finding, step->name, cause.general);
    }
}
