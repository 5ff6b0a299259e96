/* Makes a report that borrows nothing out of one that borrows from the store. */
#include "midwatch/model/report.h"

#include "midwatch/doc/diff.h"
#include "midwatch/model/health.h"

/* Copies each item of `size` bytes, and lets `copy_item` copy what it points to. */
static struct list own_list(struct arena *arena, const struct list *items, size_t size,
                            void (*copy_item)(struct arena *, void *))
{
    struct list copies = {.items = arena_alloc(arena, items->count * sizeof(void *)),
                          .capacity = items->count};
    LIST_EACH (const void, item, items) {
        list_push(&copies, arena, arena_copy(arena, item, size));
        copy_item(arena, list_last(&copies));
    }
    return copies;
}

static struct list own_texts(struct arena *arena, const struct list *texts)
{
    struct list copies = {0};
    LIST_EACH (const char, text, texts)
        list_push(&copies, arena, arena_text_or_null(arena, text));
    return copies;
}

static void copy_evidence(struct arena *arena, void *item)
{
    struct evidence *evidence = item;
    evidence->source = arena_text_or_null(arena, evidence->source);
    evidence->text = arena_text_or_null(arena, evidence->text);
    evidence->where = ref_copy(arena, &evidence->where);
    evidence->container = arena_text_or_null(arena, evidence->container);
}

static void copy_effect(struct arena *arena, void *item)
{
    struct effect *effect = item;
    effect->id = arena_text_or_null(arena, effect->id);
    effect->subject = ref_copy(arena, &effect->subject);
    effect->summary = arena_text_or_null(arena, effect->summary);
    effect->evidence = own_list(arena, &effect->evidence, sizeof(struct evidence), copy_evidence);
}

static void copy_difference(struct arena *arena, void *item)
{
    struct difference *difference = item;
    difference->path = arena_text_or_null(arena, difference->path);
    difference->have = doc_copy(arena, difference->have);
    difference->want = doc_copy(arena, difference->want);
}

static void copy_chain_link(struct arena *arena, void *item)
{
    struct chain_link *link = item;
    link->on = ref_copy(arena, &link->on);
    link->text = arena_text(arena, link->text);
}

static void copy_finding(struct arena *arena, void *item)
{
    struct finding *finding = item;
    finding->id = arena_text_or_null(arena, finding->id);
    finding->class = arena_text_or_null(arena, finding->class);
    finding->signature = "";
    finding->subject = ref_copy(arena, &finding->subject);
    finding->nodes = own_texts(arena, &finding->nodes);
    finding->summary = arena_text_or_null(arena, finding->summary);
    finding->because = arena_text_or_null(arena, finding->because);
    finding->rule = arena_text_or_null(arena, finding->rule);
    finding->evidence = own_list(arena, &finding->evidence, sizeof(struct evidence), copy_evidence);
    finding->effects = own_list(arena, &finding->effects, sizeof(struct effect), copy_effect);
    finding->differences =
        own_list(arena, &finding->differences, sizeof(struct difference), copy_difference);
    finding->advice = arena_text_or_null(arena, finding->advice);
    finding->actions = own_texts(arena, &finding->actions);
    finding->culprit = ref_copy(arena, &finding->culprit);
    finding->chain = own_list(arena, &finding->chain, sizeof(struct chain_link), copy_chain_link);
    finding->key = arena_text_or_null(arena, finding->key);
    finding->cause_key = arena_text_or_null(arena, finding->cause_key);
}

static void copy_step(struct arena *arena, void *item)
{
    struct step *step = item;
    step->name = arena_text_or_null(arena, step->name);
    step->phase = arena_text_or_null(arena, step->phase);
    step->version = arena_text_or_null(arena, step->version);
    step->note = arena_text_or_null(arena, step->note);
    step->attempt = arena_text_or_null(arena, step->attempt);
    step->node = arena_text_or_null(arena, step->node);
    step->node_cluster = arena_text_or_null(arena, step->node_cluster);
    step->work = ref_copy(arena, &step->work);
}

static void copy_rollout(struct arena *arena, void *item)
{
    struct rollout *rollout = item;
    rollout->ref = ref_copy(arena, &rollout->ref);
    rollout->target = arena_text_or_null(arena, rollout->target);
    rollout->note = arena_text_or_null(arena, rollout->note);
    rollout->driver = arena_text_or_null(arena, rollout->driver);
    rollout->steps = own_list(arena, &rollout->steps, sizeof(struct step), copy_step);
}

static void copy_hang(struct arena *arena, void *item)
{
    struct rehearsed_hang *hang = item;
    hang->node = arena_text(arena, hang->node);
    hang->pod = arena_text(arena, hang->pod);
    hang->reason = arena_text(arena, hang->reason);
}

static void copy_omission(struct arena *arena, void *item)
{
    struct omission *omission = item;
    omission->what = arena_text(arena, omission->what);
    omission->why = arena_text(arena, omission->why);
}

static void copy_rehearsal(struct arena *arena, void *item)
{
    struct rehearsal *rehearsal = item;
    rehearsal->ref = ref_copy(arena, &rehearsal->ref);
    rehearsal->target = arena_text(arena, rehearsal->target);
    rehearsal->nodes = own_texts(arena, &rehearsal->nodes);
    rehearsal->hangs = own_list(arena, &rehearsal->hangs, sizeof(struct rehearsed_hang), copy_hang);
    rehearsal->checked = own_texts(arena, &rehearsal->checked);
    rehearsal->not_checked =
        own_list(arena, &rehearsal->not_checked, sizeof(struct omission), copy_omission);
}

static void copy_workload(struct arena *arena, void *item)
{
    struct workload_health *workload = item;
    workload->ref = ref_copy(arena, &workload->ref);
    workload->note = arena_text_or_null(arena, workload->note);
}

static void copy_drained_pod(struct arena *arena, void *item)
{
    struct drained_pod *pod = item;
    pod->ref = ref_copy(arena, &pod->ref);
    pod->node = arena_text(arena, pod->node);
    pod->note = arena_text_or_null(arena, pod->note);
    pod->holder = ref_copy(arena, &pod->holder);
}

static void copy_coverage(struct arena *arena, void *item)
{
    struct coverage *coverage = item;
    coverage->cluster = arena_text_or_null(arena, coverage->cluster);
    coverage->resource = arena_text_or_null(arena, coverage->resource);
    coverage->problem = arena_text_or_null(arena, coverage->problem);
}

static void copy_relation(struct arena *arena, void *item)
{
    struct relation *link = item;
    link->from = ref_copy(arena, &link->from);
    link->to = ref_copy(arena, &link->to);
}

static void copy_saved_state_change(struct arena *arena, void *item)
{
    struct saved_state_change *change = item;
    change->cluster = arena_text_or_null(arena, change->cluster);
    change->state = doc_copy(arena, change->state);
}

static void copy_feed_want(struct arena *arena, void *item)
{
    struct feed_want *want = item;
    want->cluster = arena_text_or_null(arena, want->cluster);
    want->query = query_copy(arena, &want->query);
}

static void copy_log_want(struct arena *arena, void *item)
{
    struct log_want *want = item;
    want->cluster = arena_text_or_null(arena, want->cluster);
    want->name = log_name_copy(arena, &want->name);
    want->run = arena_text_or_null(arena, want->run);
}

struct wants wants_copy(struct arena *arena, const struct wants *wants)
{
    return (struct wants){
        .feeds = own_list(arena, &wants->feeds, sizeof(struct feed_want), copy_feed_want),
        .logs = own_list(arena, &wants->logs, sizeof(struct log_want), copy_log_want),
    };
}

void report_copy(struct report *copy, const struct report *report)
{
    *copy = (struct report){.number = report->number,
                            .now = report->now,
                            .clock = report->clock,
                            .is_preflight = report->is_preflight,
                            .pending = report->pending,
                            .next_deadline = report->next_deadline};
    struct arena *arena = &copy->memory;
    copy->unread_input = own_texts(arena, &report->unread_input);
    copy->findings = own_list(arena, &report->findings, sizeof(struct finding), copy_finding);
    copy->rollouts = own_list(arena, &report->rollouts, sizeof(struct rollout), copy_rollout);
    copy->rehearsals =
        own_list(arena, &report->rehearsals, sizeof(struct rehearsal), copy_rehearsal);
    copy->workloads =
        own_list(arena, &report->workloads, sizeof(struct workload_health), copy_workload);
    copy->drained_pods =
        own_list(arena, &report->drained_pods, sizeof(struct drained_pod), copy_drained_pod);
    copy->left_on_hosts = own_texts(arena, &report->left_on_hosts);
    copy->coverage = own_list(arena, &report->coverage, sizeof(struct coverage), copy_coverage);
    copy->links = own_list(arena, &report->links, sizeof(struct relation), copy_relation);
    copy->saved_state_changes =
        own_list(arena, &report->saved_state_changes, sizeof(struct saved_state_change),
                 copy_saved_state_change);
    copy->wants = wants_copy(arena, &report->wants);

    struct map by_key = {0};
    LIST_EACH (const struct finding, finding, &copy->findings)
        map_put(&by_key, NULL, finding->key, finding);
    LIST_EACH (struct rollout, rollout, &copy->rollouts) {
        struct list originals = rollout->findings;
        rollout->findings = (struct list){0};
        LIST_EACH (const struct finding, finding, &originals)
            list_push(&rollout->findings, arena, map_get(&by_key, finding->key));
    }
    map_clear(&by_key);
}
