/*
 * Runs a journal entry's steps. It does no network I/O: given the last reply, it says what to
 * send next. Recovery after a crash is the same machine, started on the entry from the disk.
 */
#ifndef MIDWATCH_ACTION_RUNNER_H
#define MIDWATCH_ACTION_RUNNER_H

#include "midwatch/action/journal.h"

struct runner {
    struct arena *arena;
    struct entry *entry;

    /* The request that is out reads the object, to learn what came of a write or to wait. */
    bool checking;
    /* The latest read of the object, whose resourceVersion is the precondition. */
    const struct doc *current;
    int64_t step_started_ms;
    int sends;
    /* A request of this step may have taken effect without saying so. */
    bool maybe_applied;
    /* The server turned the write down, so what is found now is somebody else's doing. */
    bool refused;
};

enum runner_status {
    RUNNER_SEND,
    RUNNER_FINISHED,
    /* It has stopped, and the entry says why. */
    RUNNER_FAILED,
    /* The cluster cannot be reached. The entry stays open for the next run to finish. */
    RUNNER_SUSPENDED,
};

struct runner_move {
    enum runner_status status;
    struct request request;
    int64_t delay_ms;
};

/* Start with a NULL reply. */
struct runner_move runner_advance(struct runner *runner, const struct reply *reply, int64_t now_ms);

#endif
