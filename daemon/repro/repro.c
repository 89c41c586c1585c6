#include "daemon/repro/repro.h"

#include "daemon/build/confine.h"
#include "daemon/build/locks.h"
#include "daemon/build/site.h"
#include "daemon/build/toolchain.h"
#include "daemon/config/family.h"
#include "daemon/executors/local.h"
#include "daemon/git/checkout.h"
#include "daemon/reduce/headers.h"
#include "daemon/reduce/kept.h"
#include "daemon/repro/scripts.h"
#include "passes/checks/checks.h"
#include "passes/checks/equality/mismatches.h"
#include "passes/checks/runners/runner.h"
#include "passes/compile/launch.h"
#include "probes/process/process.h"
#include "schema/base/each.h"
#include "schema/base/files.h"
#include "schema/metric.h"
#include "schema/store/inputs.h"
#include "schema/store/results.h"
#include "schema/store/told.h"

#include <glib/gstdio.h>

static void repro_clear(Repro *repro)
{
    g_free(repro->member);
    g_free(repro->model);
    g_strfreev(repro->run);
    g_free(repro->output);
    g_clear_pointer(&repro->entry, model_entry_free);
    g_clear_pointer(&repro->reduction, reduction_free);
    carried_clear(&repro->carried);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Repro, repro_clear)

static bool run_to_end(const Process *process, GError **error)
{
    g_autofree char *output = process_output(process, error);
    return output;
}

static bool archive(const Repro *repro, const char *side, const char *hash, GError **error)
{
    g_autofree char *checkout = g_build_filename(repro->folder, side, NULL);
    g_autofree char *file = g_strconcat(checkout, ".tar.gz", NULL);
    const char *argv[] = {
        "tar", "--force-local", "--exclude=.git", "-czf", file, "-C", checkout, ".", NULL};
    bool is_done = checkout_make(repro->repository, hash, checkout, (Reuse){0}, error) &&
                   run_to_end(&(Process){.argv = argv}, error);
    files_remove_tree(checkout);
    return is_done;
}

static bool copy_in(const Repro *repro, const char *source, const char *stem, GError **error)
{
    g_autofree char *copy = g_strconcat(repro->folder, "/", stem, repro->extension, NULL);
    return run_to_end(&(Process){.argv = (const char *[]){"cp", "--", source, copy, NULL}}, error);
}

/* With what the compile read at either revision. */
static bool copy_model(Repro *repro, GError **error)
{
    g_autoptr(CaseResult) both = case_result_new("", "", "", "");
    SeriesFilter filter = {.pipeline = repro->lead->pipeline, .model = repro->lead->model};
    const char *revisions[] = {repro->finding->good, repro->finding->bad};
    for (guint i = 0; i < G_N_ELEMENTS(revisions); i++) {
        g_autoptr(GPtrArray) documents =
            store_documents(repro->store, revisions[i], &filter, WHOLE_LIST);
        FOR_EACH (const ResultDocument, document, documents)
            FOR_EACH (CaseResult, result, document->cases) {
                result->inputs = store_inputs(repro->store, result->input_list);
                case_result_add_inputs(both, result);
            }
    }
    if (both->inputs && repro->reduction &&
        headers_are_needless(repro->reduction->file, repro->pipeline))
        headers_leave_out(both->inputs);
    return store_check(repro->store, error) && copy_in(repro, repro->model, "model", error) &&
           (!both->inputs ||
            carried_copy(&repro->carried, repro->config,
                         repro->entry ? repro->entry->folder : repro->config->directory,
                         both->inputs, repro->pipeline, repro->model, repro->folder, error));
}

/* The position of the leading pass, where the pipeline can run it alone; or -1. */
static int staged_position(const Repro *repro)
{
    if (!repro->lead || !repro->pipeline || !pipeline_attributes_by(repro->pipeline, "staged"))
        return -1;
    return name_index((const char *const *)repro->pipeline->passes, repro->lead->pass);
}

/* Runs the passes before the leading one, with the good revision. */
static bool write_pass_input(const Repro *repro, const char *model, int position, GError **error)
{
    if (position == 0)
        return copy_in(repro, model, "pass-input", error);
    const Config *config = repro->config;
    g_autofree char *site = site_path(config);
    if (!local_provide(config, repro->repository, repro->finding->good, error))
        return false;

    g_autofree const char **passes = g_new0(const char *, position + 1);
    memcpy((void *)passes, (void *)repro->pipeline->passes, position * sizeof *passes);
    g_autofree char *output = g_strconcat(repro->folder, "/pass-input", repro->extension, NULL);
    Plan plan = {.pipeline = repro->pipeline, .build = site};
    Launch launch = {&plan, passes, model, output, g_get_tmp_dir()};
    g_auto(GStrv) command = launch_command(&launch);
    g_auto(GStrv) argv = confine_command(config, (const char *[]){repro->folder, NULL},
                                         (const char *const *)command);
    g_auto(GStrv) environment = launch_environment(&launch);
    Process process = {.argv = (const char *const *)argv,
                       .environment = (const char *const *)environment,
                       .directory = config->directory,
                       .output_path =
                           pipeline_mentions(repro->pipeline, "{output}") ? NULL : output,
                       .timeout = repro->pipeline->timeout};
    return run_to_end(&process, error);
}

/* A runner also needs its inputs, which go into the folder. */
static bool choose_run(Repro *repro, GError **error)
{
    const Pipeline *pipeline = repro->pipeline;
    const char *message = repro->finding->message ? repro->finding->message : "";
    if (!g_str_has_prefix(repro->lead->metric, RUN_PREFIX) && !g_str_has_prefix(message, "run: "))
        return true;
    if (!words_mention(pipeline->run, BY_RUNNER)) {
        repro->run = g_strdupv(pipeline->run);
        return true;
    }
    if (runner_is_named((const char *const *)pipeline->equality.runner, "native")) {
        repro->run = g_strdupv((char *[]){pipeline->link ? "{program}" : "./{output}", NULL});
        return true;
    }
    Plan plan = {.pipeline = pipeline,
                 .model = repro->member,
                 .directory = repro->config->directory,
                 .build = BUILD_MARK};
    Bench bench = {.plan = &plan,
                   .scratch = (char *)repro->folder,
                   .libexec = HELPERS_LINK,
                   .model_path = repro->model};
    repro->run = checks_run_command(&bench, repro->output, error);
    for (char **word = repro->run; word && *word; word++) {
        GString *text = g_string_new(*word);
        g_string_replace(text, repro->folder, ".", 1);
        g_free(*word);
        *word = g_string_free(text, FALSE);
    }
    return repro->run;
}

/* The measuring process with its counters and probes, and the drivers of Python compilers. */
static bool copy_helpers(const Repro *repro, GError **error)
{
    g_autofree char *source = toolchain_helper(".");
    g_autofree char *folder = g_build_filename(repro->folder, HELPERS_LINK, NULL);
    return run_to_end(&(Process){.argv = (const char *[]){"cp", "-RL", source, folder, NULL}},
                      error);
}

/* The inputs on which the output was wrong, while they are still kept. */
static bool copy_mismatch(const Repro *repro, GError **error)
{
    g_autofree char *name = mismatches_folder(repro->lead->pipeline, repro->member);
    g_autofree char *source = g_build_filename(repro->config->directory, name, NULL);
    g_autofree char *copy = g_build_filename(repro->folder, "mismatch", NULL);
    return repro->finding->kind != FINDING_FAILED_CHECK || repro->reduction ||
           !g_file_test(source, G_FILE_TEST_IS_DIR) ||
           run_to_end(&(Process){.argv = (const char *[]){"cp", "-R", source, copy, NULL}}, error);
}

/* It takes the model's place among the files that were carried along, too. */
static bool use_reduced(Repro *repro, GError **error)
{
    if (!repro->reduction)
        return true;
    const Carried *carried = &repro->carried;
    g_free(repro->model);
    repro->model = g_strdup(repro->reduction->file);
    repro->extension = files_extension(repro->model);
    g_autofree char *own = g_strconcat(repro->folder, "/model", repro->extension, NULL);
    g_autofree char *among =
        g_build_filename(repro->folder, carried->directory, carried->model, NULL);
    g_autoptr(GBytes) bytes = files_read(repro->model, error);
    return bytes && files_replace(own, bytes, error) &&
           (!carried->model || files_replace(among, bytes, error));
}

static bool write_folder(Repro *repro, GError **error)
{
    int position = staged_position(repro);
    return (!repro->model ||
            (copy_model(repro, error) && use_reduced(repro, error) && choose_run(repro, error) &&
             copy_helpers(repro, error) && copy_mismatch(repro, error))) &&
           archive(repro, "before", repro->finding->good, error) &&
           archive(repro, "after", repro->finding->bad, error) &&
           (position < 0 || write_pass_input(repro, repro->model, position, error)) &&
           scripts_write(repro, position >= 0, error);
}

static bool prepare(Repro *repro, GError **error)
{
    const Finding *finding = repro->finding;
    if (!finding)
        return fail(error, ERROR_INPUT, "there is no such finding");
    if (finding->origin == ORIGIN_IMPORT || !finding->good)
        return fail(error, ERROR_INPUT, "passwatch never built a good revision for this finding");
    repro->lead = finding_judged_lead(finding);
    if (repro->lead) {
        repro->member =
            family_choose(repro->config->directory, repro->lead->model, finding->message, error);
        if (!repro->member || !(repro->model = models_file(repro->config, repro->member, error)))
            return false;
        repro->extension = files_extension(repro->model);
        const PipelineConfig *chosen = config_pipeline(repro->config, repro->lead->pipeline);
        if (!chosen)
            return fail(error, ERROR_INPUT, "the pipeline \"%s\" is no longer in the config",
                        repro->lead->pipeline);
        repro->entry = models_entry(repro->config, chosen, repro->member);
        repro->pipeline = repro->entry ? &repro->entry->pipeline : &chosen->pipeline;
    }
    if (repro->reduction &&
        (!repro->lead || g_strcmp0(repro->reduction->model, repro->member) != 0 ||
         !g_str_equal(repro->reduction->pipeline, repro->lead->pipeline)))
        g_clear_pointer(&repro->reduction, reduction_free);
    const char *own = repro->pipeline ? repro->pipeline->output : NULL;
    repro->output = g_strconcat("output", own ? own : repro->extension, NULL);
    return g_mkdir(repro->folder, 0777) == 0 ||
           fail(error, ERROR_INPUT, "cannot create %s: %s", repro->folder, g_strerror(errno));
}

bool repro_write(const Config *config, Store *store, gint64 id, const char *folder, bool is_whole,
                 GError **error)
{
    g_autoptr(Finding) finding = store_finding_as_measured(store, id);
    g_autoptr(Repository) repository =
        store_check(store, error) ? repository_new(config, error) : NULL;
    g_auto(Repro) repro = {config,           repository,      finding,
                           .folder = folder, .extension = "", .store = store};
    repro.reduction = finding && !is_whole ? kept_smaller(config, finding) : NULL;
    if (!repository || !prepare(&repro, error))
        return false;
    /* A checkout may fetch into the mirrors and mend them, and a pass's input needs the site. */
    g_auto(Lock) worker = lock_wait(config, LOCK_WORKER, error);
    bool is_written = worker >= 0 && write_folder(&repro, error);
    if (!is_written)
        files_remove_tree(folder);
    return is_written;
}
