/* Themes: how each role looks, as far as the terminal allows. */
#ifndef MIDWATCH_CONFIG_THEME_H
#define MIDWATCH_CONFIG_THEME_H

#include "midwatch/base/error.h"
#include "midwatch/base/list.h"

enum {
    COLOUR_DEFAULT = -1
};

enum attribute {
    ATTRIBUTE_BOLD = 1,
    ATTRIBUTE_DIM = 2,
    ATTRIBUTE_UNDERLINE = 4,
    ATTRIBUTE_REVERSE = 8,
};

struct colour {
    /* For terminals with 8 colours, and with 256. */
    short basic;
    short rich;
};

struct look {
    struct colour foreground;
    struct colour background;
    unsigned attributes;
};

/* Reads words such as "bold red/203 on black". */
bool look_parse(const char *text, struct look *look, struct error *error);

/*
 * Fills one look for each of the `roles`, by name. A theme in FOLDER/themes hides a built-in one,
 * and takes what it leaves out from the built-in "dark".
 */
bool theme_load(const char *folder, const char *name, const struct list *roles, struct look *looks,
                struct error *error);

#endif
