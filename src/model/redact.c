#include "midwatch/model/redact.h"

#include "midwatch/base/keywords.h"
#include "midwatch/base/regex.h"
#include "midwatch/base/text.h"
#include "midwatch/doc/builder.h"

#include <stdlib.h>
#include <string.h>

#define SECRET_WORD                                                                                \
    "(?:token|passw(?:or)?d|passphrase|secret|credentials?|(?:api|access|private|secret|account)[" \
    "-_]?key)"
#define VALUE "[^\\s\"'\\\\,;&<]"

/* \K keeps what comes before it, so that the reader still sees what was masked. */
static const char credentials[] =
    "-----BEGIN [A-Z ]*PRIVATE KEY-----\\K[^\"]*?(?=-----END|\"|$)"
    "|\\b(?:Bearer|Basic) \\K(?=" VALUE "*[0-9=_])" VALUE "{8,}"
    "|://[^/\\s:@\"]+:\\K[^/\\s@\"<]+(?=@)"
    "|" SECRET_WORD "(?:\\\\?[\"'])?(?:=|: ?(?=\\\\?[\"']))(?:\\\\?[\"'])?\\K" VALUE "{4,}"
    "|" SECRET_WORD ": +\\K(?=" VALUE "*[0-9])" VALUE "{8,}"
    "|--[a-z-]*(?:token|password) +\\K(?!-)" VALUE "{4,}"
    "|" SECRET_WORD "[a-z_]*\\\\?\", ?\\\\?\"value\\\\?\": ?\\\\?\"\\K[^\"\\\\<]+"
    "|(?-i)\\beyJ[\\w-]{8,}\\.[\\w-]{8,}\\.[\\w-]*|\\bK10[0-9a-f]{32,}::" VALUE "+"
    "|\\b(?:AKIA[0-9A-Z]{16}|gh[pousr]_\\w{20,}|(?:kubeconfig-u[\\w-]+|token-\\w{5}):\\w{20,})";

/* A Secret's data in a patch that a controller quotes, whole or cut short. */
static const char secret_data[] =
    "\"(?:data|stringData)\": ?\\K\\{(?:[^\"}]++|\"(?:[^\"\\\\]++|\\\\.)*+\"?)*+\\}?";
static const char escaped_secret_data[] = "\\\\\"(?:data|stringData)\\\\\": ?\\K\\{[^}]*+\\}?";

/* Nearly all text lacks all of these, and one pass shows it. */
static const char *const suspicious[] = {"token", "passw",  "passph",      "secret", "credential",
                                         "key",   "bearer", "basic",       "://",    "eyJ",
                                         "K10",   "AKIA",   "ghp_",        "gho_",   "ghu_",
                                         "ghs_",  "ghr_",   "kubeconfig-", "data"};

struct redactor {
    struct keywords *suspicious;
    struct regex *credentials;
    struct regex *secret_data;
    struct regex *escaped_secret_data;
    struct regex *secret_name;
    struct arena memory;
};

struct redactor *redactor_new(void)
{
    struct redactor *redactor = memory_new(sizeof *redactor);
    redactor->suspicious = keywords_new(&redactor->memory);
    for (size_t i = 0; i < COUNT_OF(suspicious); i++)
        keywords_add(redactor->suspicious, &redactor->memory, suspicious[i], redactor);
    redactor->credentials = regex_must(credentials);
    redactor->secret_data = regex_must(secret_data);
    redactor->escaped_secret_data = regex_must(escaped_secret_data);
    redactor->secret_name = regex_must(SECRET_WORD "|[-_](?:key|pass|pwd|auth)$");
    return redactor;
}

void redactor_free(struct redactor *redactor)
{
    arena_clear(&redactor->memory);
    regex_free(redactor->credentials);
    regex_free(redactor->secret_data);
    regex_free(redactor->escaped_secret_data);
    regex_free(redactor->secret_name);
    free(redactor);
}

static bool is_suspicious(const struct redactor *redactor, const char *text)
{
    struct list found = {0};
    keywords_find(redactor->suspicious, text, &found);
    bool any = found.count > 0;
    list_clear(&found);
    return any;
}

const char *redact_text(const struct redactor *redactor, struct arena *arena, const char *text)
{
    enum {
        SHORTEST_CREDENTIAL = 10
    };
    if (strnlen(text, SHORTEST_CREDENTIAL) < SHORTEST_CREDENTIAL || !is_suspicious(redactor, text))
        return text;
    text = regex_replace(redactor->secret_data, text, "\"" REDACTED "\"", arena);
    text = regex_replace(redactor->escaped_secret_data, text, "\\\"" REDACTED "\\\"", arena);
    return regex_replace(redactor->credentials, text, REDACTED, arena);
}

struct redaction {
    const struct redactor *redactor;
    struct arena *arena;
    struct builder out;
};

static bool names_secret(const struct redaction *redaction, const char *name)
{
    return regex_find(redaction->redactor->secret_name, name, NULL);
}

/* Whether the whole of `member` must go, judging by what stands around it. */
static bool is_secret(const struct redaction *redaction, const struct doc *parent,
                      const struct doc *previous, const struct doc *member)
{
    const char *key = doc_key(member);
    if (doc_type(parent) == DOC_ARRAY) {
        const char *flag = doc_value(previous);
        return text_starts(flag, "--") && !text_has(flag, "=") && doc_value(member)[0] != '-' &&
               names_secret(redaction, flag);
    }
    if (text_is(key, "value"))
        return names_secret(redaction, doc_text(parent, "name"));
    if (text_is(key, "data") || text_is(key, "stringData"))
        return text_is(doc_text(parent, "kind"), "Secret");
    /* Each holds a second copy of the whole object, which no pattern could vouch for. */
    if (text_is(key, "kubectl.kubernetes.io/last-applied-configuration") ||
        text_is(key, "objectset.rio.cattle.io/applied"))
        return true;
    return doc_type(member) == DOC_STRING && (text_is(key, "password") || text_is(key, "token"));
}

static void redact(struct redaction *redaction, const struct doc *doc)
{
    struct builder *out = &redaction->out;
    if (doc_type(doc) == DOC_STRING) {
        builder_text(out, doc_key(doc),
                     redact_text(redaction->redactor, redaction->arena, doc_value(doc)));
        return;
    }
    if (doc_type(doc) < DOC_ARRAY) {
        builder_copy(out, doc_key(doc), doc);
        return;
    }

    builder_open(out, doc_key(doc), doc_type(doc));
    const struct doc *previous = NULL;
    DOC_EACH (member, doc) {
        if (is_secret(redaction, doc, previous, member))
            builder_text(out, doc_key(member), REDACTED);
        else
            redact(redaction, member);
        previous = member;
    }
    builder_close(out);
}

const struct doc *redact_doc(const struct redactor *redactor, struct arena *arena,
                             const struct doc *doc)
{
    struct redaction redaction = {.redactor = redactor, .arena = arena};
    redact(&redaction, doc);
    return builder_finish(&redaction.out, arena);
}
