/* One HTTP request, made on the calling thread and never on the loop's. */
#pragma once

#include "schema/base/json.h"

#include <stdbool.h>

#define DELIVERY_ERROR g_quark_from_static_string("passwatch-delivery")

enum {
    HTTP_NOT_MODIFIED = 304,
    LONGEST_RETRY_AFTER = 86400,
};

typedef enum {
    DELIVERY_PERMANENT, /* sending the same again will not help */
    DELIVERY_PASSING,
    DELIVERY_LIMITED, /* a rate limit that names no time */
} DeliveryError;

/* Requests to one service. */
typedef struct {
    GPtrArray *headers;
    int pause;              /* seconds that the service wants after each write */
    bool follows_moves;     /* to an address on the same host, since the token goes along */
    const char *known_etag; /* for the next request alone, which may get HTTP_NOT_MODIFIED */
    /* Of the latest reply: */
    long status;
    gint64 retry_at; /* when the service asks to be tried again, or 0 */
    bool has_next_page;
    char *etag;
} Client;

Client client_new(int pause);
void client_clear(Client *client);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Client, client_clear)
void client_add_header(Client *client, const char *name, const char *value);

/* The reply's JSON, or JSON's null when it has none; NULL for a failure. `body` may be NULL. */
json_t *client_request(Client *client, const char *method, const char *url, const char *body,
                       GError **error);
