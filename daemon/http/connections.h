/* Keeps slow and idle clients from crowding others out. Only the server's own thread calls these.
 *
 * Whenever the server waits for a client, that client has a deadline. Where connections or memory
 * for bodies run short, the client whose deadline is nearest loses its connection early. */
#pragma once

#include <glib.h>
#include <microhttpd.h>

typedef struct {
    GHashTable *clients; /* by connection */
    guint most;
    gsize body_bytes;
    gint64 next_sweep;
} Connections;

/* What the server waits for. */
typedef enum {
    WAIT_REQUEST,  /* all of it, or for a large one its headers */
    WAIT_TRANSFER, /* a large body that has the token, or the client's reading of an answer */
    WAIT_HANDLER,  /* not the client's turn */
} Wait;

/* Raises this process's limit of open files as far as it needs and may. */
Connections connections_new(void);
void connections_clear(Connections *connections);
/* For MHD_OPTION_NOTIFY_CONNECTION, with the Connections as `data`. */
void connections_notice(void *data, struct MHD_Connection *connection, void **unused,
                        enum MHD_ConnectionNotificationCode code);
/* Waiting for the next request also releases the body of the last. */
void connections_wait(Connections *connections, struct MHD_Connection *connection, Wait wait);
void connections_add_body(Connections *connections, struct MHD_Connection *connection, gsize bytes);
void connections_close_late(Connections *connections);
