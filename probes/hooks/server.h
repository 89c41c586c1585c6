/* Answers a compiler's processes while it runs. See exchange.h. */
#pragma once

#include "probes/hooks/hooks.h"

typedef struct HookServer HookServer;

/* Starts a thread. `exchange` is all zeros, and mapped for all processes. It calls `checkpoint`
 * while the compiler waits at one. */
HookServer *hook_server_start(Hooks *hooks, Exchange *exchange, void (*checkpoint)(gpointer data),
                              gpointer data);
/* Frees the server, and gives the seconds for which the processes waited. */
double hook_server_stop(HookServer *server);
