/* What holds up a drain, whichever system runs it. */
#ifndef MIDWATCH_DIAGNOSE_DRAIN_H
#define MIDWATCH_DIAGNOSE_DRAIN_H

#include "midwatch/diagnose/finding.h"

/* Whether a drain's output or status says that something stands in its way. */
bool drain_text_shows_block(const char *text);

/*
 * Makes the cause drain-blocked, and names the pod and budget from what the drain said and from
 * the current cluster, which must be the node's. Keeps the evidence that the cause already has.
 */
void drain_explain(struct scene *scene, const char *node, const char *said, struct cause *cause);

/* For preflight: raises a finding for each budget that would hold a pod on one of the nodes. */
void drain_predict(struct scene *scene, struct rollout *rollout, const struct ref *subject,
                   const struct list *nodes, const struct doc *pod_selector);

#endif
