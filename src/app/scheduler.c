#include "scheduler.h"

#include "midwatch/base/clock.h"

enum {
    /* Lets a burst of changes arrive as one. */
    GATHER_MS = 5,
    /* In a steady trickle of changes a task takes this part of a core, or more if it must. */
    REST_PER_WORK = 50,
    /* Nobody can follow a flood change by change, so it is shown less often. */
    REST_PER_WORK_IN_FLOOD = 500,
};

/* The most that a finding, or the screen, can be late. */
static const int64_t longest_rests_ms[TASK_COUNT] = {[TASK_DIAGNOSE] = 5000, [TASK_DRAW] = 200};

static void run_task(void *owner)
{
    struct task *task = owner;
    int64_t used_ms = clock_processor_ms();
    loop_cancel(task->loop, &task->timer);
    task->throttle.rest_per_work =
        flood_is_on(&task->flood, clock_ticks()) ? REST_PER_WORK_IN_FLOOD : REST_PER_WORK;
    task->run(task->owner);
    int64_t now_ms = clock_ticks();
    throttle_charge(&task->throttle, now_ms - (clock_processor_ms() - used_ms), now_ms);
}

void scheduler_init(struct scheduler *scheduler, struct loop *loop)
{
    for (enum task_type type = 0; type < TASK_COUNT; type++) {
        struct task *task = &scheduler->tasks[type];
        *task = (struct task){
            .loop = loop,
            .timer = {.fire = run_task, .owner = task},
            .throttle = {.longest_rest_ms = longest_rests_ms[type]},
        };
    }
}

void scheduler_assign(struct scheduler *scheduler, enum task_type type, void (*run)(void *owner),
                      void *owner)
{
    struct task *task = &scheduler->tasks[type];
    loop_cancel(task->loop, &task->timer);
    task->run = run;
    task->owner = owner;
}

void scheduler_request_in(struct scheduler *scheduler, enum task_type type, int64_t delay_ms)
{
    struct task *task = &scheduler->tasks[type];
    if (task->run != NULL)
        loop_schedule_by(task->loop, &task->timer,
                         MAX(delay_ms, throttle_delay(&task->throttle, clock_ticks())));
}

void scheduler_request(struct scheduler *scheduler, enum task_type type)
{
    scheduler_request_in(scheduler, type, GATHER_MS);
}

void scheduler_count_change(struct scheduler *scheduler, enum task_type type)
{
    scheduler->tasks[type].flood.changes++;
}

void scheduler_hurry(struct scheduler *scheduler, enum task_type type)
{
    throttle_hurry(&scheduler->tasks[type].throttle);
    scheduler_request(scheduler, type);
}

void scheduler_run_now(struct scheduler *scheduler, enum task_type type)
{
    if (scheduler->tasks[type].run != NULL)
        run_task(&scheduler->tasks[type]);
}
