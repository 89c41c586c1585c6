#include "daemon/repro/scripts.h"

#include "daemon/build/plugin.h"
#include "daemon/executors/executor.h"
#include "daemon/git/links.h"
#include "passes/compile/launch.h"
#include "reports/render/json.h"
#include "reports/render/reduction.h"
#include "schema/base/embedded.h"
#include "schema/base/files.h"
#include "schema/counters.h"
#include "schema/metric.h"

/* Stands for the folder's own path in a plan, since the folder may move. */
#define HERE_MARK "@HERE@"
#define PLAIN_LETTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-+=.,/:@%"

enum {
    COUNTED_REPEATS = 3,
    TIMED_REPEATS = 7,
    LONGEST_PASTED = 8000, /* bytes of a model */
};

/* Quotes only what needs it, and leaves BUILD_MARK outside the quotes. */
static void append_word(GString *script, const char *before, const char *word)
{
    g_string_append_printf(script, *word ? "%s" : "%s''", before);
    g_auto(GStrv) parts = g_strsplit(word, BUILD_MARK, -1);
    for (char **part = parts; *part; part++) {
        g_autofree char *quoted =
            (*part)[strspn(*part, PLAIN_LETTERS)] ? g_shell_quote(*part) : g_strdup(*part);
        g_string_append_printf(script, "%s%s", part > parts ? BUILD_MARK : "", quoted);
    }
}

static void append_command(GString *script, const char *verb, const Launch *launch, GStrv words)
{
    g_auto(GStrv) argv = launch_words(launch, words);
    for (char **word = argv; *word; word++)
        append_word(script, word == argv ? verb : " ", *word);
}

/* What starts each kind of line. */
typedef struct {
    const char *setting;
    const char *step;
    const char *measured;
} Verbs;

static void append_steps(GString *whole, const Repro *repro, Verbs verbs, const char *const *passes,
                         const char *input_stem)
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
    for (char **entry = repro->pipeline->env; entry && *entry; entry++) {
        g_autofree char *variable = g_strndup(*entry, strcspn(*entry, "="));
        g_autofree char *setting =
            g_strjoin("=", variable, g_environ_getenv(environment, variable), NULL);
        append_word(script, verbs.setting, setting);
    }
    g_autoptr(GString) verb = g_string_new(repro->run ? verbs.step : verbs.measured);
    if (carried->directory) {
        append_word(verb, "env -C ", carried->directory);
        g_string_append_c(verb, ' ');
    }
    append_command(script, verb->str, &compile, pipeline->command);
    carried_redirect(carried, script);
    if (words_mention(repro->run, "{program}"))
        append_command(script, verbs.step, &launch, pipeline->link);
    if (repro->run)
        append_command(script, verbs.measured, &launch, repro->run);
    g_string_append(whole, script->str);
}

/* A shell function that takes the build's folder. */
static void append_function(GString *script, const Repro *repro, const char *name,
                            const char *const *passes, const char *input_stem)
{
    g_string_append_printf(script, "\n%s() {", name);
    append_steps(script, repro, (Verbs){"\n    export ", "\n    quietly ", "\n    measure "},
                 passes, input_stem);
    g_string_append(script, "\n}\n");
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
    if (metric_find(metric)->unit != UNIT_COUNT || metric_find(metric)->is_native)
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
                 .plugin = pipeline_needs_plugin(repro->pipeline) ? plugin : NULL,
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
    bool is_needed = pipeline && pipeline_needs_plugin(pipeline);
    append_word(script, "PLUGIN=", is_needed ? pipeline->plugin : "");
    g_string_append_c(script, '\n');
    if (!is_needed)
        return;
    Plan plan = {.pipeline = pipeline, .build = BUILD_MARK};
    g_string_append(script, "\nfind_tool() {");
    append_command(script, "\n    command -v ",
                   &(Launch){&plan, (const char *[]){NULL}, "", "", "."},
                   (char *[]){pipeline->command[0], NULL});
    g_string_append(script, "\n}\n");
}

/* A tool of the system's that shows the metric. */
static const char *plain_meter(const char *metric)
{
    if (!*metric || g_str_equal(metric, OUTPUT_SIZE))
        return "\n";
    return g_str_has_suffix(metric, INSTRUCTIONS)
               ? "\nvalgrind --tool=cachegrind --cache-sim=no --trace-children=yes "
               : "\nenv time ";
}

static bool write_report(const Repro *repro, GError **error)
{
    const Finding *finding = repro->finding;
    g_autoptr(GString) commands = g_string_new(NULL);
    if (repro->pipeline)
        append_steps(commands, repro, (Verbs){"\nexport ", "\n", plain_meter(metric_of(repro))},
                     (const char *const *)repro->pipeline->passes, "model");
    g_string_replace(commands, BUILD_MARK, "\"$BUILD\"", 0);
    g_autoptr(GBytes) model = repro->model ? files_map(repro->model, NULL) : NULL;
    gsize size = 0;
    const char *bytes = model ? g_bytes_get_data(model, &size) : NULL;
    g_autofree char *pasted =
        size <= LONGEST_PASTED && bytes && g_utf8_validate_len(bytes, size, NULL)
            ? g_strndup(bytes, size)
            : NULL;
    g_autofree char *file = repro->carried.model
                                ? g_strconcat(repro->carried.directory, repro->carried.model, NULL)
                                : g_strconcat("model", repro->extension, NULL);
    g_autofree char *link = finding->proven ? link_to_commit(repro->config, finding->bad) : NULL;
    g_autofree char *page = markdown_bug_report(
        &(BugReport){finding, repro->reduction, link, repro->config->build.command,
                     commands->len ? commands->str + 1 : NULL, file, pasted});
    g_autofree char *masked = vault_mask(&repro->config->vault, page);
    return write_text(repro, "report.md", masked, 0666, error);
}

bool scripts_write(const Repro *repro, bool has_pass_input, GError **error)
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
    if (has_pass_input)
        append_function(script, repro, "run_pass", (const char *[]){repro->lead->pass, NULL},
                        "pass-input");
    g_string_replace(script, BUILD_MARK, "\"$1\"", 0);

    g_autoptr(json_t) json = finding_to_json(repro->finding);
    g_autofree char *finding = json_dumps(json, JSON_INDENT(1));
    g_autofree char *masked = vault_mask(&repro->config->vault, script->str);
    return (!*metric_of(repro) ||
            (write_plan(repro, "before", error) && write_plan(repro, "after", error))) &&
           write_report(repro, error) && write_text(repro, "case.sh", masked, 0666, error) &&
           write_text(repro, "finding.json", finding, 0666, error) &&
           write_text(repro, "repro.sh", embedded_text("daemon/repro/repro.sh"), 0777, error);
}
