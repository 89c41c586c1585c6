/* The HTTP server. One thread of its own tends all connections, and handlers run in pools, so
 * neither a slow query nor a slow client holds up the engine's loop or another client. */
#pragma once

#include "daemon/config/config.h"

typedef struct Server Server;

/* `wake` is called, on any thread, after a request that may have queued a job or an alert. */
Server *server_start(Config *config, void (*wake)(gpointer data), gpointer data, GError **error);
void server_stop(Server *server);
/* Fails when the config wants another address or store, which takes a restart. */
bool server_reconfigure(Server *server, Config *config, GError **error);
void server_set_health(Server *server, bool is_healthy);
