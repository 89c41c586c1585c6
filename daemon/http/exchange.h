/* One request, from its headers to its answer: routing, access, and the handler. */
#pragma once

#include "daemon/http/request.h"

typedef struct {
    Request request;
    Config *config;
    const Route *route;
    struct MHD_Response *response; /* once there is one; `request.status` goes with it */
} Exchange;

/* Decides on the headers alone, before any of the body is read. A refusal is the response. */
Exchange *exchange_new(Config *config, struct MHD_Connection *connection, const char *method,
                       const char *path);
void exchange_free(Exchange *exchange);
/* False beyond the route's limit. */
bool exchange_add_body(Exchange *exchange, const char *bytes, size_t size);
/* Runs the handler, which may take long. That gives the response, unless it awaits a job.
 * Connections to the store are used again, since opening one costs more than most queries. */
void exchange_handle(Exchange *exchange, GAsyncQueue *idle_stores);
void exchange_fail(Exchange *exchange, const char *cause);
