#include "transfer.h"

#include "midwatch/base/text.h"
#include "midwatch/kube/tls.h"
#include "proxy.h"

#include <config.h>
#include <stdlib.h>
#include <string.h>

enum {
    CONNECT_TIMEOUT_MS = 7000,
    /* With room for one HTTP/2 frame only, libcurl moves each byte once more. */
    RECEIVE_BUFFER = 32 * 1024,
};

static void check_option(struct transfer *transfer, CURLoption option, CURLcode result)
{
    if (result == CURLE_OK)
        return;
    const struct curl_easyoption *known = curl_easy_option_by_id(option);
    error_set(&transfer->refusal, "libcurl (with %s) refuses the option %s: %s", tls_backend(),
              known != NULL ? known->name : "that is needed", curl_easy_strerror(result));
}

/* For an option without which the request must not be sent. */
#define REQUIRE(transfer, option, value)                                                           \
    check_option(transfer, option, curl_easy_setopt((transfer)->handle, option, value))

static void add_header(struct transfer *transfer, const char *header)
{
    transfer->headers = memory_checked(curl_slist_append(transfer->headers, header));
}

static void set_blob(struct transfer *transfer, CURLoption option, const char *pem)
{
    struct curl_blob blob = {
        .data = memory_unconst(pem), .len = strlen(pem), .flags = CURL_BLOB_COPY};
    if (blob.len == 0)
        return;
    /* Other backends may accept the option and then ignore it. */
    if (tls_is_openssl(tls_backend()))
        REQUIRE(transfer, option, &blob);
    else
        error_set(&transfer->refusal,
                  "this libcurl uses %s, which cannot take the kubeconfig's certificates; "
                  "midwatch needs a libcurl built with OpenSSL",
                  tls_backend());
}

static void set_url(struct transfer *transfer, struct arena *arena, const struct profile *profile,
                    const char *path)
{
    const char *server = profile->server;
    struct url url;
    if (!text_empty(profile->tls_server_name) && url_parse(arena, server, &url)) {
        /* libcurl checks the URL's host, so the name goes there and the real address beside it. */
        const char *prefix = text_is(url.path, "/") ? "" : url.path;
        server = arena_printf(arena, "%s://%s:%s%s", url.scheme, profile->tls_server_name, url.port,
                              prefix);
        transfer->connect_to = memory_checked(
            curl_slist_append(NULL, arena_printf(arena, "::%s:%s", url.host, url.port)));
        REQUIRE(transfer, CURLOPT_CONNECT_TO, transfer->connect_to);
        add_header(transfer, arena_printf(arena, "Host: %s:%s", url.host, url.port));
    }
    REQUIRE(transfer, CURLOPT_URL, arena_printf(arena, "%s%s", server, path));
    REQUIRE(transfer, CURLOPT_PATH_AS_IS, 1L);
    REQUIRE(transfer, CURLOPT_PROXY, profile->proxy);
    REQUIRE(transfer, CURLOPT_NOPROXY, "");
}

static void set_from_environment(struct transfer *transfer, CURLoption option, const char *variable)
{
    const char *value = getenv(variable);
    if (!text_empty(value))
        REQUIRE(transfer, option, value);
}

static void set_trust(struct transfer *transfer, const struct profile *profile)
{
    REQUIRE(transfer, CURLOPT_SSLVERSION, (long)CURL_SSLVERSION_TLSv1_2);
    if (profile->insecure) {
        REQUIRE(transfer, CURLOPT_SSL_VERIFYPEER, 0L);
        REQUIRE(transfer, CURLOPT_SSL_VERIFYHOST, 0L);
    } else if (!text_empty(profile->authority)) {
        /* The blob would otherwise be added to the system's authorities. */
        REQUIRE(transfer, CURLOPT_CAINFO, NULL);
        REQUIRE(transfer, CURLOPT_CAPATH, NULL);
        set_blob(transfer, CURLOPT_CAINFO_BLOB, profile->authority);
        if (text_starts(profile->proxy, "https://"))
            set_blob(transfer, CURLOPT_PROXY_CAINFO_BLOB, profile->authority);
    } else {
        /* kubectl heeds these; libcurl leaves that to its callers. */
        set_from_environment(transfer, CURLOPT_CAINFO, "SSL_CERT_FILE");
        set_from_environment(transfer, CURLOPT_CAPATH, "SSL_CERT_DIR");
    }
}

static void set_identity(struct transfer *transfer, struct arena *arena,
                         const struct profile *profile, const struct credential *credential)
{
    set_blob(transfer, CURLOPT_SSLCERT_BLOB, credential->certificate);
    set_blob(transfer, CURLOPT_SSLKEY_BLOB, credential->key);
    /* Else OpenSSL would ask on the terminal for an encrypted key's passphrase. */
    REQUIRE(transfer, CURLOPT_KEYPASSWD, "");
    if (!text_empty(credential->token)) {
        add_header(transfer, arena_printf(arena, "Authorization: Bearer %s",
                                          text_until(arena, credential->token, "\r\n")));
    } else if (!text_empty(profile->username)) {
        REQUIRE(transfer, CURLOPT_USERNAME, profile->username);
        REQUIRE(transfer, CURLOPT_PASSWORD, profile->password);
    }
    LIST_EACH (const char, header, &profile->impersonation)
        add_header(transfer, header);
}

static void set_method(struct transfer *transfer, const struct call_spec *spec)
{
    if (spec->method == NULL || text_is(spec->method, "GET")) {
        curl_easy_setopt(transfer->handle, CURLOPT_PIPEWAIT, 1L);
        return;
    }
    /* libcurl sends a request again when a reused connection dies, which a write must never be. */
    REQUIRE(transfer, CURLOPT_FRESH_CONNECT, 1L);
    REQUIRE(transfer, CURLOPT_FORBID_REUSE, 1L);
    REQUIRE(transfer, CURLOPT_CUSTOMREQUEST, spec->method);
    REQUIRE(transfer, CURLOPT_COPYPOSTFIELDS, text_or(spec->body, ""));
    add_header(transfer, text_is(spec->method, "PATCH")
                             ? "Content-Type: application/merge-patch+json"
                             : "Content-Type: application/json");
    add_header(transfer, "Expect:");
}

/* A libcurl that lacks one of these is only slower. */
static void set_tuning(CURL *handle, const struct call_spec *spec)
{
    curl_easy_setopt(handle, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_2TLS);
    /* Watches are many, and each brings little. */
    if (!spec->is_watch)
        curl_easy_setopt(handle, CURLOPT_BUFFERSIZE, (long)RECEIVE_BUFFER);
#if CURL_AT_LEAST_VERSION(7, 87, 0)
    /* Cancelling must not wait for a name server that does not answer. */
    curl_easy_setopt(handle, CURLOPT_QUICK_EXIT, 1L);
#endif
}

bool transfer_prepare(struct transfer *transfer, const struct profile *profile,
                      const struct credential *credential, const struct call_spec *spec)
{
    struct arena scratch = {0};
    transfer->handle = memory_checked(curl_easy_init());
    REQUIRE(transfer, CURLOPT_ERRORBUFFER, transfer->error_text);
    REQUIRE(transfer, CURLOPT_NOSIGNAL, 1L);
    REQUIRE(transfer, CURLOPT_USERAGENT, "midwatch/" PACKAGE_VERSION);
    REQUIRE(transfer, CURLOPT_CONNECTTIMEOUT_MS, (long)CONNECT_TIMEOUT_MS);
    REQUIRE(transfer, CURLOPT_TIMEOUT_MS, (long)spec->timeout_ms);
    REQUIRE(transfer, CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
    if (!profile->no_compression)
        REQUIRE(transfer, CURLOPT_ACCEPT_ENCODING, "gzip");

    set_tuning(transfer->handle, spec);
    set_url(transfer, &scratch, profile, spec->path);
    set_trust(transfer, profile);
    set_identity(transfer, &scratch, profile, credential);
    set_method(transfer, spec);
    add_header(transfer, arena_printf(&scratch, "Accept: %s",
                                      text_or(spec->accept, "application/json, */*")));
    REQUIRE(transfer, CURLOPT_HTTPHEADER, transfer->headers);
    arena_clear(&scratch);
    return text_empty(transfer->refusal.message);
}

void transfer_clear(struct transfer *transfer)
{
    curl_easy_cleanup(transfer->handle);
    curl_slist_free_all(transfer->headers);
    curl_slist_free_all(transfer->connect_to);
    *transfer = (struct transfer){0};
}
