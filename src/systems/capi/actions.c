#include "capi.h"

#include "midwatch/base/text.h"
#include "midwatch/doc/edit.h"
#include "midwatch/model/selector.h"

#define REMEDIATE_ANNOTATION "cluster.x-k8s.io/remediate-machine"

static bool can_pause(const struct object *object)
{
    const struct kind *kind = object->ref.kind;
    return kind == &kind_capi_cluster || kind == &kind_capi_deployment ||
           kind == &kind_kubeadm_control_plane || kind == &kind_rke_control_plane;
}

static bool is_machine(const struct object *object)
{
    return object->ref.kind == &kind_capi_machine;
}

static void prepare_pause(struct draft *draft)
{
    const struct kind *kind = draft->order->target.kind;
    const struct doc *live = draft_read_target(draft);
    if (live == NULL)
        return;
    if (group_paused_by(&(struct object){.doc = live}, NULL) != NULL)
        draft_refuse(draft, "it is already paused");

    const struct doc *patch =
        draft_metadata_patch(draft, NULL, "annotations", PAUSED_ANNOTATION, "true");
    if (kind == &kind_capi_cluster || kind == &kind_capi_deployment)
        patch = edit_set(draft->arena, NULL, "spec.paused",
                         edit_scalar(draft->arena, DOC_BOOL, "true"));
    draft->proposal.reversible = true;
    draft_patch(draft, kind, live, patch);
    if (kind == &kind_capi_deployment)
        draft_tell(draft, "The rollout stops. Machines that are being made or deleted go on, and "
                          "so does scaling.");
    else
        draft_warn(draft, "Its controller does nothing at all while it is paused: unhealthy "
                          "Machines are not replaced, and its status freezes.");
    if (doc_get(doc_at(live, "metadata.labels"), "topology.cluster.x-k8s.io/owned") != NULL &&
        kind != &kind_capi_cluster)
        draft_warn(draft, "A ClusterClass owns it, and may overwrite this.");
}

static void prepare_resume(struct draft *draft)
{
    const struct ref *target = &draft->order->target;
    const struct doc *live = draft_read_target(draft);
    if (live == NULL)
        return;
    struct object fresh = {.doc = live};
    const struct object *cluster =
        store_find(draft->store, &(struct ref){target->cluster, &kind_capi_cluster,
                                               target->namespace, capi_cluster_name(&fresh)});
    bool cluster_paused =
        target->kind != &kind_capi_cluster && group_paused_by(NULL, cluster) != NULL;
    if (group_paused_by(&fresh, NULL) == NULL)
        draft_refuse(draft, "it is not paused%s",
                     cluster_paused ? " itself; resume its Cluster" : "");

    const struct doc *patch = NULL;
    if (doc_true(live, "spec.paused"))
        patch = edit_set(draft->arena, NULL, "spec.paused",
                         edit_scalar(draft->arena, DOC_BOOL, "false"));
    if (object_has_annotation(&fresh, PAUSED_ANNOTATION))
        patch = draft_metadata_patch(draft, patch, "annotations", PAUSED_ANNOTATION, NULL);
    draft->proposal.reversible = true;
    draft_patch(draft, target->kind, live, patch);
    draft_warn(draft, "%s",
               cluster_paused ? "Its Cluster is paused too, so nothing moves yet."
                              : "Outdated Machines are drained and upgraded or replaced at once. "
                                "Make sure that no `clusterctl move` or backup is running.");
}

static bool is_windows(const struct object *machine)
{
    return text_is(object_text(machine, "status.nodeInfo.operatingSystem"), "windows") ||
           text_is(object_label(machine, "cattle.io/os"), "windows");
}

/* The name of what would make another, or "". */
static const char *replacer(const struct object *machine)
{
    return text_or(object_owner(machine, "MachineSet"),
                   text_or(object_owner(machine, "KubeadmControlPlane"), ""));
}

/* Refuses what neither way of replacing a Machine may do. The siblings are read afresh. */
static void guard_replacement(struct draft *draft, const struct object *machine)
{
    const struct ref *target = &draft->order->target;
    const char *cluster_name = capi_cluster_name(machine);
    struct list siblings =
        draft_list_as(draft, &kind_capi_machine, object_text(machine, "apiVersion"),
                      target->namespace, draft_say(draft, CLUSTER_LABEL "=%s", cluster_name));
    size_t servers = 0;
    size_t working_servers = 0;
    size_t working_windows = 0;
    const char *leaving_server = NULL;
    LIST_EACH (const struct doc, raw, &siblings) {
        struct object sibling = {.ref = {target->cluster, target->kind, target->namespace,
                                         doc_text(raw, "metadata.name")},
                                 .doc = raw};
        if (text_is(sibling.ref.name, target->name))
            continue;
        if (object_deleting(&sibling) || object_has_annotation(&sibling, REMEDIATE_ANNOTATION)) {
            if (machine_is_control_plane(&sibling))
                leaving_server = sibling.ref.name;
            continue;
        }
        bool works = machine_is_ready(draft->store, &sibling) &&
                     capi_condition_among(draft->arena, &sibling,
                                          "APIServerPodHealthy EtcdMemberHealthy", "False") == NULL;
        servers += machine_is_control_plane(&sibling);
        working_servers += machine_is_control_plane(&sibling) && works;
        working_windows += is_windows(&sibling) && works;
    }

    const struct object *cluster =
        store_find(draft->store, &(struct ref){target->cluster, &kind_capi_cluster,
                                               target->namespace, cluster_name});
    if (machine_is_control_plane(machine) && working_servers == 0)
        draft_refuse(draft, "it is the last control-plane Machine that works or could");
    else if (machine_is_control_plane(machine) && leaving_server != NULL)
        draft_refuse(draft,
                     "control-plane Machine %s is being replaced; etcd can spare one at a time",
                     leaving_server);
    else if (machine_is_control_plane(machine) && working_servers <= servers / 2)
        draft_refuse(
            draft,
            "only %zu of the other %zu control-plane Machines work, so etcd would lose its quorum",
            working_servers, servers);
    else if (is_windows(machine) && machine_is_ready(draft->store, machine) && working_windows == 0)
        draft_refuse(draft, "it is the last working Windows Machine");
    else if (group_paused_by(machine, cluster) != NULL)
        draft_refuse(draft,
                     "it or its Cluster is paused, so this would do nothing until that is resumed");
    else if (text_empty(replacer(machine)))
        draft_refuse(draft, "no MachineSet or control plane owns it, so nothing would replace it");
}

static void prepare_remediate(struct draft *draft)
{
    const struct ref *target = &draft->order->target;
    const struct doc *live = draft_read_target(draft);
    if (live == NULL)
        return;
    struct object machine = {.ref = *target, .doc = live};
    guard_replacement(draft, &machine);

    bool checked = draft->offline;
    struct list checks = draft_list_as(draft, &kind_health_check, doc_text(live, "apiVersion"),
                                       target->namespace, "");
    LIST_EACH (const struct doc, check, &checks)
        checked |=
            text_is(doc_text(check, "spec.clusterName"), capi_cluster_name(&machine)) &&
            selector_matches(doc_at(check, "spec.selector"), doc_at(live, "metadata.labels"));
    if (!checked)
        draft_refuse(draft, "no MachineHealthCheck selects it, so this would do nothing");
    else if (object_has_annotation(&machine, "cluster.x-k8s.io/skip-remediation"))
        draft_refuse(draft,
                     "it is annotated cluster.x-k8s.io/skip-remediation, so this would do nothing");
    else if (object_has_annotation(&machine, REMEDIATE_ANNOTATION))
        draft_refuse(draft, "it is already marked for remediation");

    draft_patch(draft, &kind_capi_machine, live,
                draft_metadata_patch(draft, NULL, "annotations", REMEDIATE_ANNOTATION, ""));
    draft_warn(draft, "Its owner drains it, destroys its VM and makes another, when its own safety "
                      "checks allow.");
}

static void prepare_delete(struct draft *draft)
{
    const struct doc *live = draft_read_target(draft);
    if (live == NULL)
        return;
    struct object machine = {.ref = draft->order->target, .doc = live};
    guard_replacement(draft, &machine);

    draft_delete(draft, &kind_capi_machine, live);
    draft_warn(draft,
               "Its node is drained and its VM destroyed. %s makes another from the same template.",
               replacer(&machine));
    if (machine_is_control_plane(&machine))
        draft_warn(draft, "For a control plane, remediate-machine is safer: it checks etcd first.");
}

const struct action action_pause_machines = {.id = "pause",
                                             .title = "pause the rollout of Machines",
                                             .applies = can_pause,
                                             .prepare = prepare_pause};
const struct action action_resume_machines = {.id = "resume",
                                              .title = "resume the rollout of Machines",
                                              .applies = can_pause,
                                              .prepare = prepare_resume};
const struct action action_remediate_machine = {.id = "remediate-machine",
                                                .title =
                                                    "have its health check replace the Machine",
                                                .applies = is_machine,
                                                .destructive = true,
                                                .prepare = prepare_remediate};
const struct action action_delete_capi_machine = {.id = "delete-machine",
                                                  .title =
                                                      "delete the Machine, to have it replaced",
                                                  .applies = is_machine,
                                                  .destructive = true,
                                                  .prepare = prepare_delete};
