#include "daemon/http/server.h"

#include "daemon/http/request.h"

#include <errno.h>
#include <malloc.h>
#include <netdb.h>

enum {
    MOST_CONNECTIONS = 128,
    IDLE_SECONDS = 30,
    LARGE_REQUEST_MICROSECONDS = 50000,
    LARGEST_BODY = 64 << 20,
    LARGEST_HOOK = 4 << 20, /* anyone may send one, and it is read before it can be checked */
};

/* Pages take nothing from elsewhere, and no script or style from their own text. */
#define POLICY                                                                                     \
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "                    \
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

struct Server {
    struct MHD_Daemon *daemon;
    GMutex lock; /* over `config` */
    Config *config;
    void (*wake)(gpointer data);
    gpointer wake_data;
    gint is_unhealthy;
    gint is_stopping;
};

/* One request, from its headers to its answer. */
typedef struct {
    Request request;
    Config *config;
    const Route *route;
    gint64 start;
} Exchange;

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

static enum MHD_Result respond(Exchange *exchange, json_t *answer, const GError *error)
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
    char *body = request->content_type ? g_strdup(json_string_value(answer)) : json_to_text(answer);
    json_decref(answer);
    struct MHD_Response *response =
        MHD_create_response_from_buffer_with_free_callback(strlen(body), body, g_free);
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
    enum MHD_Result result = MHD_queue_response(request->connection, status, response);
    MHD_destroy_response(response);
    return result;
}

/* A name that is not ours is how a web page reaches a loopback server (DNS rebinding). */
static bool host_is_ours(const Exchange *exchange)
{
    const char *header = request_header(&exchange->request, "Host");
    g_autofree char *uri = g_strconcat("http://", header, NULL);
    g_autofree char *host = NULL;
    g_autofree char *public_host = NULL;
    if (!header || strchr(header, '@') ||
        !g_uri_split_network(uri, G_URI_FLAGS_NONE, NULL, &host, NULL, NULL))
        return false;
    if (exchange->config->api.url)
        g_uri_split_network(exchange->config->api.url, G_URI_FLAGS_NONE, NULL, &public_host, NULL,
                            NULL);
    return g_hostname_is_ip_address(host) || g_ascii_strcasecmp(host, "localhost") == 0 ||
           (public_host && g_ascii_strcasecmp(host, public_host) == 0);
}

/* A browser sends a password by itself, even for another site's page, so that serves reads alone.
 */
static bool has_token(const Exchange *exchange)
{
    const char *token = exchange->config->api.token.value;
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
    const Request *request = &exchange->request;
    /* What a proxy passes on came from another address, whichever one we listen on. */
    bool is_local = config_listens_on_loopback(config) &&
                    !request_header(request, "X-Forwarded-For") &&
                    !request_header(request, "Forwarded");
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

/* Decides on the headers alone, before any of the body is read. */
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

static enum MHD_Result answer(Server *server, Exchange *exchange)
{
    const Route *route = exchange->route;
    g_autoptr(GError) error = NULL;
    json_t *json = NULL;
    if (g_str_equal(route->path, "/healthz") && g_atomic_int_get(&server->is_unhealthy))
        g_set_error(&error, PASSWATCH_ERROR, ERROR_INFRASTRUCTURE,
                    "the engine is failing; see its log");
    else if (project_open(&exchange->request.project, exchange->config, &error))
        json = route->handle(&exchange->request, &error);
    if (json && !store_check(exchange->request.project.store, &error))
        g_clear_pointer(&json, json_decref);
    project_close(&exchange->request.project);
    if (route->access >= ACCESS_WRITE)
        server->wake(server->wake_data);
    return respond(exchange, json, error);
}

static enum MHD_Result on_request(void *data, struct MHD_Connection *connection, const char *path,
                                  const char *method, const char *version G_GNUC_UNUSED,
                                  const char *upload, size_t *upload_size, void **state)
{
    Server *server = data;
    Exchange *exchange = *state;
    if (!exchange) {
        *state = exchange = g_new0(Exchange, 1);
        exchange->request = (Request){.connection = connection,
                                      .path = path,
                                      .body = g_string_new(NULL),
                                      .is_stopping = &server->is_stopping};
        exchange->start = g_get_monotonic_time();
        g_mutex_lock(&server->lock);
        exchange->config = config_ref(server->config);
        g_mutex_unlock(&server->lock);
        g_autoptr(GError) error = NULL;
        admit(exchange, method, &error);
        return error ? respond(exchange, NULL, error) : MHD_YES;
    }
    if (*upload_size == 0)
        return answer(server, exchange);
    /* A body without a length cannot be answered halfway, so its connection is closed. */
    g_string_append_len(exchange->request.body, upload, (gssize)*upload_size);
    *upload_size = 0;
    return exchange->request.body->len <= body_limit(exchange->route) ? MHD_YES : MHD_NO;
}

static void on_completed(void *data G_GNUC_UNUSED, struct MHD_Connection *connection G_GNUC_UNUSED,
                         void **state, enum MHD_RequestTerminationCode code G_GNUC_UNUSED)
{
    Exchange *exchange = g_steal_pointer(state);
    if (!exchange)
        return;
    g_free(exchange->request.parameter);
    g_string_free(exchange->request.body, TRUE);
    config_unref(exchange->config);
    /* What a large request took would otherwise stay resident in an idle daemon. */
    if (g_get_monotonic_time() - exchange->start > LARGE_REQUEST_MICROSECONDS)
        malloc_trim(0);
    g_free(exchange);
}

static struct MHD_Daemon *listen_at(Server *server, const struct addrinfo *address)
{
    unsigned flags = MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC |
                     (address->ai_family == AF_INET6 ? MHD_USE_IPv6 : 0);
    return MHD_start_daemon(
        flags, 0, NULL, NULL, on_request, server, MHD_OPTION_SOCK_ADDR, address->ai_addr,
        MHD_OPTION_CONNECTION_LIMIT, (unsigned)MOST_CONNECTIONS, MHD_OPTION_CONNECTION_TIMEOUT,
        (unsigned)IDLE_SECONDS, MHD_OPTION_NOTIFY_COMPLETED, on_completed, NULL, MHD_OPTION_END);
}

Server *server_start(Config *config, void (*wake)(gpointer data), gpointer data, GError **error)
{
    Server *server = g_new(Server, 1);
    *server = (Server){.config = config_ref(config), .wake = wake, .wake_data = data};
    g_mutex_init(&server->lock);
    const char *host = g_str_equal(config->api.host, "localhost") ? "127.0.0.1" : config->api.host;
    g_autofree char *port = g_strdup_printf("%d", config->api.port);
    struct addrinfo *address = NULL;
    if (getaddrinfo(host, port, &(struct addrinfo){.ai_flags = AI_NUMERICHOST}, &address) == 0) {
        server->daemon = listen_at(server, address);
        freeaddrinfo(address);
    }
    if (!server->daemon) {
        g_set_error(error, PASSWATCH_ERROR, ERROR_INFRASTRUCTURE, "cannot listen on %s port %s: %s",
                    host, port, g_strerror(errno));
        server_stop(server);
        return NULL;
    }
    int bound = MHD_get_daemon_info(server->daemon, MHD_DAEMON_INFO_BIND_PORT)->port;
    g_autofree char *url = g_uri_join(G_URI_FLAGS_NONE, "http", NULL, host, bound, "", NULL, NULL);
    fprintf(stderr, "Listening on %s\n", url);
    return server;
}

void server_stop(Server *server)
{
    g_atomic_int_set(&server->is_stopping, true);
    if (server->daemon)
        MHD_stop_daemon(server->daemon);
    g_mutex_clear(&server->lock);
    config_unref(server->config);
    g_free(server);
}

bool server_reconfigure(Server *server, Config *config, GError **error)
{
    const ApiConfig *old = &server->config->api;
    if (!g_str_equal(old->host, config->api.host) || old->port != config->api.port)
        return fail(error, ERROR_INPUT, "a new `listen` address takes a restart");
    g_mutex_lock(&server->lock);
    config_unref(server->config);
    server->config = config_ref(config);
    g_mutex_unlock(&server->lock);
    return true;
}

void server_set_health(Server *server, bool is_healthy)
{
    g_atomic_int_set(&server->is_unhealthy, !is_healthy);
}
