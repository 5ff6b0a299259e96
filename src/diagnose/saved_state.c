#include "midwatch/diagnose/saved_state.h"

#include "midwatch/base/clock.h"
#include "midwatch/base/text.h"
#include "midwatch/doc/builder.h"
#include "midwatch/doc/diff.h"
#include "midwatch/doc/edit.h"
#include "midwatch/model/health.h"
#include "midwatch/model/saved_state.h"

enum {
    LASTING_SECONDS = 5,
    LONGEST_KEPT = 2 * DAY,
    LONGEST_BETWEEN_ROLLOUTS = 400 * DAY,
};

/* Recordings and history store these names. */
static const char *const prefixes[] = {
    [SAVED_CAUSE] = "cause ",
    [SAVED_NODE_TIMES] = "node times ",
    [SAVED_FIRST_SEEN] = FIRST_SEEN_PREFIX,
    [SAVED_SPAN] = "span ",
    [SAVED_BASELINE] = BASELINE_NAME,
    [SAVED_EXCUSE] = "excuse ",
    [SAVED_DRAIN] = "drain ",
    [SAVED_POOL] = "pool ",
    [SAVED_WAIT] = "wait ",
    [SAVED_LAST_PACE] = LAST_PACE_PREFIX,
};

static const char *name_of(const struct diagnosis *diagnosis, enum saved_type type, const char *key)
{
    return diagnosis_printf(diagnosis, "%s%s", prefixes[type], key);
}

const struct doc *saved_state_read(const struct diagnosis *diagnosis, enum saved_type type,
                                   const char *key)
{
    return object_at(
        diagnosis_find(diagnosis, &kind_saved_state, "", name_of(diagnosis, type, key)),
        "contents");
}

static void queue(struct diagnosis *diagnosis, const char *name, const struct doc *contents)
{
    struct saved_state_change change = {
        .cluster = diagnosis->cluster->name,
        .state = saved_state_make(diagnosis->arena, name, diagnosis->now, contents)};
    list_push(&diagnosis->report->saved_state_changes, diagnosis->arena,
              arena_copy(diagnosis->arena, &change, sizeof change));
}

void saved_state_write(struct diagnosis *diagnosis, enum saved_type type, const char *key,
                       const struct doc *contents)
{
    if (diagnosis->options->watching &&
        diff_all(diagnosis->arena, "", saved_state_read(diagnosis, type, key), contents).count > 0)
        queue(diagnosis, name_of(diagnosis, type, key), contents);
}

void saved_state_erase(struct diagnosis *diagnosis, enum saved_type type, const char *key)
{
    if (saved_state_read(diagnosis, type, key) != NULL)
        queue(diagnosis, name_of(diagnosis, type, key), NULL);
}

static const char *node_of_cause(const struct object *saved)
{
    const char *name = saved->ref.name;
    return text_starts(name, prefixes[SAVED_CAUSE]) ? text_tail(name, ' ') : NULL;
}

bool saved_state_has_cause_on(const struct diagnosis *diagnosis, const char *node)
{
    return cluster_filed(diagnosis->cluster, &kind_saved_state, node_of_cause, node)->count > 0;
}

static const char *first_seen_name(const struct diagnosis *diagnosis, const char *name)
{
    return name_of(diagnosis, SAVED_FIRST_SEEN,
                   diagnosis_printf(diagnosis, "%s %s", diagnosis->cluster->name, name));
}

bool saved_state_was_seen(const struct diagnosis *diagnosis, const char *name)
{
    return diagnosis->options->watching && diagnosis_find(diagnosis, &kind_saved_state, "",
                                                          first_seen_name(diagnosis, name)) != NULL;
}

int64_t saved_state_first_seen(struct diagnosis *diagnosis, const char *name)
{
    if (!diagnosis->options->watching)
        return diagnosis->now;
    name = first_seen_name(diagnosis, name);
    map_put(&diagnosis->first_seen_in_use, diagnosis->arena, name, name);

    const struct object *saved = diagnosis_find(diagnosis, &kind_saved_state, "", name);
    if (saved == NULL)
        queue(diagnosis, name, edit_scalar(diagnosis->arena, DOC_BOOL, "true"));
    return saved != NULL ? object_created(saved) : diagnosis->now;
}

bool saved_state_has_lasted(struct diagnosis *diagnosis, const char *name)
{
    return !diagnosis->options->watching ||
           diagnosis_past(diagnosis, saved_state_first_seen(diagnosis, name) + LASTING_SECONDS);
}

static bool is_passing(const struct object *saved)
{
    return text_starts(saved->ref.name, prefixes[SAVED_FIRST_SEEN]);
}

static int64_t expiry_of(const struct object *saved)
{
    bool is_pace = text_starts(saved->ref.name, prefixes[SAVED_LAST_PACE]);
    return object_created(saved) + (is_pace ? LONGEST_BETWEEN_ROLLOUTS : LONGEST_KEPT);
}

static uint64_t hour_of_expiry(const struct object *saved)
{
    return (uint64_t)(expiry_of(saved) / HOUR);
}

void saved_state_prune(struct diagnosis *diagnosis)
{
    LIST_EACH (const struct object, saved,
               diagnosis_select(diagnosis, &kind_saved_state, is_passing)) {
        if (map_get(&diagnosis->first_seen_in_use, saved->ref.name) == NULL)
            queue(diagnosis, saved->ref.name, NULL);
    }
    struct list hours =
        cluster_groups(diagnosis->arena, diagnosis->cluster, &kind_saved_state, hour_of_expiry);
    LIST_EACH (const struct list, hour, &hours) {
        if (expiry_of(list_at(hour, 0)) > diagnosis->now + HOUR)
            continue;
        LIST_EACH (const struct object, saved, hour) {
            if (!is_passing(saved) && expiry_of(saved) < diagnosis->now)
                queue(diagnosis, saved->ref.name, NULL);
        }
    }
}

static void write_ref(struct diagnosis *diagnosis, struct builder *out, const char *key,
                      const struct ref *ref)
{
    if (ref->kind == NULL)
        return;
    builder_open(out, key, DOC_OBJECT);
    builder_text(out, "cluster", ref->cluster);
    builder_text(out, "resource", kind_resource(diagnosis->arena, ref->kind));
    builder_text(out, "namespace", ref->namespace);
    builder_text(out, "name", ref->name);
    builder_close(out);
}

static struct ref read_ref(const struct diagnosis *diagnosis, const struct doc *saved)
{
    return (struct ref){
        doc_text(saved, "cluster"),
        catalog_by_resource(diagnosis->options->catalog, doc_text(saved, "resource")),
        doc_text(saved, "namespace"), doc_text(saved, "name")};
}

static void write_chain(struct diagnosis *diagnosis, struct builder *out, const struct cause *cause)
{
    builder_text(out, "fault", text_or(cause->fault, ""));
    write_ref(diagnosis, out, "culprit", &cause->culprit);
    builder_open(out, "chain", DOC_ARRAY);
    LIST_EACH (const struct chain_link, link, &cause->chain) {
        builder_open(out, "", DOC_OBJECT);
        write_ref(diagnosis, out, "on", &link->on);
        builder_text(out, "text", link->text);
        builder_close(out);
    }
    builder_close(out);
}

static void read_chain(struct diagnosis *diagnosis, const struct doc *contents, struct cause *cause)
{
    cause->fault = text_or(doc_text(contents, "fault"), NULL);
    cause->culprit = read_ref(diagnosis, doc_at(contents, "culprit"));
    DOC_EACH (saved, doc_at(contents, "chain")) {
        struct chain_link link = {.on = read_ref(diagnosis, doc_at(saved, "on")),
                                  .text = doc_text(saved, "text")};
        if (link.on.kind != NULL)
            list_push(&cause->chain, diagnosis->arena,
                      arena_copy(diagnosis->arena, &link, sizeof link));
    }
}

const struct doc *saved_state_from_cause(struct diagnosis *diagnosis, const struct cause *cause)
{
    struct builder out = {0};
    builder_open(&out, "", DOC_OBJECT);
    builder_text(&out, "id", cause->id);
    builder_text(&out, "class", text_or(cause->class, ""));
    builder_text(&out, "summary", cause->summary);
    builder_text(&out, "because", text_or(cause->because, ""));
    builder_text(&out, "advice", text_or(cause->advice, ""));
    builder_text(&out, "actions", text_or(cause->actions, ""));
    builder_text(&out, "likeness", text_or(cause->signature, ""));
    builder_integer(&out, "since", cause->since);
    write_chain(diagnosis, &out, cause);
    builder_open(&out, "evidence", DOC_ARRAY);
    LIST_EACH (const struct evidence, evidence, &cause->evidence) {
        builder_open(&out, "", DOC_OBJECT);
        builder_text(&out, "source", evidence->source);
        builder_text(&out, "text", evidence->text);
        if (evidence->container != NULL) {
            builder_text(&out, "namespace", evidence->where.namespace);
            builder_text(&out, "pod", evidence->where.name);
            builder_text(&out, "container", evidence->container);
        }
        builder_close(&out);
    }
    builder_close(&out);
    builder_close(&out);
    return builder_finish(&out, diagnosis->arena);
}

struct cause saved_state_to_cause(struct diagnosis *diagnosis, const struct doc *contents)
{
    struct cause cause = {
        .id = doc_text(contents, "id"),
        .class = text_or(doc_text(contents, "class"), NULL),
        .summary = doc_text(contents, "summary"),
        .because = text_or(doc_text(contents, "because"), NULL),
        .advice = doc_text(contents, "advice"),
        .actions = doc_text(contents, "actions"),
        .signature = doc_text(contents, "likeness"),
        .since = doc_integer(contents, "since", 0),
        .rule = "it failed this way earlier, and has not got further since",
    };
    read_chain(diagnosis, contents, &cause);
    DOC_EACH (saved, doc_at(contents, "evidence")) {
        struct evidence *evidence = arena_alloc(diagnosis->arena, sizeof *evidence);
        *evidence =
            (struct evidence){.source = doc_text(saved, "source"), .text = doc_text(saved, "text")};
        if (doc_at(saved, "pod") != NULL) {
            evidence->where = (struct ref){diagnosis->cluster->name, &kind_pod,
                                           doc_text(saved, "namespace"), doc_text(saved, "pod")};
            evidence->container = doc_text(saved, "container");
        }
        list_push(&cause.evidence, diagnosis->arena, evidence);
    }
    return cause;
}
