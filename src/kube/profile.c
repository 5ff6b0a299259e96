#include "profile.h"

#include "midwatch/base/codec.h"
#include "midwatch/base/file.h"
#include "midwatch/base/text.h"
#include "midwatch/doc/builder.h"
#include "midwatch/doc/edit.h"
#include "midwatch/doc/schema.h"
#include "proxy.h"

#include <string.h>
#include <unistd.h>

enum {
    PEM_LIMIT = 4 << 20
};

static const char *path_in(struct arena *arena, const struct entry *entry, const char *path)
{
    return file_resolve(arena, file_folder_of(arena, entry->file), path);
}

/* Reads what `field` names or FIELD-data holds. */
static bool read_pem(struct arena *arena, const struct entry *entry, const char *field,
                     const char **pem, struct error *error)
{
    const char *data_field = arena_printf(arena, "%s-data", field);
    const char *data = doc_text(entry->settings, data_field);
    const char *path = doc_text(entry->settings, field);
    if (!text_empty(data) && !text_empty(path))
        return error_set(error, "%s and %s are both given", field, data_field);

    struct buffer contents = {.limit = PEM_LIMIT};
    bool read = true;
    if (!text_empty(path))
        read = file_read(path_in(arena, entry, path), &contents, error) ||
               error_prefix(error, "%s", field);
    else if (!codec_base64_decode(data, &contents))
        read = error_set(error, "%s is not valid base64", data_field);
    *pem = buffer_finish(&contents, arena);
    if (read && !text_empty(*pem) && !text_has(*pem, "-----BEGIN "))
        return error_set(error, "%s is not a PEM certificate or key",
                         text_empty(path) ? data_field : path);
    return read;
}

static bool read_server(struct arena *arena, const struct entry *cluster, bool has_certificate,
                        struct profile *profile, struct error *error)
{
    const struct doc *settings = cluster->settings;
    if (!schema_typed(settings, "insecure-skip-tls-verify", DOC_BOOL, error) ||
        !read_pem(arena, cluster, "certificate-authority", &profile->authority, error))
        return false;
    const struct doc *skip = doc_at(settings, "insecure-skip-tls-verify");
    if (doc_type(skip) == DOC_STRING && text_is_any(doc_value(skip), "true|True|TRUE"))
        return error_set(error, "insecure-skip-tls-verify must be true or false, without quotes");
    profile->insecure = doc_true(settings, "insecure-skip-tls-verify");
    profile->no_compression = doc_true(settings, "disable-compression");
    profile->tls_server_name = doc_text(settings, "tls-server-name");
    if (profile->insecure && !text_empty(profile->authority))
        return error_set(
            error, "a certificate authority cannot be combined with insecure-skip-tls-verify");

    char *server = text_until(arena, doc_text(settings, "server"), "?#");
    for (size_t length = strlen(server); length > 0 && server[length - 1] == '/'; length--)
        server[length - 1] = '\0';
    if (text_empty(server))
        return error_set(error, "it names no server");
    if (!text_has(server, "://")) {
        bool secure = has_certificate || profile->insecure || !text_empty(profile->authority);
        server = arena_printf(arena, "%s://%s", secure ? "https" : "http", server);
    }
    profile->server = server;
    return proxy_choose(arena, server, doc_text(settings, "proxy-url"), &profile->proxy, error);
}

static const struct doc *cluster_information(struct arena *arena, const struct entry *cluster,
                                             const struct profile *profile)
{
    struct builder out = {0};
    builder_open(&out, "", DOC_OBJECT);
    builder_text(&out, "server", doc_text(cluster->settings, "server"));
    DOC_EACH (setting, cluster->settings) {
        if (text_is_any(doc_key(setting),
                        "tls-server-name|insecure-skip-tls-verify|proxy-url|disable-compression"))
            builder_copy(&out, doc_key(setting), setting);
    }
    if (!text_empty(profile->authority))
        builder_text(&out, "certificate-authority-data",
                     codec_base64_encode(arena, profile->authority));
    const struct doc *extension = doc_find(doc_at(cluster->settings, "extensions"), "name",
                                           "client.authentication.k8s.io/exec");
    builder_copy(&out, "config", doc_at(extension, "extension"));
    builder_close(&out);
    return builder_finish(&out, arena);
}

static bool has_own_credential(const struct profile *profile)
{
    return !text_empty(profile->token) || !text_empty(profile->token_file) ||
           !text_empty(profile->username) || !text_empty(profile->certificate);
}

static bool read_exec(struct arena *arena, const struct entry *cluster, const struct entry *user,
                      struct profile *profile, struct error *error)
{
    const struct doc *exec = doc_at(user->settings, "exec");
    const char *command = doc_text(exec, "command");
    const char *version = doc_text(exec, "apiVersion");
    const char *mode = doc_text(exec, "interactiveMode");
    if (text_empty(command))
        return error_set(error, "its exec plugin names no command");
    if (!text_is_any(version,
                     "client.authentication.k8s.io/v1|client.authentication.k8s.io/v1beta1"))
        return error_set(
            error,
            "its exec plugin's apiVersion \"%s\" is not client.authentication.k8s.io/v1 or v1beta1",
            version);
    bool has_default_mode = text_empty(mode) && text_ends(version, "beta1");
    if (!has_default_mode && !text_is_any(mode, "Never|IfAvailable|Always"))
        return error_set(error,
                         "its exec plugin's interactiveMode must be Never, IfAvailable or Always");

    /* As in client-go, a credential that is given outright wins, and the plugin is not run. */
    if (has_own_credential(profile))
        return true;
    if (text_has(command, "/"))
        exec = edit_set_text(arena, exec, "command", path_in(arena, user, command));
    if (doc_true(exec, "provideClusterInfo"))
        exec = edit_set(arena, exec, "cluster", cluster_information(arena, cluster, profile));
    profile->exec = exec;
    return true;
}

static bool read_provider(const struct entry *user, struct profile *profile, struct error *error)
{
    const struct doc *provider = doc_at(user->settings, "auth-provider");
    if (doc_at(user->settings, "exec") != NULL)
        return error_set(error, "auth-provider and exec are both given");
    /* Refreshing would mean contacting the issuer and rewriting the kubeconfig. */
    if (!text_is(doc_text(provider, "name"), "oidc") ||
        text_empty(doc_text(provider, "config.id-token")))
        return error_set(error,
                         "auth-provider \"%s\" has no token to use; change to an exec plugin",
                         doc_text(provider, "name"));
    profile->token = text_or(profile->token, doc_text(provider, "config.id-token"));
    return true;
}

static bool read_user(struct arena *arena, const struct entry *cluster, const struct entry *user,
                      struct profile *profile, struct error *error)
{
    const struct doc *settings = user->settings;
    if (!read_pem(arena, user, "client-certificate", &profile->certificate, error))
        return false;
    if (!text_empty(profile->certificate) &&
        !read_pem(arena, user, "client-key", &profile->key, error))
        return false;
    if (!text_empty(profile->certificate) && text_empty(profile->key))
        return error_set(error, "its client certificate has no client-key or client-key-data");

    profile->token = doc_text(settings, "token");
    profile->token_file = path_in(arena, user, doc_text(settings, "tokenFile"));
    profile->username = doc_text(settings, "username");
    profile->password = doc_text(settings, "password");
    if (!text_empty(profile->token) && !text_empty(profile->username))
        return error_set(error, "a token and a username are both given");
    if (text_empty(profile->token) && !text_empty(profile->token_file) &&
        access(profile->token_file, R_OK) != 0)
        return error_set(error, "tokenFile %s cannot be read", profile->token_file);

    if (doc_at(settings, "auth-provider") != NULL)
        return read_provider(user, profile, error);
    if (doc_at(settings, "exec") != NULL)
        return read_exec(arena, cluster, user, profile, error);
    return has_own_credential(profile) ||
           error_set(error,
                     "it is not defined, or has no token, client certificate or exec plugin");
}

static bool read_impersonation(struct arena *arena, const struct doc *settings,
                               const struct kubeconfig_options *options, struct list *headers,
                               struct error *error)
{
    struct list groups = options->as_groups.count > 0
                             ? options->as_groups
                             : doc_texts(doc_at(settings, "as-groups"), arena);
    LIST_EACH (const char, group, &groups)
        list_push(headers, arena, arena_printf(arena, "Impersonate-Group: %s", group));
    if (!text_empty(doc_text(settings, "as-uid")))
        list_push(headers, arena,
                  arena_printf(arena, "Impersonate-Uid: %s", doc_text(settings, "as-uid")));
    DOC_EACH (extra, doc_at(settings, "as-user-extra")) {
        const char *key = codec_url_escape(arena, doc_key(extra));
        DOC_EACH (value, extra)
            list_push(headers, arena,
                      arena_printf(arena, "Impersonate-Extra-%s: %s", key, doc_value(value)));
    }

    const char *user = text_or(options->as_user, doc_text(settings, "as"));
    if (!text_empty(user))
        list_push(headers, arena, arena_printf(arena, "Impersonate-User: %s", user));
    else if (headers->count > 0)
        return error_set(error,
                         "groups, a UID or extras are impersonated without a user; add --as");
    LIST_EACH (const char, header, headers) {
        if (strpbrk(header, "\r\n") != NULL)
            return error_set(error, "a name to impersonate holds a line break");
    }
    return true;
}

bool profile_build(struct arena *arena, const struct entry *cluster, const struct entry *user,
                   const struct kubeconfig_options *options, struct profile *profile,
                   struct error *error)
{
    const struct doc *settings = user->settings;
    bool has_certificate = doc_at(settings, "client-certificate") != NULL ||
                           doc_at(settings, "client-certificate-data") != NULL;
    if (!read_server(arena, cluster, has_certificate, profile, error))
        return error_prefix(error, "%s: cluster \"%s\"", cluster->file, cluster->name);

    /* kubectl sends no credential over plain HTTP. */
    if (text_starts(profile->server, "https://") &&
        !read_user(arena, cluster, user, profile, error))
        return error_prefix(error, "%s: user \"%s\"", user->file, user->name);
    return read_impersonation(arena, settings, options, &profile->impersonation, error);
}
