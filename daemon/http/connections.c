#include "daemon/http/connections.h"

#include <stdbool.h>
#include <sys/resource.h>
#include <sys/socket.h>

enum {
    MOST_CONNECTIONS = 4096,
    OTHER_FILES = 512, /* for handlers, the store and children */
    MOST_BODY_BYTES = 256 << 20,
    REQUEST_SECONDS = 30,
    TRANSFER_SECONDS = 300,
};

#define NO_DEADLINE G_MAXINT64

typedef struct {
    int socket;
    gint64 deadline;
    gsize body_bytes;
} Client;

Connections connections_new(void)
{
    struct rlimit files;
    getrlimit(RLIMIT_NOFILE, &files);
    files.rlim_cur = CLAMP(MOST_CONNECTIONS + OTHER_FILES, files.rlim_cur, files.rlim_max);
    setrlimit(RLIMIT_NOFILE, &files);
    rlim_t spare = files.rlim_cur - MIN(OTHER_FILES, files.rlim_cur / 2);
    return (Connections){.clients = g_hash_table_new_full(NULL, NULL, NULL, g_free),
                         .most = MIN(spare, MOST_CONNECTIONS)};
}

void connections_clear(Connections *connections)
{
    g_hash_table_unref(connections->clients);
}

static void forget(Connections *connections, gconstpointer connection)
{
    const Client *client = g_hash_table_lookup(connections->clients, connection);
    connections->body_bytes -= client ? client->body_bytes : 0;
    g_hash_table_remove(connections->clients, connection);
}

/* The library sees the socket end, and cleans up. */
static bool close_nearest_deadline(Connections *connections, gsize least_body_bytes)
{
    gpointer chosen = NULL;
    Client nearest = {.deadline = NO_DEADLINE};
    GHashTableIter each;
    gpointer connection;
    gpointer value;
    for (g_hash_table_iter_init(&each, connections->clients);
         g_hash_table_iter_next(&each, &connection, &value);) {
        const Client *client = value;
        if (client->deadline < nearest.deadline && client->body_bytes >= least_body_bytes) {
            nearest = *client;
            chosen = connection;
        }
    }
    if (!chosen)
        return false;
    shutdown(nearest.socket, SHUT_RDWR);
    forget(connections, chosen);
    return true;
}

void connections_notice(void *data, struct MHD_Connection *connection, void **unused G_GNUC_UNUSED,
                        enum MHD_ConnectionNotificationCode code)
{
    Connections *connections = data;
    if (code == MHD_CONNECTION_NOTIFY_CLOSED) {
        forget(connections, connection);
        return;
    }
    if (g_hash_table_size(connections->clients) >= connections->most)
        close_nearest_deadline(connections, 0);
    Client *client = g_new0(Client, 1);
    client->socket =
        MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
    g_hash_table_insert(connections->clients, connection, client);
    connections_wait(connections, connection, WAIT_REQUEST);
}

void connections_wait(Connections *connections, struct MHD_Connection *connection, Wait wait)
{
    Client *client = g_hash_table_lookup(connections->clients, connection);
    if (!client)
        return;
    gint64 seconds = wait == WAIT_REQUEST ? REQUEST_SECONDS : TRANSFER_SECONDS;
    client->deadline =
        wait == WAIT_HANDLER ? NO_DEADLINE : g_get_monotonic_time() + seconds * G_USEC_PER_SEC;
    if (wait == WAIT_REQUEST) {
        connections->body_bytes -= client->body_bytes;
        client->body_bytes = 0;
    }
}

void connections_add_body(Connections *connections, struct MHD_Connection *connection, gsize bytes)
{
    Client *client = g_hash_table_lookup(connections->clients, connection);
    if (!client)
        return;
    client->body_bytes += bytes;
    connections->body_bytes += bytes;
    while (connections->body_bytes > MOST_BODY_BYTES && close_nearest_deadline(connections, 1))
        continue;
}

static void close_if_late(gpointer connection G_GNUC_UNUSED, gpointer value, gpointer now)
{
    const Client *client = value;
    if (client->deadline < *(gint64 *)now)
        shutdown(client->socket, SHUT_RDWR);
}

void connections_close_late(Connections *connections)
{
    gint64 now = g_get_monotonic_time();
    if (now < connections->next_sweep)
        return;
    connections->next_sweep = now + G_USEC_PER_SEC;
    g_hash_table_foreach(connections->clients, close_if_late, &now);
}
