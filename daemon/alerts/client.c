#include "daemon/alerts/client.h"

#include "reports/render/text.h"

#include <curl/curl.h>

enum {
    TIMEOUT_SECONDS = 20,
    LARGEST_REPLY = 32 << 20,
    QUOTED_CHARACTERS = 300,
    LONGEST_WAIT = 86400,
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

static size_t keep_header(char *data, size_t size, size_t count, void *headers)
{
    g_autofree char *line = g_ascii_strdown(data, (gssize)(size * count));
    char *colon = strchr(line, ':');
    if (colon)
        g_hash_table_insert(headers, g_strndup(line, colon - line),
                            g_strdup(g_strstrip(colon + 1)));
    return size * count;
}

static void read_limits(Client *client, CURL *curl, GHashTable *headers)
{
    gint64 now = g_get_real_time() / G_USEC_PER_SEC;
    curl_off_t seconds = 0;
    curl_easy_getinfo(curl, CURLINFO_RETRY_AFTER, &seconds);
    const char *reset = g_hash_table_lookup(headers, "x-ratelimit-reset");
    if (seconds <= 0 && reset &&
        g_strcmp0(g_hash_table_lookup(headers, "x-ratelimit-remaining"), "0") == 0)
        seconds = MAX(g_ascii_strtoll(reset, NULL, 10), now + 1) - now;
    /* `now` is rounded down, so one more second keeps the retry from coming early. */
    client->retry_at = seconds > 0 ? now + MIN(seconds, LONGEST_WAIT) + 1 : 0;
    const char *link = g_hash_table_lookup(headers, "link");
    client->has_next_page = link && strstr(link, "rel=\"next\"");
}

static DeliveryError classify(const Client *client, const char *reply)
{
    long status = client->status;
    if (status == 429 || (status == 403 && (client->retry_at || strcasestr(reply, "rate limit"))))
        return DELIVERY_LIMITED;
    return status >= 500 || status == 408 || status == 409 ? DELIVERY_PASSING : DELIVERY_PERMANENT;
}

/* The start of a secret would get past masking, so a word that is cut goes. */
static char *quote(const char *reply)
{
    g_autofree char *line = text_one_line(reply);
    g_autofree char *start = text_shorten(line, QUOTED_CHARACTERS);
    g_autoptr(GRegex) cut_word = g_regex_new("[^ \"]*…$", 0, 0, NULL);
    return g_regex_replace_literal(cut_word, start, -1, 0, "…", 0, NULL);
}

json_t *client_request(Client *client, const char *method, const char *url, const char *body,
                       GError **error)
{
    g_autoptr(CURL) curl = curl_easy_init();
    g_autoptr(GString) reply = g_string_new(NULL);
    g_autoptr(GHashTable) headers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    struct curl_slist *sent = NULL;
    for (guint i = 0; i < client->headers->len; i++)
        sent = curl_slist_append(sent, client->headers->pdata[i]);
    curl_easy_setopt(curl, CURLOPT_URL, url);
    curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, method);
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, sent);
    curl_easy_setopt(curl, CURLOPT_TIMEOUT, (long)TIMEOUT_SECONDS);
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, keep_body);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, reply);
    curl_easy_setopt(curl, CURLOPT_HEADERFUNCTION, keep_header);
    curl_easy_setopt(curl, CURLOPT_HEADERDATA, headers);
    if (body)
        curl_easy_setopt(curl, CURLOPT_POSTFIELDS, body);
    CURLcode code = curl_easy_perform(curl);
    curl_slist_free_all(sent);
    curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &client->status);
    read_limits(client, curl, headers);
    if (body)
        g_usleep((gulong)client->pause * G_USEC_PER_SEC);

    if (code != CURLE_OK) {
        g_set_error_literal(error, DELIVERY_ERROR, DELIVERY_PASSING, curl_easy_strerror(code));
        return NULL;
    }
    if (client->status / 100 != 2) {
        g_autofree char *quoted = quote(reply->str);
        g_set_error(error, DELIVERY_ERROR, (int)classify(client, reply->str), "HTTP %ld %s",
                    client->status, quoted);
        return NULL;
    }
    json_t *json = json_loadb(reply->str, reply->len, JSON_ALLOW_NUL, NULL);
    return json ? json : json_null();
}
