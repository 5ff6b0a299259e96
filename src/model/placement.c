#include "midwatch/model/placement.h"

#include "midwatch/base/text.h"
#include "midwatch/doc/edit.h"
#include "midwatch/doc/json.h"
#include "midwatch/model/selector.h"

/* Nodes, unlike other objects, can be selected by comparing numbers. */
static bool label_meets(const struct doc *expression, const struct doc *labels)
{
    const char *operation = doc_text(expression, "operator");
    if (!text_is_any(operation, "Gt|Lt"))
        return selector_expression_matches(expression, labels);
    int64_t have = doc_integer(doc_get(labels, doc_text(expression, "key")), "", INT64_MIN);
    int64_t bound = doc_integer(doc_first(doc_at(expression, "values")), "", INT64_MIN);
    if (have == INT64_MIN || bound == INT64_MIN)
        return false;
    return text_is(operation, "Gt") ? have > bound : have < bound;
}

static bool term_matches(const struct doc *term, const struct object *node)
{
    const struct doc *expressions = doc_at(term, "matchExpressions");
    const struct doc *fields = doc_at(term, "matchFields");
    DOC_EACH (expression, expressions) {
        if (!label_meets(expression, object_at(node, "metadata.labels")))
            return false;
    }
    DOC_EACH (field, fields) {
        bool is_named = doc_find(doc_at(field, "values"), "", node->ref.name) != NULL;
        if (is_named == text_is(doc_text(field, "operator"), "NotIn"))
            return false;
    }
    return doc_first(expressions) != NULL || doc_first(fields) != NULL;
}

bool node_terms_match(const struct doc *terms, const struct object *node)
{
    DOC_EACH (term, terms) {
        if (term_matches(term, node))
            return true;
    }
    return terms == NULL;
}

bool placement_selects(const struct doc *placement, const struct object *node)
{
    DOC_EACH (wanted, doc_at(placement, "nodeSelector")) {
        const struct doc *label = doc_get(object_at(node, "metadata.labels"), doc_key(wanted));
        if (label == NULL || !text_is(doc_value(label), doc_value(wanted)))
            return false;
    }
    return node_terms_match(doc_at(placement, "nodeSelectorTerms"), node);
}

const struct doc *volume_node_terms(const struct object *volume)
{
    return object_at(volume, "spec.nodeAffinity.required.nodeSelectorTerms");
}

static bool is_in_scope(const char *key, enum taint_scope scope)
{
    if (scope == TAINTS_LASTING)
        return !text_starts(key, "node.kubernetes.io/");
    bool is_of_absence =
        text_is_any(key, "node.kubernetes.io/not-ready|node.kubernetes.io/unreachable");
    return !text_is(key, CORDON_TAINT) && !(is_of_absence && scope == TAINTS_ONCE_BACK);
}

const struct doc *placement_barred_by(const struct doc *placement, const struct object *node,
                                      enum taint_scope scope)
{
    DOC_EACH (taint, object_at(node, "spec.taints")) {
        if (text_is_any(doc_text(taint, "effect"), "NoSchedule|NoExecute") &&
            is_in_scope(doc_text(taint, "key"), scope) &&
            !tolerations_allow(doc_at(placement, "tolerations"), taint))
            return taint;
    }
    return NULL;
}

bool placement_ignores_cordon(const struct doc *placement)
{
    const struct doc *tolerations = doc_at(placement, "tolerations");
    if (tolerations == NULL)
        return false;
    struct arena scratch = {0};
    bool ignores =
        tolerations_allow(tolerations, json_try(&scratch, "{\"key\":\"" CORDON_TAINT
                                                          "\",\"effect\":\"NoSchedule\"}"));
    arena_clear(&scratch);
    return ignores;
}

const char *placement_describe_selection(struct arena *arena, const struct doc *placement)
{
    const struct doc *labels = doc_at(placement, "nodeSelector");
    struct list alternatives = {0};
    DOC_EACH (term, doc_at(placement, "nodeSelectorTerms")) {
        if (doc_at(term, "matchExpressions") != NULL)
            list_push(&alternatives, arena, selector_describe(arena, term));
    }

    struct list parts = {0};
    if (doc_first(labels) != NULL) {
        const struct doc *selector = edit_set(arena, NULL, "matchLabels", labels);
        list_push(&parts, arena,
                  arena_printf(arena, "nodeSelector %s", selector_describe(arena, selector)));
    }
    if (alternatives.count > 0)
        list_push(&parts, arena,
                  arena_printf(arena, "node affinity %s", list_join(&alternatives, arena, " or ")));
    return parts.count > 0 ? list_join(&parts, arena, " with ") : NULL;
}
