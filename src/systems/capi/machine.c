/* The stage at which one Machine hangs. */
#include "capi.h"

#include "midwatch/base/clock.h"
#include "midwatch/base/text.h"
#include "midwatch/base/version.h"
#include "midwatch/diagnose/drain.h"
#include "midwatch/diagnose/pods.h"

#define KCP_HOOK "pre-terminate.delete.hook.machine.cluster.x-k8s.io/kcp-cleanup"

/* A provider's refusal is more telling than the stage at which it struck. */
static void prefer_signature(struct scene *scene, const char *message, struct cause *cause)
{
    struct cause known = *cause;
    if (cause_recognise(scene, &known, message) && !known.transient)
        *cause = known;
}

static bool has_failed(struct scene *scene, const struct object *machine, struct cause *cause)
{
    const struct doc *status = object_at(machine, "status");
    const char *message = text_or(doc_text(status, "failureMessage"),
                                  doc_text(status, "deprecated.v1beta1.failureMessage"));
    const char *reason = text_or(doc_text(status, "failureReason"),
                                 doc_text(status, "deprecated.v1beta1.failureReason"));
    if ((text_empty(message) && text_empty(reason) &&
         !text_is(doc_text(status, "phase"), "Failed")) ||
        machine_is_ready(scene->brief->store, machine))
        return false;
    cause->id = "machine-failed";
    cause->summary =
        scene_say(scene, "Machine {nodes} has failed: %s",
                  cause_excerpt(scene, text_or(message, text_or(reason, "no reason is given"))));
    cause->advice = "Mend the template or the provider first, or its replacement fails too; then "
                    "replace the Machine.";
    cause->actions = machine_is_control_plane(machine) ? "remediate-machine" : "delete-machine";
    cause->likeness = cause_likeness(scene, message, NULL);
    cause_cite(scene, cause, machine, "%s: %s", text_or(reason, "phase Failed"), message);
    prefer_signature(scene, message, cause);
    return true;
}

void machine_explain_drain(struct scene *scene, const struct object *machine, const char *said,
                           struct cause *cause)
{
    const struct object *node = machine_node(scene->brief->store, machine);
    const struct cluster *management = scene->cluster;
    if (node != NULL)
        scene_enter(scene, store_cluster(scene->brief->store, node->ref.cluster));
    drain_explain(scene, node != NULL ? node->ref.name : "", said, cause);
    if (node != NULL && !node_is_ready(node))
        cause_cite_condition(scene, cause, node, object_condition(node, "Ready"));
    scene_enter(scene, management);
    cause_cite(scene, cause, machine, "its node is %s",
               object_text(machine, "status.nodeRef.name"));
}

static const char *hooks_of(struct scene *scene, const struct object *machine, const char *prefix)
{
    struct list hooks = {0};
    DOC_EACH (annotation, object_at(machine, "metadata.annotations")) {
        if (text_starts(doc_key(annotation), prefix) && !text_is(doc_key(annotation), KCP_HOOK))
            list_push(&hooks, scene->arena, doc_key(annotation));
    }
    return hooks.count > 0 ? list_phrase(&hooks, scene->arena)
                           : "of the control plane, which is removing its etcd member";
}

static void explain_deletion(struct scene *scene, const struct object *machine,
                             const struct doc *stage, struct cause *cause)
{
    const char *what =
        scene_say(scene, "%s %s", doc_text(stage, "type"), doc_text(stage, "reason"));
    cause->id = "machine-deletion-blocked";
    cause->likeness = what;
    if (text_has(what, "Hook")) {
        const char *prefix =
            text_has(what, "PreDrain") ? "pre-drain.delete.hook." : "pre-terminate.delete.hook.";
        cause->summary = scene_say(scene, "Deleting Machine {nodes} waits for the hook %s",
                                   hooks_of(scene, machine, prefix));
        cause->advice = "Repair the controller that owns the hook. Remove its annotation by hand "
                        "only if that controller is gone for good.";
    } else if (text_has(what, "VolumeDetach")) {
        cause->summary =
            "Deleting Machine {nodes} waits for volumes to detach from its node; the drain is over";
        cause->advice =
            "Find what still mounts them, often a DaemonSet's pod, or repair the CSI driver. The "
            "annotation machine.cluster.x-k8s.io/exclude-wait-for-node-volume-detach skips the "
            "wait, at the risk of data.";
        const struct object *node = machine_node(scene->brief->store, machine);
        DOC_EACH (volume, object_at(node, "status.volumesAttached"))
            cause_cite(scene, cause, node, "volume still attached: %s", doc_text(volume, "name"));
    } else {
        cause->summary = scene_say(scene, "Deleting Machine {nodes} does not finish: %s",
                                   cause_excerpt(scene, text_or(doc_text(stage, "message"),
                                                                text_or(doc_text(stage, "reason"),
                                                                        "no stage is reported"))));
        cause->advice = "Read the infrastructure provider's log. Never remove the Machine's "
                        "finalizer: that orphans the VM.";
        prefer_signature(scene, doc_text(stage, "message"), cause);
    }
}

static bool deletion_hangs(struct scene *scene, const struct object *machine, struct cause *cause)
{
    const struct doc *stage = capi_condition_among(scene->arena, machine, "Deleting", "True");
    if (stage == NULL)
        stage = capi_condition_among(
            scene->arena, machine,
            "PreDrainDeleteHookSucceeded DrainingSucceeded VolumeDetachSucceeded "
            "PreTerminateDeleteHookSucceeded InfrastructureReady",
            "False");
    cause->since =
        clock_earlier(doc_time(machine->doc, "metadata.deletionTimestamp"), condition_time(stage));
    cause_cite_condition(scene, cause, machine, stage);

    const struct object *event = scene_last_event(scene, machine, "FailedDrainNode");
    const char *said =
        scene_say(scene, "%s %s", doc_text(stage, "message"), object_text(event, "message"));
    bool draining = text_starts(doc_text(stage, "reason"), "Draining");
    enum limit limit = draining && drain_text_shows_block(said) ? LIMIT_DRAIN : LIMIT_DELETION;
    cause->rule = scene_limit_text(scene, limit);
    if (!scene_overdue(scene, cause->since, limit))
        return false;
    if (draining) {
        cause_cite_event(scene, cause, event);
        machine_explain_drain(scene, machine, said, cause);
    } else {
        explain_deletion(scene, machine, stage, cause);
    }
    return true;
}

static bool never_joins(struct scene *scene, const struct object *machine, struct cause *cause)
{
    const struct doc *waiting = capi_condition_among(
        scene->arena, machine, "BootstrapConfigReady BootstrapReady InfrastructureReady", "False");
    bool has_vm = text_is(object_text(machine, "status.phase"), "Provisioned") ||
                  doc_true(machine->doc, "status.infrastructureReady") ||
                  doc_true(machine->doc, "status.initialization.infrastructureProvisioned");
    const struct doc *check = capi_condition(machine, "HealthCheckSucceeded");
    bool timed_out = text_is(doc_text(check, "reason"), "NodeStartupTimeout");
    enum limit limit = has_vm ? LIMIT_JOIN : LIMIT_PROVISION;
    cause->rule = timed_out ? "its health check gave up waiting for the node"
                            : scene_limit_text(scene, limit);
    if (!timed_out && !scene_overdue(scene, cause->since, limit))
        return false;

    cause_cite(scene, cause, machine, "phase %s since %s, with no node",
               text_or(object_text(machine, "status.phase"), "(none)"),
               clock_format(scene->arena, cause->since));
    cause_cite_condition(scene, cause, machine, timed_out ? check : NULL);
    if (has_vm) {
        cause->id = "machine-not-joined";
        cause->summary = "Machine {nodes} has a VM, but no Node has joined from it";
        cause->advice = "The cause is on the host: read its console, "
                        "/var/log/cloud-init-output.log and `journalctl -u kubelet`. If the Node "
                        "exists, compare its providerID with the Machine's.";
        cause_cite_condition(scene, cause, machine, capi_condition(machine, "NodeHealthy"));
        return true;
    }
    const char *message =
        text_or(doc_text(waiting, "message"),
                text_or(doc_text(waiting, "reason"), "the provider reports nothing"));
    cause->id = "machine-no-infrastructure";
    cause->summary =
        scene_say(scene, "Machine {nodes} gets no VM: %s", cause_excerpt(scene, message));
    cause->advice = "Check the quota, image, free hosts and credentials, and read the log of the "
                    "provider that the condition names.";
    cause->likeness = cause_likeness(scene, message, NULL);
    cause_cite_condition(scene, cause, machine, waiting);
    prefer_signature(scene, message, cause);
    return true;
}

static void cite_static_pod(struct scene *scene, const struct object *machine,
                            const char *component, struct cause *cause)
{
    const struct object *node = machine_node(scene->brief->store, machine);
    if (node == NULL) {
        cause->because =
            "its pods are in the workload cluster; add that with --context to see their logs";
        return;
    }
    const struct cluster *management =
        scene_enter(scene, store_cluster(scene->brief->store, node->ref.cluster));
    struct query query = {.kind = &kind_pod, .namespace = "kube-system", .optional = true};
    const struct object *pod =
        scene_need_one(scene, query, scene_say(scene, "%s-%s", component, node->ref.name), NULL);
    struct cause of_pod;
    if (pod != NULL && pod_explain(scene, pod, &of_pod)) {
        cause->because = finding_summary(
            scene->arena, &(struct finding){.summary = of_pod.summary, .subject = node->ref});
        LIST_EACH (const struct evidence, evidence, &of_pod.evidence)
            list_push(&cause->evidence, scene->arena, evidence);
    }
    scene_enter(scene, management);
}

static bool component_is_down(struct scene *scene, const struct object *machine,
                              struct cause *cause)
{
    /* Each depends on those before it. */
    static const struct {
        const char *condition;
        const char *component;
    } components[] = {
        {"EtcdPodHealthy", "etcd"},
        {"APIServerPodHealthy", "kube-apiserver"},
        {"EtcdMemberHealthy", "etcd"},
        {"ControllerManagerPodHealthy", "kube-controller-manager"},
        {"SchedulerPodHealthy", "kube-scheduler"},
    };
    for (size_t i = 0; i < COUNT_OF(components); i++) {
        const struct doc *condition = capi_condition(machine, components[i].condition);
        if (!condition_is(condition, "False") ||
            !scene_overdue(scene, condition_time(condition), LIMIT_CONTROL_PLANE))
            continue;
        cause->id = "control-plane-unhealthy";
        cause->summary = scene_say(
            scene, "%s is unhealthy on Machine {nodes}, so the control plane's rollout is held: %s",
            components[i].component,
            cause_excerpt(scene,
                          text_or(doc_text(condition, "message"), doc_text(condition, "reason"))));
        cause->advice = "Mend the cause in the control plane's spec, or on the host (crictl ps -a, "
                        "crictl logs). Keep the old Machines: they are what still works.";
        cause->since = condition_time(condition);
        cause->rule = scene_limit_text(scene, LIMIT_CONTROL_PLANE);
        cause->likeness = components[i].component;
        cause_cite_condition(scene, cause, machine, condition);
        cite_static_pod(scene, machine, components[i].component, cause);
        return true;
    }
    return false;
}

static bool node_is_down(struct scene *scene, const struct object *machine, struct cause *cause)
{
    const struct object *node = machine_node(scene->brief->store, machine);
    const struct doc *health =
        capi_condition_among(scene->arena, machine, "NodeReady NodeHealthy", "False");
    if (node != NULL)
        return node_stays_down(scene, node, cause);
    if (health == NULL || !scene_overdue(scene, condition_time(health), LIMIT_NODE_RETURN))
        return false;
    cause->id = "node-not-ready";
    cause->summary = scene_say(
        scene, "The node of Machine {nodes} is not healthy: %s",
        cause_excerpt(scene, text_or(doc_text(health, "message"), doc_text(health, "reason"))));
    cause->advice = "The cause is on the host: read its console and `journalctl -u kubelet`. If it "
                    "is beyond repair, replace the Machine.";
    cause->since = condition_time(health);
    cause->rule = scene_limit_text(scene, LIMIT_NODE_RETURN);
    cause_cite_condition(scene, cause, machine, health);
    return true;
}

static bool runs_another_version(struct scene *scene, const struct object *machine,
                                 struct cause *cause)
{
    const char *kubelet = machine_kubelet(scene->brief->store, machine);
    const char *wanted = object_text(machine, "spec.version");
    if (version_compare(kubelet, wanted) == 0 ||
        !text_is(object_text(machine, "status.phase"), "Running") ||
        !scene_overdue(scene, cause->since, LIMIT_NODE_UPGRADE))
        return false;
    cause->id = "false-completion";
    cause->summary =
        scene_say(scene, "Machine {nodes} counts as %s, but its kubelet is %s", wanted, kubelet);
    cause->advice = "The version comes from the machine image. Point the infrastructure template "
                    "at an image with the wanted version.";
    cause_cite(scene, cause, machine, "spec.version %s, kubeletVersion %s", wanted, kubelet);
    return true;
}

bool machine_examine(struct scene *scene, const struct object *machine, struct cause *cause)
{
    int64_t changed = doc_time(machine->doc, "status.lastUpdated");
    *cause = (struct cause){.since = changed != 0 ? changed : object_created(machine)};
    if (object_deleting(machine))
        return deletion_hangs(scene, machine, cause);
    if (has_failed(scene, machine, cause) || rancher_machine_examine(scene, machine, cause))
        return true;
    if (object_at(machine, "status.nodeRef") == NULL)
        return never_joins(scene, machine, cause);
    return component_is_down(scene, machine, cause) || node_is_down(scene, machine, cause) ||
           runs_another_version(scene, machine, cause);
}

bool rancher_machine_examine(struct scene *scene, const struct object *machine, struct cause *cause)
{
    const struct doc *applied = object_condition(machine, "PlanApplied");
    const struct doc *reconciled = object_condition(machine, "Reconciled");
    const struct doc *stuck = condition_is(applied, "False") ? applied : reconciled;
    const char *message = doc_text(stuck, "message");
    bool draining = text_has(message, "drain") && !text_has(message, "completed");
    enum limit limit =
        stuck == applied || drain_text_shows_block(message) ? LIMIT_DRAIN : LIMIT_NODE_UPGRADE;

    /* These wait for some other Machine, or for one of their own that does not exist yet. */
    bool bystander = object_at(machine, "status.nodeRef") == NULL &&
                     !condition_is(capi_condition(machine, "InfrastructureReady"), "True") &&
                     capi_condition(machine, "InfrastructureReady") != NULL;
    if (stuck == NULL || condition_is(stuck, "True") || bystander ||
        !scene_overdue(scene, condition_time(stuck), limit))
        return false;

    const struct object *node = machine_node(scene->brief->store, machine);
    if (!draining && stuck != applied && node_stays_down(scene, node, cause)) {
        cause_cite_condition(scene, cause, machine, stuck);
        return true;
    }
    cause->since = condition_time(stuck);
    cause->rule = scene_limit_text(scene, limit);
    cause_cite_condition(scene, cause, machine, stuck);
    if (draining) {
        machine_explain_drain(scene, machine, message, cause);
        return true;
    }
    cause->id = "machine-stuck";
    cause->summary = scene_say(scene, "Rancher's Machine {nodes} does not get on: %s",
                               cause_excerpt(scene, message));
    cause->advice =
        scene_say(scene,
                  "The cause is on the host, %s. Run there: journalctl -u rancher-system-agent -u "
                  "'rke2-*' -u 'k3s*' -n 200%s",
                  text_or(object_text(machine, "status.nodeRef.name"), "which has no Node yet"),
                  text_has(message, "probes")
                      ? ". A probe that never passes often means an expired serving certificate."
                      : "");
    cause->likeness = message;
    prefer_signature(scene, message, cause);
    return true;
}
