/* Checks on what users write, with errors that say what was probably meant. */
#ifndef MIDWATCH_DOC_SCHEMA_H
#define MIDWATCH_DOC_SCHEMA_H

#include "midwatch/base/error.h"
#include "midwatch/doc/doc.h"

/* Fails if the member is there but has another type. */
bool schema_typed(const struct doc *object, const char *key, enum doc_type type,
                  struct error *error);
/* Sets "unknown WHAT 'WORD'", with the nearest of the known words. Returns false. */
bool schema_unknown(const char *what, const char *word, const struct list *known,
                    struct error *error);

#endif
