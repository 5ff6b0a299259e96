#include "plugin.h"

#include "midwatch/base/text.h"
#include "midwatch/doc/builder.h"
#include "midwatch/doc/json.h"
#include "midwatch/doc/yaml.h"

static const char *exec_information(struct arena *arena, const struct doc *exec, bool interactive)
{
    struct builder out = {0};
    builder_open(&out, "", DOC_OBJECT);
    builder_text(&out, "kind", "ExecCredential");
    builder_text(&out, "apiVersion", doc_text(exec, "apiVersion"));
    builder_open(&out, "spec", DOC_OBJECT);
    builder_copy(&out, "cluster", doc_at(exec, "cluster"));
    builder_bool(&out, "interactive", interactive);
    builder_close(&out);
    builder_close(&out);
    return json_format(arena, builder_finish(&out, arena));
}

void plugin_command(struct arena *arena, const struct doc *exec, struct child_spec *spec)
{
    struct list *arguments = arena_alloc(arena, sizeof *arguments);
    list_push(arguments, arena, doc_text(exec, "command"));
    DOC_EACH (argument, doc_at(exec, "args"))
        list_push(arguments, arena, doc_value(argument));

    struct list *environment = arena_alloc(arena, sizeof *environment);
    DOC_EACH (setting, doc_at(exec, "env"))
        list_push(
            environment, arena,
            arena_printf(arena, "%s=%s", doc_text(setting, "name"), doc_text(setting, "value")));
    const char *information = exec_information(arena, exec, spec->interactive);
    list_push(environment, arena, arena_printf(arena, "KUBERNETES_EXEC_INFO=%s", information));

    spec->arguments = arguments;
    spec->environment = environment;
}

bool plugin_read(struct arena *arena, const struct doc *exec, const struct child_result *result,
                 struct credential *credential, int64_t *expires, struct error *error)
{
    if (result->failure != NULL) {
        const char *said = text_squeeze(arena, result->errors, 300);
        return error_set(error, "%s%s%s", result->failure, text_empty(said) ? "" : ": ", said);
    }

    /* Its output is never quoted: it may hold a credential. */
    const struct doc *answer = NULL;
    if (!yaml_parse(arena, result->output, &answer, error) ||
        !text_is(doc_text(answer, "kind"), "ExecCredential"))
        return error_set(error, "it did not print an ExecCredential");
    if (!text_is(doc_text(answer, "apiVersion"), doc_text(exec, "apiVersion")))
        return error_set(error, "it answered with another apiVersion than %s",
                         doc_text(exec, "apiVersion"));

    credential->token = doc_text(answer, "status.token");
    credential->certificate = doc_text(answer, "status.clientCertificateData");
    credential->key = doc_text(answer, "status.clientKeyData");
    *expires = doc_time(answer, "status.expirationTimestamp");
    if (text_empty(credential->certificate) != text_empty(credential->key))
        return error_set(error, "it gave a certificate or a key, but not both");
    if (text_empty(credential->token) && text_empty(credential->certificate))
        return error_set(error, "it gave neither a token nor a certificate");
    return true;
}
