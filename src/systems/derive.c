#include "midwatch/systems/system.h"

#include "midwatch/base/text.h"
#include "midwatch/diagnose/namespaces.h"
#include "midwatch/model/skew.h"

enum pass {
    PASS_SURVEY,
    PASS_RELATE,
    PASS_PREFLIGHT,
};

static void run_pass(struct diagnosis *diagnosis, enum pass pass)
{
    for (const struct system *const *system = systems; *system != NULL; system++) {
        void (*const rules[])(struct diagnosis *) = {(*system)->survey, (*system)->relate,
                                                     (*system)->preflight};
        if (rules[pass] == NULL)
            continue;
        LIST_EACH (const struct cluster, cluster, &diagnosis->store->clusters) {
            diagnosis_enter(diagnosis, cluster);
            rules[pass](diagnosis);
        }
    }
}

void systems_derive(const struct diagnosis_options *options, int64_t now, struct report *report)
{
    struct arena scratch = {0};
    struct diagnosis diagnosis;
    diagnosis_begin(&diagnosis, options, &scratch, now);
    run_pass(&diagnosis, PASS_SURVEY);
    run_pass(&diagnosis, PASS_RELATE);
    if (options->preflight)
        run_pass(&diagnosis, PASS_PREFLIGHT);
    namespaces_check(&diagnosis);
    diagnosis_end(&diagnosis);
    skew_localize_report(options->store, diagnosis.report);
    report_carry_on(diagnosis.report, report);

    /* The last report goes first, so that the copy can have its memory. */
    arena_clear(&report->memory);
    report_copy(report, diagnosis.report);
    arena_clear(&diagnosis.report->memory);
    arena_clear(&scratch);
}

struct list systems_listings(struct arena *arena)
{
    struct list listings = {0};
    for (const struct system *const *system = systems; *system != NULL; system++) {
        for (const struct listing *listing = (*system)->listings;
             listing != NULL && listing->table != NULL; listing++)
            list_push(&listings, arena, listing);
    }
    return listings;
}

void systems_describe_restore(struct preview *preview)
{
    for (const struct system *const *system = systems; *system != NULL; system++) {
        if ((*system)->describe_restore != NULL)
            (*system)->describe_restore(preview);
    }
}

struct list systems_actions(struct arena *arena)
{
    struct list all = {0};
    for (const struct system *const *system = systems; *system != NULL; system++) {
        for (const struct action *const *action = (*system)->actions;
             action != NULL && *action != NULL; action++)
            list_push(&all, arena, *action);
    }
    return all;
}

const struct action *systems_action(const char *id, const struct object *object)
{
    struct arena scratch = {0};
    struct list all = systems_actions(&scratch);
    const struct action *found = NULL;
    LIST_EACH (const struct action, action, &all) {
        if (found == NULL && text_is(action->id, id) &&
            (object == NULL || action->applies == NULL || action->applies(object)))
            found = action;
    }
    arena_clear(&scratch);
    return found;
}
