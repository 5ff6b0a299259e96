/* Which names mark a credential, and which values are harmless whatever their name. */
#include "parts.h"

#include "midwatch/base/map.h"

#include <string.h>

/* Names are matched in snake case. */
#define WORD "(?:^|_)"
#define PASSWORD "pass_?(?:w(?:or)?d|phrase|code)"
#define KEY_KINDS                                                                                  \
    "api|access|private|priv|secret|account|certificate|client|encryption|encrypt|signing|master|" \
    "licen[cs]e|unseal|recovery|shared|auth|app|application|subscription|activation|session|"      \
    "storage|hmac|routing|service|ssh|tls|deploy|admin|gossip"
#define SECRET_KINDS                                                                               \
    "client|app|api|shared|jwt|hmac|signing|session|cookie|consumer|oauth|auth|token|key|"         \
    "encryption"
#define ENCODINGS "(?:_(?:data|value|string|text|plain|base|base64|b64|hex|json|pem|\\d+)|\\d+)*$"

/* The first that matches decides. */
static const struct {
    enum name_class class;
    const char *pattern;
} name_rules[] = {
    {NAME_PAYLOAD, WORD "(?:values_content|(?:user|custom|vendor)_?data|cloud_?(?:init|config)|"
                        "ignition)" ENCODINGS},
    {NAME_CREDENTIAL, "secret_id$|" PASSWORD "_hash$|docker_?(?:config_?json|cfg)$"},
    {NAME_PLAIN,
     WORD "(?:next|page|continue|continuation|idempotency|cancellation|public|pub|host|"
          "existing|pull|no|use|skip|ask|automount)_(?:[a-z]+_){0,2}"
          "(?:token|key|secret|" PASSWORD ")s?$|^(?:no|chg?|ht|g)passwd$"
          "|(?:label|taint|topology|annotation|cache|registry|config|sort|partition)_key$"},
    {NAME_PLAIN, "_(?:file|path|dir|name|names|namespace|ref|id|uid|url|uri|endpoint|ttl|type|mode|"
                 "method|hash|sha\\d*|digest|checksum|length|size|count|time|timeout|at|user|"
                 "username|version|policy|provider|stdin|enabled|header|server|host|authentication|"
                 "expiry|expiration|error|err|status|source|env|accessor|controller)$"},
    {NAME_CREDENTIAL, "(?:token|" PASSWORD "|(?:" KEY_KINDS ")_?key|(?:" SECRET_KINDS ")_?secret|"
                      "reg_?code|_pass|_pw|(?:root|admin|db|bind)(?:pass|pw)|(?:store|key)pass|"
                      "_sess|jsessionid|phpsessid|" WORD "(?:pwd|psk)|"
                      "^(?:sshpass|requirepass|masterauth))" ENCODINGS
                      "|(?-i)^[A-Z0-9_]+_(?:SECRET|KEY|AUTH|CREDENTIALS?)$"},
    {NAME_KEY, WORD "keys?" ENCODINGS},
    {NAME_AMBIGUOUS,
     WORD "(?:pass|auth|authorization|creds?|sig|signature|tokens)" ENCODINGS "|" WORD
          "(?:token|secret|credentials?|" PASSWORD "s?|(?:" KEY_KINDS ")_?key)(?:_|$)|secret$"},
};

#define STATES                                                                                     \
    "null|nil|none|true|false|yes|no|on|off|empty|unset|set|missing|required|optional|invalid|"    \
    "valid|expired|revoked|unknown|undefined|redacted|hidden|masked|omitted|enabled|disabled|"     \
    "unauthori[sz]ed|unauthenticated|forbidden|denied|ok|eof|timeout"
/* A word of any case, a number, or a short mix such as "k3s". */
#define PIECE "(?:[a-z]{1,20}|[A-Z]{1,20}|[a-z]{0,15}(?:[A-Z]{1,5}[a-z]{2,15})+[A-Z]{0,4}|\\d{1,6})"
#define PIECE_IN_PHRASE "(?>(?:" PIECE "|[a-z0-9]{1,5}|[a-z]+\\d{1,2})(?![A-Za-z0-9]))"

static const char *const text_patterns[TEXT_CLASS_COUNT] = {
    [TEXT_PLACEHOLDER] =
        "^(?:(?:" STATES "|not (?:found|set|provided)|(?:permission|access(?: is)?) denied)"
        "\\.?$|[\\W_]*$|x{3,}$|\\*{3}"
        "|<[a-z][a-z _-]*(?:>|$)|<set to |[\\[(][a-z _+-]+[\\])]?$|data\\+omitted|%[a-z]$|%\\w+%$"
        "|\\$[({]|\\$env:|\\{\\{|\\(\\*|0xc0[0-9a-f]{8}$|(?:https?|file|unix)://|[a-z]:[\\\\/]"
        "|(?-i:\\$(?:[A-Z_][A-Z0-9_]*|[a-z_]+)$|(?:~|\\.{1,2})?/[a-z._][a-z0-9._-]*(?:/|$)))"
        "|^[\\w./-]+\\.(?:pem|key|crt|json|ya?ml|conf|txt)$",
    [TEXT_ORDINARY] =
        "(?-i)^\\W?(?:" PIECE "|" PIECE_IN_PHRASE "(?:[-_./:+' ]+" PIECE_IN_PHRASE ")+"
        "|v?\\d+\\.\\d+[\\w.+-]{0,24}|0x[0-9a-fA-F]{1,8}|-\\d+|(?:214|322)\\d{7}|AADSTS\\d+"
        "|(?:[\\d.]+(?:ms|[hms]))+|\\d{4}-\\d\\d-\\d\\dT[\\d:.Z+-]+|x509|oauth2|k[38]s|rke2"
        ")[.,:;!?)\\]-]*$",
    [TEXT_OBJECT_NAME] = "(?-i)^(?=.*[a-z]{3})[a-z0-9]{1,20}(?:[-./:_]+[a-z0-9]{1,15})+$",
    [TEXT_ID] = "(?-i)(?:^|[:/-])(?:[0-9a-f]{32,}|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})$",
    [TEXT_STATUS] = "(?<![\\w-])(?:" STATES "|not|is|are|was|has|must|cannot|can't|could|unable|"
                    "fail\\w*|error|fatal|refused|rejected|mismatch|incorrect|wrong|bad|too|bytes|"
                    "exceeded|cancell?ed|changed|unchanged|updated|created|deleted|found|done|"
                    "success\\w*|present|provided|accepted|skipp\\w+|waiting|unexpected|malformed"
                    ")(?![\\w-])",
};

struct vocabulary {
    const struct regex *any_name;
    const struct regex *word_break;
    const struct regex *names[COUNT_OF(name_rules)];
    const struct regex *texts[TEXT_CLASS_COUNT];
    /* By name, since objects and log lines use the same few again and again. */
    struct map classes;
};

struct vocabulary *vocabulary_new(struct redactor *redactor)
{
    struct vocabulary *vocabulary = arena_alloc(&redactor->memory, sizeof *vocabulary);
    vocabulary->any_name = redactor_compile(redactor, NAME_KEYWORDS);
    vocabulary->word_break = redactor_compile(
        redactor, "(?-i)[-. /]+|(?<=[a-z0-9])(?=[A-Z][A-Za-z])|(?<=[A-Z]{2})(?=[A-Z][a-z])");
    for (size_t i = 0; i < COUNT_OF(name_rules); i++)
        vocabulary->names[i] = redactor_compile(redactor, name_rules[i].pattern);
    for (size_t i = 0; i < TEXT_CLASS_COUNT; i++)
        vocabulary->texts[i] = redactor_compile(redactor, text_patterns[i]);
    return vocabulary;
}

static const enum name_class plain = NAME_PLAIN;

static const enum name_class *match_name(const struct vocabulary *vocabulary, struct arena *arena,
                                         const char *name)
{
    const char *snake = regex_replace(vocabulary->word_break, name + strspn(name, "-"), "_", arena);
    for (size_t i = 0; i < COUNT_OF(name_rules); i++) {
        if (regex_find(vocabulary->names[i], snake, NULL))
            return &name_rules[i].class;
    }
    return &plain;
}

enum name_class name_classify(struct redactor *redactor, struct arena *arena, const char *name)
{
    enum {
        MOST_CACHED = 4096,
        /* A plain name is soon told, so it leaves room for the others. */
        MOST_PLAIN = 2048
    };
    struct vocabulary *vocabulary = redactor->vocabulary;
    if (strlen(name) > LONGEST_NAME)
        return NAME_PLAIN;
    const enum name_class *class = map_get(&vocabulary->classes, name);
    if (class != NULL)
        return *class;

    bool has_keyword = regex_find(vocabulary->any_name, name, NULL);
    class = has_keyword ? match_name(vocabulary, arena, name) : &plain;
    struct arena *memory = &redactor->memory;
    if (vocabulary->classes.count < (has_keyword ? MOST_CACHED : MOST_PLAIN))
        map_put(&vocabulary->classes, memory, arena_text(memory, name), class);
    return *class;
}

bool text_in_class(const struct redactor *redactor, const char *text, enum text_class class)
{
    return regex_find(redactor->vocabulary->texts[class], text, NULL);
}

bool value_is_credential(const struct redactor *redactor, enum name_class class, const char *value)
{
    enum {
        SHORTEST_AMBIGUOUS = 6,
        SHORTEST_KEY = 12
    };
    if (class == NAME_PLAIN || text_in_class(redactor, value, TEXT_PLACEHOLDER))
        return false;
    if (class == NAME_CREDENTIAL || class == NAME_PAYLOAD)
        return true;
    if (strlen(value) < (class == NAME_KEY ? SHORTEST_KEY : SHORTEST_AMBIGUOUS) ||
        strchr(value, ' ') != NULL || text_in_class(redactor, value, TEXT_ORDINARY))
        return false;
    /* A registry key, or a call. */
    if (class == NAME_KEY && strpbrk(value, "\\(") != NULL)
        return false;
    if (text_in_class(redactor, value, TEXT_ID))
        return class == NAME_AMBIGUOUS;
    return !text_in_class(redactor, value, TEXT_OBJECT_NAME);
}
