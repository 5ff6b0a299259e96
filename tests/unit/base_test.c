#include "unit.h"

#include "midwatch/base/clock.h"
#include "midwatch/base/codec.h"
#include "midwatch/base/cron.h"
#include "midwatch/base/encoding.h"
#include "midwatch/base/keywords.h"
#include "midwatch/base/lines.h"
#include "midwatch/base/map.h"
#include "midwatch/base/regex.h"
#include "midwatch/base/throttle.h"
#include "midwatch/base/unicode.h"
#include "midwatch/base/version.h"

TEST(map_agrees_with_an_array_through_puts_and_removals)
{
    enum {
        KEYS = 200
    };
    const char *keys[KEYS];
    bool present[KEYS] = {false};
    for (size_t i = 0; i < KEYS; i++)
        keys[i] = arena_printf(arena, "node-%zu", i);

    struct map map = {0};
    uint64_t seed = 1;
    for (int step = 0; step < 3000; step++) {
        size_t changed = random_below(&seed, KEYS);
        present[changed] = random_below(&seed, 2) == 0;
        if (present[changed])
            map_put(&map, NULL, keys[changed], keys[changed]);
        else
            map_remove(&map, keys[changed]);

        size_t count = 0;
        for (size_t i = 0; i < KEYS; i++) {
            assert_ptr_equal(map_get(&map, keys[i]), present[i] ? keys[i] : NULL);
            count += present[i];
        }
        assert_int_equal(map.count, count);
        MAP_EACH (const char, key, &map)
            count--;
        assert_int_equal(count, 0);
    }
    map_clear(&map);
}

TEST(a_map_keeps_its_keys_when_room_is_reserved_and_then_does_not_grow)
{
    struct map map = {0};
    map_put(&map, arena, "first", "1");
    map_reserve(&map, arena, 100);
    size_t capacity = map.capacity;
    while (map.count < 100)
        map_put(&map, arena, arena_printf(arena, "%zu", map.count), "more");
    assert_int_equal(map.capacity, capacity);
    assert_string_equal(map_get(&map, "first"), "1");
}

static int by_first_letter(const void *left, const void *right)
{
    return *(const char *)left - *(const char *)right;
}

TEST(list_sort_keeps_equal_items_in_order)
{
    struct list list = text_split(arena, "b2 a3 c1 b1 a2 b3 a1", " ");
    list_sort(&list, by_first_letter);
    assert_string_equal(list_join(&list, arena, " "), "a3 a2 a1 b2 b1 b3 c1");
    list_remove(&list, list.items[1]);
    assert_string_equal(list_phrase(&list, arena), "a3, a1, b2 and 3 more");
    list.count = 2;
    assert_string_equal(list_phrase(&list, arena), "a3 and a1");
    assert_null(list_at(&list, 2));
}

TEST(buffer_adds_nothing_past_its_limit)
{
    struct buffer buffer = {.limit = 4};
    assert_true(buffer_add_text(&buffer, "abc"));
    assert_false(buffer_add_text(&buffer, "de"));
    assert_true(buffer_add_text(&buffer, "d"));
    assert_string_equal(buffer_finish(&buffer, arena), "abcd");
}

TEST(unicode_round_trips_and_refuses_what_is_not_utf8)
{
    static const uint32_t edges[] = {1, 0x7f, 0x80, 0x7ff, 0x800, 0xffff, 0x10000, 0x10ffff};
    for (size_t i = 0; i < COUNT_OF(edges); i++) {
        struct buffer encoded = {0};
        unicode_append(&encoded, edges[i]);
        const char *text = buffer_finish(&encoded, arena);
        assert_int_equal(unicode_next(&text), edges[i]);
        assert_int_equal(*text, '\0');
    }
    static const char *const invalid[] = {"\xc0\x80", "\xed\xa0\x80", "\xf4\x90\x80\x80",
                                          "\xe2\x82"};
    for (size_t i = 0; i < COUNT_OF(invalid); i++) {
        const char *text = invalid[i];
        assert_int_equal(unicode_next(&text), UNICODE_REPLACEMENT);
        assert_ptr_equal(text, invalid[i] + 1);
    }
}

static const char *normalised(struct arena *arena, const char *bytes, size_t length)
{
    struct buffer contents = {0};
    buffer_add(&contents, bytes, length);
    struct error error;
    bool converted = encoding_to_utf8(&contents, &error);
    const char *text = buffer_finish(&contents, arena);
    return converted ? text : arena_text(arena, error.message);
}

#define NORMALISED(literal) normalised(arena, literal, sizeof literal - 1)

TEST(unicode_reads_files_as_editors_save_them)
{
    assert_string_equal(NORMALISED("\xef\xbb\xbfxy"), "xy");
    assert_string_equal(NORMALISED("\xff\xfex\0\x3d\xd8\x00\xde"), "x\U0001F600");
    assert_string_equal(NORMALISED("\xfe\xff\0x\0y"), "xy");
    assert_string_equal(NORMALISED("\xff\xfe\0\0x\0\0\0"), "x");
    assert_string_equal(NORMALISED("x\xe4y"), "x\xe4y");
    assert_non_null(strstr(NORMALISED("\0x\0y"), "UTF-16 without a byte order mark"));
    assert_non_null(strstr(NORMALISED("\xff\xfex\0y"), "not valid UTF-16LE"));
    assert_string_equal(NORMALISED(""), "");
}

TEST(unicode_lets_no_control_through)
{
    assert_string_equal(unicode_harmless(arena, "\x1b[31mred\x1b[0m\r\n"), "red\n");
    assert_string_equal(unicode_harmless(arena, "\x1b]0;x\a\x7f"), "^[]0;x^G^?");
    assert_string_equal(unicode_harmless(arena, "\xc2\x9b\xff"), "\ufffd\ufffd");
}

TEST(clock_agrees_with_the_c_library)
{
    uint64_t seed = 2;
    for (int i = 0; i < 2000; i++) {
        int64_t time = 1 + (int64_t)random_below(&seed, INT32_MAX);
        assert_int_equal(clock_parse(clock_format(arena, time)), time);
    }
    assert_int_equal(clock_parse("2024-03-01T01:30:00.5+02:00"),
                     clock_parse("2024-02-29T23:30:00Z"));
    assert_int_equal(clock_parse("2024-13-01T00:00:00Z"), 0);
    assert_int_equal(clock_parse("2024-01-01T00:00:00"), 0);
    assert_int_equal(clock_parse("0001-01-01T00:00:00Z"), 0);
}

TEST(clock_reads_and_writes_durations)
{
    int64_t seconds = 0;
    assert_true(clock_parse_duration("1h30m15s", &seconds));
    assert_int_equal(seconds, 5415);
    assert_string_equal(clock_format_duration(arena, seconds), "1h30m");
    assert_string_equal(clock_format_duration(arena, -5), "0s");
    static const char *const wrong[] = {"", "-1s", "5 m", "1w", "9999999h"};
    for (size_t i = 0; i < COUNT_OF(wrong); i++)
        assert_false(clock_parse_duration(wrong[i], &seconds));
}

TEST(cron_fires_as_a_cron_job_does)
{
    static const struct {
        const char *schedule;
        const char *next;
    } cases[] = {
        {"* * * * *", "2025-06-04T12:01:00Z"},    {"0 12 * * *", "2025-06-05T12:00:00Z"},
        {"5/20 * * * *", "2025-06-04T12:05:00Z"}, {"0 1-11/5,23 ? * *", "2025-06-04T23:00:00Z"},
        {"@weekly", "2025-06-08T00:00:00Z"},      {"0 0 * JUL Sat", "2025-07-05T00:00:00Z"},
        {"0 0 20 * fri", "2025-06-06T00:00:00Z"}, {"0 0 */2 * sun", "2025-06-05T00:00:00Z"},
        {"0 0 29 2 *", "2028-02-29T00:00:00Z"},   {"0 0 30 2 *", ""},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct cron cron;
        assert_true(cron_parse(cases[i].schedule, &cron));
        assert_int_equal(cron_next(&cron, clock_parse("2025-06-04T12:00:00Z")),
                         clock_parse(cases[i].next));
    }
}

TEST(cron_refuses_what_a_cron_job_does)
{
    static const char *const cases[] = {
        "",
        "* * * *",
        "* * * * * *",
        "60 * * * *",
        "* * 0 * *",
        "* * * * 7",
        "5-1 * * * *",
        "*/0 * * * *",
        "* * * * monday",
        "1- * * * *",
        "99999999999999999999 * * * *",
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_false(cron_parse(cases[i], &(struct cron){0}));
}

TEST(base64_round_trips_at_every_padding)
{
    static const char *const texts[] = {"", "a", "ab", "abc", "\xff\xfe\xfd\xfc"};
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        struct buffer out = {0};
        assert_true(codec_base64_decode(codec_base64_encode(arena, texts[i]), &out));
        assert_string_equal(buffer_finish(&out, arena), texts[i]);
    }
    assert_string_equal(codec_base64_encode(arena, "ab"), "YWI=");
    struct buffer out = {0};
    assert_false(codec_base64_decode("YW*=", &out));
    buffer_clear(&out);
    assert_string_equal(codec_url_escape(arena, "a=b c/é"), "a%3Db%20c%2F%C3%A9");
}

TEST(gunzip_reads_every_member_and_keeps_to_the_limit)
{
    const char *hello = "H4sIAAAAAAACA8tIzcnJBwCGphA2BQAAAA==";
    struct buffer packed = {0};
    assert_true(codec_base64_decode(hello, &packed));
    assert_true(codec_base64_decode(hello, &packed));
    struct buffer out = {0};
    assert_true(codec_gunzip(packed.bytes, packed.length, &out) == GZIP_WHOLE);
    assert_string_equal(buffer_finish(&out, arena), "hellohello");
    assert_false(codec_gunzip(packed.bytes, packed.length - 1, &out) == GZIP_WHOLE);
    buffer_clear(&out);
    out.limit = 7;
    assert_false(codec_gunzip(packed.bytes, packed.length, &out) == GZIP_WHOLE);
    buffer_clear(&out);
    buffer_clear(&packed);
}

TEST(regex_groups_belong_to_the_latest_match)
{
    struct regex *regex = regex_must("user (?<who>\\w+)|(?<who>\\w+)@|nobody");
    assert_true(regex_find(regex, "as ADA@host", NULL));
    assert_string_equal(regex_group(regex, "as ADA@host", "who", arena), "ADA");
    assert_true(regex_find(regex, "NOBODY", NULL));
    assert_string_equal(regex_group(regex, "NOBODY", "who", arena), "");
    assert_true(regex_has_group(regex, "who"));
    assert_false(regex_has_group(regex, "what"));
    assert_string_equal(regex_replace(regex, "user a, b@c", "_", arena), "_, _c");
    regex_free(regex);
}

TEST(regex_gives_up_on_a_runaway_pattern)
{
    struct regex *regex = regex_must("^(a|aa)+$");
    assert_false(regex_find(regex, arena_printf(arena, "%s!", repeated(arena, "a", 200)), NULL));
    regex_free(regex);
    struct error error;
    assert_null(regex_new("a(b", &error));
    assert_has(error.message, "at character 3");
}

static void note_line(void *owner, char *line, size_t length, bool cut)
{
    assert_int_equal(strlen(line), length);
    buffer_printf(owner, "[%s%s]", line, cut ? "..." : "");
}

TEST(lines_are_the_same_wherever_the_stream_is_split)
{
    const char *stream = "one\n\nmuch too long\nexact\nlast";
    for (size_t at = 0; at <= strlen(stream); at++) {
        struct buffer seen = {0};
        struct lines lines = {.take = note_line, .owner = &seen, .partial.limit = 5};
        lines_feed(&lines, stream, at);
        lines_feed(&lines, stream + at, strlen(stream) - at);
        lines_finish(&lines);
        assert_string_equal(buffer_finish(&seen, arena), "[one][][much ...][exact][last]");
    }
}

TEST(versions_compare_by_their_numbers)
{
    assert_true(version_compare("v1.9.12+rke2r1", "1.10.0-k3s1") < 0);
    assert_true(version_compare("10.0.17763.1039", "10.0.17763.973") > 0);
    assert_int_equal(version_compare("latest", "v1.30.0"), 0);
}

TEST(every_day_is_read_as_the_c_library_writes_it)
{
    for (int64_t time = 1; time < INT64_C(150) * 365 * DAY; time += DAY - 7) {
        assert_int_equal(clock_parse(clock_format(arena, time)), time);
        arena_reset(arena);
    }
}

TEST(throttle_spends_saved_quiet_and_then_rests_up_to_its_limit)
{
    const int64_t now = 1000000;
    struct throttle throttle = {.rest_per_work = 30, .longest_rest_ms = 1000};
    throttle_charge(&throttle, now - 50, now);
    assert_int_equal(throttle_delay(&throttle, now), 3 * 50);
    throttle_charge(&throttle, now - 940, now);
    throttle_charge(&throttle, now - 20, now);
    assert_int_equal(throttle_delay(&throttle, now), 300);
    throttle_charge(&throttle, now - 50, now);
    assert_int_equal(throttle_delay(&throttle, now), 1000);
}

/* In how many milliseconds a flood is noticed; 0 if not within a minute. */
static int64_t flood_noticed_in(int64_t changes_a_second, int64_t asked_each_ms)
{
    struct flood flood = {0};
    for (int64_t now = asked_each_ms; now < 60000; now += asked_each_ms) {
        flood.changes += changes_a_second * asked_each_ms / 1000;
        if (flood_is_on(&flood, now))
            return now;
    }
    return 0;
}

TEST(a_flood_is_told_by_its_rate_however_often_it_is_asked)
{
    assert_int_equal(flood_noticed_in(50, 20), 820);
    assert_int_equal(flood_noticed_in(50, 200), 1000);
    assert_int_equal(flood_noticed_in(50, 5000), 5000);
    assert_int_equal(flood_noticed_in(15, 200), 0);
    assert_int_equal(flood_noticed_in(15, 5000), 0);
}

TEST(a_flood_ends_with_its_changes_however_many_they_were)
{
    struct flood flood = {.changes = 100000};
    assert_true(flood_is_on(&flood, 1000));
    assert_false(flood_is_on(&flood, 1100));
}

TEST(a_hurried_throttle_rests_briefly_and_then_ever_longer)
{
    int64_t now = 100000;
    struct throttle throttle = {.rest_per_work = 100, .longest_rest_ms = 100, .free_at_ms = now};
    throttle_charge(&throttle, now - 2, now);
    throttle_hurry(&throttle);
    static const int64_t rests[] = {10, 20, 40, 80, 100, 100};
    for (size_t i = 0; i < COUNT_OF(rests); i++) {
        assert_int_equal(throttle_delay(&throttle, now), rests[i]);
        throttle_charge(&throttle, now - 2, now);
    }
}

TEST(a_reset_arena_gives_zeroed_memory)
{
    for (size_t size = 1; size < 100000; size *= 7) {
        for (int i = 0; i < 20; i++) {
            char *bytes = arena_alloc(arena, size);
            assert_true(bytes[0] == 0 && bytes[size - 1] == 0);
            memset(bytes, 'x', size);
        }
        arena_reset(arena);
    }
}

TEST(a_part_is_found_where_strstr_finds_it)
{
    static const char *const texts[] = {"", "a", "b", "aa", "ab", "aab", "aba", "abab", "baaab"};
    for (size_t i = 0; i < COUNT_OF(texts) * COUNT_OF(texts); i++) {
        const char *text = texts[i / COUNT_OF(texts)];
        const char *part = texts[i % COUNT_OF(texts)];
        const char *found = strstr(text, part);
        assert_ptr_equal(text_after(text, part), found != NULL ? found + strlen(part) : NULL);
    }
}

TEST(keywords_are_found_wherever_strcasestr_finds_them)
{
    static const char *const words[] = {"aab", "abca", "Cc-", "bca-\xe2"};
    static const char letters[] = "aAbcC-\xe2";
    struct keywords *keywords = keywords_new(arena);
    for (size_t i = 0; i < COUNT_OF(words); i++)
        keywords_add(keywords, arena, words[i], words[i]);

    uint64_t seed = 1;
    for (int trial = 0; trial < 20000; trial++) {
        size_t length = random_below(&seed, 12);
        char *text = arena_alloc(arena, length + 1);
        for (size_t i = 0; i < length; i++)
            text[i] = letters[random_below(&seed, strlen(letters))];
        struct list found = {0};
        keywords_find(keywords, text, &found);
        for (size_t i = 0; i < COUNT_OF(words); i++)
            assert_int_equal(list_has(&found, words[i]), strcasestr(text, words[i]) != NULL);
        list_clear(&found);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(keywords_are_found_wherever_strcasestr_finds_them),
        cmocka_unit_test(a_reset_arena_gives_zeroed_memory),
        cmocka_unit_test(a_part_is_found_where_strstr_finds_it),
        cmocka_unit_test(map_agrees_with_an_array_through_puts_and_removals),
        cmocka_unit_test(a_map_keeps_its_keys_when_room_is_reserved_and_then_does_not_grow),
        cmocka_unit_test(list_sort_keeps_equal_items_in_order),
        cmocka_unit_test(buffer_adds_nothing_past_its_limit),
        cmocka_unit_test(unicode_round_trips_and_refuses_what_is_not_utf8),
        cmocka_unit_test(unicode_reads_files_as_editors_save_them),
        cmocka_unit_test(unicode_lets_no_control_through),
        cmocka_unit_test(clock_agrees_with_the_c_library),
        cmocka_unit_test(clock_reads_and_writes_durations),
        cmocka_unit_test(cron_fires_as_a_cron_job_does),
        cmocka_unit_test(cron_refuses_what_a_cron_job_does),
        cmocka_unit_test(base64_round_trips_at_every_padding),
        cmocka_unit_test(gunzip_reads_every_member_and_keeps_to_the_limit),
        cmocka_unit_test(regex_groups_belong_to_the_latest_match),
        cmocka_unit_test(regex_gives_up_on_a_runaway_pattern),
        cmocka_unit_test(lines_are_the_same_wherever_the_stream_is_split),
        cmocka_unit_test(every_day_is_read_as_the_c_library_writes_it),
        cmocka_unit_test(throttle_spends_saved_quiet_and_then_rests_up_to_its_limit),
        cmocka_unit_test(a_flood_is_told_by_its_rate_however_often_it_is_asked),
        cmocka_unit_test(a_flood_ends_with_its_changes_however_many_they_were),
        cmocka_unit_test(a_hurried_throttle_rests_briefly_and_then_ever_longer),
        cmocka_unit_test(versions_compare_by_their_numbers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
