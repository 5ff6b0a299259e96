/* One frame while it is being drawn. */
#ifndef MIDWATCH_TUI_CANVAS_H
#define MIDWATCH_TUI_CANVAS_H

#include "commands.h"
#include "midwatch/base/regex.h"

enum {
    MARGIN = 2
};

struct canvas {
    struct console *console;
    struct terminal *terminal;
    /* For this frame's texts, and the panel or dialog. */
    struct page scratch;
    int width;
    int height;
};

/* Returns the column after the text. */
int canvas_put(const struct canvas *canvas, int row, int column, const char *text, enum role role);
const char *canvas_harmless(struct canvas *canvas, const char *text);
void canvas_rule(struct canvas *canvas, int row, const char *left, struct span right);
/* Only the first cell shows the selection: a bar across the rest would hide their colours. */
void canvas_spans(struct canvas *canvas, int row, const struct list *spans, bool selected,
                  const struct regex *search);

/* header.c */
void draw_header(struct canvas *canvas);
/* Returns whether the place is one of the tabs. */
bool draw_tab_bar(struct canvas *canvas, const struct place *place);

/* panel.c */
/* Returns the first row that it takes. */
int draw_panel(struct canvas *canvas, int top, int bottom);

#endif
