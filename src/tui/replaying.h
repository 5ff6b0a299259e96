/* The console's commands for a replay, and the handover. */
#ifndef MIDWATCH_TUI_REPLAYING_H
#define MIDWATCH_TUI_REPLAYING_H

#include "commands.h"

/* What is typed after ':', before a time. */
#define JUMP_COMMAND "jump "

bool replaying_is_on(const struct console *console);
/* For the header: "replay 10x  " or the like; "" where there is no replay. */
const char *replaying_mode(const struct console *console, struct arena *arena);

void replaying_toggle(struct console *console, const struct console_command *command);
void replaying_change_speed(struct console *console, const struct console_command *command);
void replaying_step(struct console *console, const struct console_command *command);
void replaying_next_finding(struct console *console, const struct console_command *command);
/* Goes to the command's time or, if it has none, asks for one. */
void replaying_jump(struct console *console, const struct console_command *command);
void replaying_jump_to(struct console *console, const char *when);

void replaying_save_handover(struct console *console, const struct console_command *command);

#endif
