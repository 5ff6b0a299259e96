/* The formats that log lines come in. */
#ifndef MIDWATCH_MODEL_LOGTEXT_H
#define MIDWATCH_MODEL_LOGTEXT_H

#include "midwatch/doc/doc.h"

enum log_level {
    LEVEL_UNKNOWN,
    /* A shell's echo of a command: what it ran, not what happened. */
    LEVEL_TRACE,
    LEVEL_INFO,
    LEVEL_WARNING,
    LEVEL_ERROR,
    LEVEL_FATAL,
};

struct logtext {
    enum log_level level;
    /* What the line says, with quoting undone and without its time and stack trace. */
    const char *message;
    /* The record, if the line is JSON or zap's tab-separated form. */
    const struct doc *record;
};

/* Knows plain, logrus, klog, JSON, zap and Docker lines. The message may point into `line`. */
struct logtext logtext_decode(struct arena *arena, const char *line);

/*
 * Takes off the time that a kubelet puts first, and with it a container runtime's stream and flag.
 * `partial` tells that the runtime split the line here.
 */
const char *logtext_unstamp(const char *line, int64_t *time, bool *partial);

#endif
