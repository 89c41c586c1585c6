#include "daemon/http/request.h"

const char *request_argument(const Request *request, const char *name)
{
    return MHD_lookup_connection_value(request->connection, MHD_GET_ARGUMENT_KIND, name);
}

const char *request_header(const Request *request, const char *name)
{
    return MHD_lookup_connection_value(request->connection, MHD_HEADER_KIND, name);
}

json_t *request_refuse(Request *request, unsigned status, GError **error, const char *message)
{
    request->status = status;
    g_set_error_literal(error, PASSWATCH_ERROR, ERROR_INPUT, message);
    return NULL;
}
