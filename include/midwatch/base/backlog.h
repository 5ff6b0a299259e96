/*
 * A gzipped answer, inflated piece by piece. libcurl would hand over all that has arrived in one
 * call, which can be megabytes of JSON, and keys would wait for it.
 */
#ifndef MIDWATCH_BASE_BACKLOG_H
#define MIDWATCH_BASE_BACKLOG_H

#include <stdbool.h>
#include <stddef.h>

struct backlog;

typedef bool backlog_take_fn(void *owner, const char *bytes, size_t length);

struct backlog *backlog_new(backlog_take_fn *take, void *owner);
/* Takes NULL. */
void backlog_free(struct backlog *backlog);

/* Passes nothing on, unless too much has piled up. */
void backlog_add(struct backlog *backlog, const char *bytes, size_t length);
/* Takes NULL. False once it has failed. */
bool backlog_has_more(const struct backlog *backlog);
void backlog_pass_piece(struct backlog *backlog);
/* Whether the bytes were not gzip, or `take` has refused some. Takes NULL. */
bool backlog_has_failed(const struct backlog *backlog);

#endif
