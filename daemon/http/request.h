/* What a route's handler sees. */
#pragma once

#include "daemon/queries/answers.h"

#include <microhttpd.h>

typedef struct {
    struct MHD_Connection *connection;
    Project project;
    const char *path;
    char *parameter; /* what the path has in place of its {braces}, or NULL */
    GString *body;
    /* The handler may set these. An error's status is otherwise 400 for bad input, or 503. */
    unsigned status;
    const char *content_type; /* when set, the answer is a JSON string that holds the body */
    bool is_lasting;          /* the answer never changes, so a browser may keep it */
    /* A handler that sets these and yields NULL without an error is called once more, when the job
     * has ended or the monotonic time has come. */
    gint64 awaited_job;
    gint64 awaited_until;
} Request;

typedef json_t *Handler(Request *request, GError **error);

typedef enum {
    ACCESS_ANYONE,
    ACCESS_READ,
    ACCESS_WRITE,
    ACCESS_SIGNED, /* the handler checks a signature */
} Access;

typedef struct {
    const char *method;
    const char *path;
    Access access;
    Handler *handle;
    const char *arguments; /* the query's allowed names, between spaces */
} Route;

#define ANY_ARGUMENTS "*"

/* Both end with a NULL method. daemon/http/openapi.json describes each of the routes. */
extern const Route ROUTES[];
extern const Route PAGES[];

Handler handle_hook;
Handler handle_metrics;
/* An error as a page of the dashboard. */
json_t *page_of_error(Request *request, unsigned status, const char *message);

/* NULL when absent. */
const char *request_argument(const Request *request, const char *name);
const char *request_header(const Request *request, const char *name);
/* The body, which has to be a JSON object. */
json_t *request_json(Request *request, GError **error);
ResultDocument *request_document(Request *request, GError **error);
/* Sets the status and the error, and yields NULL. */
json_t *request_refuse(Request *request, unsigned status, GError **error, const char *message);
