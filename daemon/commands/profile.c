/* `passwatch profile`: the functions of one pass on one case or on all, at one revision or between
 * two. */
#include "daemon/commands/command.h"

#include "daemon/commands/site_hold.h"
#include "daemon/config/models.h"
#include "daemon/desk/folders.h"
#include "daemon/executors/local.h"
#include "daemon/profiles/corpus.h"
#include "daemon/queries/views/views.h"
#include "probes/process/supervise.h"
#include "reports/render/terminal.h"
#include "reports/render/viewers.h"
#include "reports/render/web/data.h"
#include "reports/render/web/template.h"
#include "reports/render/words.h"
#include "schema/each.h"
#include "schema/files.h"
#include "schema/metric.h"
#include "schema/store/told.h"

typedef enum {
    FORMAT_TEXT,
    FORMAT_HTML,
    FORMAT_FOLDED,
    FORMAT_CALLGRIND,
} Format;

static const char *const FORMATS[] = {"text", "html", "folded", "callgrind", NULL};

/* What was asked for, and then what that comes to. */
typedef struct {
    char *pipeline;
    char *model;
    char *pass;
    char *former_pass;
    char *metric;
    gboolean of_produced;
    gboolean every_row;
    gint64 finding;
    char *format;
    char *output;
    char *base; /* these two are names, then hashes; or folders; or NULL */
    char *head;
    char *merged; /* as in ProfiledPair */
    const Config *config;
    SiteHold hold;
    Executor *executor;
} Request;

static void request_clear(Request *request)
{
    char *texts[] = {request->pipeline, request->model,  request->pass, request->former_pass,
                     request->format,   request->output, request->base, request->head,
                     request->merged,   request->metric};
    for (guint i = 0; i < G_N_ELEMENTS(texts); i++)
        g_free(texts[i]);
    g_clear_pointer(&request->executor, executor_free);
    site_hold_clear(&request->hold);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Request, request_clear)

static bool choose_format(const Request *request, Format *format, GError **error)
{
    g_autofree char *file = g_ascii_strdown(request->output ? request->output : "", -1);
    const char *implied = g_str_has_suffix(file, ".html")     ? "html"
                          : g_str_has_suffix(file, ".folded") ? "folded"
                          : strstr(file, "callgrind")         ? "callgrind"
                                                              : "text";
    g_autofree char *name = g_ascii_strdown(request->format ? request->format : implied, -1);
    int index = name_index(FORMATS, name);
    *format = index;
    return index >= 0 || fail(error, ERROR_INPUT,
                              "unknown format \"%s\"; it is text, html, folded or callgrind", name);
}

static void set_default(char **text, const char *value)
{
    *text = *text ? *text : g_strdup(value);
}

/* What the command line leaves open comes from the finding. */
static bool follow_finding(Request *request, Store *store, GError **error)
{
    g_autoptr(Finding) finding = store_finding_as_measured(store, request->finding);
    const Change *series = finding ? profile_series_of(finding) : NULL;
    if (!series)
        return store_check(store, error) &&
               fail(error, ERROR_INPUT,
                    finding
                        ? "only a measured slowdown in instructions, time or memory has a profile"
                        : "there is no such finding");
    request->former_pass = request->pass ? NULL : g_strdup(series->former_pass);
    request->of_produced |= g_str_has_prefix(series->metric, RUN_PREFIX);
    set_default(&request->pipeline, series->pipeline);
    set_default(&request->model, series->model);
    set_default(&request->pass, series->pass);
    g_autoptr(Finding) shown = request->head ? NULL : store_finding(store, request->finding);
    request->merged = shown ? g_strdup(shown->bad) : NULL;
    set_default(&request->metric, shown && shown->profile ? shown->profile->metric : NULL);
    set_default(&request->base, request->head ? NULL : finding->good);
    set_default(&request->head, finding->bad);
    return true;
}

/* They are of one pipeline. */
static GPtrArray *choose_cases(const GPtrArray *cases, const char *model, GError **error)
{
    g_autoptr(GPtrArray) fitting = g_ptr_array_new();
    FOR_EACH (Case, item, cases)
        if (!model || g_str_equal(item->model, model + (g_str_has_prefix(model, "./") ? 2 : 0)))
            g_ptr_array_add(fitting, item);
    const Case *first = fitting->len ? fitting->pdata[0] : NULL;
    if (first && first->config == ((const Case *)fitting->pdata[fitting->len - 1])->config)
        return g_steal_pointer(&fitting);
    if (first)
        g_set_error(error, PASSWATCH_ERROR, ERROR_INPUT,
                    "several pipelines fit; choose one, as with --pipeline '%s'", first->pipeline);
    else
        g_set_error(error, PASSWATCH_ERROR, ERROR_INPUT, "no such pipeline has the model \"%s\"",
                    model ? model : "");
    return NULL;
}

/* Replaces the name, or NULL for the tip, by its hash. */
static bool build(Request *request, char **name, GError **error)
{
    g_autofree char *given = *name;
    *name = site_hold_provide(&request->hold, request->config, given, error);
    return *name;
}

static bool build_revisions(Request *request, GError **error)
{
    if (!request->config->build.artifacts)
        return fail(error, ERROR_INPUT, "%s has no `build`; name a built folder, as in ./build",
                    request->config->path);
    g_autofree char *head = site_hold_obtain(&request->hold, request->config, request->head, error);
    if (!head || (request->base && !build(request, &request->base, error)) ||
        !build(request, &request->head, error))
        return false;
    request->executor = local_executor_new(request->config, request->hold.repository, 0, error);
    return request->executor;
}

static char *operand_of(const char *word)
{
    return folder_is_named(word) ? g_canonicalize_filename(word, NULL) : g_strdup(word);
}

static bool take_operands(Request *request, char *const *operands, GError **error)
{
    bool is_range =
        operands[0] && !operands[1] && !folder_is_named(operands[0]) && strstr(operands[0], "..");
    g_auto(GStrv) ends = is_range ? g_strsplit(operands[0], "..", 2) : g_strdupv((GStrv)operands);
    request->base = ends[0] && ends[1] ? operand_of(ends[0]) : NULL;
    request->head = operand_of(request->base ? ends[1] : ends[0]);
    return folders_check(request->base, request->head, error);
}

static char *render(const Project *project, Format format, const ProfileDifference *difference,
                    const Profile *before, const Profile *after)
{
    if (format != FORMAT_HTML)
        return (format == FORMAT_FOLDED ? viewers_folded : viewers_callgrind)(
            profile_has_base(difference) ? before : NULL, after);
    g_autoptr(json_t) data =
        json_pack("{so sb}", "profile", data_of_profile(difference, 0), "is_report", true);
    page_frame(data, project, NULL);
    return template_render("profile", data);
}

/* `ranking` may be NULL. */
static void print(const Invocation *call, const ProfileDifference *difference, json_t *ranking,
                  bool every_row)
{
    if (call->json) {
        json_t *json = profile_difference_to_json(difference);
        if (ranking)
            json_object_set(json, "ranking", ranking);
        command_print_json(json);
        return;
    }
    if (ranking)
        terminal_ranking(stdout, ranking, every_row);
    terminal_profile(stdout, difference, true);
}

static bool show(const Invocation *call, const Project *project, Request *request, GPtrArray *cases,
                 Format format, GError **error)
{
    const Case *item = cases->pdata[0];
    ProfiledPair pair = {project->config, request->executor,     request->hold.repository,
                         request->base,   .head = request->head, .merged = request->merged};
    g_autofree char *metric =
        g_strconcat(request->of_produced ? RUN_PREFIX : "",
                    metric_base(request->metric ? request->metric : INSTRUCTIONS), NULL);
    pair.is_sampled = metric_is_sampled(metric);
    Change series = {.pipeline = (char *)item->pipeline,
                     .model = item->model,
                     .pass = request->pass && !request->of_produced ? request->pass : TOTAL,
                     .former_pass = request->former_pass,
                     .metric = metric};
    g_autoptr(Profile) before = NULL;
    g_autoptr(Profile) after = NULL;
    bool is_corpus = cases->len > 1;
    g_autoptr(json_t) ranking = is_corpus ? corpus_rank(&pair, cases, &series, error) : NULL;
    g_autofree char *models = words_count(cases->len, "model");
    series.model = is_corpus ? models : series.model;
    if (is_corpus ? !ranking || !corpus_profile(&pair, cases, &series, &before, &after, error)
                  : !profile_take_pair(&pair, item, &series, &before, &after, error))
        return false;
    if (before->frames->len == 1 && after->frames->len == 1 && !pair.is_sampled)
        return fail(error, ERROR_INPUT,
                    "the case ran no pass \"%s\"; `passwatch measure --all` lists its passes",
                    series.pass);
    g_autoptr(ProfileDifference) difference = profile_compare_pair(&pair, &series, before, after);
    if (is_corpus && !pair.base &&
        !corpus_keep(project->store, difference, pair.executor ? pair.head : NULL, error))
        return false;
    if (request->output && !freopen(request->output, "we", stdout))
        return files_fail(error, "write", request->output);
    g_autofree char *text = format ? render(project, format, difference, before, after) : NULL;
    if (text && !call->json)
        fputs(text, stdout);
    else
        print(call, difference, ranking, request->every_row);
    return true;
}

static bool prepare(Request *request, const Case *item, GError **error)
{
    const Pipeline *pipeline = &item->config->pipeline;
    const char *metric = request->metric ? request->metric : INSTRUCTIONS;
    if (!g_str_equal(metric_base(metric), INSTRUCTIONS) && !metric_is_sampled(metric))
        return fail(error, ERROR_INPUT,
                    "\"%s\" has no profile; the metric is instructions, cpu_time, wall_time, "
                    "page_faults, peak_memory or allocated_memory",
                    metric);
    request->of_produced |= g_str_has_prefix(metric, RUN_PREFIX);
    if (request->of_produced && !(pipeline->run && *pipeline->run))
        return fail(error, ERROR_INPUT, "the pipeline %s does not run its output", pipeline->name);
    bool is_built =
        request->head ? !folder_is_named(request->head) : pipeline_mentions(pipeline, "{build}");
    return !is_built || build_revisions(request, error);
}

ExitStatus command_profile(Invocation *call, GError **error)
{
    g_auto(Request) request = {0};
    const GOptionEntry options[] = {
        {"pipeline", 'p', 0, G_OPTION_ARG_STRING, (gpointer)&request.pipeline,
         "The case's pipeline", "NAME"},
        OPTION_TEXT("model", &request.model, "This model, not the sum of all", "PATH"),
        OPTION_TEXT("pass", &request.pass, "This pass, not the whole compile", "NAME"),
        OPTION_TEXT("metric", &request.metric, "A time or memory, not instructions", "NAME"),
        {"run", 0, 0, G_OPTION_ARG_NONE, &request.of_produced, "Profile the produced code instead",
         NULL},
        {"finding", 0, 0, G_OPTION_ARG_INT64, &request.finding,
         "Take the case, pass and revisions from a finding", "ID"},
        OPTION_TEXT("format", &request.format, "text, html, folded or callgrind", "FORMAT"),
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, (gpointer)&request.output,
         "Write to FILE, whose name may tell the format", "FILE"},
        OPTION_ALL(&request.every_row),
        G_OPTION_ENTRY_NULL};
    supervise_start(false);
    g_auto(Project) project = {0};
    Format format;
    if (!command_open(call, options, &project, error) || !choose_format(&request, &format, error) ||
        !take_operands(&request, call->operands, error) ||
        (request.finding && !follow_finding(&request, project.store, error)))
        return EXIT_BAD_INPUT;
    request.config = project.config;
    GStrv pipelines = request.pipeline ? (char *[]){request.pipeline, NULL} : NULL;
    const char *folder = folder_is_named(request.head) ? request.head : NULL;
    g_autoptr(GPtrArray) cases = config_has_pipelines(project.config, pipelines, error) &&
                                         models_check(project.config, error)
                                     ? cases_find(project.config, pipelines, NULL, folder, error)
                                     : NULL;
    g_autoptr(GPtrArray) chosen = cases ? choose_cases(cases, request.model, error) : NULL;
    return chosen && prepare(&request, chosen->pdata[0], error) &&
                   show(call, &project, &request, chosen, format, error)
               ? EXIT_CLEAN
               : EXIT_INFRASTRUCTURE;
}
