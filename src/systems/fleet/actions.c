#include "fleet.h"

#include "midwatch/base/text.h"
#include "midwatch/doc/edit.h"

#include <inttypes.h>

static bool is_bundle(const struct object *object)
{
    return object->ref.kind == &kind_bundle;
}

static void tell_reach(struct draft *draft, const char *repo)
{
    const struct ref *target = &draft->order->target;
    struct list clusters = {0};
    LIST_EACH (const struct object, bundle,
               cluster_objects(store_cluster(draft->store, target->cluster), &kind_bundle)) {
        bool sibling = !text_empty(repo) && text_is(bundle->ref.namespace, target->namespace) &&
                       text_is(object_label(bundle, "fleet.cattle.io/repo-name"), repo);
        struct list deliveries = sibling || ref_equal(&bundle->ref, target)
                                     ? fleet_deliveries(draft->arena, draft->store, bundle)
                                     : (struct list){0};
        LIST_EACH (const struct delivery, delivery, &deliveries)
            list_push_new_text(&clusters, draft->arena,
                               text_or(delivery->cluster, "(clusters not known)"));
    }
    draft_tell(draft, "It reaches %s: %s.", text_count(draft->arena, clusters.count, "cluster"),
               list_join(&clusters, draft->arena, ", "));
}

/* A GitRepo writes its Bundles, and would overwrite a change that was made to one of them. */
static const struct doc *read_source(struct draft *draft, const struct doc *bundle,
                                     const struct kind **kind)
{
    const char *repo =
        doc_value(doc_get(doc_at(bundle, "metadata.labels"), "fleet.cattle.io/repo-name"));
    *kind = text_empty(repo) ? &kind_bundle : &kind_git_repo;
    tell_reach(draft, repo);
    if (text_empty(repo))
        return bundle;

    draft_warn(draft,
               "GitRepo %s owns this Bundle, so the change is made there, and applies to all of "
               "its Bundles.",
               repo);
    const char *path = kind_path(draft->arena, *kind, doc_text(bundle, "apiVersion"),
                                 draft->order->target.namespace, repo);
    const struct reply *reply = draft_ask(draft, (struct request){.path = path});
    if (reply == NULL || reply->problem != NULL || reply->raw == NULL)
        draft_refuse(draft, "GitRepo %s, which owns the Bundle, could not be read%s%s", repo,
                     reply != NULL ? ": " : "",
                     reply != NULL ? text_or(reply->problem, "malformed JSON") : "");
    return reply != NULL && !draft_stopped(draft) ? reply->raw : NULL;
}

static void prepare_force_sync(struct draft *draft)
{
    const struct kind *kind = NULL;
    const struct doc *bundle = draft_read_target(draft);
    const struct doc *source = bundle != NULL ? read_source(draft, bundle, &kind) : NULL;
    if (source == NULL)
        return;
    if (doc_true(source, "spec.paused"))
        draft_refuse(draft, "it is paused, so Fleet would deploy nothing; resume it first");

    const char *next = draft_say(
        draft, "%" PRId64, doc_integer(source, "spec.forceSyncGeneration", 0) % INT32_MAX + 1);
    draft_patch(draft, kind, source,
                edit_set(draft->arena, NULL, "spec.forceSyncGeneration",
                         edit_scalar(draft->arena, DOC_NUMBER, next)));
    draft_tell(draft, "Fleet runs a Helm upgrade, which recreates missing objects. It may not put "
                      "back a field that a custom resource has lost.");
}

static void set_paused(struct draft *draft, bool paused)
{
    const struct kind *kind = NULL;
    const struct doc *bundle = draft_read_target(draft);
    const struct doc *source = bundle != NULL ? read_source(draft, bundle, &kind) : NULL;
    if (source == NULL)
        return;
    if (doc_true(source, "spec.paused") == paused)
        draft_refuse(draft, "it is %s paused", paused ? "already" : "not");

    draft->proposal.reversible = true;
    draft_patch(draft, kind, source,
                edit_set(draft->arena, NULL, "spec.paused",
                         edit_scalar(draft->arena, DOC_BOOL, paused ? "true" : "false")));
    if (paused)
        draft_tell(draft, "Fleet stops deploying it and correcting its drift. Plans that it has "
                          "already deployed go on.");
    else
        draft_tell(draft,
                   "Fleet deploys whatever has changed meanwhile, which may start an upgrade.");
}

static void prepare_pause(struct draft *draft)
{
    set_paused(draft, true);
}

static void prepare_resume(struct draft *draft)
{
    set_paused(draft, false);
}

const struct action action_force_sync = {.id = "force-sync",
                                         .title = "make Fleet deploy the Bundle again",
                                         .applies = is_bundle,
                                         .destructive = true,
                                         .heals = true,
                                         .prepare = prepare_force_sync};
const struct action action_pause_bundle = {.id = "pause",
                                           .title = "stop Fleet deploying the Bundle",
                                           .applies = is_bundle,
                                           .prepare = prepare_pause};
const struct action action_resume_bundle = {.id = "resume",
                                            .title = "let Fleet deploy the Bundle again",
                                            .applies = is_bundle,
                                            .prepare = prepare_resume};
