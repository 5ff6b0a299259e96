/* A cluster is changed at random. Whenever a revision is made, it must agree with a round. */
#include "unit.h"

#include "midwatch/base/clock.h"
#include "midwatch/model/catalog.h"
#include "midwatch/systems/revise.h"
#include "midwatch/systems/suc.h"

#include <inttypes.h>

#define NOW "2025-05-22T03:00:00Z"
#define WORK_METADATA                                                                              \
    "metadata: {name: work-%zu, namespace: upgrade, creationTimestamp: " NOW ", labels: "          \
    "{upgrade.cattle.io/plan: agent, upgrade.cattle.io/node: node-%zu}}"

enum {
    NODES = 10,
    CHANGES = 3000,
};

struct world {
    struct catalog catalog;
    struct config config;
    struct store store;
    struct brief brief;
    struct cluster *cluster;
    struct report report;
    bool holds_slot[NODES];
    size_t revisions;
    size_t moves;
    size_t rounds_with_findings;
};

static void derive(const struct world *world, struct report *report)
{
    systems_derive(&world->brief, clock_parse(NOW), report);
}

static void run_round(struct world *world)
{
    derive(world, &world->report);
    LIST_EACH (const struct feed_want, want, &world->report.wants.feeds)
        cluster_feed(world->cluster, &want->query)->sight = SIGHT_LIVE;
    world->rounds_with_findings += world->report.findings.count > 0;
}

static const char *describe(struct arena *arena, const struct report *report)
{
    struct buffer out = {0};
    LIST_EACH (const struct rollout, rollout, &report->rollouts) {
        buffer_printf(&out, "%s %s\n", rollout_state_name(rollout->state),
                      rollout_progress(arena, rollout));
        LIST_EACH (const struct step, step, &rollout->steps)
            buffer_printf(&out, "%s %d %s %s %d %" PRId64 " %" PRId64 " %s\n", step->name,
                          step->state, step->phase, text_or(step->note, ""), step->attempts,
                          step->since, step->finished, step->work.name);
    }
    LIST_EACH (const struct finding, finding, &report->findings)
        buffer_printf(&out, "%s %s\n", finding->id, finding->summary);
    return buffer_finish(&out, arena);
}

static void assert_agrees_with_round(struct arena *arena, const struct world *world)
{
    struct report round = {0};
    derive(world, &round);
    assert_string_equal(describe(arena, &world->report), describe(arena, &round));
    LIST_EACH (const struct log_want, needed, &round.wants.logs) {
        bool is_wanted = false;
        LIST_EACH (const struct log_want, want, &world->report.wants.logs)
            is_wanted |=
                log_name_equal(&want->name, &needed->name) && want->finished == needed->finished;
        assert_true(is_wanted);
    }
    arena_clear(&round.memory);
}

static void count_move(void *owner, const struct rollout *rollout, const struct step *step)
{
    struct world *world = owner;
    assert_true(list_has(&rollout->steps, step));
    world->moves++;
}

/* As the intake does. With `gone`, the object that the text names is removed. */
static void change(struct world *world, const struct kind *kind, const char *text, bool gone)
{
    struct arena scratch = {0};
    struct object *after =
        catalog_admit(&world->catalog, world->cluster->name, kind, "v1", yaml(&scratch, text));
    const struct object *before = store_find(&world->store, &after->ref);
    const struct feed *feed = cluster_feed(world->cluster, &(struct query){.kind = kind});
    struct list nodes = {0};
    bool revised =
        (before != NULL || !gone) && systems_narrow(&scratch, before, gone ? NULL : after, &nodes);
    if (gone) {
        cluster_remove(world->cluster, feed, after->key);
        free(after);
    } else {
        cluster_put(world->cluster, feed, after);
    }

    struct revision revision = {.brief = &world->brief,
                                .now = clock_parse(NOW),
                                .report = &world->report,
                                .moved = count_move,
                                .owner = world};
    LIST_EACH (const char, node, &nodes)
        revised = revised && systems_revise(&revision, world->cluster, node);
    if (revised)
        assert_agrees_with_round(&scratch, world);
    else
        run_round(world);
    world->revisions += revised;
    arena_clear(&scratch);
}

static void put_plan(struct world *world, struct arena *arena)
{
    struct list slots = {0};
    for (size_t i = 0; i < NODES; i++) {
        if (world->holds_slot[i])
            list_push(&slots, arena, arena_printf(arena, "node-%zu", i));
    }
    change(world, &kind_plan,
           arena_printf(arena,
                        "{metadata: {name: agent, namespace: upgrade, creationTimestamp: " NOW "},"
                        " spec: {version: v2, concurrency: 10, nodeSelector: {matchLabels: {a: b}},"
                        " serviceAccountName: upgrade, upgrade: {image: agent}},"
                        " status: {latestHash: new, latestVersion: v2, applying: [%s]}}",
                        list_join(&slots, arena, ", ")),
           false);
}

static void put_node(struct world *world, struct arena *arena, size_t node, size_t choice)
{
    static const char *const labels[] = {"a: b", "a: b, plan.upgrade.cattle.io/agent: new",
                                         "a: b, plan.upgrade.cattle.io/agent: old",
                                         "a: b, plan.upgrade.cattle.io/agent: disabled", "a: c"};
    change(world, &kind_node,
           arena_printf(arena,
                        "{metadata: {name: node-%zu, labels: {kubernetes.io/hostname: node-%zu, %s}"
                        "}, status: {conditions: [{type: Ready, status: 'True'}]}}",
                        node, node, labels[choice % COUNT_OF(labels)]),
           false);
}

static void put_job(struct world *world, struct arena *arena, size_t node, size_t choice)
{
    static const char *const statuses[] = {
        "", "active: 1", "active: 1, failed: 1",
        "completionTime: 2025-05-22T03:00:00Z, conditions: [{type: Complete, status: 'True'}]",
        "failed: 3, conditions: [{type: Failed, status: 'True', reason: BackoffLimitExceeded}]"};
    choice %= COUNT_OF(statuses);
    change(world, &kind_job,
           arena_printf(arena, "{" WORK_METADATA ", status: {startTime: " NOW ", %s}}", node, node,
                        statuses[choice]),
           choice == 0);
}

static void put_pod(struct world *world, struct arena *arena, size_t node, size_t choice)
{
    static const char *const statuses[] = {
        "", "phase: Pending",
        "phase: Pending, initContainerStatuses: [{name: drain, state: {running: {}}}]",
        "phase: Running, containerStatuses: [{name: upgrade, state: {running: {}}}]",
        "phase: Failed, containerStatuses: [{name: upgrade, state: {terminated: {exitCode: 1}}}]"};
    choice %= COUNT_OF(statuses);
    change(world, &kind_pod,
           arena_printf(arena,
                        "{" WORK_METADATA ", spec: {nodeName: node-%zu, initContainers: [{name: "
                        "drain}], containers: [{name: upgrade}]}, status: {%s}}",
                        node, node, node, statuses[choice]),
           choice == 0);
}

TEST(a_revision_agrees_with_a_round)
{
    struct world world = {.cluster = cluster_new("lab")};
    struct error error;
    struct rules *rules = rules_load("/no/such/folder", &error);
    assert_true(config_load(&world.config, "/no/such/folder", &error));
    world.brief = (struct brief){
        .store = &world.store, .rules = rules, .config = &world.config, .watching = true};
    world.cluster->sight = SIGHT_LIVE;
    list_push(&world.store.clusters, NULL, world.cluster);
    catalog_init(&world.catalog);
    for (const struct system *const *system = systems; *system != NULL; system++)
        catalog_add(&world.catalog, (*system)->kinds);
    put_plan(&world, arena);
    for (size_t node = 0; node < NODES; node++)
        put_node(&world, arena, node, 0);

    uint64_t seed = 1;
    for (size_t i = 0; i < CHANGES; i++) {
        void (*const puts[])(struct world *, struct arena *, size_t, size_t) = {put_node, put_job,
                                                                                put_pod};
        size_t node = random_below(&seed, NODES);
        size_t what = random_below(&seed, COUNT_OF(puts) + 1);
        if (what < COUNT_OF(puts)) {
            puts[what](&world, arena, node, random_below(&seed, 100));
        } else {
            world.holds_slot[node] = !world.holds_slot[node];
            put_plan(&world, arena);
        }
    }
    assert_true(world.revisions > CHANGES / 10);
    assert_true(world.moves > CHANGES / 30);
    assert_true(world.rounds_with_findings > CHANGES / 30);

    arena_clear(&world.report.memory);
    store_clear(&world.store);
    catalog_clear(&world.catalog);
    config_clear(&world.config);
    rules_free(rules);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_revision_agrees_with_a_round)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
