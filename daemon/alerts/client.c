#include "daemon/alerts/client.h"

#include "reports/render/text.h"

#include <curl/curl.h>

enum {
    TIMEOUT_SECONDS = 20,
    LARGEST_REPLY = 32 << 20,
    QUOTED_CHARACTERS = 300,
    MOST_MOVES = 5,
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(CURL, curl_easy_cleanup)

Client client_new(int pause)
{
    Client client = {.headers = g_ptr_array_new_with_free_func(g_free), .pause = pause};
    client_add_header(&client, "User-Agent", "passwatch/" PASSWATCH_VERSION);
    client_add_header(&client, "Content-Type", "application/json");
    return client;
}

void client_clear(Client *client)
{
    g_clear_pointer(&client->headers, g_ptr_array_unref);
    g_clear_pointer(&client->etag, g_free);
}

void client_add_header(Client *client, const char *name, const char *value)
{
    g_ptr_array_add(client->headers,
                    g_strdelimit(g_strconcat(name, ": ", value, NULL), "\r\n", ' '));
}

static size_t keep_body(char *data, size_t size, size_t count, void *reply)
{
    g_string_append_len(reply, data, (gssize)(size * count));
    return ((GString *)reply)->len > LARGEST_REPLY ? 0 : size * count;
}

/* Valid until the next call. */
static const char *header_of(CURL *curl, const char *name)
{
    struct curl_header *header;
    return curl_easy_header(curl, name, 0, CURLH_HEADER, -1, &header) == CURLHE_OK ? header->value
                                                                                   : "";
}

static void read_headers(Client *client, CURL *curl)
{
    curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &client->status);
    gint64 now = g_get_real_time() / G_USEC_PER_SEC;
    curl_off_t seconds = 0;
    curl_easy_getinfo(curl, CURLINFO_RETRY_AFTER, &seconds);
    gint64 reset = g_ascii_strtoll(header_of(curl, "X-RateLimit-Reset"), NULL, 10);
    if (seconds <= 0 && reset && g_str_equal(header_of(curl, "X-RateLimit-Remaining"), "0"))
        seconds = MAX(reset, now + 1) - now;
    /* `now` is rounded down, so one more second keeps the retry from coming early. */
    client->retry_at = seconds > 0 ? now + MIN(seconds, LONGEST_RETRY_AFTER) + 1 : 0;
    client->has_next_page = strstr(header_of(curl, "Link"), "rel=\"next\"");
    g_free(client->etag);
    client->etag = g_strdup(header_of(curl, "ETag"));
}

static char *origin_of(const char *url)
{
    g_autofree char *scheme = NULL;
    g_autofree char *host = NULL;
    int port;
    return g_uri_split_network(url, G_URI_FLAGS_SCHEME_NORMALIZE, &scheme, &host, &port, NULL)
               ? g_strdup_printf("%s://%s:%d", scheme, host, port)
               : NULL;
}

/* Where a renamed project is now, if the request may be repeated there. A 302 leads to a page for
 * logging in as often as not, so only a read follows it. */
static char *find_move(const Client *client, CURL *curl, const char *url, const char *body)
{
    const char *location = NULL;
    curl_easy_getinfo(curl, CURLINFO_REDIRECT_URL, &location);
    if (!location || !client->follows_moves || (body && client->status == 302))
        return NULL;
    g_autofree char *here = origin_of(url);
    g_autofree char *there = origin_of(location);
    return here && there && g_ascii_strcasecmp(here, there) == 0 ? g_strdup(location) : NULL;
}

static DeliveryError classify(const Client *client, const char *reply)
{
    long status = client->status;
    if (status == 429 || (status == 403 && (client->retry_at || strcasestr(reply, "rate limit"))))
        return DELIVERY_LIMITED;
    return status >= 500 || status == 401 || status == 408 || status == 409 ? DELIVERY_PASSING
                                                                            : DELIVERY_PERMANENT;
}

/* The start of a secret would get past masking, so a word that is cut goes. */
static char *quote(const char *reply)
{
    g_autofree char *line = text_one_line(reply);
    g_autofree char *start = text_shorten(line, QUOTED_CHARACTERS);
    g_autoptr(GRegex) cut_word = g_regex_new("[^ \"]*…$", 0, 0, NULL);
    return g_regex_replace_literal(cut_word, start, -1, 0, "…", 0, NULL);
}

static CURLcode send_once(Client *client, CURL *curl, const char *url, GString *reply)
{
    struct curl_slist *sent = NULL;
    for (guint i = 0; i < client->headers->len; i++)
        sent = curl_slist_append(sent, client->headers->pdata[i]);
    g_autofree char *condition = g_strconcat("If-None-Match: ", client->known_etag, NULL);
    if (client->known_etag && *client->known_etag)
        sent = curl_slist_append(sent, condition);
    curl_easy_setopt(curl, CURLOPT_URL, url);
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, sent);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, g_string_truncate(reply, 0));
    CURLcode code = curl_easy_perform(curl);
    curl_slist_free_all(sent);
    read_headers(client, curl);
    return code;
}

static json_t *read_reply(const Client *client, CURL *curl, const GString *reply, GError **error)
{
    if (client->status / 100 == 2 || client->status == HTTP_NOT_MODIFIED) {
        json_t *json = json_loadb(reply->str, reply->len, JSON_ALLOW_NUL, NULL);
        return json ? json : json_null();
    }
    const char *location = header_of(curl, "Location");
    g_autofree char *quoted = quote(*location ? location : reply->str);
    g_set_error(error, DELIVERY_ERROR, (int)classify(client, reply->str), "HTTP %ld %s%s",
                client->status, *location ? "to an address that is not followed: " : "", quoted);
    return NULL;
}

json_t *client_request(Client *client, const char *method, const char *url, const char *body,
                       GError **error)
{
    g_autoptr(CURL) curl = curl_easy_init();
    g_autoptr(GString) reply = g_string_new(NULL);
    curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, method);
    curl_easy_setopt(curl, CURLOPT_TIMEOUT, (long)TIMEOUT_SECONDS);
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, keep_body);
    if (body)
        curl_easy_setopt(curl, CURLOPT_POSTFIELDS, body);
    CURLcode code = send_once(client, curl, url, reply);
    for (int moves = 0; code == CURLE_OK && moves < MOST_MOVES; moves++) {
        g_autofree char *moved = find_move(client, curl, url, body);
        if (!moved)
            break;
        code = send_once(client, curl, moved, reply);
    }
    client->known_etag = NULL;
    if (body)
        g_usleep((gulong)client->pause * G_USEC_PER_SEC);
    if (code == CURLE_OK)
        return read_reply(client, curl, reply, error);
    g_set_error_literal(error, DELIVERY_ERROR, DELIVERY_PASSING, curl_easy_strerror(code));
    return NULL;
}
