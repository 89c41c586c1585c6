#include "daemon/http/exchange.h"

#include <malloc.h>

enum {
    LARGE_REQUEST_MICROSECONDS = 50000,
    LARGEST_BODY = 64 << 20,
    LARGEST_HOOK = 4 << 20, /* anyone may send one, and it is read before it can be checked */
};

/* Pages take nothing from elsewhere, and no script or style from their own text. */
#define POLICY                                                                                     \
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "                    \
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

static bool path_matches(const char *pattern, const char *path, char **parameter)
{
    const char *open = strchr(pattern, '{');
    if (!open)
        return g_str_equal(pattern, path);
    size_t before = open - pattern;
    const char *after = strchr(open, '}') + 1;
    if (strncmp(pattern, path, before) != 0)
        return false;
    size_t length = strcspn(path + before, "/");
    if (length == 0 || !g_str_equal(path + before + length, after))
        return false;
    g_free(*parameter);
    *parameter = g_strndup(path + before, length);
    return true;
}

/* A NULL method matches any. */
static const Route *find_route(const Route *table, const char *method, Request *request)
{
    for (const Route *route = table; route->method; route++)
        if ((!method || g_str_equal(route->method, method)) &&
            path_matches(route->path, request->path, &request->parameter))
            return route;
    return NULL;
}

/* Programs get their errors as JSON, and people as a page. */
static bool is_for_people(Request *request)
{
    return !g_str_has_prefix(request->path, "/api/") && !find_route(ROUTES, NULL, request);
}

static void respond(Exchange *exchange, json_t *answer, const GError *error)
{
    Request *request = &exchange->request;
    unsigned status = request->status ? request->status : MHD_HTTP_OK;
    if (error) {
        g_autofree char *message = vault_mask(&exchange->config->vault, error->message);
        request->content_type = NULL;
        if (status < MHD_HTTP_BAD_REQUEST)
            status =
                error_is(error, ERROR_INPUT) ? MHD_HTTP_BAD_REQUEST : MHD_HTTP_SERVICE_UNAVAILABLE;
        answer = is_for_people(request) ? page_of_error(request, status, message)
                                        : json_pack("{so}", "error", json_text(message));
    }
    gsize size = json_string_length(answer);
    char *body = request->content_type ? g_memdup2(json_string_value(answer), size + 1)
                                       : json_to_text(answer);
    json_decref(answer);
    struct MHD_Response *response = MHD_create_response_from_buffer_with_free_callback(
        request->content_type ? size : strlen(body), body, g_free);
    MHD_add_response_header(response, "Content-Type",
                            request->content_type ? request->content_type : "application/json");
    MHD_add_response_header(response, "X-Content-Type-Options", "nosniff");
    MHD_add_response_header(response, "Content-Security-Policy", POLICY);
    MHD_add_response_header(response, "Referrer-Policy", "no-referrer");
    MHD_add_response_header(response, "Cache-Control",
                            request->is_lasting && !error ? "max-age=31536000" : "no-store");
    /* Basic makes a browser ask for a password, which would not serve a write. */
    if (status == MHD_HTTP_UNAUTHORIZED)
        MHD_add_response_header(response, "WWW-Authenticate",
                                exchange->route->access == ACCESS_READ ? "Basic realm=\"passwatch\""
                                                                       : "Bearer");
    request->status = status;
    exchange->response = response;
}

/* In lower case; NULL where `uri` has none. */
static char *host_of(const char *uri)
{
    g_autofree char *host = NULL;
    return uri && g_uri_split_network(uri, G_URI_FLAGS_NONE, NULL, &host, NULL, NULL)
               ? g_ascii_strdown(host, -1)
               : NULL;
}

static char *asked_host(const Request *request)
{
    const char *header = request_header(request, "Host");
    g_autofree char *uri =
        header && !strchr(header, '@') ? g_strconcat("http://", header, NULL) : NULL;
    return host_of(uri);
}

/* A name that is not ours is how a web page reaches a loopback server (DNS rebinding). */
static bool host_is_ours(const Exchange *exchange)
{
    g_autofree char *host = asked_host(&exchange->request);
    g_autofree char *public_host = host_of(exchange->config->api.url);
    return host && (g_hostname_is_ip_address(host) || g_str_equal(host, "localhost") ||
                    g_strcmp0(host, public_host) == 0);
}

/* What a proxy passes on came from another address, whichever one we listen on. */
static bool shows_a_proxy(const Request *request)
{
    static const char *const HEADERS[] = {"Forwarded",        "X-Forwarded-For",
                                          "X-Forwarded-Host", "X-Forwarded-Proto",
                                          "X-Real-IP",        "Via"};
    for (guint i = 0; i < G_N_ELEMENTS(HEADERS); i++)
        if (request_header(request, HEADERS[i]))
            return true;
    g_autofree char *host = asked_host(request);
    return !host_is_loopback(host);
}

/* A proxy need not show itself, so behind one, no reader is taken for local. */
static bool expects_a_proxy(const ApiConfig *api)
{
    g_autofree char *host = host_of(api->url);
    return secret_is_configured(&api->token) && host && !host_is_loopback(host);
}

/* A browser sends a password by itself, even for another site's page, so it serves only reads. */
static bool has_token(const Exchange *exchange)
{
    g_autofree char *token = secret_read(&exchange->config->api.token);
    const char *header = request_header(&exchange->request, "Authorization");
    if (header && g_ascii_strncasecmp(header, "Bearer ", strlen("Bearer ")) == 0)
        return secret_matches(token, header + strlen("Bearer "));
    g_autofree char *password = NULL;
    g_autofree char *user =
        MHD_basic_auth_get_username_password(exchange->request.connection, &password);
    return user && exchange->route->access == ACCESS_READ && secret_matches(token, password);
}

static bool needs_token(const Exchange *exchange)
{
    const Config *config = exchange->config;
    bool is_local = host_is_loopback(config->api.host) && !shows_a_proxy(&exchange->request) &&
                    !expects_a_proxy(&config->api);
    Access access = exchange->route->access;
    return access == ACCESS_WRITE || (access == ACCESS_READ && !is_local && !config->api.is_public);
}

/* A misspelt filter would otherwise pass for a clean answer. */
static enum MHD_Result check_argument(void *data, enum MHD_ValueKind kind G_GNUC_UNUSED,
                                      const char *name, const char *value)
{
    gpointer *context = data;
    const char *allowed = context[0];
    g_autofree char *word = g_strconcat(" ", name, " ", NULL);
    if (value && allowed && strstr(allowed, word))
        return MHD_YES;
    g_set_error((GError **)context[1], PASSWATCH_ERROR, ERROR_INPUT,
                "the argument \"%s\" is unknown or has no value; this path takes:%s", name,
                allowed ? allowed : " none");
    return MHD_NO;
}

static size_t body_limit(const Route *route)
{
    return route->access == ACCESS_WRITE    ? LARGEST_BODY
           : route->access == ACCESS_SIGNED ? LARGEST_HOOK
                                            : 0;
}

static void admit(Exchange *exchange, const char *method, GError **error)
{
    Request *request = &exchange->request;
    const Route *table = is_for_people(request) ? PAGES : ROUTES;
    bool path_exists = find_route(table, NULL, request);
    exchange->route = find_route(table, g_str_equal(method, "HEAD") ? "GET" : method, request);
    const char *length = request_header(request, "Content-Length");
    if (!host_is_ours(exchange))
        request_refuse(request, MHD_HTTP_FORBIDDEN, error,
                       "unknown Host; set `api.url` to this address");
    else if (!exchange->route)
        request_refuse(request, path_exists ? MHD_HTTP_METHOD_NOT_ALLOWED : MHD_HTTP_NOT_FOUND,
                       error,
                       table == PAGES ? "there is no such page"
                                      : "no such route; /api/v1/openapi.json lists them");
    else if (needs_token(exchange) && !has_token(exchange))
        request_refuse(request, MHD_HTTP_UNAUTHORIZED, error,
                       "this needs `Authorization: Bearer` with the token that `api.token` names");
    else if (length && g_ascii_strtoull(length, NULL, 10) > body_limit(exchange->route))
        request_refuse(request, MHD_HTTP_CONTENT_TOO_LARGE, error, "the body is too large");
    else if (g_strcmp0(exchange->route->arguments, ANY_ARGUMENTS) != 0)
        MHD_get_connection_values(
            request->connection, MHD_GET_ARGUMENT_KIND, check_argument,
            (gpointer[]){(gpointer)exchange->route->arguments, (gpointer)error});
}

Exchange *exchange_new(Config *config, struct MHD_Connection *connection, const char *method,
                       const char *path)
{
    Exchange *exchange = g_new(Exchange, 1);
    *exchange =
        (Exchange){.request = {.connection = connection, .path = path, .body = g_string_new(NULL)},
                   .config = config_ref(config)};
    g_autoptr(GError) error = NULL;
    admit(exchange, method, &error);
    if (error)
        respond(exchange, NULL, error);
    return exchange;
}

void exchange_free(Exchange *exchange)
{
    g_free(exchange->request.parameter);
    g_string_free(exchange->request.body, TRUE);
    g_clear_pointer(&exchange->response, MHD_destroy_response);
    config_unref(exchange->config);
    g_free(exchange);
}

bool exchange_add_body(Exchange *exchange, const char *bytes, size_t size)
{
    g_string_append_len(exchange->request.body, bytes, (gssize)size);
    return exchange->request.body->len <= body_limit(exchange->route);
}

void exchange_handle(Exchange *exchange, GAsyncQueue *idle_stores)
{
    Request *request = &exchange->request;
    gint64 start = g_get_monotonic_time();
    g_autoptr(GError) error = NULL;
    Store *store = g_async_queue_try_pop(idle_stores);
    store = store ? store : config_open_store(exchange->config, &error);
    request->project = (Project){.config = exchange->config, .store = store};
    json_t *json = store ? exchange->route->handle(request, &error) : NULL;
    if (json && !store_check(store, &error))
        g_clear_pointer(&json, json_decref);
    request->project = (Project){0};
    if (store) {
        store_reset(store);
        g_async_queue_push_front(idle_stores, store);
    }
    if (json || error)
        respond(exchange, json, error);
    g_string_free(request->body, TRUE);
    request->body = g_string_new(NULL);
    /* What a large request took would otherwise stay resident in an idle daemon. */
    if (g_get_monotonic_time() - start > LARGE_REQUEST_MICROSECONDS)
        malloc_trim(0);
}

void exchange_fail(Exchange *exchange, const char *cause)
{
    g_autoptr(GError) error = g_error_new_literal(PASSWATCH_ERROR, ERROR_INFRASTRUCTURE, cause);
    respond(exchange, NULL, error);
}
