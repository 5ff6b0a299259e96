#include "unit.h"

#include "midwatch/kube/logcursor.h"

/*
 * Reads lines written as "SECONDS:TEXT". Returns those delivered, with "!" before one after a gap.
 */
static const char *read_log(struct arena *arena, struct logcursor *cursor, const char *log)
{
    struct list delivered = {0};
    struct list lines = text_split(arena, log, " ");
    logcursor_resume(cursor);
    LIST_EACH (const char, line, &lines) {
        const char *text = text_tail(line, ':');
        const char *stamped =
            arena_printf(arena, "2025-05-22T15:00:0%sZ %s", text_until(arena, line, ":"), text);
        enum logcursor_verdict verdict = logcursor_judge(cursor, stamped);
        if (verdict == LOGCURSOR_AFTER_GAP)
            list_push(&delivered, arena, "!");
        if (verdict != LOGCURSOR_SKIP)
            list_push(&delivered, arena, text);
    }
    return list_join(&delivered, arena, "");
}

TEST(a_resumed_log_repeats_nothing_and_loses_nothing)
{
    struct logcursor cursor = {0};
    assert_int_equal(logcursor_resume(&cursor), 0);
    assert_string_equal(read_log(arena, &cursor, "0.9:a 1.1:b 1.2:c"), "abc");
    assert_int_equal(logcursor_resume(&cursor), clock_parse("2025-05-22T15:00:01Z"));
    assert_string_equal(read_log(arena, &cursor, "1.1:b"), "");
    assert_string_equal(read_log(arena, &cursor, "1.1:b 1.2:c 1.2:d 2:e"), "de");
}

TEST(identical_lines_are_counted)
{
    struct logcursor cursor = {0};
    assert_string_equal(read_log(arena, &cursor, "1:a 1:a"), "aa");
    assert_string_equal(read_log(arena, &cursor, "1:a 1:a 1:a 1:b"), "ab");
}

TEST(lines_of_two_streams_may_be_out_of_order)
{
    struct logcursor cursor = {0};
    assert_string_equal(read_log(arena, &cursor, "1.5:a 1.4:b"), "ab");
    assert_string_equal(read_log(arena, &cursor, "1.5:a 1.4:b 1.3:c"), "c");
}

TEST(a_rotated_log_is_marked_as_having_a_gap)
{
    struct logcursor cursor = {0};
    assert_string_equal(read_log(arena, &cursor, "1:a"), "a");
    assert_string_equal(read_log(arena, &cursor, "7:y 8:z"), "!yz");
    assert_int_equal(logcursor_judge(&cursor, "unable to retrieve container logs"), LOGCURSOR_SKIP);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_resumed_log_repeats_nothing_and_loses_nothing),
        cmocka_unit_test(identical_lines_are_counted),
        cmocka_unit_test(lines_of_two_streams_may_be_out_of_order),
        cmocka_unit_test(a_rotated_log_is_marked_as_having_a_gap),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
