/* The report as `check -o json` gives it. Keys are public: add to them, but never rename one. */
#ifndef MIDWATCH_MODEL_REPORT_JSON_H
#define MIDWATCH_MODEL_REPORT_JSON_H

#include "midwatch/doc/builder.h"
#include "midwatch/model/report.h"
#include "midwatch/model/store.h"

enum {
    REPORT_SCHEMA = 1
};

/* `notices` are texts, such as the names of files that could not be read. */
const struct doc *report_json(struct arena *arena, const struct report *report,
                              const struct store *store, const struct list *notices);
void finding_json(struct builder *out, const struct finding *finding);

#endif
