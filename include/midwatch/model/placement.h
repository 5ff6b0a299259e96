/*
 * Where a pod may run. A stored pod has what the scheduler's hard filters read under "placement",
 * in a short form: nodeSelector, nodeSelectorTerms, tolerations, requests (as quantity_parse gives
 * them), hostPorts, affinity, antiAffinity, spread, priority, neverPreempts, scheduler and
 * unmanaged.
 */
#ifndef MIDWATCH_MODEL_PLACEMENT_H
#define MIDWATCH_MODEL_PLACEMENT_H

#include "midwatch/model/object.h"

#define CORDON_TAINT "node.kubernetes.io/unschedulable"

/* From a pod as the API gives it. NULL if it has nothing of the kind. */
const struct doc *placement_extract(struct arena *arena, const struct doc *pod);

/* Absent terms match every node. */
bool node_terms_match(const struct doc *terms, const struct object *node);
/* By its nodeSelector and node affinity. */
bool placement_selects(const struct doc *placement, const struct object *node);
/* The terms that limit where a PersistentVolume can be used, or NULL. */
const struct doc *volume_node_terms(const struct object *volume);

enum taint_scope {
    /* Without those that Kubernetes sets, which come and go with the node's state. */
    TAINTS_LASTING,
    /* Without the cordon, and those that a node has while it is not Ready. */
    TAINTS_ONCE_BACK,
    TAINTS_BUT_CORDON,
};

/* The first taint that keeps the pod off the node, or NULL. */
const struct doc *placement_barred_by(const struct doc *placement, const struct object *node,
                                      enum taint_scope scope);
bool placement_ignores_cordon(const struct doc *placement);

/* "nodeSelector disk=ssd", "node affinity zone in (a)", or NULL. */
const char *placement_describe_selection(struct arena *arena, const struct doc *placement);

#endif
