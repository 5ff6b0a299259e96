/* Everything that the user can ask of the console. Keys, `:` commands, help and hints all come from
 * one table. */
#ifndef MIDWATCH_TUI_COMMANDS_H
#define MIDWATCH_TUI_COMMANDS_H

#include "state.h"

/* Where a command means something. */
enum scope {
    IN_LOG = 1,
    IN_TABLE = 2,
    IN_TEXT = 4,
    NOT_IN_LOG = IN_TABLE | IN_TEXT,
    ANYWHERE = IN_LOG | NOT_IN_LOG,
};

struct console_command {
    /* As typed after ':', and as named under `keys` in config.yaml. */
    const char *name;
    /* Separated by spaces. */
    const char *keys;
    const char *help;

    /* Its word in the hint line; NULL to leave it out. */
    const char *hint;
    void (*run)(struct console *console, const struct console_command *command);
    /* For commands that share a function. */
    const char *text;
    int number;
    enum scope scope;
    /* If set, it is hinted at only when this holds. */
    bool (*is_apt)(const struct console *console);
};

struct binding {
    uint32_t key;
    const char *key_name;
    const struct console_command *command;
};

/* Ends with a command without a name. */
extern const struct console_command console_commands[];

/* keymap.c */
bool keymap_load(struct console *console, struct error *error);
const struct console_command *keymap_find(const struct console *console, uint32_t key);
/* The first key of the command; "" if it has none. */
const char *keymap_key_of(const struct console *console, const char *command_name);
bool command_in_scope(const struct console *console, const struct console_command *command);
void keymap_help(struct page *page, const struct console *console);

/* Opens the dialog for the action with that id, on the cursor or the marks. */
void command_act(struct console *console, const char *id);

#endif
