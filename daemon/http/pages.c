/* The dashboard's routes. A page is a view in a template; it only reads, and writes go through the
 * API. Its links are relative, so that a proxy may serve it under any path. */
#include "daemon/http/request.h"

#include "daemon/queries/views/views.h"
#include "daemon/reduce/kept.h"
#include "reports/render/web/helpers.h"
#include "schema/base/files.h"
#include "schema/store/told.h"

#define HTML "text/html; charset=utf-8"

static char *root_of(const char *path)
{
    GString *root = g_string_new("./");
    for (const char *at = path + (*path == '/'); (at = strchr(at, '/')); at++)
        g_string_append(root, "../");
    return g_string_free(root, FALSE);
}

static json_t *render(Request *request, const char *template, json_t *view)
{
    g_autofree char *html = template_render(template, view);
    request->content_type = HTML;
    return json_string_nocheck(html);
}

static enum MHD_Result add_argument(void *query, enum MHD_ValueKind kind G_GNUC_UNUSED,
                                    const char *name, const char *value)
{
    if (value && *value)
        json_object_set_new(query, name, json_text(value));
    return MHD_YES;
}

static json_t *show(Request *request, const char *template, PageData *fill, GError **error)
{
    g_autoptr(json_t) query = json_object();
    MHD_get_connection_values(request->connection, MHD_GET_ARGUMENT_KIND, add_argument, query);
    if (request->parameter)
        json_object_set_new(query, "id", json_text(request->parameter));
    g_autoptr(json_t) view = fill(&request->project, query, error);
    if (!view) {
        request->status = error_is(*error, ERROR_INPUT) ? MHD_HTTP_NOT_FOUND : 0;
        return NULL;
    }
    json_object_del(query, "id");
    g_autofree char *root = root_of(request->path);
    page_frame(view, &request->project, root);
    json_object_update_new(
        view, json_pack("{so sO}", "path", json_text(request->path + 1), "query", query));
    return render(request, template, view);
}

#define SHOW(name)                                                                                 \
    static json_t *show_##name(Request *request, GError **error)                                   \
    {                                                                                              \
        return show(request, #name, page_##name, error);                                           \
    }

SHOW(overview)
SHOW(activity)
SHOW(findings)
SHOW(finding)
SHOW(commit)
SHOW(comparison)
SHOW(history)
SHOW(costs)
SHOW(coverage)
SHOW(search)

static json_t *get_log(Request *request, GError **error)
{
    const char *hash = request_argument(request, "rev");
    g_autofree char *log = hash ? view_build_log(&request->project, hash) : NULL;
    request->content_type = "text/plain; charset=utf-8";
    return log ? json_text(log)
               : request_refuse(request, MHD_HTTP_NOT_FOUND, error, "no such build log is kept");
}

static json_t *get_reduced(Request *request, GError **error)
{
    const char *number = request_argument(request, "finding");
    g_autoptr(Finding) finding = store_finding_as_measured(
        request->project.store, number ? g_ascii_strtoll(number, NULL, 10) : 0);
    g_autoptr(Reduction) reduction =
        finding ? kept_smaller(request->project.config, finding) : NULL;
    g_autoptr(GBytes) model = reduction ? files_map(reduction->file, NULL) : NULL;
    if (!model)
        return request_refuse(request, MHD_HTTP_NOT_FOUND, error, "there is no such reduced model");
    gsize size = g_bytes_get_size(model);
    request->content_type = "application/octet-stream";
    return json_stringn_nocheck(size ? g_bytes_get_data(model, NULL) : "", size);
}

static json_t *get_asset(Request *request, GError **error)
{
    const char *name = request->parameter;
    if (!asset_text(name))
        return request_refuse(request, MHD_HTTP_NOT_FOUND, error, "there is no such file");
    request->content_type = g_str_has_suffix(name, ".css")  ? "text/css; charset=utf-8"
                            : g_str_has_suffix(name, ".js") ? "text/javascript; charset=utf-8"
                                                            : "image/svg+xml";
    request->is_lasting = true;
    return json_string(asset_text(name));
}

json_t *page_of_error(Request *request, unsigned status, const char *message)
{
    g_autofree char *root = root_of(request->path);
    g_autoptr(json_t) view =
        json_pack("{ss si ss so}", "root", root, "status", status, "phrase",
                  MHD_get_reason_phrase_for(status), "message", json_text(message));
    return render(request, "error", view);
}

/* A page shows its filters, and a shared link may have picked up arguments of others. */
const Route PAGES[] = {
    {"GET", "/", ACCESS_READ, show_overview, ANY_ARGUMENTS},
    {"GET", "/activity", ACCESS_READ, show_activity, ANY_ARGUMENTS},
    {"GET", "/findings", ACCESS_READ, show_findings, ANY_ARGUMENTS},
    {"GET", "/findings/{id}", ACCESS_READ, show_finding, ANY_ARGUMENTS},
    {"GET", "/commit", ACCESS_READ, show_commit, ANY_ARGUMENTS},
    {"GET", "/compare", ACCESS_READ, show_comparison, ANY_ARGUMENTS},
    {"GET", "/history", ACCESS_READ, show_history, ANY_ARGUMENTS},
    {"GET", "/costs", ACCESS_READ, show_costs, ANY_ARGUMENTS},
    {"GET", "/coverage", ACCESS_READ, show_coverage, ANY_ARGUMENTS},
    {"GET", "/search", ACCESS_READ, show_search, ANY_ARGUMENTS},
    {"GET", "/log", ACCESS_READ, get_log, ANY_ARGUMENTS},
    {"GET", "/reduced", ACCESS_READ, get_reduced, ANY_ARGUMENTS},
    {"GET", "/assets/{name}", ACCESS_ANYONE, get_asset, ANY_ARGUMENTS},
    {0},
};
