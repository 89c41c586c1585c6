/* The API's routes. */
#include "daemon/http/request.h"

#include "daemon/git/repository.h"
#include "daemon/orders/orders.h"
#include "daemon/queue/queue.h"
#include "reports/render/json.h"
#include "schema/base/each.h"
#include "schema/base/embedded.h"
#include "schema/formats/direction.h"
#include "schema/revision.h"
#include "schema/store/histories.h"
#include "schema/store/jobs.h"

enum {
    DEFAULT_LIMIT = 100,
    LARGEST_LIMIT = 1000,
    LONGEST_WAIT_SECONDS = 60,
    MOST_QUEUED_JOBS = 1000,
};

static bool read_number(const Request *request, const char *name, int lowest, int highest,
                        int *value, GError **error)
{
    const char *text = request_argument(request, name);
    gint64 number = *value;
    if (text && !g_ascii_string_to_signed(text, 10, lowest, highest, &number, NULL))
        return fail(error, ERROR_INPUT, "`%s` has to be from %d to %d", name, lowest, highest);
    *value = (int)number;
    return true;
}

static bool read_page(const Request *request, Page *page, GError **error)
{
    *page = (Page){DEFAULT_LIMIT, 0};
    return read_number(request, "limit", 1, LARGEST_LIMIT, &page->limit, error) &&
           read_number(request, "offset", 0, G_MAXINT - LARGEST_LIMIT, &page->offset, error);
}

/* A full page may have another after it. */
static json_t *next_offset(Page page, size_t count)
{
    return count == (size_t)page.limit ? json_integer(page.offset + page.limit) : json_null();
}

static json_t *paged(const char *key, json_t *list, Page page)
{
    return list ? json_pack("{so so}", key, list, "next_offset",
                            next_offset(page, json_array_size(list)))
                : NULL;
}

static gint64 id_in_path(const Request *request)
{
    gint64 id = 0;
    g_ascii_string_to_signed(request->parameter, 10, 1, G_MAXINT64, &id, NULL);
    return id;
}

static SeriesFilter series_filter(const Request *request)
{
    return (SeriesFilter){request_argument(request, "pipeline"), request_argument(request, "model"),
                          request_argument(request, "pass"), request_argument(request, "metric")};
}

static char *revision_argument(const Request *request, const char *name, GError **error)
{
    const char *text = request_argument(request, name);
    if (text)
        return answer_revision(&request->project, text, error);
    g_set_error(error, PASSWATCH_ERROR, ERROR_INPUT, "the argument `%s` is missing", name);
    return NULL;
}

static json_t *get_health(Request *request G_GNUC_UNUSED, GError **error G_GNUC_UNUSED)
{
    return json_pack("{ss}", "status", "ok");
}

static json_t *get_openapi(Request *request, GError **error G_GNUC_UNUSED)
{
    request->content_type = "application/json";
    return json_string(embedded_text("daemon/http/openapi.json"));
}

static json_t *get_status(Request *request, GError **error)
{
    return answer_status(&request->project, error);
}

static json_t *get_regressions(Request *request, GError **error)
{
    FindingQuery query = {
        (char *)request_argument(request, "commit"),   (char *)request_argument(request, "range"),
        (char *)request_argument(request, "pipeline"), (char *)request_argument(request, "pass"),
        (char *)request_argument(request, "state"),    (char *)request_argument(request, "kind")};
    Page page;
    g_autoptr(Report) report = read_page(request, &page, error)
                                   ? answer_findings(&request->project, &query, page, error)
                                   : NULL;
    if (!report)
        return NULL;
    json_t *json = report_to_json(report);
    json_object_set_new(json, "next_offset",
                        next_offset(page, report->findings->len + report->notes->len));
    return json;
}

static json_t *get_finding(Request *request, GError **error)
{
    g_autoptr(Finding) finding = store_finding(request->project.store, id_in_path(request));
    return finding ? finding_to_json(finding)
                   : request_refuse(request, MHD_HTTP_NOT_FOUND, error, "there is no such finding");
}

static json_t *triage(Request *request, const char *reason, GError **error)
{
    g_autoptr(json_t) before = get_finding(request, error);
    g_autoptr(Finding) finding =
        before ? order_triage(&request->project, id_in_path(request), reason, error) : NULL;
    return finding ? finding_to_json(finding) : NULL;
}

static json_t *post_accept(Request *request, GError **error)
{
    g_autoptr(json_t) body = request_json(request, error);
    const char *reason = json_get_text(body, "reason");
    return body ? triage(request, reason ? reason : "", error) : NULL;
}

static json_t *post_reopen(Request *request, GError **error)
{
    return triage(request, NULL, error);
}

static json_t *get_runs(Request *request, GError **error)
{
    Page page;
    return read_page(request, &page, error)
               ? paged("runs", store_runs(request->project.store, page), page)
               : NULL;
}

static json_t *post_run(Request *request, GError **error)
{
    g_autoptr(ResultDocument) document = request_document(request, error);
    if (!document)
        return NULL;
    g_auto(Directions) directions = {0};
    FOR_EACH (CaseResult, result, document->cases)
        directions_apply(&directions, result);
    g_autoptr(GPtrArray) documents = g_ptr_array_new();
    g_ptr_array_add(documents, document);
    g_autoptr(Verdict) verdict = verdict_new();
    int added = order_import(&request->project, documents, verdict, error);
    request->status = added > 0 ? MHD_HTTP_CREATED : MHD_HTTP_OK;
    json_t *answer = added < 0 ? NULL : verdict_to_json(verdict);
    json_object_set_new(answer, "stored", json_boolean(added > 0));
    g_autofree char *assumed = directions_remark(&directions);
    if (assumed)
        json_object_set_new(answer, "assumed", json_text(assumed));
    return answer;
}

static json_t *get_results(Request *request, GError **error)
{
    Page page;
    g_autofree char *hash =
        read_page(request, &page, error) ? revision_argument(request, "commit", error) : NULL;
    if (!hash)
        return NULL;
    SeriesFilter filter = series_filter(request);
    g_autoptr(GPtrArray) documents = store_documents(request->project.store, hash, &filter, page);
    size_t cases = 0;
    FOR_EACH (const ResultDocument, document, documents)
        cases += document->cases->len;
    g_autofree char *list = result_documents_to_text(documents);
    g_autoptr(json_t) next = next_offset(page, cases);
    g_autofree char *offset = json_to_text(next);
    request->content_type = "application/json";
    return json_sprintf("{\"documents\":%s,\"next_offset\":%s}", list, offset);
}

static json_t *get_comparison(Request *request, GError **error)
{
    Page page;
    g_autofree char *base =
        read_page(request, &page, error) ? revision_argument(request, "base", error) : NULL;
    g_autofree char *head = base ? revision_argument(request, "head", error) : NULL;
    SeriesFilter filter = series_filter(request);
    return head
               ? paged("series",
                       answer_comparison(&request->project, base, head, &filter, page, error), page)
               : NULL;
}

static json_t *get_history(Request *request, GError **error)
{
    Page page;
    if (!read_page(request, &page, error))
        return NULL;
    SeriesFilter filter = series_filter(request);
    filter.pass = filter.pass ? filter.pass : TOTAL;
    g_autoptr(GPtrArray) histories = store_histories(request->project.store, &filter, false, page);
    return paged("series", histories_to_json(histories), page);
}

static json_t *get_jobs(Request *request, GError **error)
{
    Page page;
    const char *state = request_argument(request, "state");
    if (state && !g_strv_contains(JOB_STATES, state))
        return request_refuse(request, MHD_HTTP_BAD_REQUEST, error, "unknown `state`");
    if (!read_page(request, &page, error))
        return NULL;
    g_autoptr(GPtrArray) jobs = store_jobs(request->project.store, state, page);
    json_t *list = json_array();
    FOR_EACH (const Job, job, jobs)
        json_array_append_new(list, job_to_json(job));
    return paged("jobs", list, page);
}

static json_t *describe_job(Request *request, gint64 id, GError **error)
{
    g_autoptr(Job) job = store_job(request->project.store, id);
    if (!job)
        return store_check(request->project.store, error)
                   ? request_refuse(request, MHD_HTTP_NOT_FOUND, error, "there is no such job")
                   : NULL;
    g_autoptr(Report) report = answer_job(&request->project, job, error);
    if (!report)
        return NULL;
    json_t *json = job_to_json(job);
    json_object_set_new(json, "exit_status",
                        job_has_ended(job) ? json_integer(answer_exit_status(job, report))
                                           : json_null());
    if (report->verdict)
        json_object_update_new(json, verdict_to_json(report->verdict));
    json_object_set_new(json, "findings", findings_to_json(report->findings));
    json_object_set_new(json, "notes", findings_to_json(report->notes));
    return json;
}

static json_t *get_job(Request *request, GError **error)
{
    int seconds = 0;
    if (!read_number(request, "wait", 0, LONGEST_WAIT_SECONDS, &seconds, error))
        return NULL;
    if (seconds == 0 || request->awaited_until)
        return describe_job(request, id_in_path(request), error);
    request->awaited_job = id_in_path(request);
    request->awaited_until = g_get_monotonic_time() + (gint64)seconds * G_USEC_PER_SEC;
    return NULL;
}

/* Inside a transaction. Yields 0 for a bad order. */
static gint64 add_job(const Project *project, json_t *order, GError **error)
{
    const Config *config = project->config;
    Job job = {.source = SOURCE_API};
    json_t *pipelines = NULL;
    int merges = true;
    json_error_t problem;
    if (json_unpack_ex(order, &problem, JSON_STRICT, "{s?s s?s s?s s?i s?o s?b}", "schedule",
                       &job.schedule, "base", &job.base, "head", &job.head, "pull", &job.pull,
                       "pipelines", &pipelines, "merge", &merges))
        return fail(error, ERROR_INPUT, "%s", problem.text);
    g_auto(GStrv) names = json_to_words(pipelines);
    if (pipelines &&
        (!json_is_array(pipelines) || g_strv_length(names) != json_array_size(pipelines)))
        return fail(error, ERROR_INPUT, "`pipelines` has to be a list of names");
    if (job.schedule)
        return config_schedule(config, job.schedule)
                   ? queue_add_schedule(project->store, config_schedule(config, job.schedule))
                   : fail(error, ERROR_INPUT, "there is no schedule \"%s\"", job.schedule);
    if (!config_has_pipelines(config, names, error) ||
        !repository_name_is_plausible(job.base, error) ||
        !repository_name_is_plausible(job.head, error))
        return 0;
    job.is_unmerged = !merges;
    if (job.is_unmerged && (job.pull || !job.base))
        return fail(error, ERROR_INPUT, "`\"merge\": false` needs a `base`, and takes no `pull`");
    if (job.pull && !config_allows_pulls(config, error))
        return 0;
    /* A hash, so that what runs is the code that the caller has read. */
    if (job.pull && (job.pull < 0 || !job.head || !revision_is_hash(job.head)))
        return fail(error, ERROR_INPUT,
                    "a pull request needs its number, and a full hash as `head`");
    if (job.pull)
        return queue_add_pull(config, project->store,
                              &(Pull){.number = job.pull,
                                      .head = job.head,
                                      .base = job.base ? job.base : config->branch},
                              true);
    job.kind = job.base ? JOB_COMPARE : JOB_RUN;
    job.pipelines = names;
    return store_add_job(project->store, &job);
}

static json_t *post_job(Request *request, GError **error)
{
    Store *store = request->project.store;
    if (store_count_jobs(store, JOB_QUEUED) >= MOST_QUEUED_JOBS)
        return request_refuse(request, MHD_HTTP_TOO_MANY_REQUESTS, error,
                              "1,000 jobs are queued already");
    g_autoptr(json_t) order = request_json(request, error);
    if (!order)
        return NULL;
    store_begin(store);
    gint64 id = add_job(&request->project, order, error);
    request->status = MHD_HTTP_ACCEPTED;
    return !*error && store_commit(store, error) ? describe_job(request, id, error) : NULL;
}

static json_t *post_cancel(Request *request, GError **error)
{
    g_autoptr(json_t) before = describe_job(request, id_in_path(request), error);
    return before && order_cancel(&request->project, id_in_path(request), error)
               ? describe_job(request, id_in_path(request), error)
               : NULL;
}

#define PAGE " limit offset "

const Route ROUTES[] = {
    {"GET", "/healthz", ACCESS_ANYONE, get_health, NULL},
    {"GET", "/metrics", ACCESS_READ, handle_metrics, NULL},
    {"GET", "/api/v1/openapi.json", ACCESS_READ, get_openapi, NULL},
    {"GET", "/api/v1/status", ACCESS_READ, get_status, NULL},
    {"GET", "/api/v1/regressions", ACCESS_READ, get_regressions,
     " commit range pipeline pass state kind" PAGE},
    {"GET", "/api/v1/findings/{id}", ACCESS_READ, get_finding, NULL},
    {"POST", "/api/v1/findings/{id}/accept", ACCESS_WRITE, post_accept, NULL},
    {"POST", "/api/v1/findings/{id}/reopen", ACCESS_WRITE, post_reopen, NULL},
    {"GET", "/api/v1/runs", ACCESS_READ, get_runs, PAGE},
    {"POST", "/api/v1/runs", ACCESS_WRITE, post_run, NULL},
    {"GET", "/api/v1/results", ACCESS_READ, get_results, " commit pipeline model" PAGE},
    {"GET", "/api/v1/comparison", ACCESS_READ, get_comparison,
     " base head pipeline model pass metric" PAGE},
    {"GET", "/api/v1/history", ACCESS_READ, get_history, " pipeline model pass metric" PAGE},
    {"GET", "/api/v1/jobs", ACCESS_READ, get_jobs, " state" PAGE},
    {"POST", "/api/v1/jobs", ACCESS_WRITE, post_job, NULL},
    {"GET", "/api/v1/jobs/{id}", ACCESS_READ, get_job, " wait "},
    {"POST", "/api/v1/jobs/{id}/cancel", ACCESS_WRITE, post_cancel, NULL},
    {"POST", "/api/v1/hooks", ACCESS_SIGNED, handle_hook, NULL},
    {0},
};
