#include "replaying.h"

#include "midwatch/app/handover.h"
#include "midwatch/app/playback.h"

bool replaying_is_on(const struct console *console)
{
    return console->app->playback != NULL;
}

const char *replaying_mode(const struct console *console, struct arena *arena)
{
    const struct playback *playback = console->app->playback;
    if (playback == NULL)
        return "";
    if (playback->replay->position == playback->replay->end)
        return "replay ended  ";
    return arena_printf(arena, "replay %s%dx  ", playback->playing ? "" : "paused ",
                        playback->speed);
}

static bool require_replay(struct console *console)
{
    if (!replaying_is_on(console))
        console_tell(console, ROLE_DIM, "That is for a recording: midwatch replay");
    return replaying_is_on(console);
}

void replaying_toggle(struct console *console, const struct console_command *command)
{
    (void)command;
    if (require_replay(console))
        playback_play(console->app, !console->app->playback->playing);
}

void replaying_change_speed(struct console *console, const struct console_command *command)
{
    if (require_replay(console))
        playback_change_speed(console->app, command->number);
}

void replaying_step(struct console *console, const struct console_command *command)
{
    (void)command;
    if (require_replay(console))
        playback_step(console->app);
}

void replaying_next_finding(struct console *console, const struct console_command *command)
{
    (void)command;
    if (require_replay(console) && !playback_next_finding(console->app))
        console_tell(console, ROLE_DIM, "No finding appears after this.");
}

void replaying_jump_to(struct console *console, const char *when)
{
    struct error error;
    if (require_replay(console) && !playback_jump(console->app, when, &error))
        console_tell(console, ROLE_WARNING, "%s", error.message);
}

void replaying_jump(struct console *console, const struct console_command *command)
{
    if (command->text != NULL) {
        replaying_jump_to(console, command->text);
    } else if (require_replay(console)) {
        prompt_open(console, PROMPT_COMMAND);
        buffer_add_text(&console->typed, JUMP_COMMAND);
    }
}

void replaying_save_handover(struct console *console, const struct console_command *command)
{
    struct arena scratch = {0};
    (void)command;
    outside_save(console, "handover.md", handover_write(&scratch, console->app));
    arena_clear(&scratch);
}
