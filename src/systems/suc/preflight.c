/* What will block a Plan that has nodes still to do, or that has not been applied yet. */
#include "suc.h"

#include "midwatch/base/text.h"
#include "midwatch/base/version.h"
#include "midwatch/diagnose/drain.h"
#include "midwatch/diagnose/nodes.h"

struct forecast {
    struct scene *scene;
    const struct object *plan;
    /* NULL for a Plan that has not been applied. */
    struct rollout *rollout;
    /* Those that it has yet to upgrade. */
    struct list nodes;
};

static void predict(const struct forecast *forecast, const struct object *node, struct cause *cause)
{
    rollout_predict(forecast->scene, forecast->rollout, &forecast->plan->ref,
                    node != NULL ? node->ref.name : NULL, cause);
}

static bool any_plan_takes(struct scene *scene, const struct list *plans, const struct object *node,
                           const char *version)
{
    LIST_EACH (const struct object, plan, plans) {
        if (plan_selects(plan, node) && plan_upgrades_kubernetes(plan) &&
            version_compare(plan_target(scene->arena, plan), version) >= 0)
            return true;
    }
    return false;
}

static void predict_versions(const struct forecast *forecast, const struct object *node)
{
    struct scene *scene = forecast->scene;
    const char *target = plan_target(scene->arena, forecast->plan);
    struct version have;
    struct version want;
    if (!plan_upgrades_kubernetes(forecast->plan) || !version_parse(node_version(node), &have) ||
        !version_parse(target, &want))
        return;

    struct cause cause = {.id = "version-skew", .actions = "edit-plan"};
    const struct object *server = nodes_oldest_server(scene_objects(scene, &kind_node));
    struct version servers = {0};
    version_parse(node_version(server), &servers);
    bool servers_upgraded =
        any_plan_takes(scene, scene_objects(scene, &kind_plan), server, target) ||
        any_plan_takes(scene, &scene->brief->drafts, server, target);

    if (version_compare(node_version(node), target) > 0) {
        cause.id = "downgrade-refused";
        cause.summary = scene_say(scene, "%s would be a downgrade for {nodes}, which run %s",
                                  target, node_version(node));
        cause.advice = "Name the running version or a later one.";
    } else if (node_is_control_plane(node) && want.minor > have.minor + 1) {
        cause.summary = scene_say(scene,
                                  "Going from %s to %s on {nodes} skips a minor version, which a "
                                  "control plane may not do",
                                  node_version(node), target);
        cause.advice = "Upgrade one minor version at a time.";
    } else if (server != NULL && !node_is_control_plane(node) && want.minor > servers.minor &&
               !servers_upgraded) {
        cause.summary = scene_say(
            scene, "%s would make the kubelet on {nodes} newer than the control plane, at %s",
            target, node_version(server));
        cause.advice = "Upgrade the control plane first.";
    } else {
        return;
    }
    cause.likeness = cause.advice;
    cause_cite(scene, &cause, node, "kubeletVersion %s", node_version(node));
    predict(forecast, node, &cause);
}

/* A worker that no Plan takes along may end up more than three minor versions behind. */
static void predict_stragglers(const struct forecast *forecast)
{
    struct scene *scene = forecast->scene;
    struct version want;
    bool upgrades_servers = false;
    LIST_EACH (const struct object, node, &forecast->nodes)
        upgrades_servers |= node_is_control_plane(node);
    if (!upgrades_servers || !plan_upgrades_kubernetes(forecast->plan) ||
        !version_parse(plan_target(scene->arena, forecast->plan), &want))
        return;

    LIST_EACH (const struct object, node, scene_objects(scene, &kind_node)) {
        struct version have;
        if (node_is_control_plane(node) || !version_parse(node_version(node), &have) ||
            want.minor - have.minor <= kubelet_skew_allowed(have.minor))
            continue;
        struct cause cause = {
            .id = "version-skew",
            .summary = scene_say(
                scene, "The kubelet on {nodes} would be too far behind a control plane at %s",
                plan_target(scene->arena, forecast->plan)),
            .advice = "Bring those nodes up to the control plane's present version first.",
            .likeness = "behind",
        };
        cause_cite(scene, &cause, node, "kubeletVersion %s", node_version(node));
        predict(forecast, node, &cause);
    }
}

/* From v0.19 a Windows pod is made HostProcess when the Plan has no context of its own. */
static bool controller_adds_hostprocess(struct scene *scene, const struct object *plan)
{
    return object_at(plan, "spec.upgrade.securityContext") == NULL &&
           version_compare(controller_version(scene, plan), "0.18.999") > 0;
}

static void predict_windows(const struct forecast *forecast, const struct object *node)
{
    struct scene *scene = forecast->scene;
    if (!node_is_windows(node) ||
        doc_true(forecast->plan->doc, "spec.upgrade.securityContext.windowsOptions.hostProcess") ||
        controller_adds_hostprocess(scene, forecast->plan))
        return;
    struct cause cause = {
        .id = "windows-not-hostprocess",
        .summary =
            "The pods on {nodes} will run without hostProcess, and so without reach to the host",
        .advice = "Give the Plan spec.upgrade.securityContext.windowsOptions with hostProcess: "
                  "true and runAsUserName: " SYSTEM_ACCOUNT ".",
        .actions = "fix-windows-context",
    };
    cause_cite(scene, &cause, forecast->plan,
               "no spec.upgrade.securityContext.windowsOptions.hostProcess");
    predict(forecast, node, &cause);
}

static void predict_for_node(const struct forecast *forecast, const struct object *node)
{
    struct scene *scene = forecast->scene;
    const char *taints = plan_untolerated_taints(scene->arena, forecast->plan, node);
    if (taints != NULL) {
        struct cause cause = {
            .id = "pod-unschedulable",
            .summary = scene_say(
                scene,
                "The pod for {nodes} will not be scheduled: the Plan does not tolerate taint %s",
                taints),
            .advice = "Add a toleration to the Plan's spec.tolerations, or remove the taint.",
            .actions = "edit-plan",
            .likeness = taints,
        };
        cause_cite(scene, &cause, node, "taint %s", taints);
        predict(forecast, node, &cause);
    }
    node_predict_down(scene, forecast->rollout, &forecast->plan->ref, node);
    predict_versions(forecast, node);
    predict_windows(forecast, node);
}

static void predict_missing(const struct forecast *forecast, const struct kind *kind,
                            const char *name, const char *id)
{
    struct scene *scene = forecast->scene;
    enum sight sight = SIGHT_SYNCING;
    struct query query = {.kind = kind, .namespace = forecast->plan->ref.namespace};
    if (text_empty(name) || scene_need_one(scene, query, name, &sight) != NULL ||
        sight != SIGHT_LIVE)
        return;
    struct cause cause = {
        .id = id,
        .summary = scene_say(scene, "The Plan names %s %s, which does not exist in namespace %s",
                             kind->name, name, query.namespace),
        .advice = "Create it, or correct the name.",
        .actions = "edit-plan",
        .likeness = name,
    };
    cause_cite(scene, &cause, forecast->plan, "it needs %s %s", kind->name, name);
    predict(forecast, NULL, &cause);
}

static void predict_for_namespace(const struct forecast *forecast)
{
    struct scene *scene = forecast->scene;
    const struct object *plan = forecast->plan;
    DOC_EACH (secret, object_at(plan, "spec.secrets"))
        predict_missing(forecast, &kind_secret, doc_text(secret, "name"), "secret-missing");
    DOC_EACH (source, object_at(plan, "spec.upgrade.envFrom")) {
        if (!doc_true(source, "secretRef.optional"))
            predict_missing(forecast, &kind_secret, doc_text(source, "secretRef.name"),
                            "secret-missing");
    }
    predict_missing(forecast, &kind_account, object_text(plan, "spec.serviceAccountName"),
                    "pod-refused");

    const struct object *namespace =
        scene_need_one(scene, (struct query){.kind = &kind_namespace}, plan->ref.namespace, NULL);
    const char *level = object_label(namespace, "pod-security.kubernetes.io/enforce");
    if (text_is_any(level, "baseline|restricted")) {
        struct cause cause = {
            .id = "pod-refused",
            .summary = scene_say(scene,
                                 "PodSecurity will refuse the pods: namespace %s enforces %s, and "
                                 "they need the host",
                                 plan->ref.namespace, level),
            .advice = "Label the namespace pod-security.kubernetes.io/enforce=privileged.",
        };
        cause_cite(scene, &cause, namespace, "label pod-security.kubernetes.io/enforce=%s", level);
        predict(forecast, NULL, &cause);
    }

    const struct cause *down = controller_fault(scene, plan);
    if (down != NULL)
        predict(forecast, NULL, arena_copy(scene->arena, down, sizeof *down));
}

static void predict_pruning(const struct forecast *forecast)
{
    struct scene *scene = forecast->scene;
    struct list paths = {0};
    DOC_EACH (field, object_at(forecast->plan, "spec")) {
        list_push(&paths, scene->arena, scene_say(scene, "spec.%s", doc_key(field)));
        DOC_EACH (inner, doc_type(field) == DOC_OBJECT ? field : NULL)
            list_push(&paths, scene->arena,
                      scene_say(scene, "spec.%s.%s", doc_key(field), doc_key(inner)));
    }
    LIST_EACH (const struct object, node, &forecast->nodes) {
        if (node_is_windows(node))
            list_push_new_text(&paths, scene->arena, "spec.upgrade.securityContext");
    }
    const char *pruned = definition_lacks(scene, &paths);
    if (pruned != NULL) {
        struct cause cause = definition_cause(scene, pruned);
        cause.severity = SEVERITY_ERROR;
        predict(forecast, NULL, &cause);
    }
}

static void predict_selection(const struct forecast *forecast)
{
    struct scene *scene = forecast->scene;
    struct cause cause = {.id = "selects-no-node",
                          .summary =
                              "The Plan will upgrade nothing: its concurrency is 0 or not set",
                          .advice = "Set spec.concurrency."};
    if (forecast->nodes.count > 0 && doc_integer(forecast->plan->doc, "spec.concurrency", 0) <= 0)
        cause_cite(scene, &cause, forecast->plan, "spec.concurrency is not above 0");
    else if (forecast->nodes.count > 0 ||
             scene_need(scene, (struct query){.kind = &kind_node}) != SIGHT_LIVE ||
             !selection_is_faulty(scene, forecast->plan, &cause))
        return;
    predict(forecast, NULL, &cause);
}

static void forecast_plan(struct scene *scene, const struct object *plan, struct rollout *rollout)
{
    struct forecast forecast = {.scene = scene, .plan = plan, .rollout = rollout};
    const char *label = plan_done_label(scene->arena, plan->ref.name);
    const char *hash =
        rollout != NULL ? text_or(object_text(plan, "status.latestHash"), DISABLED) : DISABLED;
    struct list names = {0};
    LIST_EACH (const struct object, node, scene_objects(scene, &kind_node)) {
        const char *mark = object_label(node, label);
        bool in_flight =
            rollout != NULL && doc_find(object_at(plan, "status.applying"), "",
                                        object_label(node, "kubernetes.io/hostname")) != NULL;
        if (plan_selects(plan, node) && !text_is(mark, DISABLED) && !text_is(mark, hash) &&
            !in_flight) {
            list_push(&forecast.nodes, scene->arena, node);
            list_push(&names, scene->arena, node->ref.name);
        }
    }
    struct cause invalid = {0};
    if (rollout == NULL && plan_is_invalid(scene, plan, true, &invalid))
        predict(&forecast, NULL, &invalid);
    else if (rollout == NULL)
        predict_selection(&forecast);
    if (forecast.nodes.count == 0)
        return;

    LIST_EACH (const struct object, node, &forecast.nodes)
        predict_for_node(&forecast, node);
    predict_stragglers(&forecast);
    predict_for_namespace(&forecast);
    predict_pruning(&forecast);
    if (plan_drains(plan) && !doc_true(plan->doc, "spec.drain.disableEviction"))
        drain_predict(scene, rollout, &plan->ref, &names,
                      object_at(plan, "spec.drain.podSelector"));
}

void suc_preflight(struct scene *scene)
{
    struct list replaced = {0};
    /* A file is tried against the first cluster; the others are there to be read. */
    const struct cluster *first = list_at(&scene->brief->store->clusters, 0);
    LIST_EACH (const struct object, draft, &scene->brief->drafts) {
        if (!is_plan(draft) || first == NULL || scene->cluster != first)
            continue;
        struct object *placed = arena_copy(scene->arena, draft, sizeof *draft);
        placed->ref.cluster = scene->cluster->name;
        placed->ref.namespace =
            text_or(draft->ref.namespace, text_or(scene->cluster->details.namespace, "default"));
        list_push(&replaced, scene->arena,
                  key_of(scene->arena, placed->ref.namespace, placed->ref.name));
        forecast_plan(scene, placed, NULL);
    }
    LIST_EACH (const struct object, plan, scene_objects(scene, &kind_plan)) {
        if (!list_has_text(&replaced, plan->key))
            forecast_plan(scene, plan, report_rollout(scene->report, &plan->ref));
    }
}
