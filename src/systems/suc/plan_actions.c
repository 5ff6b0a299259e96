/* Deleting, editing, pausing and resuming a Plan. */
#include "suc.h"

#include "midwatch/base/text.h"
#include "midwatch/doc/diff.h"
#include "midwatch/doc/edit.h"
#include "midwatch/doc/yaml.h"

static void prepare_delete(struct draft *draft)
{
    const struct doc *live = draft_read_target(draft);
    if (live == NULL)
        return;
    draft->proposal.reversible = true;
    draft_delete(draft, &kind_plan, live);
    draft_tell(draft, "%s",
               owner_after_deletion(draft, store_find(draft->store, &draft->order->target)));
    draft_tell(draft, "Its nodes keep their cordons and their done labels.");
    plan_tell_jobs_ended(draft);
}

/* Text that is not the same object any more, or no object at all, is refused. */
static const struct doc *read_edited(struct draft *draft, const struct doc *original)
{
    const struct doc *edited = NULL;
    struct error problem;
    if (!yaml_parse(draft->arena, draft->order->input, &edited, &problem))
        draft_refuse(draft, "%s", problem.message);
    else if (doc_type(doc_at(edited, "spec")) != DOC_OBJECT)
        draft_refuse(draft, "the edited text has no spec");

    static const char *const fixed[] = {"apiVersion", "kind", "metadata.name",
                                        "metadata.namespace"};
    for (size_t i = 0; i < COUNT_OF(fixed); i++) {
        if (!text_is(doc_text(edited, fixed[i]), doc_text(original, fixed[i])))
            draft_refuse(draft, "%s cannot be changed", fixed[i]);
    }
    return draft_stopped(draft) ? NULL : manifest_of(draft->arena, edited);
}

static void prepare_edit(struct draft *draft)
{
    struct arena *arena = draft->arena;
    const struct doc *live = draft_read_target(draft);
    const struct doc *original = draft->order->edited_from;
    const struct doc *edited = live != NULL ? read_edited(draft, original) : NULL;
    if (edited == NULL)
        return;

    /* Only what the user changed is sent, and not over what somebody else changed meanwhile. */
    const struct doc *patch = edit_make_patch(arena, original, edited);
    if (doc_first(patch) == NULL)
        draft_refuse(draft, "nothing was changed");
    else if (!manifest_has_patch(arena, live, edit_make_patch(arena, edited, original)))
        draft_refuse(draft, "somebody changed the same fields while you were editing");

    const char *objection = owner_objection(draft, store_find(draft->store, &draft->order->target));
    if (objection != NULL)
        draft_warn(draft, "%s.", objection);
    draft->proposal.reversible = true;
    draft_patch(draft, &kind_plan, live, patch);
    plan_warn_of_new_hash(draft, live, doc_at(edit_merge(arena, live, patch), "spec"));

    bool only_pace = doc_at(patch, "metadata") == NULL;
    DOC_EACH (field, doc_at(patch, "spec"))
        only_pace = only_pace && text_is_any(doc_key(field), "concurrency|window");
    if (!only_pace)
        plan_tell_jobs_ended(draft);
}

static void warn_of_dependants(struct draft *draft, const struct object *plan)
{
    LIST_EACH (const struct object, other,
               cluster_objects(store_cluster(draft->store, plan->ref.cluster), &kind_plan)) {
        if (text_is(other->ref.namespace, plan->ref.namespace) &&
            text_is(plan_prerequisite(other), plan->ref.name) && !plan_is_paused(other))
            draft_warn(draft,
                       "Plan %s waits for this one. Its Jobs run into their deadline meanwhile, or "
                       "go ahead if they only look for an idle Plan: pause it too.",
                       other->ref.name);
    }
}

static void prepare_pause(struct draft *draft)
{
    struct arena *arena = draft->arena;
    const struct doc *live = draft_read_target(draft);
    if (live == NULL)
        return;
    const struct object *plan = store_find(draft->store, &draft->order->target);
    const char *objection = owner_objection(draft, plan);
    if (doc_integer(live, "spec.concurrency", 0) <= 0)
        draft_refuse(draft, "its concurrency is already 0");
    else if (objection != NULL)
        draft_refuse(draft, "%s", objection);

    const struct doc *patch =
        edit_set(arena, NULL, "spec.concurrency", edit_scalar(arena, DOC_NUMBER, "0"));
    draft->proposal.reversible = true;
    draft_patch(draft, &kind_plan, live,
                draft_metadata_patch(draft, patch, "annotations", PAUSED_ANNOTATION,
                                     doc_text(live, "spec.concurrency")));
    draft_tell(draft, "Running nodes finish, and no more are started. The controller then reports "
                      "Complete=True, which is not so.");
    warn_of_dependants(draft, plan);
}

static void prepare_resume(struct draft *draft)
{
    struct arena *arena = draft->arena;
    const struct doc *live = draft_read_target(draft);
    if (live == NULL)
        return;
    const struct doc *saved = doc_get(doc_at(live, "metadata.annotations"), PAUSED_ANNOTATION);
    int64_t concurrency = doc_integer(saved, "", 0);
    if (concurrency <= 0)
        draft_refuse(draft,
                     "the Plan was not paused by midwatch; set spec.concurrency with edit-plan");

    /* Somebody may have set a concurrency of their own since; only the note is then removed. */
    const struct doc *patch =
        draft_metadata_patch(draft, NULL, "annotations", PAUSED_ANNOTATION, NULL);
    if (doc_integer(live, "spec.concurrency", 0) == 0)
        patch = edit_set(
            arena, patch, "spec.concurrency",
            edit_scalar(arena, DOC_NUMBER, draft_say(draft, "%lld", (long long)concurrency)));
    draft->proposal.reversible = true;
    draft_patch(draft, &kind_plan, live, patch);
    draft_tell(
        draft,
        "The controller starts on the remaining nodes at once, or when the Plan's window opens.");
}

const struct action action_delete_plan = {.id = "delete-plan",
                                          .title = "delete the Plan",
                                          .applies = is_plan,
                                          .destructive = true,
                                          .prepare = prepare_delete};
const struct action action_edit_plan = {.id = "edit-plan",
                                        .title = "edit the Plan",
                                        .applies = is_plan,
                                        .destructive = true,
                                        .edits = true,
                                        .heals = true,
                                        .prepare = prepare_edit};
const struct action action_pause_plan = {.id = "pause",
                                         .title = "let running nodes finish, and start no more",
                                         .applies = is_plan,
                                         .prepare = prepare_pause};
const struct action action_resume_plan = {.id = "resume",
                                          .title = "go on with the remaining nodes",
                                          .applies = is_plan,
                                          .prepare = prepare_resume};
