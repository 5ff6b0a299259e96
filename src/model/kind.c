#include "midwatch/model/kind.h"

#include "midwatch/base/buffer.h"
#include "midwatch/base/codec.h"
#include "midwatch/base/text.h"
#include "midwatch/doc/builder.h"
#include "midwatch/doc/edit.h"
#include "midwatch/model/placement.h"

const struct doc *kind_note_spec_change(struct arena *arena, const struct doc *raw)
{
    DOC_EACH (entry, doc_at(raw, "metadata.managedFields")) {
        if (doc_at(entry, "fieldsV1.f:spec") != NULL &&
            doc_time(entry, "time") > doc_time(raw, "specChanged"))
            raw = edit_set_text(arena, raw, "specChanged", doc_text(entry, "time"));
    }
    return raw;
}

/* The server notes who set each label. One set with kubectl was set by a person. */
static const struct doc *note_labels_set_by_hand(struct arena *arena, const struct doc *node)
{
    DOC_EACH (entry, doc_at(node, "metadata.managedFields")) {
        const struct doc *labels = doc_at(entry, "fieldsV1.f:metadata.f:labels");
        if (labels != NULL && text_starts(doc_text(entry, "manager"), "kubectl"))
            node = edit_set(arena, node, "setByHand",
                            edit_merge(arena, doc_at(node, "setByHand"), labels));
    }
    return node;
}

/* A fifth of a Node would be three ways of saying that it is under no pressure. */
static const struct doc *drop_calm_words(struct arena *arena, const struct doc *node)
{
    const struct doc *conditions = doc_at(node, "status.conditions");
    if (doc_type(conditions) != DOC_ARRAY)
        return node;
    struct builder out = {0};
    builder_open(&out, "", DOC_ARRAY);
    DOC_EACH (condition, conditions) {
        bool is_calm = text_ends(doc_text(condition, "type"), "Pressure") &&
                       text_is(doc_text(condition, "status"), "False");
        builder_open(&out, "", DOC_OBJECT);
        DOC_EACH (field, condition) {
            if (!is_calm || !text_is_any(doc_key(field), "reason|message"))
                builder_copy(&out, doc_key(field), field);
        }
        builder_close(&out);
    }
    builder_close(&out);
    return edit_set(arena, node, "status.conditions", builder_finish(&out, arena));
}

static const struct doc *shorten_node(struct arena *arena, const struct doc *node)
{
    return drop_calm_words(arena, note_labels_set_by_hand(arena, node));
}

const struct kind kind_node = {
    .transform = shorten_node,
    .skip_array = "images",
    .group = "",
    .name = "Node",
    .plural = "nodes",
    .versions = "v1",
    .built_in = true,
    .fields =
        "setByHand spec{unschedulable taints providerID} "
        "status{conditions{type status reason message lastTransitionTime} addresses "
        "allocatable volumesAttached{name} "
        "nodeInfo{kubeletVersion kernelVersion osImage operatingSystem containerRuntimeVersion}}",
};

#define CONTAINER "{name image restartPolicy securityContext{windowsOptions}}"
#define STATE "{waiting running terminated{exitCode reason message startedAt finishedAt}}"
#define CONTAINER_STATUS "{name ready restartCount state" STATE " lastState" STATE "}"

/* A fifth of a ready pod would be these, which being ready implies. */
static const struct doc *drop_implied_conditions(struct arena *arena, const struct doc *pod)
{
    const struct doc *conditions = doc_at(pod, "status.conditions");
    if (!text_is(doc_text(doc_find(conditions, "type", "Ready"), "status"), "True"))
        return pod;
    struct builder out = {0};
    builder_open(&out, "", DOC_ARRAY);
    DOC_EACH (condition, conditions) {
        if (!text_is_any(doc_text(condition, "type"),
                         "PodReadyToStartContainers|Initialized|ContainersReady"))
            builder_copy(&out, "", condition);
    }
    builder_close(&out);
    return edit_set(arena, pod, "status.conditions", builder_finish(&out, arena));
}

/* A capture holds pods that have been through this already. */
static const struct doc *shorten_pod(struct arena *arena, const struct doc *pod)
{
    pod = drop_implied_conditions(arena, pod);
    if (doc_at(pod, "placement") != NULL)
        return pod;
    return edit_set(arena, pod, "placement", placement_extract(arena, pod));
}

const struct kind kind_pod = {
    .transform = shorten_pod,
    .group = "",
    .name = "Pod",
    .plural = "pods",
    .skip_array = "managedFields",
    .versions = "v1",
    .namespaced = true,
    .built_in = true,
    .fields =
        "placement spec{nodeName hostNetwork runtimeClassName securityContext{windowsOptions} "
        "terminationGracePeriodSeconds volumes{emptyDir persistentVolumeClaim} "
        "initContainers" CONTAINER " containers" CONTAINER "} "
        "status{phase reason message conditions{type status reason message lastTransitionTime} "
        "initContainerStatuses" CONTAINER_STATUS " containerStatuses" CONTAINER_STATUS "}",
};

/* Most of an upgrade's Jobs have succeeded, and how they were to run no longer matters. */
static const struct doc *shorten_job(struct arena *arena, const struct doc *job)
{
    const struct doc *complete = doc_find(doc_at(job, "status.conditions"), "type", "Complete");
    if (!text_is(doc_text(complete, "status"), "True"))
        return job;
    struct builder out = {0};
    builder_open(&out, "", DOC_ARRAY);
    builder_copy(&out, "", complete);
    builder_close(&out);
    job = edit_set(arena, job, "spec.template", NULL);
    return edit_set(arena, job, "status.conditions", builder_finish(&out, arena));
}

const struct kind kind_job = {
    .transform = shorten_job,
    .group = "batch",
    .name = "Job",
    .plural = "jobs",
    .skip_array = "managedFields",
    .versions = "v1",
    .namespaced = true,
    .built_in = true,
    .fields =
        "spec{suspend parallelism backoffLimit activeDeadlineSeconds "
        "template{spec{containers" CONTAINER "}}} "
        "status{active failed succeeded startTime completionTime conditions{type status reason "
        "message lastTransitionTime}}",
};

/* events.k8s.io serves the core group's Events, with some fields under other names. */
static const struct doc *convert_to_core_event(struct arena *arena, const struct doc *event)
{
    static const struct {
        const char *from;
        const char *to;
    } fields[] = {
        {"regarding", "involvedObject"},
        {"note", "message"},
        {"deprecatedCount", "count"},
        {"deprecatedFirstTimestamp", "firstTimestamp"},
        {"deprecatedLastTimestamp", "lastTimestamp"},
    };
    if (doc_at(event, "regarding") == NULL)
        return event;
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        event = edit_set(arena, event, fields[i].to, doc_at(event, fields[i].from));
    return edit_set_text(arena, event, "apiVersion", "v1");
}

const struct kind kind_event = {
    .transform = convert_to_core_event,
    .group = "",
    .other_group = "events.k8s.io",
    .name = "Event",
    .plural = "events",
    .versions = "v1",
    .namespaced = true,
    .built_in = true,
    .fields = "type reason message count firstTimestamp lastTimestamp eventTime series "
              "involvedObject{kind namespace name uid}",
};

const struct kind kind_namespace = {
    .group = "",
    .name = "Namespace",
    .plural = "namespaces",
    .versions = "v1",
    .built_in = true,
    .fields = "",
};

const struct kind kind_deployment = {
    .group = "apps",
    .name = "Deployment",
    .plural = "deployments",
    .versions = "v1",
    .namespaced = true,
    .built_in = true,
    .fields = "spec{replicas paused strategy selector template{metadata{labels} "
              "spec{containers{name image}}}} "
              "status{readyReplicas conditions{type status reason message lastTransitionTime}}",
};

const struct kind kind_stateful_set = {
    .group = "apps",
    .name = "StatefulSet",
    .plural = "statefulsets",
    .versions = "v1",
    .namespaced = true,
    .built_in = true,
    .fields = "spec{replicas podManagementPolicy selector template{metadata{labels}}} "
              "status{replicas readyReplicas}",
};

/* A command line may hold a credential, so of kured's only the flags about its drain are kept. */
static const struct doc *keep_drain_flags(struct arena *arena, const struct doc *daemons)
{
    static const char *const lists[] = {"command", "args"};
    const struct doc *container = doc_first(doc_at(daemons, "spec.template.spec.containers"));
    if (!text_has(doc_text(container, "image"), "kured"))
        return daemons;
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        DOC_EACH (word, doc_at(container, lists[i])) {
            const char *flag = text_until(arena, doc_value(word), "=");
            const char *next = doc_value(doc_next(doc_at(container, lists[i]), word));
            const char *value = text_after(doc_value(word), "=");
            if (value == NULL)
                value = text_empty(next) || text_starts(next, "--") ? "true" : next;
            if (text_is_any(flag, "--concurrency|--drain-pod-selector|--drain-timeout|"
                                  "--force-reboot|--skip-wait-for-delete-timeout"))
                daemons = edit_set_text(arena, daemons,
                                        arena_printf(arena, "drainFlags.%s", flag + 2), value);
        }
    }
    return daemons;
}

const struct kind kind_daemon_set = {
    .transform = keep_drain_flags,
    .group = "apps",
    .name = "DaemonSet",
    .plural = "daemonsets",
    .versions = "v1",
    .namespaced = true,
    .built_in = true,
    .default_namespaces = "kube-system kured",
    .fields = "drainFlags spec{selector template{metadata{labels} spec{nodeSelector}}} "
              "status{desiredNumberScheduled numberReady}",
};

const struct kind kind_budget = {
    .group = "policy",
    .name = "PodDisruptionBudget",
    .plural = "poddisruptionbudgets",
    .versions = "v1",
    .namespaced = true,
    .built_in = true,
    .fields =
        "spec status{disruptionsAllowed currentHealthy desiredHealthy expectedPods conditions}",
};

const struct kind kind_account = {
    .group = "",
    .name = "ServiceAccount",
    .plural = "serviceaccounts",
    .versions = "v1",
    .namespaced = true,
    .built_in = true,
    .fields = "",
};

const struct kind kind_secret = {
    .group = "",
    .name = "Secret",
    .plural = "secrets",
    .versions = "v1",
    .namespaced = true,
    .built_in = true,
    .names_only = true,
    .fields = "",
};

/* Schemas are large, and only the Plans' is read. */
static const struct doc *drop_other_schemas(struct arena *arena, const struct doc *raw)
{
    if (text_is(doc_text(raw, "metadata.name"), "plans.upgrade.cattle.io"))
        return raw;
    return edit_set(arena, raw, "spec.versions", NULL);
}

/* Of a schema, three levels of field names are enough to tell what it would prune. */
const struct kind kind_definition = {
    .group = "apiextensions.k8s.io",
    .name = "CustomResourceDefinition",
    .plural = "customresourcedefinitions",
    .versions = "v1",
    .built_in = true,
    .transform = drop_other_schemas,
    .fields = "spec{conversion{strategy webhook{clientConfig{service{namespace name}}}} "
              "versions{name served "
              "schema{openAPIV3Schema{x-kubernetes-preserve-unknown-fields properties{spec}}}}}",
};

const struct kind kind_log_file = {.group = "", .name = "Log", .plural = "logs", .fields = ""};

const struct kind kind_saved_state = {.group = "midwatch.invalid",
                                      .name = "Note",
                                      .plural = "notes",
                                      .versions = "v1",
                                      .fields = "contents"};

const struct kind *const kinds_core[] = {
    &kind_node,       &kind_pod,          &kind_job,         &kind_event,   &kind_namespace,
    &kind_deployment, &kind_daemon_set,   &kind_budget,      &kind_account, &kind_secret,
    &kind_definition, &kind_stateful_set, &kind_saved_state, NULL,
};

const char *kind_resource(struct arena *arena, const struct kind *kind)
{
    return text_empty(kind->group) ? kind->plural
                                   : arena_printf(arena, "%s.%s", kind->plural, kind->group);
}

const char *kind_api_version(struct arena *arena, const struct kind *kind, const char *version)
{
    return text_empty(kind->group) ? version : arena_printf(arena, "%s/%s", kind->group, version);
}

const char *kind_path(struct arena *arena, const struct kind *kind, const char *api_version,
                      const char *namespace, const char *name)
{
    struct buffer path = {0};
    const char *version = codec_url_escape(arena, text_tail(api_version, '/'));
    if (text_empty(kind->group))
        buffer_printf(&path, "/api/%s", version);
    else
        buffer_printf(&path, "/apis/%s/%s", kind->group, version);
    if (kind->namespaced && !text_empty(namespace))
        buffer_printf(&path, "/namespaces/%s", codec_url_escape(arena, namespace));
    buffer_printf(&path, "/%s", kind->plural);
    if (!text_empty(name))
        buffer_printf(&path, "/%s", codec_url_escape(arena, name));
    return buffer_finish(&path, arena);
}
