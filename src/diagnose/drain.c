#include "midwatch/diagnose/drain.h"

#include "midwatch/base/text.h"
#include "midwatch/model/selector.h"

#include <inttypes.h>

/* Each node whose pods are looked at costs a watch. */
enum {
    MOST_NODES_INSPECTED = 8
};

#define BUDGET_ADVICE                                                                              \
    "Give the workload another ready replica or relax its budget; the drain then goes on by "      \
    "itself."

bool drain_text_shows_block(const char *text)
{
    static const char *const signs[] = {
        "disruption budget", "error when evicting",    "cannot delete ",
        "unable to drain",   "failed to drain",        "failed to evict",
        "still not removed", "global timeout reached", "more than one PodDisruptionBudget",
    };
    for (size_t i = 0; i < COUNT_OF(signs); i++) {
        if (text_has(text, signs[i]))
            return true;
    }
    return false;
}

/* The pod that a message names, as NAMESPACE/NAME or NAME; or NULL. */
static const char *named_pod(struct arena *arena, const char *said)
{
    const char *name = text_or(text_after(said, "evicting pods/\""), text_after(said, "pod \""));
    if (name != NULL) {
        const char *namespace =
            text_or(text_after(name, " -n \""), text_or(text_after(name, "in namespace \""), ""));
        return key_of(arena, text_until(arena, namespace, "\""), text_until(arena, name, "\""));
    }
    static const char *const leads[] = {"* Pod ", "* Pods ", "to override): ", "evicting pod "};
    for (size_t i = 0; i < COUNT_OF(leads); i++) {
        if (text_has(said, leads[i]))
            return text_until(arena, text_after(said, leads[i]), ":, ]\n");
    }
    return NULL;
}

static bool is_evicted_by_drain(const struct object *pod)
{
    return !pod_is_finished(pod) && text_empty(object_owner(pod, "DaemonSet")) &&
           !object_has_annotation(pod, "kubernetes.io/config.mirror");
}

static const struct object *closed_budget(const struct scene *scene, const struct object *pod)
{
    LIST_EACH (const struct object, budget, scene_objects(scene, &kind_budget)) {
        bool covers =
            text_is(budget->ref.namespace, pod->ref.namespace) &&
            selector_matches(object_at(budget, "spec.selector"), object_at(pod, "metadata.labels"));
        if (covers && doc_integer(budget->doc, "status.disruptionsAllowed", 0) == 0)
            return budget;
    }
    return NULL;
}

static void cite_budget(struct scene *scene, struct cause *cause, const struct object *budget)
{
    cause_cite(scene, cause, budget,
               "disruptionsAllowed 0, currentHealthy %" PRId64 ", desiredHealthy %" PRId64,
               doc_integer(budget->doc, "status.currentHealthy", 0),
               doc_integer(budget->doc, "status.desiredHealthy", 0));
}

static bool is_named(const struct object *pod, const char *name)
{
    return name != NULL && (text_is(pod->key, name) || text_is(pod->ref.name, name));
}

/* The pod that the drain named; if it named none, one that a budget holds or that will not end. */
static const struct object *find_holdout(struct scene *scene, const char *node, const char *name)
{
    if (text_empty(node))
        return NULL;
    if (scene->nodes_inspected++ < MOST_NODES_INSPECTED) {
        scene_need(scene, (struct query){.kind = &kind_pod,
                                         .fields = scene_say(scene, "spec.nodeName=%s", node),
                                         .optional = true});
        scene_need(scene, (struct query){.kind = &kind_budget, .optional = true});
    }
    const struct object *found = NULL;
    LIST_EACH (const struct object, pod, scene_objects(scene, &kind_pod)) {
        if (!text_is(object_text(pod, "spec.nodeName"), node) || !is_evicted_by_drain(pod))
            continue;
        if (is_named(pod, name))
            return pod;
        if (name == NULL && found == NULL &&
            (object_deleting(pod) || closed_budget(scene, pod) != NULL))
            found = pod;
    }
    return found;
}

static void explain_by_text(struct scene *scene, const char *said, const char *pod,
                            struct cause *cause)
{
    if (text_has(said, "more than one PodDisruptionBudget")) {
        cause->summary = scene_say(scene,
                                   "Draining {nodes} is blocked: more than one budget covers pod "
                                   "%s, so it cannot be evicted",
                                   pod);
        cause->advice = "Remove or narrow one of the budgets; the drain then goes on by itself.";
    } else if (text_has(said, "disruption budget")) {
        cause->summary = scene_say(
            scene, "Draining {nodes} is blocked: a disruption budget allows no eviction of pod %s",
            pod);
        cause->advice = BUDGET_ADVICE;
    } else if (text_has(said, "local storage")) {
        cause->summary = scene_say(
            scene,
            "Draining {nodes} is blocked: pod %s has local storage, which the drain may not delete",
            pod);
        cause->advice =
            "Let the drain delete emptyDir data, which is then lost, or move the pod yourself.";
    } else if (text_has(said, "--force to override")) {
        cause->summary = scene_say(
            scene,
            "Draining {nodes} is blocked: pod %s has no controller, and the drain is not forced",
            pod);
        cause->advice = "Force the drain, or delete the pod. Nothing will recreate it.";
    } else {
        cause->summary = scene_say(scene, "Draining {nodes} does not finish%s%s",
                                   text_empty(said) ? "" : ": ", cause_excerpt(scene, said));
        cause->advice = "See which pods are left on the node, with kubectl get pods -A "
                        "--field-selector spec.nodeName=NODE, and what holds them.";
        cause->likeness = cause_likeness(scene, said, NULL);
    }
}

void drain_explain(struct scene *scene, const char *node, const char *said, struct cause *cause)
{
    const char *name = named_pod(scene->arena, said);
    const struct object *pod = find_holdout(scene, node, name);
    const struct object *budget =
        pod != NULL && !object_deleting(pod) ? closed_budget(scene, pod) : NULL;
    bool names_other_reason = text_has(said, "cannot delete ") || text_has(said, "more than one");
    *cause = (struct cause){.id = "drain-blocked",
                            .since = cause->since,
                            .rule = cause->rule,
                            .scope = cause->scope,
                            .evidence = cause->evidence};

    if (budget != NULL && !names_other_reason) {
        cause->summary = scene_say(
            scene, "Draining {nodes} is blocked: budget %s allows no disruption of pod %s",
            budget->key, pod->key);
        cause->advice = scene_say(
            scene,
            BUDGET_ADVICE " The last resort interrupts the workload: kubectl -n %s delete pod %s",
            text_shell_quote(scene->arena, pod->ref.namespace),
            text_shell_quote(scene->arena, pod->ref.name));
        cause->likeness = budget->key;
        cite_budget(scene, cause, budget);
    } else if (object_deleting(pod)) {
        struct list finalizers = doc_texts(object_at(pod, "metadata.finalizers"), scene->arena);
        cause->summary = scene_say(
            scene, "Draining {nodes} is blocked: pod %s was evicted and does not terminate",
            pod->key);
        cause->advice = "Look at the pod's finalizers and volumes, and at the node's kubelet. "
                        "Forcing its deletion may leave it running.";
        cause->likeness = "terminating";
        cause_cite(scene, cause, pod, "deletionTimestamp %s; finalizers: %s",
                   object_text(pod, "metadata.deletionTimestamp"),
                   text_or(list_join(&finalizers, scene->arena, ", "), "none"));
    } else {
        explain_by_text(scene, said, text_or(name, "(not named)"), cause);
    }
}

/* Longhorn and KubeVirt keep these closed on purpose, and give way once a drain has begun. */
static bool opens_for_a_drain(const struct object *budget)
{
    bool longhorn = text_starts(budget->ref.name, "instance-manager-");
    return longhorn || !text_empty(object_owner(budget, "VirtualMachineInstance"));
}

void drain_predict(struct scene *scene, struct rollout *rollout, const struct ref *subject,
                   const struct list *nodes, const struct doc *pod_selector)
{
    struct map pending = {0};
    LIST_EACH (const char, node, nodes)
        map_put(&pending, scene->arena, node, node);
    scene_need(scene, (struct query){.kind = &kind_budget});
    scene_need(scene, (struct query){.kind = &kind_pod, .fields = "status.phase=Running"});

    LIST_EACH (const struct object, pod, scene_objects(scene, &kind_pod)) {
        const char *node = map_get(&pending, object_text(pod, "spec.nodeName"));
        bool drained = node != NULL && is_evicted_by_drain(pod) &&
                       (pod_selector == NULL ||
                        selector_matches(pod_selector, object_at(pod, "metadata.labels")));
        const struct object *budget = drained ? closed_budget(scene, pod) : NULL;
        if (budget == NULL || opens_for_a_drain(budget))
            continue;
        struct cause cause = {
            .id = "drain-blocked",
            .summary = scene_say(
                scene, "Draining {nodes} will block: budget %s allows no disruption of pod %s",
                budget->key, pod->key),
            .advice = "Give the workload another ready replica, or relax its budget, before the "
                      "window opens.",
            .likeness = budget->key,
        };
        cite_budget(scene, &cause, budget);
        rollout_predict(scene, rollout, subject, node, &cause);
    }
}
