/*
 * The hosts that selectors, taints and volumes leave a pod. Pods with like rules share the answer.
 */
#include "parts.h"

#include "midwatch/base/buffer.h"
#include "midwatch/base/text.h"
#include "midwatch/doc/json.h"
#include "midwatch/model/placement.h"

#include <limits.h>

const struct object *reach_missing_volume(const struct shape *shape, const struct host *host)
{
    LIST_EACH (const struct object, volume, &shape->volumes) {
        if (!node_terms_match(volume_node_terms(volume), host->node))
            return volume;
    }
    return NULL;
}

const struct doc *reach_barring_taint(const struct shape *shape, const struct host *host)
{
    enum taint_scope at_rest = host->is_just_back ? TAINTS_ONCE_BACK : TAINTS_BUT_CORDON;
    return placement_barred_by(shape->placement, host->node,
                               host->is_in_flight ? TAINTS_LASTING : at_rest);
}

static bool passes(const struct shape *shape, const struct host *host, unsigned filters)
{
    if ((filters & REACH_VOLUMES) != 0 && reach_missing_volume(shape, host) != NULL)
        return false;
    if ((filters & REACH_SELECTION) != 0 && !placement_selects(shape->placement, host->node))
        return false;
    return (filters & REACH_TAINTS) == 0 || reach_barring_taint(shape, host) == NULL;
}

/* NULL if no host has a label of that value. */
static const struct list *hosts_labelled(struct world *world, const char *value)
{
    if (world->hosts_by_label.count == 0) {
        LIST_EACH (const struct host, host, &world->hosts) {
            DOC_EACH (label, object_at(host->node, "metadata.labels"))
                map_append(&world->hosts_by_label, world->arena, doc_value(label), host);
        }
    }
    return map_get(&world->hosts_by_label, value);
}

/* The one value that the terms demand of some label, or NULL. */
static const char *demanded_value(const struct doc *terms)
{
    if (doc_count(terms) != 1)
        return NULL;
    DOC_EACH (expression, doc_at(doc_first(terms), "matchExpressions")) {
        const struct doc *values = doc_at(expression, "values");
        if (text_is(doc_text(expression, "operator"), "In") && doc_count(values) == 1)
            return doc_value(doc_first(values));
    }
    return NULL;
}

/* Thousands of pods may each be tied to a node of their own, and must not each try all nodes. */
static const struct list *candidates_for(struct world *world, const struct shape *shape,
                                         unsigned filters)
{
    const char *value = NULL;
    if ((filters & REACH_VOLUMES) != 0)
        value = demanded_value(volume_node_terms(list_at(&shape->volumes, 0)));
    if (value == NULL && (filters & REACH_SELECTION) != 0) {
        const struct doc *label = doc_first(doc_at(shape->placement, "nodeSelector"));
        value = label != NULL ? doc_value(label)
                              : demanded_value(doc_at(shape->placement, "nodeSelectorTerms"));
    }
    return value != NULL ? hosts_labelled(world, value) : &world->hosts;
}

static void add_to_key(struct buffer *key, struct arena *arena, const struct doc *doc)
{
    buffer_printf(key, "%s;", doc != NULL ? json_format(arena, doc) : "");
}

static const char *key_for(struct arena *arena, const struct shape *shape, unsigned filters)
{
    struct buffer key = {0};
    buffer_printf(&key, "%u;", filters);
    if ((filters & REACH_SELECTION) != 0) {
        add_to_key(&key, arena, doc_at(shape->placement, "nodeSelector"));
        add_to_key(&key, arena, doc_at(shape->placement, "nodeSelectorTerms"));
    }
    if ((filters & REACH_TAINTS) != 0)
        add_to_key(&key, arena, doc_at(shape->placement, "tolerations"));
    if ((filters & REACH_VOLUMES) != 0) {
        LIST_EACH (const struct object, volume, &shape->volumes)
            add_to_key(&key, arena, volume_node_terms(volume));
    }
    return buffer_finish(&key, arena);
}

const struct reach *reach_of(struct world *world, const struct shape *shape, unsigned filters)
{
    const char *key = key_for(world->arena, shape, filters);
    struct reach *reach = map_get(&world->reaches, key);
    if (reach != NULL)
        return reach;
    reach = arena_alloc(world->arena, sizeof *reach);
    reach->members = arena_alloc(world->arena, world->hosts.count / CHAR_BIT + 1);
    const struct list *candidates = candidates_for(world, shape, filters);
    LIST_EACH (const struct host, host, candidates) {
        if (reach_has(reach, host) || !passes(shape, host, filters))
            continue;
        list_push(&reach->hosts, world->arena, host);
        reach->members[host->index / CHAR_BIT] |= (uint8_t)(1U << host->index % CHAR_BIT);
    }
    map_put(&world->reaches, world->arena, key, reach);
    return reach;
}

bool reach_has(const struct reach *reach, const struct host *host)
{
    return (reach->members[host->index / CHAR_BIT] & 1U << host->index % CHAR_BIT) != 0;
}
