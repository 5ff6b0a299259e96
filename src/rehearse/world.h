/* A cluster as a rehearsal sees it. It is built once, and each play starts from it afresh. */
#ifndef MIDWATCH_REHEARSE_WORLD_H
#define MIDWATCH_REHEARSE_WORLD_H

#include "midwatch/base/clock.h"
#include "midwatch/rehearse/rehearse.h"

/* Every node has these three, at these indexes. Other resources follow as pods ask for them. */
enum {
    RESOURCE_PODS,
    RESOURCE_CPU,
    RESOURCE_MEMORY,
};

struct host {
    const struct object *node;
    size_t index;
    /* NULL if the rollout leaves it alone. */
    const struct turn *turn;
    /* Some rollout is at work on it, so its present state will pass. */
    bool is_in_flight;
    bool is_down;
    /* It has just become Ready, and the node controller may have yet to lift its taints. */
    bool is_just_back;
    /* What its Node says, whoever is at work on it. */
    bool node_is_down;
    bool node_is_cordoned;
    int64_t *capacity;
    /* Of struct pod: those that are on it now. */
    struct list residents;
    /* Of struct object: those that are being deleted. */
    struct list terminating;
    /* Of struct hang, from all plays. */
    struct list hangs;

    /* In a play: */
    bool is_cordoned;
    int64_t *free;
    /* All that have been on it. */
    struct list pods;
    /* How many pods its drain still waits for. */
    size_t awaited;
    /* kubectl has looked at its pods, and evicts none. */
    bool is_refused;
};

/* The hosts that a pod may use, as far as that never changes. */
struct reach {
    struct list hosts;
    /* A bit for each host's index. */
    uint8_t *members;
};

/* How a node label divides the hosts. */
struct topology {
    const char *key;
    size_t domain_count;
    /* By host; NO_DOMAIN where it lacks the label. */
    size_t *domain_of;
};

#define NO_DOMAIN SIZE_MAX

enum constraint_type {
    CONSTRAINT_HOST_PORT,
    CONSTRAINT_ANTI_AFFINITY,
    /* That of the other pods. */
    CONSTRAINT_REPELLED,
    CONSTRAINT_AFFINITY,
    CONSTRAINT_SPREAD,
};

/* A limit that other pods' places put on a pod's. */
struct constraint {
    enum constraint_type type;
    const struct topology *topology;
    /* Those that count. */
    const struct list *pods;
    /* The term, port or spread constraint that it comes from. */
    const struct doc *source;
    bool counts_itself;
    /* Of a spread: the hosts whose domains count. */
    const struct reach *eligible;
    bool heeds_cordons;
};

struct demand {
    size_t resource;
    int64_t amount;
};

/* Pods that the scheduler and the budgets cannot tell apart. */
struct shape {
    const struct object *sample;
    const struct doc *placement;
    /* Of struct object: its PersistentVolumes that only some nodes can reach. */
    struct list volumes;
    struct list pods;
    struct demand *demands;
    size_t demand_count;
    /* Of struct budget. */
    struct list budgets;
    /* Of struct constraint. */
    struct list constraints;
    bool ignores_cordon;
    /* NULL, and its own constraints are missing, until one of its pods is first placed. */
    const struct reach *reach;
};

struct budget {
    const struct object *object;
    struct list pods;
    int desired;
    int healthy_now;
    /* Pods that a drain under way is replacing, and that show neither as healthy nor as starting.
     */
    int in_transit;
    /* Its controller cannot evaluate it, and allows nothing whatever the counts. */
    bool is_frozen;

    /* In a play: */
    int healthy;
    /* Pods that wait for it to open. */
    struct list held;
};

struct workload {
    /* NAMESPACE/NAME of the Deployment or other controller, or of a pod without one. */
    const char *key;
    struct list pods;
    int healthy_now;
    /* In how many plays none of its pods was healthy at some time. */
    int plays_down;
    /* A finding about a hang, or about its downtime, already says more than another would. */
    bool has_hang;
    bool is_reported;

    /* In a play: */
    int healthy;
    bool was_down;
};

/* What becomes of a pod that is told to leave. */
enum fate {
    FATE_REPLACED,
    FATE_LOST,
    FATE_DAEMON,
    FATE_STATIC,
    /* An operator makes it anew on the same node, once that is back. */
    FATE_RETURNS,
    /* A VM, which leaves only when its copy has a place. */
    FATE_MIGRATES,
    /* A VM that has to migrate, and cannot. */
    FATE_IMMOVABLE,
};

enum {
    /* A pod that is not ready after this many seconds is not taken to be starting. */
    LONGEST_START = 5 * MINUTE,
};

enum health {
    HEALTH_READY,
    HEALTH_UNREADY,
    /* Too young to tell. */
    HEALTH_STARTING,
};

/* A pod and, after it, each of its replacements. */
struct pod {
    const struct object *object;
    struct shape *shape;
    struct workload *workload;
    /* Where it is now; NULL if it is not scheduled. */
    struct host *home;
    /* In a StatefulSet that starts its pods in order: the one before it. */
    struct pod *predecessor;
    enum fate fate;
    enum health health;
    /* Its phase is Pending, in which no budget protects it. */
    bool is_unstarted;
    bool has_empty_dir;
    /* It waits for a claim or a gate, which no drain will change. */
    bool is_unplaceable;
    /* The scheduler refuses it although the model has a place, so it may or may not get one. */
    bool is_in_doubt;
    /* In how many plays its replacement still had no place at the end. */
    int plays_stranded;

    /* In a play: */
    struct host *host;
    /* Where its evicted forerunner is still terminating. */
    struct host *leaving;
    bool is_healthy;
    /* Whether it becomes healthy once it has a place. */
    bool will_work;
    bool has_moved;
    /* A drain waits for it. */
    bool is_awaited;
    /* One more than the number of openings when it last fitted nowhere; else 0. */
    size_t refused_at;
};

enum obstacle {
    OBSTACLE_NONE,
    /* kubectl refuses these three before it evicts anything. */
    OBSTACLE_DAEMON_SET,
    OBSTACLE_EMPTY_DIR,
    OBSTACLE_BARE_POD,
    OBSTACLE_SEVERAL_BUDGETS,
    OBSTACLE_BUDGET,
    OBSTACLE_DO_NOT_DISRUPT,
    OBSTACLE_IMMOVABLE_VM,
    OBSTACLE_NO_PLACE_FOR_VM,
    OBSTACLE_TERMINATING,
    OBSTACLE_COMES_BACK,
    OBSTACLE_LAST_REPLICA,
};

/* One reason for which one node's drain does not end. */
struct hang {
    struct host *host;
    enum obstacle obstacle;
    struct pod *pod;
    /* The budget, workload or volume. Hangs with one obstacle and one topic are one finding. */
    const char *topic;
    const char *reason;
    const char *advice;
    /* What could make it turn out otherwise, beside order and placement; or NULL. */
    const char *doubt;
    /* What it depends on, if it happens only in some plays. */
    const char *hinge;
    /* It follows from the objects alone, in any order. */
    bool is_proven;
    /* In how many plays it happened, and in how many of the lifelike ones. */
    int plays;
    int lifelike_plays;
    int last_play;
};

struct world {
    struct diagnosis *diagnosis;
    const struct scenario *scenario;
    struct rehearsal *result;
    /* Dropped when the rehearsal ends, so nothing in the report may borrow from it. */
    struct arena *arena;

    struct list hosts;
    struct map hosts_by_name;
    /* The hosts that have a turn. */
    struct list targets;
    size_t tier_sizes[TIER_COUNT];
    struct list pods;
    struct list shapes;
    struct list budgets;
    struct list workloads;
    struct list resources;
    int64_t lowest_priority;
    /* What adds nodes when pods fit nowhere; or NULL. */
    const char *autoscaler;

    /* Indexes and caches, by text. */
    struct map shapes_by_namespace;
    struct map shapes_by_label;
    struct map shapes_by_port;
    struct map hosts_by_label;
    struct map reaches;
    struct map topologies;
    struct map selections;

    /* The hosts that have been uncordoned in this play, in that order. */
    struct list openings;
    /* For each constraint of the pod that is being placed, a struct tally. */
    struct list tallies;
    uint64_t random;
    /* Steps taken so far, by which the time is bounded. */
    uint64_t work;
    int plays;
    /* Those with the usual pace, and a scheduler that has its usual preferences. */
    int lifelike_plays;
    /* Those in which some node hung, with nothing that could have turned out otherwise. */
    int plays_hung;
    /* In some play a pod could have made room by preemption, which changes all that follows. */
    bool saw_preemption;
    /* A play was too long, and was given up. */
    bool is_cut_short;
    /* Something that it has asked for is still to come. */
    bool is_loading;
};

#endif
