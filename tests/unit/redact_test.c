#include "unit.h"

#include "midwatch/base/file.h"
#include "midwatch/doc/json.h"
#include "midwatch/model/redact.h"

struct sample {
    const char *text;
    const char *masked;
};

/* The notation is explained in masking/credentials.txt. */
static struct sample expand(struct arena *arena, const char *at)
{
    static const char alphabet[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789";
    uint64_t seed = strlen(at);
    struct buffer text = {0};
    struct buffer masked = {0};
    bool is_secret = false;
    while (*at != '\0') {
        size_t before = text.length;
        if (text_starts(at, "«") || text_starts(at, "»")) {
            is_secret = text_starts(at, "«");
            buffer_add_text(&masked, is_secret ? REDACTED : "");
            at += strlen("«");
        } else if (text_starts(at, "‹")) {
            for (long count = strtol(at + strlen("‹"), NULL, 10); count > 0; count--)
                buffer_add(&text, &alphabet[random_below(&seed, strlen(alphabet))], 1);
            at = text_after(at, "›");
        } else if (text_starts(at, "⏎")) {
            buffer_add_text(&text, "\n");
            at += strlen("⏎");
        } else if (text_starts(at, "¦")) {
            at += strlen("¦");
        } else {
            buffer_add(&text, at++, 1);
        }
        if (!is_secret)
            buffer_add_text(&masked, buffer_text(&text) + before);
    }
    return (struct sample){buffer_finish(&text, arena), buffer_finish(&masked, arena)};
}

/* With a redactor of its own, which has learned nothing from other samples. */
static const char *mask_alone(struct arena *arena, const char *text)
{
    struct redactor *redactor = redactor_new();
    const char *masked = redact_text(redactor, arena, text);
    redactor_free(redactor);
    return masked;
}

static void check_corpus(struct arena *arena, const char *name)
{
    struct buffer contents = {0};
    struct error error;
    const char *path =
        arena_printf(arena, "%s/tests/unit/masking/%s", text_or(getenv("srcdir"), "."), name);
    assert_true(file_read(path, &contents, &error));
    struct list lines = text_split(arena, buffer_finish(&contents, arena), "\n");
    assert_true(lines.count > 0);

    size_t wrong = 0;
    LIST_EACH (const char, line, &lines) {
        if (*line == '#')
            continue;
        struct sample sample = expand(arena, line);
        const char *masked = mask_alone(arena, sample.text);
        /* A capture is masked again when it is read, and must not change. */
        if (text_is(masked, sample.masked))
            masked = mask_alone(arena, masked);
        if (!text_is(masked, sample.masked)) {
            print_error("want %s\n got %s\n", line, masked);
            wrong++;
        }
    }
    assert_int_equal(wrong, 0);
}

TEST(credentials_are_masked_and_the_rest_of_the_line_is_kept)
{
    check_corpus(arena, "credentials.txt");
}

TEST(look_alikes_stay_readable)
{
    check_corpus(arena, "harmless.txt");
}

TEST(json_stays_json)
{
    assert_string_equal(mask_alone(arena, "{\"password\":1234,\"data\":{\"a\":\"}\"},\"b\":1}"),
                        "{\"password\":\"<REDACTED>\",\"data\":\"<REDACTED>\",\"b\":1}");
    assert_string_equal(mask_alone(arena, "\"{\\\"stringData\\\":{\\\"a\\\":\\\"x\\\"}}\""),
                        "\"{\\\"stringData\\\":\\\"<REDACTED>\\\"}\"");
}

TEST(a_value_is_masked_above_the_line_that_marks_it)
{
    assert_string_equal(mask_alone(arena, "+ [ -z kq81mx02 ]\r\n+ TOKEN=kq81mx02\r\n"),
                        "+ [ -z <REDACTED> ]\r\n+ TOKEN=<REDACTED>\r\n");
}

TEST(a_flood_of_tokens_is_forgotten_before_one_that_is_in_use)
{
    struct redactor *redactor = redactor_new();
    redact_text(redactor, arena, "TOKEN=kq81mx02");
    redact_text(redactor, arena, "joining with kq81mx02");
    for (int i = 0; i < 5000; i++)
        redact_text(redactor, arena, arena_printf(arena, "TOKEN=zx%dq9flood", i));
    assert_string_equal(redact_text(redactor, arena, "kq81mx02 zx4999q9flood zx2500q9flood"),
                        "<REDACTED> <REDACTED> zx2500q9flood");
    redactor_free(redactor);
}

TEST(the_name_of_a_node_stays_readable_even_if_it_is_a_password)
{
    struct redactor *redactor = redactor_new();
    redact_doc(redactor, arena, yaml(arena, "{kind: Node, metadata: {name: gpu4node7}}"));
    assert_string_equal(redact_text(redactor, arena, "PASSWORD=gpu4node7\ndraining gpu4node7"),
                        "PASSWORD=<REDACTED>\ndraining gpu4node7");
    redactor_free(redactor);
}

TEST(fields_are_masked_by_their_name_and_place)
{
    static const struct sample samples[] = {
        {"env: [{name: API_KEY, value: x1}, {name: MODE, value: fast}]",
         "env: [{name: API_KEY, value: <REDACTED>}, {name: MODE, value: fast}]"},
        {"args: [--token, abc, --node, b, --token-file, /a]",
         "args: [--token, <REDACTED>, --node, b, --token-file, /a]"},
        {"{command: [k3s], args: [agent, -t, abc]}",
         "{command: [k3s], args: [agent, -t, <REDACTED>]}"},
        {"command: [curl, -u, 'ida:pw', -o, a]", "command: [curl, -u, <REDACTED>, -o, a]"},
        {"{kind: Secret, data: {a: b}}", "{kind: Secret, data: <REDACTED>}"},
        {"{adminPassword: 1234, token: {value: abc}}",
         "{adminPassword: <REDACTED>, token: {value: <REDACTED>}}"},
        {"helm: {chart: a, values: {b: {c: [d]}, e: true}}",
         "helm: {chart: a, values: {b: {c: [<REDACTED>]}, e: true}}"},
        {"{valuesContent: 'a: b', userData: abc, files: [{path: /a, content: b}]}",
         "{valuesContent: <REDACTED>, userData: <REDACTED>, files: [{path: /a, content: "
         "<REDACTED>}]}"},
        {"{preKubeadmCommands: [anything], users: [{name: ida, passwd: abc}]}",
         "{preKubeadmCommands: [<REDACTED>], users: [{name: ida, passwd: <REDACTED>}]}"},
        {"{kind: Note, contents: {rotate-token: {content: a1}}}", NULL},
        {"{kind: ConfigMap, patch: '{\"spec\":{\"a\":\"b\",\"n\":2}}'}",
         "{kind: ConfigMap, patch: '{\"spec\":{\"a\":\"<REDACTED>\",\"n\":2}}'}"},
        {"{kind: Plan, patch: '{\"version\":\"v1\",\"args\":[\"--token\",\"a\"]}'}",
         "{kind: Plan, patch: '{\"version\":\"v1\",\"args\":[\"--token\",\"<REDACTED>\"]}'}"},
        {"labels: {plan.upgrade.cattle.io/new-token: 7c7c, token: a1}", NULL},
        {"{secrets: [{name: join, path: /a}], secretKeyRef: {name: a, key: token}}", NULL},
        {"matchExpressions: [{key: token, operator: In, values: [a]}]", NULL},
    };
    for (size_t i = 0; i < COUNT_OF(samples); i++) {
        struct redactor *redactor = redactor_new();
        const char *expected = text_or(samples[i].masked, samples[i].text);
        assert_doc(redact_doc(redactor, arena, yaml(arena, samples[i].text)), expected);
        assert_doc(redact_doc(redactor, arena, yaml(arena, expected)), expected);
        redactor_free(redactor);
    }
}

TEST(a_line_that_is_cut_anywhere_is_read_within_its_bounds)
{
    struct redactor *redactor = redactor_new();
    const char *line = "+ 'TOKEN=a'\\''b' {\\\"data\\\":{\\\"a\\\":[\\\"b\\\\\\\\\\\"]}} a.v1 b "
                       "modified {\"c\":\"d\"} <token>e</token> --password \"f\" key: |";
    for (size_t start = 0; line[start] != '\0'; start++) {
        for (size_t length = 0; length <= strlen(line + start); length++) {
            char *cut = memory_printf("%.*s", (int)length, line + start);
            const char *masked = redact_text(redactor, arena, cut);
            assert_true(text_is(masked, cut) || text_has(masked, REDACTED));
            free(cut);
        }
    }
    redactor_free(redactor);
}

TEST(a_name_marks_a_credential_however_many_names_came_before)
{
    struct redactor *redactor = redactor_new();
    for (int i = 0; i < 5000; i++) {
        const char *json =
            arena_printf(arena, "{\"colour%d\":\"red\",\"db%d_password\":\"red\"}", i, i);
        const struct doc *masked = redact_doc(redactor, arena, json_try(arena, json));
        assert_string_equal(doc_value(doc_first(masked)), "red");
        assert_string_equal(doc_value(doc_next(masked, doc_first(masked))), REDACTED);
    }
    redactor_free(redactor);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_name_marks_a_credential_however_many_names_came_before),
        cmocka_unit_test(credentials_are_masked_and_the_rest_of_the_line_is_kept),
        cmocka_unit_test(look_alikes_stay_readable),
        cmocka_unit_test(json_stays_json),
        cmocka_unit_test(a_value_is_masked_above_the_line_that_marks_it),
        cmocka_unit_test(a_flood_of_tokens_is_forgotten_before_one_that_is_in_use),
        cmocka_unit_test(the_name_of_a_node_stays_readable_even_if_it_is_a_password),
        cmocka_unit_test(fields_are_masked_by_their_name_and_place),
        cmocka_unit_test(a_line_that_is_cut_anywhere_is_read_within_its_bounds),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
