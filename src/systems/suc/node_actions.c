/* Actions on one node of a Plan. */
#include "suc.h"

#include "midwatch/base/text.h"
#include "midwatch/doc/edit.h"

/* Fresh reads of what every such action needs. */
struct subject {
    const struct doc *plan;
    const struct doc *node;
    const char *label;
    const char *mark;
    const char *hash;
    const char *selector;
    struct list jobs;
};

static bool read_subject(struct draft *draft, struct subject *subject)
{
    const struct order *order = draft->order;
    subject->plan = draft_read_target(draft);
    subject->node =
        draft_read(draft, &(struct ref){order->target.cluster, &kind_node, "", order->node});
    subject->selector = draft_say(draft, SUC_PLAN_LABEL "=%s," SUC_NODE_LABEL "=%s",
                                  order->target.name, order->node);
    subject->jobs = draft_list(draft, &kind_job, order->target.namespace, subject->selector);
    if (draft_stopped(draft))
        return false;

    subject->label = plan_done_label(draft->arena, order->target.name);
    subject->mark = object_label(&(struct object){.doc = subject->node}, subject->label);
    subject->hash = doc_text(subject->plan, "status.latestHash");
    if (!plan_selects(&(struct object){.doc = subject->plan},
                      &(struct object){.doc = subject->node}))
        draft_refuse(draft, "the Plan does not select node %s", order->node);
    draft->proposal.name = order->node;
    return !draft_stopped(draft);
}

static bool holds_slot(const struct subject *subject)
{
    const char *hostname =
        object_label(&(struct object){.doc = subject->node}, "kubernetes.io/hostname");
    return doc_find(doc_at(subject->plan, "status.applying"), "", hostname) != NULL;
}

static void delete_jobs(struct draft *draft, const struct subject *subject)
{
    LIST_EACH (const struct doc, job, &subject->jobs) {
        if (doc_integer(job, "status.active", 0) > 0)
            draft_warn(draft, "Kills Job %s in the middle of its work.",
                       doc_text(job, "metadata.name"));
        draft_delete(draft, &kind_job, job);
    }
    draft_save_logs(draft, draft->order->target.namespace, subject->selector);
}

static void set_mark(struct draft *draft, const struct subject *subject, const char *mark,
                     const char *by_hand)
{
    /* The note may be about another Plan, whose hash it then holds. */
    const char *note =
        object_annotation(&(struct object){.doc = subject->node}, MARKED_DONE_ANNOTATION);
    bool note_is_ours = !text_empty(note) && text_is(note, subject->mark);
    const struct doc *patch = draft_metadata_patch(draft, NULL, "labels", subject->label, mark);
    if (by_hand != NULL || note_is_ours)
        patch = draft_metadata_patch(draft, patch, "annotations", MARKED_DONE_ANNOTATION, by_hand);
    draft_patch(draft, &kind_node, subject->node, patch);
}

/*
 * The label frees the slot but does not stop the Job, which would run on beside the next node's.
 * The label goes first, or the controller would make the Job again.
 */
static void take_out(struct draft *draft, const struct subject *subject, const char *mark,
                     const char *by_hand)
{
    draft->proposal.reversible = true;
    set_mark(draft, subject, mark, by_hand);
    delete_jobs(draft, subject);
    if (doc_true(subject->node, "spec.unschedulable"))
        draft->proposal.afterword = draft_say(
            draft, "%s stays cordoned; use uncordon when it is fit for work.", draft->order->node);
}

static void prepare_retry(struct draft *draft)
{
    struct subject subject;
    if (!read_subject(draft, &subject))
        return;
    if (!holds_slot(&subject))
        draft_refuse(draft, "%s holds no slot: it is %s", draft->order->node,
                     text_is(subject.mark, subject.hash) ? "done; use rerun-node"
                                                         : "skipped, or waits its turn");
    delete_jobs(draft, &subject);

    /* From v0.15 a Job is made once per version of the Plan object, so that must change. */
    const struct doc *earlier =
        doc_get(doc_at(subject.plan, "metadata.annotations"), RETRY_ANNOTATION);
    const char *count =
        draft_say(draft, "%lld", (long long)(doc_integer(earlier, "", 0) % INT32_MAX) + 1);
    draft_patch(draft, &kind_plan, subject.plan,
                draft_metadata_patch(draft, NULL, "annotations", RETRY_ANNOTATION, count));
    draft_tell(draft,
               "The controller makes a new Job for %s, and for any other node whose Job has "
               "expired. Running Jobs are not touched.",
               draft->order->node);
}

static void prepare_rerun(struct draft *draft)
{
    struct subject subject;
    if (!read_subject(draft, &subject))
        return;
    if (text_empty(subject.hash) || !text_is(subject.mark, subject.hash))
        draft_refuse(draft, "%s is not marked done", draft->order->node);

    /* A completed Job that is still there would put the label straight back. */
    delete_jobs(draft, &subject);
    set_mark(draft, &subject, NULL, NULL);
    draft_warn(
        draft,
        "%s goes through the whole upgrade again, with any cordon and drain, when a slot is free.",
        draft->order->node);
}

static void prepare_skip(struct draft *draft)
{
    struct subject subject;
    if (!read_subject(draft, &subject))
        return;
    if (text_is(subject.mark, DISABLED))
        draft_refuse(draft, "%s is already skipped", draft->order->node);
    take_out(draft, &subject, DISABLED, NULL);
    draft_warn(draft,
               "This hides a fault and cures none: %s stays as it is, for this and every later "
               "version, and the next node starts.",
               draft->order->node);
}

static void prepare_unskip(struct draft *draft)
{
    struct subject subject;
    if (!read_subject(draft, &subject))
        return;
    if (!text_is(subject.mark, DISABLED))
        draft_refuse(draft, "%s is not skipped", draft->order->node);

    /* A failed Job from before would keep the name that the new one needs. */
    draft->proposal.reversible = true;
    delete_jobs(draft, &subject);
    set_mark(draft, &subject, NULL, NULL);
    draft_tell(draft, "%s is upgraded when a slot is free.", draft->order->node);
}

static void prepare_mark_done(struct draft *draft)
{
    struct subject subject;
    if (!read_subject(draft, &subject))
        return;
    if (text_empty(subject.hash))
        draft_refuse(draft, "the Plan has no hash yet");
    else if (text_is(subject.mark, subject.hash))
        draft_refuse(draft, "%s is already marked done", draft->order->node);
    take_out(draft, &subject, subject.hash, subject.hash);
    draft_warn(draft,
               "This hides a fault and cures none. It is right only if %s was upgraded by hand; it "
               "reports kubelet %s.",
               draft->order->node, doc_text(subject.node, "status.nodeInfo.kubeletVersion"));
}

#define NODE_ACTION(action_id, action_title, function)                                             \
    .id = (action_id), .title = (action_title), .applies = is_plan, .per_node = true,              \
    .prepare = (function)

const struct action action_retry_node = {
    NODE_ACTION("retry-node", "give the node a new Job", prepare_retry), .destructive = true,
    .heals = true};
const struct action action_rerun_node = {
    NODE_ACTION("rerun-node", "upgrade a finished node again", prepare_rerun), .destructive = true,
    .heals = true};
const struct action action_skip_node = {
    NODE_ACTION("skip-node", "leave the node out (hides a fault)", prepare_skip),
    .destructive = true};
const struct action action_unskip_node = {
    NODE_ACTION("unskip-node", "take a skipped node in again", prepare_unskip)};
const struct action action_mark_done = {
    NODE_ACTION("mark-done", "say that it was upgraded by hand (hides a fault)", prepare_mark_done),
    .destructive = true};
