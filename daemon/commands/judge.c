/* The commands that start the engine: run, compare and serve, and the engine's own worker. */
#include "daemon/commands/command.h"

#include "daemon/config/models.h"
#include "daemon/desk/folders.h"
#include "daemon/engine/engine.h"
#include "daemon/engine/worker.h"
#include "daemon/git/repository.h"
#include "probes/process/supervise.h"
#include "reports/render/ci.h"
#include "reports/render/markdown.h"
#include "reports/render/text.h"
#include "schema/base/each.h"
#include "schema/base/files.h"
#include "schema/store/findings.h"

#include <unistd.h>

typedef struct {
    GStrv pipelines;
    gboolean every_row;
    gboolean annotates;
    char *markdown;
    char *junit;
} Options;

static void options_clear(Options *options)
{
    g_strfreev(options->pipelines);
    g_free(options->markdown);
    g_free(options->junit);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Options, options_clear)

#define JUDGING_OPTIONS(options)                                                                   \
    OPTION_PIPELINES(&(options).pipelines), OPTION_ALL(&(options).every_row),                      \
        OPTION_PATH("markdown", &(options).markdown, "Add the verdict to FILE, as Markdown",       \
                    "FILE"),                                                                       \
        OPTION_PATH("junit", &(options).junit, "Write the verdict to FILE, as JUnit XML", "FILE"), \
    {                                                                                              \
        "annotations", 0, 0, G_OPTION_ARG_NONE, &(options).annotates,                              \
            "Print GitHub Actions annotations", NULL                                               \
    }

/* Takes `text`. A step summary is shared with other commands, so Markdown is appended. */
static bool write_file(const char *path, const char *mode, char *text, GError **error)
{
    FILE *file = fopen(path, mode);
    bool is_written = file && fputs(text, file) >= 0;
    is_written = file && fclose(file) == 0 && is_written;
    g_free(text);
    return is_written || files_fail(error, "write", path);
}

static bool write_for_ci(const Invocation *call, const Project *project, const Options *options,
                         const Job *job, const Report *report, GError **error)
{
    const char *head = job->head ? report_measured(report) : "the tip";
    g_autoptr(GPtrArray) documents =
        store_documents(project->store, head, &(SeriesFilter){0}, WHOLE_LIST);
    g_autoptr(GPtrArray) cases = g_ptr_array_new();
    FOR_EACH (const ResultDocument, document, documents)
        FOR_EACH (CaseResult, result, document->cases)
            if (pipeline_is_chosen(options->pipelines, result->pipeline))
                g_ptr_array_add(cases, result);
    g_autofree char *annotations = annotations_of(report);
    if (options->annotates)
        fputs(annotations, call->json ? stderr : stdout);
    return (!options->markdown ||
            write_file(options->markdown, "ae", markdown_verdict(report, NULL), error)) &&
           (!options->junit || write_file(options->junit, "we", junit_of(report, cases), error));
}

/* A misspelt revision is refused at once, however long the queue is. */
static bool check_names(const Config *config, const Job *order, GError **error)
{
    g_autoptr(Repository) repository = repository_new(config, error);
    return repository && repository_may_have(repository, order->base, error) &&
           repository_may_have(repository, order->head, error);
}

static bool prepare(const Config *config, const Options *options, Job *order, GError **error)
{
    order->source = SOURCE_COMMAND;
    order->pipelines = options->pipelines;
    return config_has_pipelines(config, order->pipelines, error) && models_check(config, error);
}

/* `job` has ended, or is NULL with `error` set. */
static ExitStatus tell_verdict(const Invocation *call, const Project *project,
                               const Options *options, const Job *job, GError **error)
{
    g_autoptr(Report) report = job ? answer_job(project, job, error) : NULL;
    if (!report || !write_for_ci(call, project, options, job, report, error))
        return EXIT_INFRASTRUCTURE;
    if (job->state == JOB_DONE || report->verdict || report->findings->len > 0)
        command_print_report(call, report, options->every_row);
    if (job->state != JOB_DONE) {
        g_autofree char *cause = text_lines(report->problem);
        fprintf(stderr, "passwatch: %s\n", cause);
    }
    return answer_exit_status(job, report);
}

static ExitStatus perform(const Invocation *call, const Project *project, const Options *options,
                          Job *order, GError **error)
{
    if (!prepare(project->config, options, order, error) ||
        !check_names(project->config, order, error))
        return EXIT_BAD_INPUT;
    g_autoptr(Job) job = engine_run(project->config, order, error);
    return tell_verdict(call, project, options, job, error);
}

ExitStatus command_run(Invocation *call, GError **error)
{
    g_auto(Options) options = {0};
    int every = 1;
    const GOptionEntry entries[] = {
        JUDGING_OPTIONS(options),
        {"every", 0, 0, G_OPTION_ARG_INT, &every, "In a range, measure every Nth commit", "N"},
        G_OPTION_ENTRY_NULL};
    g_auto(Project) project = {0};
    if (!command_open(call, entries, &project, error))
        return EXIT_BAD_INPUT;
    g_auto(GStrv) ends = g_strsplit(call->operands[0] ? call->operands[0] : "", "..", 2);
    bool is_range = g_strv_length(ends) == 2;
    if (every < 1 || (every > 1 && !is_range)) {
        g_set_error(error, PASSWATCH_ERROR, ERROR_INPUT,
                    "--every takes 1 or more, and a range A..B");
        return EXIT_BAD_INPUT;
    }
    Job order = {.kind = JOB_RUN, .head = call->operands[0], .every = every};
    if (is_range) {
        order.base = ends[0];
        order.head = *ends[1] ? ends[1] : NULL;
    }
    return perform(call, &project, &options, &order, error);
}

/* The store, if it has that regression. */
static Store *find_sought(const Config *config, gint64 id, GError **error)
{
    g_autoptr(Store) store = config_open_store(config, error);
    g_autoptr(Finding) finding = store ? store_finding(store, id) : NULL;
    if (store && store_check(store, error) && !(finding && finding_is_regression(finding)))
        g_set_error(error, PASSWATCH_ERROR, ERROR_INPUT,
                    "there is no regression #%" G_GINT64_FORMAT, id);
    return *error ? NULL : g_steal_pointer(&store);
}

static ExitStatus compare_folders(const Invocation *call, Config *config, const Options *options,
                                  Job *order, GError **error)
{
    g_autoptr(Store) scratch =
        prepare(config, options, order, error) ? store_open(":memory:", error) : NULL;
    g_autoptr(Job) job = scratch ? folders_compare(config, scratch, order, error) : NULL;
    return tell_verdict(call, &(Project){config, scratch}, options, job, error);
}

ExitStatus command_compare(Invocation *call, GError **error)
{
    g_auto(Options) options = {0};
    Job order = {.kind = JOB_COMPARE};
    gboolean is_unmerged = FALSE;
    const GOptionEntry entries[] = {JUDGING_OPTIONS(options),
                                    {"finding", 0, 0, G_OPTION_ARG_INT64, &order.finding,
                                     "Only this finding's cases, and say whether it is fixed",
                                     "ID"},
                                    {"no-merge", 0, 0, G_OPTION_ARG_NONE, &is_unmerged,
                                     "Compare the two as they are, such as two releases", NULL},
                                    G_OPTION_ENTRY_NULL};
    g_autoptr(Config) config =
        command_parse(call, entries, error) ? config_load(call->config_path, error) : NULL;
    if (!config || !folders_check(call->operands[0], call->operands[1], error))
        return EXIT_BAD_INPUT;
    order.base = call->operands[0];
    order.head = call->operands[1];
    order.is_unmerged = is_unmerged;
    g_autoptr(Store) sought = order.finding ? find_sought(config, order.finding, error) : NULL;
    if (order.finding && !sought)
        return EXIT_BAD_INPUT;
    order.findings = sought;
    if (folder_is_named(order.base))
        return compare_folders(call, config, &options, &order, error);
    g_clear_pointer(&sought, store_close);
    g_auto(Project) project = {0};
    return project_open(&project, config, error) ? perform(call, &project, &options, &order, error)
                                                 : EXIT_BAD_INPUT;
}

ExitStatus command_serve(Invocation *call, GError **error)
{
    g_autoptr(Config) config =
        command_parse(call, NULL, error) ? config_load(call->config_path, error) : NULL;
    return config && engine_serve(config, error) ? EXIT_CLEAN : EXIT_INFRASTRUCTURE;
}

ExitStatus command_work(Invocation *call, GError **error)
{
    supervise_start(true);
    signal(SIGPIPE, SIG_IGN);
    gint64 id;
    g_autofree char *text = NULL;
    if (!command_parse(call, NULL, error) || !command_id(call, &id, error) ||
        !g_file_get_contents("/proc/self/fd/0", &text, NULL, error))
        return EXIT_BAD_INPUT;
    /* The engine may have died before we asked to be told of that. */
    if (getppid() != g_ascii_strtoll(call->operands[1], NULL, 10))
        return EXIT_CLEAN;
    g_autoptr(Config) config = config_parse(call->config_path, text, error);
    return config && worker_run(config, id, error) ? EXIT_CLEAN : EXIT_INFRASTRUCTURE;
}
