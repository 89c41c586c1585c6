#include "daemon/http/server.h"

#include "daemon/http/connections.h"
#include "daemon/http/exchange.h"
#include "schema/store/jobs.h"

#include <errno.h>
#include <netdb.h>
#include <poll.h>
#include <sys/eventfd.h>

enum {
    THREADS_PER_POOL = 8,
    CLOSING_CONNECTIONS = 64, /* that we have shut, and the library has yet to notice */
    MOST_WAITING = 1000,
    IDLE_MILLISECONDS = 1000,
    WAIT_STEP_MILLISECONDS = 20,
};

struct Server {
    struct MHD_Daemon *daemon;
    GThread *thread;
    int bell; /* wakes the thread */
    Connections connections;
    /* By kind of access, so that writes which wait for the store hold up no read. */
    GThreadPool *pools[ACCESS_SIGNED + 1];
    GAsyncQueue *idle_stores;
    GAsyncQueue *waiting; /* Exchange that awaits a job */
    Store *store;         /* to look at those jobs */
    gint64 next_look;
    GMutex lock; /* over `config` */
    Config *config;
    void (*wake)(gpointer data);
    gpointer wake_data;
    gint is_unhealthy;
    gint is_stopping;
};

static Config *current_config(Server *server)
{
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&server->lock);
    return config_ref(server->config);
}

/* In a pool. */
static void handle(gpointer item, gpointer data)
{
    Exchange *exchange = item;
    Server *server = data;
    exchange_handle(exchange, server->idle_stores);
    if (exchange->route->access >= ACCESS_WRITE)
        server->wake(server->wake_data);
    if (exchange->response)
        MHD_resume_connection(exchange->request.connection);
    else
        g_async_queue_push(server->waiting, exchange);
    eventfd_write(server->bell, 1);
}

static void hand_over(Server *server, Exchange *exchange)
{
    g_thread_pool_push(server->pools[exchange->route->access], exchange, NULL);
}

static bool has_waited_enough(Server *server, const Exchange *exchange)
{
    if (!server->store)
        server->store = config_open_store(exchange->config, NULL);
    g_autoptr(Job) job =
        server->store ? store_job(server->store, exchange->request.awaited_job) : NULL;
    return !job || job_has_ended(job) || g_get_monotonic_time() > exchange->request.awaited_until;
}

/* A request that awaits a job takes no thread. Yields whether there are any. */
static bool tend_waiting(Server *server)
{
    int count = g_async_queue_length(server->waiting);
    if (count == 0 || (server->store && store_has_failed(server->store)))
        g_clear_pointer(&server->store, store_close);
    if (g_get_monotonic_time() < server->next_look)
        return count > 0;
    server->next_look = g_get_monotonic_time() + WAIT_STEP_MILLISECONDS * G_TIME_SPAN_MILLISECOND;
    for (int i = 0; i < count; i++) {
        Exchange *exchange = g_async_queue_pop(server->waiting);
        if (i >= MOST_WAITING || has_waited_enough(server, exchange))
            hand_over(server, exchange);
        else
            g_async_queue_push(server->waiting, exchange);
    }
    return count > 0;
}

/* Called for the headers, for each piece of the body, at its end, and again after the handler. */
static enum MHD_Result on_request(void *data, struct MHD_Connection *connection, const char *path,
                                  const char *method, const char *version G_GNUC_UNUSED,
                                  const char *upload, size_t *upload_size, void **state)
{
    Server *server = data;
    Connections *connections = &server->connections;
    Exchange *exchange = *state;
    if (!exchange) {
        g_autoptr(Config) config = current_config(server);
        *state = exchange = exchange_new(config, connection, method, path);
        if (!exchange->response && exchange->route->access == ACCESS_WRITE)
            connections_wait(connections, connection, WAIT_TRANSFER);
    } else if (*upload_size > 0) {
        size_t size = *upload_size;
        *upload_size = 0;
        connections_add_body(connections, connection, size);
        /* A body without a length cannot be answered halfway, so its connection is closed. */
        return exchange_add_body(exchange, upload, size) ? MHD_YES : MHD_NO;
    } else if (!exchange->response && g_atomic_int_get(&server->is_stopping)) {
        exchange_fail(exchange, "the daemon is stopping");
    } else if (!exchange->response && g_str_equal(path, "/healthz") &&
               g_atomic_int_get(&server->is_unhealthy)) {
        exchange_fail(exchange, "the engine is failing; see its log");
    } else if (!exchange->response) {
        connections_wait(connections, connection, WAIT_HANDLER);
        MHD_suspend_connection(connection);
        hand_over(server, exchange);
        return MHD_YES;
    }
    if (!exchange->response)
        return MHD_YES;
    connections_wait(connections, connection, WAIT_TRANSFER);
    return MHD_queue_response(connection, exchange->request.status, exchange->response);
}

static void on_completed(void *connections, struct MHD_Connection *connection, void **state,
                         enum MHD_RequestTerminationCode code G_GNUC_UNUSED)
{
    g_clear_pointer((Exchange **)state, exchange_free);
    connections_wait(connections, connection, WAIT_REQUEST);
}

static gpointer serve(gpointer data)
{
    Server *server = data;
    struct pollfd polled[] = {
        {server->bell, POLLIN, 0},
        {MHD_get_daemon_info(server->daemon, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd, POLLIN, 0}};
    while (!g_atomic_int_get(&server->is_stopping)) {
        MHD_run(server->daemon);
        connections_close_late(&server->connections);
        MHD_UNSIGNED_LONG_LONG wanted = IDLE_MILLISECONDS;
        MHD_get_timeout(server->daemon, &wanted);
        unsigned longest = tend_waiting(server) ? WAIT_STEP_MILLISECONDS : IDLE_MILLISECONDS;
        poll(polled, G_N_ELEMENTS(polled), (int)MIN(wanted, longest));
        eventfd_read(server->bell, &(eventfd_t){0});
    }
    return NULL;
}

/* Every request that has been read gets its answer. */
static void finish_requests(Server *server)
{
    g_atomic_int_set(&server->is_stopping, true);
    eventfd_write(server->bell, 1);
    g_thread_join(server->thread);
    for (guint i = 0; i < G_N_ELEMENTS(server->pools); i++)
        g_thread_pool_free(server->pools[i], FALSE, TRUE);
    for (Exchange *exchange; (exchange = g_async_queue_try_pop(server->waiting));)
        handle(exchange, server);
    for (int round = 0; round < 3; round++) /* to resume, to send the headers, and the body */
        MHD_run(server->daemon);
}

static struct MHD_Daemon *listen_at(Server *server, const struct addrinfo *address)
{
    unsigned flags = MHD_USE_EPOLL | MHD_ALLOW_SUSPEND_RESUME |
                     (address->ai_family == AF_INET6 ? MHD_USE_IPv6 : 0);
    Connections *connections = &server->connections;
    return MHD_start_daemon(flags, 0, NULL, NULL, on_request, server, MHD_OPTION_SOCK_ADDR,
                            address->ai_addr, MHD_OPTION_CONNECTION_LIMIT,
                            connections->most + CLOSING_CONNECTIONS, MHD_OPTION_NOTIFY_CONNECTION,
                            connections_notice, connections, MHD_OPTION_NOTIFY_COMPLETED,
                            on_completed, connections, MHD_OPTION_END);
}

Server *server_start(Config *config, void (*wake)(gpointer data), gpointer data, GError **error)
{
    Server *server = g_new(Server, 1);
    *server = (Server){.bell = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK),
                       .connections = connections_new(),
                       .idle_stores = g_async_queue_new_full((GDestroyNotify)store_close),
                       .waiting = g_async_queue_new(),
                       .config = config_ref(config),
                       .wake = wake,
                       .wake_data = data};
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
    for (guint i = 0; i < G_N_ELEMENTS(server->pools); i++)
        server->pools[i] = g_thread_pool_new(handle, server, THREADS_PER_POOL, FALSE, NULL);
    server->thread = g_thread_new("http", serve, server);
    int bound = MHD_get_daemon_info(server->daemon, MHD_DAEMON_INFO_BIND_PORT)->port;
    g_autofree char *url = g_uri_join(G_URI_FLAGS_NONE, "http", NULL, host, bound, "", NULL, NULL);
    fprintf(stderr, "Listening on %s\n", url);
    return server;
}

void server_stop(Server *server)
{
    if (server->daemon) {
        finish_requests(server);
        MHD_stop_daemon(server->daemon);
    }
    g_clear_pointer(&server->store, store_close);
    g_async_queue_unref(server->idle_stores);
    g_async_queue_unref(server->waiting);
    connections_clear(&server->connections);
    close(server->bell);
    g_mutex_clear(&server->lock);
    config_unref(server->config);
    g_free(server);
}

bool server_reconfigure(Server *server, Config *config, GError **error)
{
    const ApiConfig *old = &server->config->api;
    if (!g_str_equal(old->host, config->api.host) || old->port != config->api.port)
        return fail(error, ERROR_INPUT, "a new `listen` address takes a restart");
    if (!g_str_equal(server->config->store, config->store))
        return fail(error, ERROR_INPUT, "a new `store` takes a restart");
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
