/* Masks credentials, as far as patterns can tell, before anything is kept or shown. */
#ifndef MIDWATCH_MODEL_REDACT_H
#define MIDWATCH_MODEL_REDACT_H

#include "midwatch/doc/doc.h"

#define REDACTED "<REDACTED>"

struct redactor;

struct redactor *redactor_new(void);
void redactor_free(struct redactor *redactor);

/* Returns text itself where nothing is masked. JSON stays valid JSON. */
const char *redact_text(const struct redactor *redactor, struct arena *arena, const char *text);
const struct doc *redact_doc(const struct redactor *redactor, struct arena *arena,
                             const struct doc *doc);

#endif
