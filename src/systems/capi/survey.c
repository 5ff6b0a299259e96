/* From control planes, MachineDeployments and Machines to rollouts. */
#include "capi.h"

#include "midwatch/base/clock.h"
#include "midwatch/base/text.h"

static bool awaits_control_plane(const struct object *machine)
{
    const struct doc *bootstrap = capi_condition(machine, "BootstrapConfigReady");
    if (bootstrap == NULL)
        bootstrap = capi_condition(machine, "BootstrapReady");
    return text_starts(doc_text(bootstrap, "reason"), "WaitingForControlPlane") ||
           text_has(doc_text(bootstrap, "message"), "control plane");
}

/* NULL while the Machine is within its limits. `rollout` is NULL for one without a group. */
static struct finding *await_machine(struct site *site, const struct object *machine,
                                     struct rollout *rollout, struct step *step)
{
    struct stall stall = stall_begin(site);
    if (!machine_waits(&stall, machine))
        return NULL;

    /* Whatever the stage, those who act on the Machine may log why it stays there. */
    stall_lead(&stall, machine, GOAL_RECONCILED);
    if (site->control_plane_owner != NULL && machine_is_control_plane(machine))
        stall_lead(&stall, site->control_plane_owner, GOAL_RECONCILED);

    /* One bad credential or one budget stops every group of a cluster alike. */
    stall.cause.scope = site->scope;
    struct finding *finding = stall_await(&stall, rollout, &machine->ref, step);
    if (finding != NULL)
        map_put(&site->survey->blamed, stall.diagnosis->arena, machine->key, finding);
    return finding;
}

static void await_machines(struct group *group)
{
    struct diagnosis *diagnosis = group->diagnosis;
    struct site *site = group->site;
    struct finding *upstream = site->control_plane != NULL ? rollout_blocker(site->control_plane)
                                                           : site->control_plane_fault;
    const char *focus = rancher_focus(group);
    LIST_EACH (const struct object, machine, &group->machines) {
        if (upstream != NULL && awaits_control_plane(machine))
            rollout_wait_on(diagnosis, group->rollout, upstream,
                            diagnosis_printf(diagnosis,
                                             "MachineDeployment %s waits for the control plane",
                                             group->owner->ref.name));
        else if (!rancher_machine_is_bystander(focus, machine))
            await_machine(site, machine, group->rollout,
                          list_at(&group->rollout->steps, machine_index));
    }
}

/* A Rancher cluster's MachineDeployments only keep up numbers; its control plane has the faults. */
static void examine_rancher_pool(struct group *group)
{
    LIST_EACH (const struct object, machine, &group->machines) {
        struct finding *finding = map_get(&group->site->survey->blamed, machine->key);
        if (finding != NULL)
            rollout_attach(group->diagnosis, group->rollout, finding);
    }
    const struct rollout *control_plane = group->site->control_plane;
    if (control_plane == NULL || control_plane->state == ROLLOUT_COMPLETE) {
        group_examine_last(group);
        return;
    }
    group->rollout->wait_is_intended = true;

    /* Only the pool's MachineSet is old enough to show that its Machines keep being replaced. */
    struct stall stall = stall_begin(group->site);
    if (rollout_blocker(group->rollout) == NULL && group_outlives_machines(&stall, group))
        stall_await(&stall, group->rollout, &group->owner->ref, NULL);
}

static struct site *site_of(struct survey *survey, const char *namespace, const char *name)
{
    struct diagnosis *diagnosis = survey->diagnosis;
    const char *key = key_of(diagnosis->arena, namespace, name);
    struct site *site = map_get(&survey->sites, key);
    if (site != NULL)
        return site;
    site = arena_alloc(diagnosis->arena, sizeof *site);
    *site = (struct site){.survey = survey,
                          .cluster = diagnosis_find(diagnosis, &kind_capi_cluster, namespace, name),
                          .scope = cause_scope(diagnosis, &kind_capi_cluster, namespace, name)};
    map_put(&survey->sites, diagnosis->arena, key, site);
    return site;
}

static struct group begin_group(struct survey *survey, const struct object *owner)
{
    struct diagnosis *diagnosis = survey->diagnosis;
    bool is_rancher = owner->ref.kind == &kind_rke_control_plane;
    struct group group = {
        .diagnosis = diagnosis,
        .site = site_of(survey, owner->ref.namespace,
                        text_or(capi_cluster_name(owner), owner->ref.name)),
        .owner = owner,
        .rollout =
            rollout_new(diagnosis, is_rancher ? "rancher" : "capi", owner, capi_target(owner)),
    };
    list_push(&group.site->rollouts, diagnosis->arena, group.rollout);
    return group;
}

static void gather_machines(struct group *group)
{
    struct survey *survey = group->site->survey;
    struct arena *arena = group->diagnosis->arena;
    const struct object *owner = group->owner;
    const struct list *candidates = &group->site->machines;
    if (owner->ref.kind == &kind_capi_deployment) {
        candidates = map_get(&survey->deployed_machines, owner->key);
        group->sets = map_get(&survey->sets, owner->key);
        group->newest_set = set_newest(group->sets, owner->ref.namespace, owner->ref.name);
    } else if (text_empty(capi_cluster_name(owner))) {
        candidates = diagnosis_objects(group->diagnosis, &kind_capi_machine);
    }
    LIST_EACH (const struct object, machine, candidates) {
        if (machine_belongs_to(machine, owner)) {
            list_push(&group->machines, arena, machine);
            map_put(&survey->grouped, arena, machine->key, machine);
            group_add_step(group, machine);
        }
    }
}

/* Some holds, and Machines that keep being replaced, show in Events alone. */
static void need_events(const struct group *group)
{
    struct diagnosis *diagnosis = group->diagnosis;
    const char *warnings = diagnosis_printf(diagnosis, "type=Warning,involvedObject.apiVersion=%s",
                                            object_text(group->owner, "apiVersion"));
    if (group->rollout->state != ROLLOUT_COMPLETE)
        diagnosis_need_if_present(diagnosis,
                                  (struct query){.kind = &kind_event, .fields = warnings});
    if (group->in_flux > 0)
        diagnosis_need_if_present(
            diagnosis,
            (struct query){.kind = &kind_event, .fields = "involvedObject.kind=Machine"});
}

static void survey_group(struct survey *survey, const struct object *owner)
{
    struct group group = begin_group(survey, owner);
    group.rollout->targets_kubelet = true;
    if (owner->ref.kind != &kind_capi_deployment && owner->ref.kind != &kind_rke_control_plane)
        group.site->control_plane_owner = owner;
    gather_machines(&group);
    group_count_progress(&group);
    group.rollout->last_progress = clock_later(
        clock_later(capi_last_change(owner), object_created(group.newest_set)), group.last_move);
    need_events(&group);

    if (!group_examine_first(&group)) {
        if (capi_is_rancher_pool(survey->diagnosis->store, owner)) {
            examine_rancher_pool(&group);
        } else {
            await_machines(&group);
            group_examine_last(&group);
        }
    }
    if (owner->ref.kind != &kind_capi_deployment)
        group.site->control_plane = group.rollout;
}

static void survey_groups(struct survey *survey, const struct kind *kind)
{
    diagnosis_need(survey->diagnosis, (struct query){.kind = kind});
    LIST_EACH (const struct object, owner, diagnosis_objects(survey->diagnosis, kind))
        survey_group(survey, owner);
}

/* Talos, RKE2, k3s and others keep to the contract that a KubeadmControlPlane does. */
static void survey_other_control_planes(struct survey *survey)
{
    struct diagnosis *diagnosis = survey->diagnosis;
    LIST_EACH (const struct object, cluster, diagnosis_objects(diagnosis, &kind_capi_cluster)) {
        const struct doc *reference = object_at(cluster, "spec.controlPlaneRef");
        const struct site *site = site_of(survey, cluster->ref.namespace, cluster->ref.name);
        if (reference == NULL || site->control_plane != NULL ||
            site->control_plane_machines.count == 0)
            continue;
        const struct kind *kind = catalog_kind_of_reference(diagnosis->options->catalog, reference);
        if (kind == NULL || !kind->is_generic)
            continue;
        diagnosis_need(diagnosis, (struct query){.kind = kind, .optional = true});
        const struct object *owner =
            diagnosis_find(diagnosis, kind, cluster->ref.namespace, doc_text(reference, "name"));
        if (!text_empty(object_text(owner, "spec.version")) &&
            object_at(owner, "spec.replicas") != NULL)
            survey_group(survey, owner);
    }
}

static bool has_control_plane_label(const struct object *machine)
{
    return object_has_label(machine, CONTROL_PLANE_LABEL);
}

static bool lacks_control_plane_label(const struct object *machine)
{
    return !has_control_plane_label(machine);
}

/* A Machine of a MachinePool or of another control plane provider, or one pasted alone. */
static void survey_strays(struct survey *survey, bool of_control_plane)
{
    struct diagnosis *diagnosis = survey->diagnosis;
    if (survey->grouped.count == diagnosis_objects(diagnosis, &kind_capi_machine)->count)
        return;
    object_test_fn *test = of_control_plane ? has_control_plane_label : lacks_control_plane_label;
    LIST_EACH (const struct object, machine,
               diagnosis_select(diagnosis, &kind_capi_machine, test)) {
        if (map_get(&survey->grouped, machine->key) != NULL)
            continue;
        struct site *site = site_of(survey, machine->ref.namespace, capi_cluster_name(machine));
        bool is_deployed = diagnosis_find(diagnosis, &kind_capi_deployment, machine->ref.namespace,
                                          object_label(machine, DEPLOYMENT_LABEL)) != NULL;
        if (is_deployed || group_paused_by(machine, site->cluster) != NULL)
            continue;
        struct finding *finding =
            await_machine(site, machine, NULL, &(struct step){.name = machine->ref.name});
        if (finding != NULL && of_control_plane)
            site->control_plane_fault = finding;
        if (finding != NULL)
            map_put(&survey->blamed_pools, diagnosis->arena,
                    key_of(diagnosis->arena, machine->ref.namespace,
                           object_label(machine, "cluster.x-k8s.io/pool-name")),
                    finding);
    }
}

static void index_machine(struct survey *survey, const struct object *machine)
{
    struct diagnosis *diagnosis = survey->diagnosis;
    const struct machine_facts *facts = OBJECT_FACTS(machine_facts, machine);
    struct site *site = site_of(survey, machine->ref.namespace, facts->cluster_name);
    list_push(&site->machines, diagnosis->arena, machine);
    map_append(&survey->deployed_machines, diagnosis->arena,
               key_of(diagnosis->arena, machine->ref.namespace, facts->deployment), machine);
    site->has_had_node |= facts->has_node_ref;
    site->last_move = clock_later(site->last_move, facts->last_move);
    if (text_empty(facts->deployment))
        map_put(&site->machines_by_node, diagnosis->arena, facts->node_name, machine);
    if (facts->is_control_plane) {
        list_push(&site->control_plane_machines, diagnosis->arena, machine);
        site->control_plane_move = clock_later(site->control_plane_move, facts->last_move);
    }
    const struct object *node =
        site->workload == NULL ? machine_node(diagnosis->store, machine) : NULL;
    if (node != NULL)
        site->workload = store_cluster(diagnosis->store, node->ref.cluster);
}

void capi_survey(struct diagnosis *diagnosis)
{
    struct survey survey = {
        .diagnosis = diagnosis,
        .machines = diagnosis_need(diagnosis, (struct query){.kind = &kind_capi_machine})};
    if (survey.machines == FEED_NOT_INSTALLED)
        return;
    diagnosis_need(diagnosis, (struct query){.kind = &kind_capi_cluster});
    diagnosis_need(diagnosis, (struct query){.kind = &kind_capi_set});
    pools_need(diagnosis);
    const struct list *machines = diagnosis_objects(diagnosis, &kind_capi_machine);
    map_reserve(&survey.grouped, diagnosis->arena, machines->count);
    LIST_EACH (const struct object, machine, machines)
        index_machine(&survey, machine);
    LIST_EACH (const struct object, set, diagnosis_objects(diagnosis, &kind_capi_set))
        map_append(&survey.sets, diagnosis->arena,
                   key_of(diagnosis->arena, set->ref.namespace, set_deployment_name(set)), set);
    survey_index_unhealthy(&survey);
    rancher_index_chart_faults(&survey);

    /* Workers wait for control planes, and a Cluster for both. */
    survey_groups(&survey, &kind_kubeadm_control_plane);
    survey_groups(&survey, &kind_rke_control_plane);
    survey_other_control_planes(&survey);
    survey_strays(&survey, true);
    survey_groups(&survey, &kind_capi_deployment);
    survey_strays(&survey, false);
    LIST_EACH (const struct object, pool, diagnosis_objects(diagnosis, &kind_capi_pool)) {
        struct group group = begin_group(&survey, pool);
        pool_examine(&group);
    }
    LIST_EACH (const struct object, cluster, diagnosis_objects(diagnosis, &kind_capi_cluster))
        site_examine(site_of(&survey, cluster->ref.namespace, cluster->ref.name));
}
