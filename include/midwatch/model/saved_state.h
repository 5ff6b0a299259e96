/*
 * What midwatch itself remembers about a cluster, since Jobs and pods do not last. Each piece is
 * kept in the store as an object, so that recordings, captures and history carry it with the rest.
 */
#ifndef MIDWATCH_MODEL_SAVED_STATE_H
#define MIDWATCH_MODEL_SAVED_STATE_H

#include "midwatch/model/event.h"

#define LAST_PACE_PREFIX "last pace "
/* These time a few seconds of one run, and would mislead the next. */
#define FIRST_SEEN_PREFIX "lasts "

/* Without contents, it stands for the piece's removal. */
const struct doc *saved_state_make(struct arena *arena, const char *name, int64_t time,
                                   const struct doc *contents);
/* Sends what saved_state_make has made on its way to the store. */
void saved_state_send(const struct sink *sink, const char *cluster, const struct doc *piece);

#endif
