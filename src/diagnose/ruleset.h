/* What the loader builds and the matcher reads. */
#ifndef MIDWATCH_DIAGNOSE_RULESET_H
#define MIDWATCH_DIAGNOSE_RULESET_H

#include "midwatch/base/keywords.h"
#include "midwatch/diagnose/rules.h"

struct rules {
    struct list all;
    /* Those without keywords, which are tried on every line. */
    struct list unfiltered;
    struct list harmless;
    struct keywords *keywords;
    struct list windows;
    struct arena memory;
};

#endif
