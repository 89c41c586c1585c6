/* `passwatch repro`: a folder that shows a finding with neither passwatch nor the repository. */
#include "daemon/commands/command.h"

#include "daemon/build/checkout.h"
#include "daemon/build/confine.h"
#include "daemon/build/locks.h"
#include "daemon/build/plugin.h"
#include "daemon/build/site.h"
#include "daemon/build/toolchain.h"
#include "daemon/cases/carried.h"
#include "daemon/config/family.h"
#include "daemon/config/models.h"
#include "daemon/executors/local.h"
#include "passes/checks/checks.h"
#include "passes/checks/equality/mismatches.h"
#include "passes/checks/runners/runner.h"
#include "passes/compile/launch.h"
#include "probes/process/process.h"
#include "probes/process/supervise.h"
#include "reports/render/json.h"
#include "schema/each.h"
#include "schema/embedded.h"
#include "schema/files.h"
#include "schema/metric.h"
#include "schema/store/inputs.h"
#include "schema/store/results.h"
#include "schema/store/told.h"

#include <glib/gstdio.h>

/* Stands for the build's folder while a command is quoted for the shell. */
#define BUILD_MARK "\001"

/* Stands for the folder's own path in a plan, since the folder may move. */
#define HERE_MARK "@HERE@"

enum {
    FIRST_UNCHECKED_REPEAT = 2,
    COUNTED_REPEATS = 3,
    TIMED_REPEATS = 7,
};

typedef struct {
    const Config *config;
    const Repository *repository;
    const Finding *finding;
    const Change *lead;       /* NULL for a broken build */
    const Pipeline *pipeline; /* likewise */
    const char *folder;
    char *member;          /* the lead's model, or one of its family */
    char *model;           /* its own file */
    const char *extension; /* of the model */
    GStrv run;             /* the command that runs the output, if the finding is about that */
    char *output;          /* the name of the compiler's output */
    ModelEntry *entry;
    Store *store;
    Carried carried;
} Repro;

static void repro_clear(Repro *repro)
{
    g_free(repro->member);
    g_free(repro->model);
    g_strfreev(repro->run);
    g_free(repro->output);
    g_clear_pointer(&repro->entry, model_entry_free);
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
    g_auto(Lock) worker = lock_wait(config, LOCK_WORKER, error);
    if (worker < 0 || !local_provide(config, repro->repository, repro->finding->good, error))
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

static void append_word(GString *script, const char *before, const char *word)
{
    g_autofree char *quoted = g_shell_quote(word);
    g_string_append_printf(script, "%s%s", before, quoted);
}

static void append_command(GString *script, const char *verb, const Launch *launch, GStrv words)
{
    g_auto(GStrv) argv = launch_words(launch, words);
    g_string_append_printf(script, "\n    %s", verb);
    for (char **word = argv; *word; word++)
        append_word(script, " ", *word);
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

/* A shell function that takes the build's folder. */
static void append_function(GString *whole, const Repro *repro, const char *name,
                            const char *const *passes, const char *input_stem)
{
    const Carried *carried = &repro->carried;
    const char *back = carried->back ? carried->back : "";
    g_autofree char *input = carried->model && g_str_equal(input_stem, "model")
                                 ? g_strdup(carried->model)
                                 : g_strconcat(back, input_stem, repro->extension, NULL);
    g_autofree char *output = g_strconcat(back, repro->output, NULL);
    Plan plan = {.pipeline = repro->pipeline, .build = BUILD_MARK};
    Launch launch = {&plan, passes, input, repro->output, "."};
    Launch compile = {&plan, passes, input, output, *back ? back : "."};
    g_auto(GStrv) environment = launch_environment(&compile);
    const Pipeline *pipeline = repro->pipeline;
    g_autoptr(GString) script = g_string_new(NULL);
    g_string_append_printf(script, "\n%s() {", name);
    for (char **entry = repro->pipeline->env; entry && *entry; entry++) {
        g_autofree char *variable = g_strndup(*entry, strcspn(*entry, "="));
        g_autofree char *setting =
            g_strjoin("=", variable, g_environ_getenv(environment, variable), NULL);
        append_word(script, "\n    export ", setting);
    }
    g_autoptr(GString) verb = g_string_new(repro->run ? "quietly" : "measure");
    if (carried->directory)
        append_word(verb, " env -C ", carried->directory);
    append_command(script, verb->str, &compile, pipeline->command);
    carried_redirect(carried, script);
    if (words_mention(repro->run, "{program}"))
        append_command(script, "quietly", &launch, pipeline->link);
    if (repro->run)
        append_command(script, "measure", &launch, repro->run);
    g_string_append(script, "\n}\n");
    g_string_append(whole, script->str);
    g_string_replace(whole, BUILD_MARK, "'\"$1\"'", 0);
}

static bool write_text(const Repro *repro, const char *name, const char *text, int mode,
                       GError **error)
{
    g_autofree char *path = g_build_filename(repro->folder, name, NULL);
    return g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_CONSISTENT, mode, error);
}

/* Growth is shown as the cost of the largest model. */
static const char *metric_of(const Repro *repro)
{
    const char *metric = repro->lead ? repro->lead->metric : "";
    return g_str_equal(metric, GROWTH) ? INSTRUCTIONS : metric;
}

/* Instructions are counted exactly, which any machine can do, whichever source found the change. */
static const char *counters_for(const Repro *repro, const char *metric)
{
    if (metric_find(metric)->unit != UNIT_COUNT)
        return TIME_COUNTERS;
    if (g_str_has_suffix(metric, INSTRUCTIONS))
        return EXACT_COUNTERS;
    const char *chosen = config_pipeline(repro->config, repro->pipeline->name)->counters;
    return g_str_equal(chosen, AUTO_COUNTERS) ? PAPI_COUNTERS : chosen;
}

/* What the folder's own measuring process is asked for one side. */
static bool write_plan(const Repro *repro, const char *side, GError **error)
{
    const char *metric = metric_of(repro);
    const char *counters = counters_for(repro, metric);
    bool is_native = !counters_count_instructions(counters);
    bool is_of_produced = g_str_has_prefix(metric, RUN_PREFIX);
    int repeats = is_native ? TIMED_REPEATS : COUNTED_REPEATS;
    g_autofree char *model = g_strconcat("model", repro->extension, NULL);
    g_autofree char *build = g_strconcat(HERE_MARK "/", side, NULL);
    g_autofree char *directory = g_build_filename(HERE_MARK, repro->carried.directory, NULL);
    g_autofree char *plugin = g_strconcat(build, ".so", NULL);
    Plan plan = {.pipeline = repro->pipeline,
                 .model = repro->carried.model ? repro->carried.model : model,
                 .definition = "",
                 .counters = counters,
                 .directory = directory,
                 .build = build,
                 .plugin = plugin_is_needed(repro->pipeline) ? plugin : NULL,
                 .toolchain = "",
                 .first_repeat = FIRST_UNCHECKED_REPEAT,
                 .native_repeats = is_native || is_of_produced ? repeats : 0,
                 .counted_repeats = is_native || is_of_produced ? 0 : repeats};
    g_autoptr(json_t) json = plan_to_json(&plan);
    g_autofree char *text = json_dumps(json, JSON_INDENT(1));
    g_autofree char *masked = vault_mask(&repro->config->vault, text);
    g_autoptr(GString) moved = g_string_new(masked);
    carried_redirect(&repro->carried, moved);
    g_autofree char *name = g_strconcat(side, ".plan", NULL);
    return write_text(repro, name, moved->str, 0666, error);
}

/* A shell function that takes the build's folder, and names the tool that loads the plugin. */
static void append_plugin(GString *script, const Repro *repro)
{
    const Pipeline *pipeline = repro->pipeline;
    bool is_needed = pipeline && plugin_is_needed(pipeline);
    append_word(script, "PLUGIN=", is_needed ? pipeline->plugin : "");
    g_string_append_c(script, '\n');
    if (!is_needed)
        return;
    Plan plan = {.pipeline = pipeline, .build = BUILD_MARK};
    g_string_append(script, "\nfind_tool() {");
    append_command(script, "command -v", &(Launch){&plan, (const char *[]){NULL}, "", "", "."},
                   (char *[]){pipeline->command[0], NULL});
    g_string_append(script, "\n}\n");
}

static bool write_scripts(const Repro *repro, int position, GError **error)
{
    const char *command = repro->config->build.command;
    g_autoptr(GString) script = g_string_new("# The case that repro.sh runs.");
    append_word(script, "\nBUILD_COMMAND=", command ? command : "true");
    const Change *lead = repro->lead;
    append_word(script, "\nMETRIC=", metric_of(repro));
    append_word(script, "\nPASS=", lead ? lead->pass : "");
    append_word(script, "\nFORMER_PASS=", lead && lead->former_pass ? lead->former_pass : "");
    append_word(script, "\nOUTPUT=", repro->output);
    g_string_append_printf(script, "\nTIMEOUT=%g\n",
                           repro->pipeline ? repro->pipeline->timeout : 0);
    append_plugin(script, repro);
    if (repro->pipeline)
        append_function(script, repro, "run_pipeline", (const char *const *)repro->pipeline->passes,
                        "model");
    else
        g_string_append(script, "run_pipeline() { echo builds; }\n");
    if (position >= 0)
        append_function(script, repro, "run_pass", (const char *[]){repro->lead->pass, NULL},
                        "pass-input");

    g_autoptr(json_t) json = finding_to_json(repro->finding);
    g_autofree char *finding = json_dumps(json, JSON_INDENT(1));
    g_autofree char *masked = vault_mask(&repro->config->vault, script->str);
    return write_text(repro, "case.sh", masked, 0666, error) &&
           write_text(repro, "finding.json", finding, 0666, error) &&
           write_text(repro, "repro.sh", embedded_text("daemon/templates/repro.sh"), 0777, error);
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
    return repro->finding->kind != FINDING_FAILED_CHECK ||
           !g_file_test(source, G_FILE_TEST_IS_DIR) ||
           run_to_end(&(Process){.argv = (const char *[]){"cp", "-R", source, copy, NULL}}, error);
}

static bool write_folder(Repro *repro, GError **error)
{
    const char *model = repro->model;
    int position = staged_position(repro);
    return (!model || (copy_model(repro, error) && choose_run(repro, error) &&
                       copy_helpers(repro, error) && copy_mismatch(repro, error))) &&
           (!*metric_of(repro) ||
            (write_plan(repro, "before", error) && write_plan(repro, "after", error))) &&
           archive(repro, "before", repro->finding->good, error) &&
           archive(repro, "after", repro->finding->bad, error) &&
           (position < 0 || write_pass_input(repro, model, position, error)) &&
           write_scripts(repro, position, error);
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
    const char *own = repro->pipeline ? repro->pipeline->output : NULL;
    repro->output = g_strconcat("output", own ? own : repro->extension, NULL);
    return g_mkdir(repro->folder, 0777) == 0 ||
           fail(error, ERROR_INPUT, "cannot create %s: %s", repro->folder, g_strerror(errno));
}

ExitStatus command_repro(Invocation *call, GError **error)
{
    supervise_start(false);
    g_auto(Project) project = {0};
    gint64 id;
    if (!command_open(call, NULL, &project, error) || !command_id(call, &id, error))
        return EXIT_BAD_INPUT;
    g_autoptr(Finding) finding = store_finding_as_measured(project.store, id);
    g_autoptr(Repository) repository =
        store_check(project.store, error) ? repository_new(project.config, error) : NULL;
    g_autofree char *name = call->operands[1] ? g_strdup(call->operands[1])
                                              : g_strdup_printf("repro-%" G_GINT64_FORMAT, id);
    g_autofree char *folder = g_canonicalize_filename(name, NULL);
    g_auto(Repro) repro = {project.config,   repository,      finding,
                           .folder = folder, .extension = "", .store = project.store};
    if (!repository || !prepare(&repro, error))
        return EXIT_BAD_INPUT;
    if (!write_folder(&repro, error))
        files_remove_tree(folder);
    else if (call->json)
        command_print_json(json_pack("{so}", "folder", json_text(folder)));
    else
        printf("Wrote %s. To see the difference: %s/repro.sh\n", name, name);
    return EXIT_CLEAN;
}
