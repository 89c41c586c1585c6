#include "daemon/queries/views/report.h"

#include "daemon/queries/views/views.h"
#include "reports/render/markdown.h"
#include "reports/render/web/data.h"
#include "reports/render/web/template.h"

/* An address that only this machine reaches is no use in a file that travels. */
static char *root_of(const Config *config)
{
    const char *url = config->api.url;
    if (!url ||
        g_regex_match_simple("^https?://(localhost|127\\.[\\d.]+|\\[::1\\])([:/]|$)", url, 0, 0))
        return NULL;
    return g_strconcat(url, g_str_has_suffix(url, "/") ? "" : "/", NULL);
}

/* A page says what it lacks, but a file that CI keeps must not pass for a clean comparison. */
static bool is_complete(const ComparisonView *view, const char *pipeline, const char *metric,
                        GError **error)
{
    const RevisionView *side = revision_view_is_measured(view->base) ? view->head : view->base;
    if (!revision_view_is_measured(side) && view->findings->len == 0)
        return fail(
            error, ERROR_INPUT,
            "nothing is stored for %s; `passwatch compare --no-merge BASE HEAD` measures both",
            side->revision->hash);
    if (pipeline && !view->metric)
        return fail(error, ERROR_INPUT, "the head has no figures of a pipeline \"%s\"", pipeline);
    return !metric || g_strcmp0(metric, view->metric) == 0 ||
           fail(error, ERROR_INPUT, "the head has no figures of a metric \"%s\"", metric);
}

/* Takes `data`. */
static char *render_page(const Project *project, const char *template, json_t *data,
                         const GPtrArray *findings, const char *root, ReportFormat format)
{
    g_autoptr(json_t) page = data;
    page_frame(page, project, root);
    json_object_set_new(page, "explained", page_profiles(project, findings));
    json_object_set_new(page, "is_report", json_true());
    return format == REPORT_JSON ? json_to_text(page) : template_render(template, page);
}

char *report_comparison(const Project *project, const char *base, const char *head,
                        const char *pipeline, const char *metric, ReportFormat format,
                        GError **error)
{
    g_autofree char *after = answer_revision(project, head, error);
    g_autofree char *before = after ? answer_revision(project, base, error) : NULL;
    if (!before)
        return NULL;
    g_autoptr(json_t) query =
        json_pack("{so so}", "pipeline", json_text(pipeline), "metric", json_text(metric));
    g_autoptr(GPtrArray) timeline = store_timeline(project->store);
    g_autoptr(ComparisonView) view = view_comparison(project, timeline, before, after, query);
    if (!is_complete(view, pipeline, metric, error))
        return NULL;
    g_autofree char *root = root_of(project->config);
    return format == REPORT_MARKDOWN
               ? markdown_comparison(view, root)
               : render_page(project, "comparison", data_of_comparison(view, NULL), view->findings,
                             root, format);
}

char *report_summary(const Project *project, int days, ReportFormat format)
{
    g_autoptr(SummaryView) view = view_summary(project, days);
    g_autofree char *root = root_of(project->config);
    return format == REPORT_MARKDOWN
               ? markdown_summary(view, root)
               : render_page(project, "summary", data_of_summary(view), view->fresh, root, format);
}
