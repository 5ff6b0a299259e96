/* The end of a diagnosis: what follows from all the rules' results together. */
#include "midwatch/diagnose/pace.h"
#include "midwatch/diagnose/saved_state.h"

#include "completion.h"
#include "merge.h"
#include "midwatch/base/clock.h"
#include "midwatch/base/text.h"
#include "stall.h"

#include <string.h>

static int compare_refs(const struct ref *left, const struct ref *right)
{
    int order = strcmp(left->cluster, right->cluster);
    if (order == 0)
        order = strcmp(left->namespace, right->namespace);
    return order != 0 ? order : strcmp(left->name, right->name);
}

static int worst_finding_first(const void *left, const void *right)
{
    const struct finding *a = left;
    const struct finding *b = right;
    if (a->predicted != b->predicted)
        return a->predicted ? 1 : -1;
    if (a->severity != b->severity)
        return (int)a->severity - (int)b->severity;
    int order = compare_refs(&a->subject, &b->subject);
    return order != 0 ? order : a->is_unexplained - b->is_unexplained;
}

/* Of two stuck rollouts, the one with a failed node is the culprit and the other its victim. */
static int worst_rollout_first(const void *left, const void *right)
{
    const struct rollout *a = left;
    const struct rollout *b = right;
    if (a->state != b->state)
        return (int)a->state - (int)b->state;
    bool a_failed = rollout_count(a, STEP_FAILED) > 0;
    bool b_failed = rollout_count(b, STEP_FAILED) > 0;
    if (a->state == ROLLOUT_STUCK && a_failed != b_failed)
        return a_failed ? -1 : 1;
    return compare_refs(&a->ref, &b->ref);
}

static void mark_stale_rollouts(struct diagnosis *diagnosis)
{
    struct map stale = {0};
    LIST_EACH (const struct coverage, coverage, &diagnosis->report->coverage) {
        if (coverage->state == FEED_STALE && coverage->kind != NULL)
            map_put(&stale, diagnosis->arena, coverage->cluster, coverage);
    }
    LIST_EACH (struct rollout, rollout, &diagnosis->report->rollouts)
        rollout->stale = map_get(&stale, rollout->ref.cluster) != NULL;
}

static void conclude_rollout(struct diagnosis *diagnosis, struct rollout *rollout)
{
    diagnosis_enter(diagnosis, store_cluster(diagnosis->store, rollout->ref.cluster));
    list_sort(&rollout->findings, worst_finding_first);
    LIST_EACH (const struct finding, finding, &rollout->findings) {
        if (finding->severity == SEVERITY_ERROR && !finding->predicted)
            rollout->since = clock_earlier(rollout->since, finding->since);
    }
    rollout_estimate(diagnosis, rollout);
}

/* A system may add words of its own to `because`. They become the chain's first link. */
static void conclude_finding(struct diagnosis *diagnosis, struct finding *finding)
{
    struct arena *arena = diagnosis->arena;
    finding->summary = finding_summary(arena, finding);
    finding->cause_key = finding->key;
    if (finding->chain.count == 0)
        return;
    struct list texts = {0};
    LIST_EACH (const struct chain_link, link, &finding->chain)
        list_push(&texts, arena, link->text);
    const char *joined = list_join(&texts, arena, "; ");
    const char *own = text_or(finding->because, joined);
    if (text_is(own, joined))
        own = "";
    else if (text_ends(own, arena_printf(arena, "; %s", joined)))
        own = arena_slice(arena, own, strlen(own) - strlen(joined) - strlen("; "));

    finding->because = text_empty(own) ? joined : arena_printf(arena, "%s; %s", own, joined);
    if (text_empty(own))
        return;
    struct chain_link first = {.on = finding->subject, .text = own};
    struct list chain = {0};
    list_push(&chain, arena, arena_copy(arena, &first, sizeof first));
    LIST_EACH (const struct chain_link, link, &finding->chain)
        list_push(&chain, arena, link);
    finding->chain = chain;
}

void diagnosis_end(struct diagnosis *diagnosis)
{
    struct report *working = diagnosis->report;
    LIST_EACH (struct rollout, rollout, &working->rollouts) {
        diagnosis_enter(diagnosis, store_cluster(diagnosis->store, rollout->ref.cluster));
        completion_verify(diagnosis, rollout);
        stall_check(diagnosis, rollout);
    }
    findings_merge_by_fault(diagnosis);
    LIST_EACH (struct finding, finding, &working->findings)
        conclude_finding(diagnosis, finding);
    mark_stale_rollouts(diagnosis);
    LIST_EACH (struct rollout, rollout, &working->rollouts)
        conclude_rollout(diagnosis, rollout);
    LIST_EACH (const struct cluster, cluster, &diagnosis->store->clusters) {
        diagnosis_enter(diagnosis, cluster);
        saved_state_prune(diagnosis);
        working->pending += cluster->state == FEED_SYNCING;
    }
    list_sort(&working->findings, worst_finding_first);
    list_sort(&working->rollouts, worst_rollout_first);
}
