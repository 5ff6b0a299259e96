/* Which nodes a change to a Plan, a Job, a pod or a Node is about. */
#include "suc.h"

#include "midwatch/base/text.h"
#include "midwatch/doc/edit.h"

/* All of a Plan but its slots, and the times that change with them. */
#define BESIDE_SLOTS                                                                               \
    "metadata spec status{latestHash latestVersion conditions{type status reason message}}"

const char *work_node(const struct object *work)
{
    return object_has_label(work, SUC_PLAN_LABEL) ? object_label(work, SUC_NODE_LABEL) : NULL;
}

static void add_missing(struct arena *arena, const struct doc *slots, const struct doc *others,
                        struct list *nodes)
{
    struct map known = {0};
    DOC_EACH (hostname, others)
        map_put(&known, arena, doc_value(hostname), hostname);
    DOC_EACH (hostname, slots) {
        if (map_get(&known, doc_value(hostname)) == NULL)
            list_push(nodes, arena, arena_text(arena, doc_value(hostname)));
    }
}

static bool only_slots_differ(struct arena *arena, const struct object *before,
                              const struct object *after, struct list *nodes)
{
    const struct doc *held = object_at(before, "status.applying");
    const struct doc *holds = object_at(after, "status.applying");
    const struct mask *rest = edit_compile_mask(arena, BESIDE_SLOTS);

    /* A Plan with no node in hand is starting, ending or waiting, as a whole. */
    if (doc_first(held) == NULL || doc_first(holds) == NULL ||
        !doc_identical(edit_trim(arena, before->doc, rest), edit_trim(arena, after->doc, rest)))
        return false;
    add_missing(arena, held, holds, nodes);
    add_missing(arena, holds, held, nodes);
    return true;
}

static bool add_node_of(struct arena *arena, const struct object *work, struct list *nodes)
{
    if (work == NULL)
        return true;
    if (text_empty(work_node(work)))
        return false;
    list_push_new_text(nodes, arena, work_node(work));
    return true;
}

bool suc_narrow(struct arena *arena, const struct object *before, const struct object *after,
                struct list *nodes)
{
    const struct kind *kind = (after != NULL ? after : before)->ref.kind;
    if (kind == &kind_job || kind == &kind_pod)
        return add_node_of(arena, before, nodes) && add_node_of(arena, after, nodes);
    if (before == NULL || after == NULL)
        return false;
    if (kind == &kind_plan)
        return only_slots_differ(arena, before, after, nodes);
    if (kind == &kind_node)
        list_push_new_text(nodes, arena, after->ref.name);
    return kind == &kind_node;
}
