/* What a shell offers on Tab, drawn from the tables that the parser reads. */
#include "cli.h"

#include "midwatch/base/text.h"

static void offer(const char *typed, const char *word)
{
    if (text_starts(word, typed))
        cli_print("%s", word);
}

static void offer_contexts(struct arena *arena, const char *typed, const char *path)
{
    struct list choices = {0};
    struct error ignored;
    kubeconfig_choose(arena, &(struct kubeconfig_options){.path = path, .all_contexts = true},
                      &choices, &ignored);
    LIST_EACH (const struct choice, choice, &choices)
        offer(typed, choice->profile.context);
}

static void offer_each(struct arena *arena, const char *typed, const char *words)
{
    struct list each = text_split(arena, words, " ");
    LIST_EACH (const char, word, &each)
        offer(typed, word);
}

static void offer_flags(struct arena *arena, const char *typed, const struct command *command)
{
    for (const struct flag *flag = flags; flag->name != NULL; flag++) {
        if (flag->help != NULL && command_takes(command, flag))
            offer(typed, arena_printf(arena, "--%s", flag->name));
    }
}

static void offer_actions(struct arena *arena, const char *typed)
{
    struct list actions = systems_actions(arena);
    struct list ids = {0};
    LIST_EACH (const struct action, action, &actions)
        list_push_new_text(&ids, arena, action->id);
    LIST_EACH (const char, id, &ids)
        offer(typed, id);
}

/* What the words before the cursor have said. */
struct so_far {
    const struct command *command;
    size_t operands;
    const char *kubeconfig;
    /* The flag whose value is being typed, or NULL. */
    const struct flag *awaiting;
};

static void take_word(struct so_far *so_far, struct arena *arena, const char *word)
{
    struct error ignored;
    /* bash makes a word of its own of the sign in --context=NAME. */
    if (text_is(word, "="))
        return;
    if (so_far->awaiting != NULL) {
        if (text_is(so_far->awaiting->name, "kubeconfig"))
            so_far->kubeconfig = word;
        so_far->awaiting = NULL;
    } else if (word[0] == '-' && word[1] != '\0') {
        const struct flag *flag = flag_find(arena, word, &ignored);
        if (flag != NULL && flag->type != FLAG_SWITCH && !text_has(word, "="))
            so_far->awaiting = flag;
    } else if (so_far->operands++ == 0) {
        for (const struct command *command = commands; command->name != NULL; command++)
            so_far->command = text_is(command->name, word) ? command : so_far->command;
    }
}

static void offer_values(struct arena *arena, const char *typed, const struct so_far *so_far)
{
    const char *name = so_far->awaiting->name;
    if (text_is_any(name, "context|confirm"))
        offer_contexts(arena, typed, so_far->kubeconfig);
    else if (text_is(name, "output"))
        offer_each(arena, typed, "text json");
    else if (text_is(name, "theme"))
        offer_each(arena, typed, "dark light high-contrast colour-blind mono");
}

int complete_run(struct invocation *invocation)
{
    struct arena *arena = &invocation->memory;
    struct so_far so_far = {.command = &commands[0]};
    for (size_t i = 0; i + 1 < invocation->operands.count; i++)
        take_word(&so_far, arena, invocation->operands.items[i]);

    const char *typed = list_last(&invocation->operands);
    if (so_far.awaiting != NULL) {
        offer_values(arena, text_is(typed, "=") ? "" : typed, &so_far);
    } else if (*typed == '-') {
        offer_flags(arena, typed, so_far.command);
    } else if (so_far.operands == 0) {
        for (const struct command *command = &commands[1]; command->name != NULL; command++)
            offer(typed, command->name);
    } else if (so_far.operands == 1 && so_far.command->run == do_run) {
        offer_actions(arena, typed);
    }
    return EXIT_CLEAR;
}
