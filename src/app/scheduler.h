/*
 * Decides when to diagnose and when to draw, so that neither crowds out the keys and the watches.
 */
#ifndef MIDWATCH_APP_SCHEDULER_H
#define MIDWATCH_APP_SCHEDULER_H

#include "midwatch/base/loop.h"
#include "midwatch/base/throttle.h"

enum task_type {
    TASK_DIAGNOSE,
    TASK_DRAW,
    TASK_COUNT,
};

struct task {
    /* NULL if there is nothing to run. */
    void (*run)(void *owner);
    void *owner;
    struct loop *loop;
    struct timer timer;
    struct throttle throttle;
    struct flood flood;
};

struct scheduler {
    struct task tasks[TASK_COUNT];
};

void scheduler_init(struct scheduler *scheduler, struct loop *loop);
/* A NULL function cancels the task. */
void scheduler_assign(struct scheduler *scheduler, enum task_type type, void (*run)(void *owner),
                      void *owner);

/* Something has changed: runs the task as soon as it has rested. */
void scheduler_request(struct scheduler *scheduler, enum task_type type);
/* What it was waiting for has come: as scheduler_request, but its next few rests are short. */
void scheduler_hurry(struct scheduler *scheduler, enum task_type type);
/* In a flood of changes, a task rests longer. */
void scheduler_count_change(struct scheduler *scheduler, enum task_type type);
/* Runs it after that long, unless it is asked for sooner. */
void scheduler_request_in(struct scheduler *scheduler, enum task_type type, int64_t delay_ms);
/* For when a person waits for it. */
void scheduler_run_now(struct scheduler *scheduler, enum task_type type);

#endif
