/* The line at the bottom on which a filter or a command is typed. */
#include "commands.h"

#include "midwatch/base/text.h"
#include "midwatch/base/unicode.h"
#include "replaying.h"

#include <string.h>

enum {
    LONGEST_LINE = 512,
    CONTROL_C = 3,
    CONTROL_U = 21
};

void line_edit(struct buffer *line, uint32_t key)
{
    size_t length = line->length;
    if (key == INPUT_BACKSPACE) {
        while (length > 0 && ((unsigned char)line->bytes[--length] & 0xc0) == 0x80)
            continue;
        buffer_truncate(line, length);
    } else if (key == CONTROL_U) {
        buffer_truncate(line, 0);
    } else if (key >= ' ' && key < INPUT_UP && length < LONGEST_LINE) {
        unicode_append(line, key);
    }
}

void prompt_open(struct console *console, enum prompt_kind kind)
{
    console->prompt = kind;
    buffer_truncate(&console->typed, 0);
}

static struct list known_words(const struct console *console, struct arena *arena)
{
    struct list words = {0};
    for (const struct console_command *command = console_commands; command->name != NULL;
         command++) {
        if (command_in_scope(console, command))
            list_push(&words, arena, command->name);
    }
    struct list actions = systems_actions(arena);
    LIST_EACH (const struct action, action, &actions)
        list_push(&words, arena, action->id);
    return words;
}

const char *prompt_completion(struct console *console)
{
    const char *typed = buffer_text(&console->typed);
    struct arena scratch = {0};
    struct list words = console->prompt == PROMPT_COMMAND && *typed != '\0'
                            ? known_words(console, &scratch)
                            : (struct list){0};
    const char *best = NULL;
    LIST_EACH (const char, word, &words) {
        if (text_starts(word, typed) && (best == NULL || strlen(word) < strlen(best)))
            best = word;
    }
    arena_clear(&scratch);
    return best != NULL ? best + strlen(typed) : "";
}

/* What k9s users type. */
static const char *unalias(const char *word)
{
    static const struct {
        const char *aliases;
        const char *name;
    } table[] = {{"q!|qa|exit", "quit"},
                 {"ctx|context", "clusters"},
                 {"no", "nodes"},
                 {"po|pod|pods", "logs"},
                 {"ev|events", "timeline"}};
    for (size_t i = 0; i < COUNT_OF(table); i++) {
        if (text_is_any(word, table[i].aliases))
            return table[i].name;
    }
    return word;
}

static void run_command(struct console *console, struct arena *arena, const char *completion)
{
    const char *typed = text_trim(arena, buffer_text(&console->typed));
    if (text_starts(typed, JUMP_COMMAND)) {
        replaying_jump_to(console, text_trim(arena, typed + strlen(JUMP_COMMAND)));
        return;
    }
    const char *word =
        unalias(typed) != typed ? unalias(typed) : arena_printf(arena, "%s%s", typed, completion);
    for (const struct console_command *command = console_commands; command->name != NULL;
         command++) {
        if (text_is(command->name, word) && command_in_scope(console, command)) {
            command->run(console, command);
            return;
        }
    }

    struct list words = known_words(console, arena);
    const char *nearest = text_nearest(word, &words);
    if (systems_action(word, NULL) != NULL)
        command_act(console, word);
    else if (*word != '\0')
        console_tell(console, ROLE_WARNING, "No command '%s' here%s", word,
                     nearest != NULL ? arena_printf(arena, "; did you mean :%s?", nearest) : ".");
}

static void set_filter(struct console *console, const char *filter)
{
    struct frame *frame = frame_current(console);
    frame->arrangement.filter = arena_text(&frame->memory, filter);
    console->page_is_old = true;
}

static void accept(struct console *console)
{
    struct arena scratch = {0};
    const char *completion = prompt_completion(console);
    bool is_command = console->prompt == PROMPT_COMMAND;
    console->prompt = PROMPT_NONE;
    console->page_is_old = true;
    if (!is_command && frame_current(console)->place.screen == SCREEN_LOG &&
        console->typed.length > 0 && console->typed.bytes[0] != '!') {
        buffer_truncate(&console->typed, 0);
        buffer_add_text(&console->typed, "next-match");
        is_command = true;
    }
    if (is_command)
        run_command(console, &scratch, completion);
    arena_clear(&scratch);
}

void prompt_take(struct console *console, const struct input *input)
{
    bool is_filter = console->prompt == PROMPT_FILTER;
    if (input->pasted && input->key < ' ')
        return;
    if (input->key == INPUT_ENTER) {
        accept(console);
        return;
    }
    if (input->key == INPUT_ESCAPE || input->key == CONTROL_C) {
        console->prompt = PROMPT_NONE;
        buffer_truncate(&console->typed, 0);
    } else if (input->key == INPUT_TAB || input->key == INPUT_RIGHT) {
        buffer_add_text(&console->typed, prompt_completion(console));
    } else {
        line_edit(&console->typed, input->key);
    }
    if (is_filter)
        set_filter(console, buffer_text(&console->typed));
}
