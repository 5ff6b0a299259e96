/*
 * One diagnosis: the store as rules read it, and the report that they fill. Rules may
 * borrow from the store freely, since the report is copied when the diagnosis ends.
 */
#ifndef MIDWATCH_DIAGNOSE_DIAGNOSIS_H
#define MIDWATCH_DIAGNOSE_DIAGNOSIS_H

#include "midwatch/config/config.h"
#include "midwatch/diagnose/rules.h"
#include "midwatch/model/catalog.h"
#include "midwatch/model/report.h"
#include "midwatch/model/store.h"
#include "midwatch/model/workload.h"

/* What the user asked for, which holds for every diagnosis. */
struct diagnosis_options {
    const struct store *store;
    const struct catalog *catalog;
    const struct rules *rules;
    const struct config *config;
    /* From -n; none for all. */
    struct list namespaces;
    /* Diagnoses follow one another, so rules may wait to see whether something lasts. */
    bool watching;
    enum clock_source clock;
    /* Texts: the input that the source refused, skipped or did not understand. */
    struct list unread_input;
    bool preflight;
    /* From --pool and --node: the names of what to rehearse a drain of. */
    struct list pools;
    struct list nodes;
    /* From --accept: the names of risks. */
    struct list accepted;
    /* When the maintenance window closes, by --until; or 0. */
    int64_t until;
    /* Of struct object: what the user has not applied yet. */
    struct list pending_objects;
    /* More about the pending objects that came from files; may be NULL. */
    const struct plan_files *plan_files;
    /* A host version to try the running images against, or NULL. */
    const char *windows_build;
};

struct diagnosis {
    const struct diagnosis_options *options;
    /* The same as options->store. */
    const struct store *store;
    struct arena *arena;
    struct report *report;
    /* The cluster being looked at, and its clock, which stops while it is stale. */
    const struct cluster *cluster;
    int64_t now;
    /* What loading_is_starting said at the beginning. */
    bool is_starting;

    struct map wanted;
    struct map coverage;
    struct map rollouts;
    struct map findings;
    struct map effects;
    struct map first_seen_in_use;
    /* The first finding that each fault has led to. */
    struct map faults;
    /* Pairs of findings, one after the other, that have one fault. */
    struct list same_fault;
    /* Of struct obstacle. */
    struct list obstacles;

    /* What the walks along trails share. */
    struct map explanations;
    /* The keys of those that hold only for the current walk. */
    struct list partial_explanations;
    struct map trail_queries;
    struct map label_indexes;
    /* By cluster, and then by Job: the Events that say why a pod did not start. */
    struct map start_failures;
};

void diagnosis_begin(struct diagnosis *diagnosis, const struct diagnosis_options *options,
                     struct arena *arena, int64_t now);
/* Returns the cluster that was current before. */
const struct cluster *diagnosis_enter(struct diagnosis *diagnosis, const struct cluster *cluster);
/* Completes the findings and rollouts. Its report still borrows from the store and the arena. */
void diagnosis_end(struct diagnosis *diagnosis);

/*
 * Asks for objects of the current cluster, and says how well they are known. Only "live" proves
 * that something is absent. The store may hold more than was asked for, so rules filter for
 * themselves.
 */
enum feed_state diagnosis_need(struct diagnosis *diagnosis, struct query query);
/* For what a dump need not have: its absence is not reported, but a refusal is. */
enum feed_state diagnosis_need_if_present(struct diagnosis *diagnosis, struct query query);
/* The same, but a refusal changes no exit status. It is not narrowed by -n. */
enum feed_state diagnosis_need_if_allowed(struct diagnosis *diagnosis, struct query query);
/* Whether to ask for it only after the first answer. Until then the verdict is "incomplete". */
bool diagnosis_puts_off(struct diagnosis *diagnosis, const struct query *query);
/* Asks for one object. *state may be NULL. */
const struct object *diagnosis_need_one(struct diagnosis *diagnosis, struct query query,
                                        const char *name, enum feed_state *state);
const struct list *diagnosis_objects(const struct diagnosis *diagnosis, const struct kind *kind);
/* Those that pass the test, which is made once for each change: see cluster_select. */
const struct list *diagnosis_select(const struct diagnosis *diagnosis, const struct kind *kind,
                                    object_test_fn *test);
const struct object *diagnosis_find(const struct diagnosis *diagnosis, const struct kind *kind,
                                    const char *namespace, const char *name);

/* Asks for a log. NULL until something is known of it. */
const struct log *diagnosis_log(struct diagnosis *diagnosis, struct log_want want);

/* The Events about an object, oldest first, among those asked for. NULL for none. */
const struct list *diagnosis_events(struct diagnosis *diagnosis, const struct object *object);
/* In no order, those about anything of that name. */
const struct list *diagnosis_events_by_name(const struct diagnosis *diagnosis, const char *name);
/* The latest with one of the reasons, which '|' separates. */
const struct object *diagnosis_last_event(struct diagnosis *diagnosis, const struct object *object,
                                          const char *reasons);

/* False for an unknown start. Arranges for a new diagnosis when the time does run out. */
bool diagnosis_overdue(struct diagnosis *diagnosis, int64_t since, enum limit limit);
bool diagnosis_past(struct diagnosis *diagnosis, int64_t deadline);
/* "over the limit of 5m (limits.drain)", to say which rule fired. */
const char *diagnosis_limit_text(const struct diagnosis *diagnosis, enum limit limit);

const char *diagnosis_printf(const struct diagnosis *diagnosis, const char *format, ...)
    PRINTF_LIKE(2, 3);
void diagnosis_relate(struct diagnosis *diagnosis, const struct ref *from, const struct ref *to);

#endif
