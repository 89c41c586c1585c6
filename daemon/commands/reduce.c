/* `passwatch reduce` and `adopt`: a small model that still shows a finding. */
#include "daemon/commands/command.h"

#include "daemon/config/values.h"
#include "daemon/desk/folders.h"
#include "daemon/engine/engine.h"
#include "daemon/reduce/adopt.h"
#include "daemon/reduce/kept.h"
#include "daemon/reduce/reduce.h"
#include "probes/process/supervise.h"
#include "reports/render/reduction.h"
#include "reports/render/text.h"
#include "schema/base/files.h"
#include "schema/store/told.h"

#define DEFAULT_TIME "10m"

static void say(gpointer data G_GNUC_UNUSED, const char *text)
{
    g_autofree char *line = text_one_line(text);
    fprintf(stderr, "%s\n", line);
}

/* The gravest finding between the two operands. */
static gint64 compare(const Invocation *call, const Project *project, GError **error)
{
    Job order = {.kind = JOB_COMPARE, .base = call->operands[0], .head = call->operands[1]};
    g_autoptr(Job) job = folder_is_named(order.base)
                             ? folders_compare(project->config, project->store, &order, error)
                             : engine_run(project->config, &order, error);
    g_autoptr(Report) report = job ? answer_job(project, job, error) : NULL;
    if (report && report->findings->len > 0)
        return ((Finding *)report->findings->pdata[0])->id;
    if (report)
        g_set_error(error, PASSWATCH_ERROR,
                    job->state == JOB_DONE || job->input_is_bad ? ERROR_INPUT
                                                                : ERROR_INFRASTRUCTURE,
                    "%s", job->state == JOB_DONE ? "the two show no regression" : report->problem);
    return 0;
}

static Finding *choose_finding(const Invocation *call, const Project *project, GError **error)
{
    gint64 id = 0;
    if (call->operands[1] ? !(id = compare(call, project, error)) : !command_id(call, &id, error))
        return NULL;
    g_autoptr(Finding) finding = store_finding_as_measured(project->store, id);
    return store_check(project->store, error) && reduce_is_possible(finding, error)
               ? g_steal_pointer(&finding)
               : NULL;
}

static ExitStatus tell(const Invocation *call, Reduction *reduction, const char *output,
                       GError **error)
{
    if (reduction->remark && !reduction_is_smaller(reduction)) {
        g_set_error_literal(error, PASSWATCH_ERROR, ERROR_INFRASTRUCTURE, reduction->remark);
        return EXIT_INFRASTRUCTURE;
    }
    g_free(reduction->file);
    reduction->file = g_strdup(output);
    g_autofree char *remark = reduction->remark ? text_lines(reduction->remark) : NULL;
    if (remark)
        fprintf(stderr, "It might get smaller, but %s\n", remark);
    g_autofree char *words = words_reduction(reduction);
    g_autofree char *lines = text_lines(words);
    if (call->json)
        command_print_json(reduction_to_json(reduction));
    else
        printf("%sWrote %s.%s\n", lines, output,
               reduction->end == REDUCTION_FINISHED
                   ? ""
                   : " The reducers had not finished; run this again to go on.");
    return EXIT_CLEAN;
}

ExitStatus command_reduce(Invocation *call, GError **error)
{
    g_autofree char *output = NULL;
    g_autofree char *time = NULL;
    const GOptionEntry options[] = {{"output", 'o', 0, G_OPTION_ARG_FILENAME, (gpointer)&output,
                                     "Write the model to FILE", "FILE"},
                                    OPTION_TEXT("time-limit", &time,
                                                "Stop after this long; " DEFAULT_TIME " by default",
                                                "TIME"),
                                    G_OPTION_ENTRY_NULL};
    g_autoptr(Config) config =
        command_parse(call, options, error) ? config_load(call->config_path, error) : NULL;
    ReduceOrder order = {config, .output = output, .narrator.note = say};
    if (!config || !duration_parse(time ? time : DEFAULT_TIME, &order.seconds, error) ||
        (!output && !fail(error, ERROR_INPUT, "name a file for the model, with -o FILE")) ||
        (call->operands[1] && !folders_check(call->operands[0], call->operands[1], error)))
        return EXIT_BAD_INPUT;
    bool has_folders = call->operands[1] && folder_is_named(call->operands[1]);
    g_autoptr(Store) store =
        has_folders ? store_open(":memory:", error) : config_open_store(config, error);
    g_autoptr(Finding) finding =
        store ? choose_finding(call, &(Project){config, store}, error) : NULL;
    supervise_start(false);
    g_autoptr(Repository) repository =
        finding && !has_folders ? repository_new(config, error) : NULL;
    g_auto(Lock) worker = repository ? lock_wait(config, LOCK_WORKER, error) : -1;
    order.finding = finding;
    order.repository = worker >= 0 ? repository : NULL;
    g_autoptr(Reduction) reduction = *error ? NULL : reduce_finding(&order, error);
    return reduction ? tell(call, reduction, output, error) : EXIT_BAD_INPUT;
}

/* As for the model that stands for a mean. */
static bool is_under_threshold(const Finding *finding, const Reduction *reduction)
{
    const Change *lead = finding_judged_lead(finding);
    const ModelCost *cost = &reduction->cost;
    return g_str_equal(lead->metric, reduction->metric) &&
           (cost->after - cost->before) / cost->total < lead->threshold / lead->total;
}

ExitStatus command_adopt(Invocation *call, GError **error)
{
    g_auto(Project) project = {0};
    g_autoptr(Finding) finding =
        command_open(call, NULL, &project, error) ? choose_finding(call, &project, error) : NULL;
    g_autoptr(Reduction) reduction = finding ? kept_smaller(project.config, finding) : NULL;
    if (finding && !reduction)
        g_set_error(error, PASSWATCH_ERROR, ERROR_INPUT,
                    "the finding has no reduced model; `passwatch reduce %" G_GINT64_FORMAT
                    " -o FILE` makes one",
                    finding->id);
    g_autofree char *model =
        reduction ? adopt_model(project.config, finding, reduction, error) : NULL;
    if (!model)
        return EXIT_BAD_INPUT;
    if (call->json)
        command_print_json(json_pack("{so}", "model", json_text(model)));
    else
        printf("Added %s, which each run measures from now on.\n", model);
    if (is_under_threshold(finding, reduction))
        fprintf(stderr, "Its gain is under the threshold, so alone it would raise no finding.\n");
    return EXIT_CLEAN;
}
