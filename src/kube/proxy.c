#include "proxy.h"

#include "midwatch/base/text.h"

#include <arpa/inet.h>
#include <curl/curl.h>
#include <stdlib.h>
#include <string.h>

static const char *url_part(struct arena *arena, CURLU *parsed, CURLUPart part)
{
    char *text = NULL;
    if (curl_url_get(parsed, part, &text, CURLU_DEFAULT_PORT) != CURLUE_OK)
        return "";
    const char *copy = arena_text(arena, text);
    curl_free(text);
    return copy;
}

bool url_parse(struct arena *arena, const char *text, struct url *url)
{
    CURLU *parsed = memory_checked(curl_url());
    bool valid = curl_url_set(parsed, CURLUPART_URL, text, CURLU_NON_SUPPORT_SCHEME) == CURLUE_OK;
    *url = (struct url){
        .scheme = url_part(arena, parsed, CURLUPART_SCHEME),
        .host = text_lower(arena, url_part(arena, parsed, CURLUPART_HOST)),
        .port = url_part(arena, parsed, CURLUPART_PORT),
        .path = url_part(arena, parsed, CURLUPART_PATH),
    };
    curl_url_cleanup(parsed);
    return valid;
}

static const char *variable(struct arena *arena, const char *name)
{
    return text_or(getenv(name), text_or(getenv(text_lower(arena, name)), ""));
}

static bool in_network(struct arena *arena, const char *host, const char *network)
{
    const char *address = text_until(arena, host + (*host == '['), "]");
    int family = text_has(address, ":") ? AF_INET6 : AF_INET;
    unsigned char have[16];
    unsigned char want[16];
    if (inet_pton(family, address, have) != 1 ||
        inet_pton(family, text_until(arena, network, "/"), want) != 1)
        return false;

    long all_bits = family == AF_INET6 ? 128 : 32;
    long bits = text_has(network, "/") ? strtol(text_tail(network, '/'), NULL, 10) : all_bits;
    for (long bit = 0; bit < bits && bit < all_bits; bit++) {
        if (((have[bit / 8] ^ want[bit / 8]) & (0x80 >> (bit % 8))) != 0)
            return false;
    }
    return true;
}

static bool exempts(struct arena *arena, const char *rule, const struct url *url)
{
    if (text_is(rule, "*") || in_network(arena, url->host, rule))
        return true;
    const char *port = arena_printf(arena, ":%s", url->port);
    if (text_ends(rule, port))
        rule = arena_slice(arena, rule, strlen(rule) - strlen(port));
    rule += text_starts(rule, "*.");
    if (*rule == '.')
        return text_ends(url->host, rule);
    return text_is(url->host, rule) || text_ends(url->host, arena_printf(arena, ".%s", rule));
}

static const char *from_environment(struct arena *arena, const struct url *url)
{
    if (text_is(url->host, "localhost"))
        return "";
    const char *exemptions = arena_printf(arena, "127.0.0.0/8,::1,%s", variable(arena, "NO_PROXY"));
    struct list rules = text_split(arena, text_lower(arena, exemptions), ", ");
    LIST_EACH (const char, rule, &rules) {
        if (exempts(arena, rule, url))
            return "";
    }
    const char *proxy =
        variable(arena, text_is(url->scheme, "https") ? "HTTPS_PROXY" : "HTTP_PROXY");
    return text_empty(proxy) || text_has(proxy, "://") ? proxy
                                                       : arena_printf(arena, "http://%s", proxy);
}

bool proxy_choose(struct arena *arena, const char *server, const char *configured,
                  const char **proxy, struct error *error)
{
    struct url url;
    if (!url_parse(arena, server, &url) || !text_is_any(url.scheme, "http|https"))
        return error_set(error, "server \"%s\" is not an http or https URL", server);

    *proxy = text_empty(configured) ? from_environment(arena, &url) : configured;
    if (text_empty(*proxy))
        return true;
    if (!url_parse(arena, *proxy, &url) || !text_is_any(url.scheme, "http|https|socks5|socks5h"))
        return error_set(error, "%s is not an http, https or socks5 URL",
                         text_empty(configured) ? "the proxy variable" : "proxy-url");

    /* Go leaves names for the proxy to resolve; libcurl does so only for socks5h. */
    if (text_is(url.scheme, "socks5"))
        *proxy = arena_printf(arena, "socks5h://%s", text_after(*proxy, "://"));
    return true;
}
