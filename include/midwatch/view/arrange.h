/* Filtering and sorting a page's rows. */
#ifndef MIDWATCH_VIEW_ARRANGE_H
#define MIDWATCH_VIEW_ARRANGE_H

#include "midwatch/base/error.h"
#include "midwatch/view/page.h"

struct arrangement {
    /* "REGEX", "!REGEX" or "-l SELECTOR"; may be NULL. */
    const char *filter;
    bool problems_only;
    /* A column's title, or NULL for the page's own order. */
    const char *sort_by;
    bool descending;
};

/* A filter that is not a pattern hides nothing, and gives an error. */
bool page_arrange(struct page *page, const struct arrangement *arrangement, struct error *error);

#endif
