#include "midwatch/diagnose/pods.h"

#include "midwatch/base/clock.h"
#include "midwatch/base/text.h"
#include "midwatch/diagnose/logs.h"
#include "midwatch/diagnose/notes.h"

#include <inttypes.h>

const struct log *pod_log(struct scene *scene, const struct object *pod,
                          const struct container *container, enum log_priority priority)
{
    struct log_want want = container_log_want(scene->arena, pod, container, false);
    want.priority = priority;
    return scene_log(scene, want);
}

const struct container *pod_running_container(struct scene *scene, const struct object *pod)
{
    struct list containers = pod_containers(scene->arena, pod);
    LIST_EACH (const struct container, container, &containers) {
        if (container_is_running(container))
            return container;
    }
    return NULL;
}

const struct container *pod_failed_container(struct scene *scene, const struct object *pod)
{
    struct list containers = pod_containers(scene->arena, pod);
    LIST_EACH (const struct container, container, &containers) {
        if (container_failure(container) != NULL)
            return container;
    }
    return NULL;
}

int64_t pod_since(const struct object *pod)
{
    int64_t since = object_created(pod);
    DOC_EACH (condition, object_at(pod, "status.conditions"))
        since = clock_earlier(since, condition_time(condition));
    return since;
}

static void need_warnings(struct scene *scene, const struct object *object)
{
    scene_need(scene, (struct query){.kind = &kind_event,
                                     .namespace = object->ref.namespace,
                                     .fields = "type=Warning"});
}

/* The kubelet's "Error: ErrImagePull" Events say nothing; the longest says most. */
static const struct object *fullest_event(struct scene *scene, const struct object *pod,
                                          const char *reasons)
{
    need_warnings(scene, pod);
    const struct list *events = scene_events(scene, pod);
    const struct object *fullest = NULL;
    LIST_EACH (const struct object, event, events) {
        if (text_is_any(object_text(event, "reason"), reasons) &&
            doc_size(object_at(event, "message")) >= doc_size(object_at(fullest, "message")))
            fullest = event;
    }
    return fullest;
}

static bool is_unschedulable(struct scene *scene, const struct object *pod, struct cause *cause)
{
    const struct doc *scheduled = object_condition(pod, "PodScheduled");
    if (!condition_is(scheduled, "False") || !scene_overdue(scene, pod_since(pod), LIMIT_SETTLE))
        return false;
    cause->id = "pod-unschedulable";
    cause->summary = scene_say(scene, "The pod for {nodes} cannot be scheduled: %s",
                               text_squeeze(scene->arena, doc_text(scheduled, "message"), 200));
    cause->advice = "Remove what keeps the pod off the node, or tolerate it; the scheduler then "
                    "goes on by itself.";
    cause->rule = scene_limit_text(scene, LIMIT_SETTLE);
    cause_cite_condition(scene, cause, pod, scheduled);
    return true;
}

static void explain_pull(struct scene *scene, const struct object *pod,
                         const struct container *container, struct cause *cause)
{
    const struct object *event =
        fullest_event(scene, pod, "Failed|InspectFailed|ErrImageNeverPull");
    const char *message = text_or(object_text(event, "message"),
                                  doc_text(container->status, "state.waiting.message"));
    const char *image = doc_text(container->spec, "image");
    cause_cite_event(scene, cause, event);
    if (cause_recognise(scene, cause, message) &&
        text_is_any(cause->id, "windows-build-mismatch|disk-full"))
        return;

    /* What the rule made of the message is kept only as the advice, and the class of a denial. */
    const char *hint =
        cause->id != NULL
            ? cause->advice
            : "Check that the image and its tag exist, and that the node can reach the registry.";
    cause->id = "image-pull";
    cause->summary = scene_say(scene, "Image %s cannot be pulled on {nodes}: %s", image,
                               cause_excerpt(scene, message));
    cause->advice = scene_say(scene, "%s The kubelet keeps trying until the Job's deadline.", hint);
    cause->likeness = image;
    cause->transient = false;
}

static void explain_creation(struct scene *scene, const char *message, struct cause *cause)
{
    const char *secret = text_after(message, "secret \"");
    if (secret != NULL && text_has(secret, "\" not found") && text_has(message, "MountVolume")) {
        cause->id = "secret-missing";
        cause->summary =
            scene_say(scene, "Secret %s does not exist, so the pod on {nodes} cannot mount it",
                      text_until(scene->arena, secret, "\""));
        cause->advice =
            "Create the Secret in the pod's namespace; the kubelet then goes on by itself.";
    } else if (!cause_recognise(scene, cause, message)) {
        cause->id = "container-config";
        cause->summary = scene_say(scene, "The container on {nodes} cannot be created: %s",
                                   cause_excerpt(scene, message));
        cause->advice =
            "Supply what the message names, or correct the pod's settings where they come from.";
        cause->likeness = cause_likeness(scene, message, NULL);
    }
}

static bool container_cannot_start(struct scene *scene, const struct object *pod,
                                   const struct container *container, struct cause *cause)
{
    const char *reason = doc_text(container->status, "state.waiting.reason");
    const char *message = doc_text(container->status, "state.waiting.message");
    bool pull_failed = text_is_any(reason, "ErrImagePull|ImagePullBackOff") &&
                       scene_overdue(scene, pod_since(pod), LIMIT_SETTLE);
    if (pull_failed || text_is_any(reason, "InvalidImageName|ErrImageNeverPull|ImageInspectError"))
        explain_pull(scene, pod, container, cause);
    else if (text_is_any(reason,
                         "CreateContainerConfigError|CreateContainerError|RunContainerError"))
        explain_creation(scene, text_or(message, reason), cause);
    else
        return false;
    cause_cite(scene, cause, pod, "container %s: %s: %s", container->name, reason, message);
    return true;
}

bool pod_cannot_start(struct scene *scene, const struct object *pod, struct cause *cause)
{
    *cause = (struct cause){.since = pod_since(pod)};
    if (pod == NULL || is_unschedulable(scene, pod, cause))
        return pod != NULL;

    struct list containers = pod_containers(scene->arena, pod);
    bool any_started = false;
    LIST_EACH (const struct container, container, &containers) {
        if (container_cannot_start(scene, pod, container, cause))
            return true;
        any_started |= container_has_started(container);
    }
    if (any_started || !scene_overdue(scene, pod_since(pod), LIMIT_POD_START))
        return false;

    const struct object *event = fullest_event(
        scene, pod, "FailedMount|FailedCreatePodSandBox|FailedAttachVolume|NetworkNotReady");
    if (event == NULL)
        return false;
    explain_creation(scene, object_text(event, "message"), cause);
    cause->rule = scene_limit_text(scene, LIMIT_POD_START);
    cause_cite_event(scene, cause, event);
    return true;
}

static void explain_generally(struct scene *scene, const struct object *pod, const char *what,
                              const char *telling, struct cause *cause)
{
    const char *node = object_text(pod, "spec.nodeName");
    cause->id = "job-failed";
    cause->general = true;
    cause->summary =
        scene_say(scene, "%s fails on {nodes}: %s", what, cause_excerpt(scene, telling));
    cause->likeness = scene_say(scene, "%s %s", what, cause_likeness(scene, telling, node));
    cause->advice = "No rule knows this failure; the quoted lines are the likeliest to tell. Mend "
                    "the cause, then retry the node.";
}

static const struct log *failed_log(struct scene *scene, const struct object *pod,
                                    const struct container *container)
{
    const struct log *log = pod_log(scene, pod, container, LOG_FAILING);
    if (log_count(log) > 0 || doc_integer(container->status, "restartCount", 0) == 0)
        return log;
    struct log_want want = container_log_want(scene->arena, pod, container, true);
    want.priority = LOG_FAILING;
    return scene_log(scene, want);
}

static const char *describe_exit(struct scene *scene, const struct doc *end)
{
    int64_t code = doc_integer(end, "exitCode", 0);
    const char *text = scene_say(scene, "exit code %" PRId64, code);
    if (code < 0 || code > 255)
        text = scene_say(scene, "%s (0x%08" PRIX32 ")", text, (uint32_t)code);
    return text;
}

static void explain_container(struct scene *scene, const struct object *pod,
                              const struct container *container, struct cause *cause)
{
    const struct doc *end = container_failure(container);
    const char *reason = doc_text(end, "reason");
    const char *message = doc_text(end, "message");
    const struct log *log = failed_log(scene, pod, container);
    const char *telling = NULL;
    cause->since = clock_earlier(doc_time(end, "finishedAt"), scene->now);

    if (text_is(reason, "OOMKilled")) {
        cause_recognise(scene, cause, reason);
    } else if (!cause_recognise(scene, cause, message) &&
               !log_explain_failure(scene, log, cause, &telling)) {
        bool never_ran = text_is_any(reason, "StartError|ContainerCannotRun");
        if (never_ran)
            explain_creation(scene, message, cause);
        else
            explain_generally(scene, pod, scene_say(scene, "Container %s", container->name),
                              text_or(telling, text_or(message, describe_exit(scene, end))), cause);
        /* A restart of the node or its runtime ends a container like this. */
        int64_t code = doc_integer(end, "exitCode", 0);
        cause->transient =
            text_is_any(reason, "Unknown|ContainerStatusUnknown") || code == 137 || code == 143;
        cause->unexplained = !never_ran && telling == NULL;
    }
    cause_cite(scene, cause, pod, "container %s ended with %s, %s%s%s", container->name,
               describe_exit(scene, end), text_or(reason, "Error"), text_empty(message) ? "" : ": ",
               message);
    if (log != NULL && log->sight != SIGHT_LIVE && log->sight != SIGHT_SYNCING &&
        log_count(log) == 0)
        cause_cite(scene, cause, pod, "its log is %s%s%s", sight_name(log->sight),
                   text_empty(log->problem) ? "" : ": ", log->problem);
}

void pod_explain_failure(struct scene *scene, const struct object *pod, struct cause *cause)
{
    *cause = (struct cause){.since = pod_since(pod)};
    const struct container *container = pod_failed_container(scene, pod);
    const char *reason = object_text(pod, "status.reason");
    const char *message =
        scene_say(scene, "%s: %s", text_or(reason, "Failed"), object_text(pod, "status.message"));
    if (!text_empty(reason) && cause_recognise(scene, cause, message)) {
        cause_cite(scene, cause, pod, "%s", message);
    } else if (container != NULL) {
        explain_container(scene, pod, container, cause);
    } else {
        explain_generally(scene, pod, "The pod", message, cause);
        cause->transient = true;
        cause->unexplained = text_empty(reason);
        cause_cite(scene, cause, pod, "%s", message);
    }
}

bool pod_explain(struct scene *scene, const struct object *pod, struct cause *cause)
{
    if (pod_cannot_start(scene, pod, cause))
        return true;
    if (pod_failed_container(scene, pod) == NULL &&
        !text_is(object_text(pod, "status.phase"), "Failed"))
        return false;
    pod_explain_failure(scene, pod, cause);
    return true;
}

bool job_pod_refused(struct scene *scene, const struct object *job, struct cause *cause)
{
    need_warnings(scene, job);
    const struct object *event = scene_last_event(scene, job, "FailedCreate");
    if (event == NULL)
        return false;

    const char *message = object_text(event, "message");
    const char *reason = text_or(text_after(message, "is forbidden: "),
                                 text_or(text_after(message, "Error creating: "), message));
    *cause = (struct cause){
        .id = "pod-refused",
        .summary = scene_say(scene, "The API server refuses the pod for {nodes}: %s",
                             text_squeeze(scene->arena, reason, 160)),
        .advice = "Supply what the message names: the account, the quota, or an exemption from the "
                  "admission rule.",
        .likeness = cause_likeness(scene, reason, NULL),
        .since = job_started(job),
    };
    if (text_has(message, "PodSecurity"))
        cause->advice = scene_say(scene,
                                  "Upgrade pods need the host. Run: kubectl label namespace %s "
                                  "pod-security.kubernetes.io/enforce=privileged --overwrite",
                                  text_shell_quote(scene->arena, job->ref.namespace));
    cause_cite_event(scene, cause, event);
    return true;
}

void report_node_without_machine(struct scene *scene, const struct object *node,
                                 const char *machine)
{
    /* A Node outlives its Machine by a moment in every replacement. */
    if (!note_lasts(scene, scene_say(scene, "orphan %s", node->key)))
        return;
    struct ref *scope = arena_alloc(scene->arena, sizeof *scope);
    *scope = (struct ref){node->ref.cluster, &kind_node, "", ""};
    struct cause cause = {
        .id = "node-without-machine",
        .severity = SEVERITY_WARNING,
        .summary =
            "The Machine of {nodes} no longer exists, so nothing upgrades or removes the node",
        .advice = "If its host is gone, delete the Node. If the host still runs, drain it and "
                  "remove it by hand.",
        .rule = "its annotation names a Machine that is gone",
        .scope = scope,
    };
    cause_cite(scene, &cause, node, "annotated as the node of Machine %s", machine);
    finding_raise(scene, &node->ref, node->ref.name, &cause);
}

bool node_stays_down(struct scene *scene, const struct object *node, struct cause *cause)
{
    const struct doc *ready = object_condition(node, "Ready");
    if (ready == NULL || condition_is(ready, "True") ||
        !scene_overdue(scene, condition_time(ready), LIMIT_NODE_RETURN))
        return false;
    *cause = (struct cause){
        .id = "node-not-ready",
        .summary = scene_say(
            scene, "{nodes} did not come back: %s",
            cause_excerpt(scene, text_or(doc_text(ready, "message"), "the node is not Ready"))),
        .advice = "The cause is on the host. Look at its console, and run there: journalctl -b -u "
                  "kubelet -u 'k3s*' -u 'rke2-*' -n 200",
        .rule = scene_limit_text(scene, LIMIT_NODE_RETURN),
        .since = condition_time(ready),
    };
    cause_cite_condition(scene, cause, node, ready);
    return true;
}
