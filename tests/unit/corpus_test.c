/* Replays the fuzzers' corpus. A file named "bad-*" once broke its parser; the others are sound. */
#include "unit.h"

#include "../fuzz/targets.h"
#include "midwatch/base/file.h"

static void replay(struct arena *arena, const struct target *target, const char *path)
{
    struct buffer contents = {0};
    struct error error;
    assert_true(file_read(path, &contents, &error));
    size_t size = contents.length;
    const char *bytes = buffer_finish(&contents, arena);
    if (!target_run(target, bytes, size) && !text_has(path, "/bad-"))
        fail_msg("%s was refused", path);

    enum {
        CUTS = 16
    };
    for (size_t cut = 0; cut < CUTS; cut++)
        target_run(target, bytes, size * cut / CUTS);
}

TEST(each_parser_takes_its_corpus_whole_and_cut_short)
{
    targets_set_up();
    for (const struct target *target = targets; target->name != NULL; target++) {
        struct list paths = {0};
        struct error error;
        const char *folder = arena_printf(arena, "%s/tests/fuzz/corpus/%s",
                                          text_or(getenv("srcdir"), "."), target->name);
        assert_true(file_list(folder, arena, &paths, &error));
        assert_true(paths.count > 0);
        LIST_EACH (const char, path, &paths)
            replay(arena, target, path);
    }
    targets_tear_down();
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_parser_takes_its_corpus_whole_and_cut_short)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
