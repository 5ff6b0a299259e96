/* Reads one container's log, in as many requests as it takes. */
#ifndef MIDWATCH_KUBE_FOLLOWER_H
#define MIDWATCH_KUBE_FOLLOWER_H

#include "midwatch/base/backoff.h"
#include "midwatch/base/lines.h"
#include "midwatch/kube/logcursor.h"
#include "midwatch/kube/reflector.h"

struct follower {
    const struct reader_context *context;
    /* Called when a request has ended. */
    void (*ended)(void *owner);
    void *owner;
    struct log_want want;
    const char *key;
    struct arena memory;

    struct call *call;
    /* Runs from the start of a plain read until the kubelet answers. */
    struct timer silence;
    /* Whether the request in flight stays open for new lines. */
    bool following;
    bool asked_after_finish;
    /* Everything that was there at some moment has been read. */
    bool caught_up;
    /* Nothing more can come. */
    bool complete;
    bool begun;
    int64_t served_ms;
    int64_t not_before_ms;
    struct backoff backoff;
    struct logcursor cursor;
    struct lines lines;
};

struct follower *follower_new(const struct reader_context *context, const struct log_want *want,
                              void (*ended)(void *owner), void *owner);
void follower_free(struct follower *follower);

/* With `follow` the request stays open; without, it brings what is there and ends. */
void follower_start(struct follower *follower, bool follow);
/* Gives up its stream; a later start goes on from the same line. */
void follower_pause(struct follower *follower);

#endif
