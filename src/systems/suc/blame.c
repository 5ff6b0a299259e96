/* Blaming a slot, and remembering why, since its Job and pods do not last. */
#include "slot.h"

#include "midwatch/base/clock.h"
#include "midwatch/base/text.h"
#include "midwatch/diagnose/finding_types.h"
#include "midwatch/diagnose/saved_state.h"
#include "midwatch/doc/edit.h"

static const char *saved_key(const struct survey *survey, const char *node)
{
    return diagnosis_printf(survey->diagnosis, "%s %s", survey->plan->key, node);
}

/* What was learned under one spec says nothing about the next. */
static const char *fingerprint(const struct survey *survey)
{
    return diagnosis_printf(survey->diagnosis, "%s %s %s", survey->plan->uid,
                            object_text(survey->plan, "metadata.generation"), survey->hash);
}

static const struct doc *recall(const struct survey *survey, const char *node)
{
    const struct doc *saved =
        saved_state_read(survey->diagnosis, SAVED_CAUSE, saved_key(survey, node));
    return text_is(doc_text(saved, "plan"), fingerprint(survey)) ? saved : NULL;
}

void slot_forget(struct survey *survey, const char *node)
{
    if (saved_state_has_cause_on(survey->diagnosis, node))
        saved_state_erase(survey->diagnosis, SAVED_CAUSE, saved_key(survey, node));
}

static const char *live_pod_uid(const struct slot *slot)
{
    return slot->run.live_pod != NULL ? slot->run.live_pod->uid : "";
}

static void remember(const struct slot *slot, const struct cause *cause, bool from_failure)
{
    struct arena scratch = {0};
    const struct doc *saved =
        edit_set_text(&scratch, saved_state_from_cause(slot->diagnosis, cause), "plan",
                      fingerprint(slot->survey));

    /* A Job's deadline takes the pod away, and with it any sign of how far it got. */
    int reached = text_is(cause->id, "drain-blocked") ? REACH_DRAINING : slot->step->reached;
    saved = edit_set_text(&scratch, saved, "reached", arena_printf(&scratch, "%d", reached));
    saved = edit_set_text(&scratch, saved, "pod", live_pod_uid(slot));
    saved = edit_set_text(&scratch, saved, "failed", from_failure ? "true" : "false");
    saved_state_write(slot->diagnosis, SAVED_CAUSE, saved_key(slot->survey, slot->step->name),
                      saved);
    arena_clear(&scratch);
}

static const char *suggested_actions(const struct cause *cause, bool job_is_over)
{
    switch (finding_type_of(cause->id)->recovery) {
    case RECOVERY_EDIT:
        return "edit-plan";
    case RECOVERY_EDIT_OR_WAIT:
        return job_is_over ? "edit-plan retry-node" : "edit-plan";
    case RECOVERY_BY_ITSELF:
        return job_is_over ? "retry-node" : NULL;
    case RECOVERY_RETRY:
        break;
    }
    return "retry-node";
}

struct finding *slot_blame(struct slot *slot, struct cause *cause, bool from_failure)
{
    const struct doc *saved = recall(slot->survey, slot->step->name);
    /*
     * A retry that shows the fault which ended the last try is not given the benefit of the doubt.
     */
    if (doc_true(saved, "failed") && text_is(doc_text(saved, "id"), cause->id)) {
        cause->severity = SEVERITY_ERROR;
        from_failure = true;
    }

    if (cause->unexplained && saved != NULL) {
        struct list fresh = cause->evidence;
        *cause = saved_state_to_cause(slot->diagnosis, saved);
        LIST_EACH (const struct evidence, evidence, &fresh)
            list_push(&cause->evidence, slot->diagnosis->arena, evidence);
    } else if (!cause->unexplained && cause->severity == SEVERITY_ERROR) {
        if (text_is(doc_text(saved, "id"), cause->id))
            cause->since = clock_earlier(cause->since, doc_integer(saved, "since", 0));
        remember(slot, cause, from_failure);
    }
    if (text_empty(cause->actions))
        cause->actions =
            suggested_actions(cause, slot->run.job == NULL || job_failure(slot->run.job) != NULL);
    if (from_failure && slot->run.live_pod == NULL)
        slot->step->phase = "failed";
    return rollout_blame(slot->diagnosis, slot->survey->rollout, &slot->survey->plan->ref,
                         slot->step, cause);
}

static bool still_stands(const struct slot *slot, const struct doc *saved)
{
    if (slot->step->reached > doc_integer(saved, "reached", 0))
        return false;
    if (!text_is(doc_text(saved, "id"), "drain-blocked"))
        return doc_true(saved, "failed");
    bool was_cut_short = !text_is(doc_text(saved, "pod"), live_pod_uid(slot));
    return (doc_true(saved, "failed") || was_cut_short) && !job_has_evicted(&slot->run);
}

/* Between two failures a new pod runs for a moment. The cause stands until it gets further. */
void slot_carry_over(struct slot *slot)
{
    const struct doc *saved = recall(slot->survey, slot->step->name);
    if (!still_stands(slot, saved)) {
        slot_forget(slot->survey, slot->step->name);
        return;
    }
    struct cause cause = saved_state_to_cause(slot->diagnosis, saved);
    if (text_is(cause.id, "drain-blocked"))
        job_explain_drain_again(&slot->run, &cause);
    rollout_blame(slot->diagnosis, slot->survey->rollout, &slot->survey->plan->ref, slot->step,
                  &cause);
    slot->step->note = diagnosis_printf(slot->diagnosis, "retrying after %s", cause.id);
    slot->step->attempt = NULL;
    slot->step->is_retrying = true;
}
