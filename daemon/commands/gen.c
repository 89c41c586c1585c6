/* `passwatch gen`: models from the table of operators. */
#include "daemon/commands/command.h"

#include "daemon/build/toolchain.h"
#include "daemon/cases/coverage.h"
#include "passes/generate/generate.h"
#include "probes/process/supervise.h"
#include "reports/render/table.h"
#include "schema/each.h"
#include "schema/files.h"

enum {
    FAMILY_SIZES = 4,
    NOT_GIVEN = G_MININT,
};

static const ModelFormat FORMATS[] = {MODEL_ONNX, MODEL_CIRCLE, MODEL_TFLITE};

typedef struct {
    char *format;
    char *output;
    char *runner;
    char *python;
    GStrv pipelines;
    int chain;
    int family;
    int seed;
    gboolean all;
    gboolean missing;
    gboolean lists;
} Options;

static void options_clear(Options *options)
{
    g_free(options->format);
    g_free(options->output);
    g_free(options->runner);
    g_free(options->python);
    g_strfreev(options->pipelines);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Options, options_clear)

typedef struct {
    Specimen specimen;
    char *folder;
    GError *error;
} Task;

static void task_free(gpointer data)
{
    Task *task = data;
    g_free(task->folder);
    g_clear_error(&task->error);
    g_free(task);
}

static void list_operators(bool as_json)
{
    g_autoptr(Table) table = table_new("onnx|circle|tflite|inputs");
    g_autoptr(json_t) rows = json_array();
    for (const Recipe *recipe = RECIPES; recipe->inputs; recipe++) {
        json_t *row = json_object();
        for (guint i = 0; i < G_N_ELEMENTS(FORMATS); i++) {
            g_autofree char *name = recipe_name(recipe, FORMATS[i]);
            table_add(table, name ? TONE_PLAIN : TONE_QUIET, name ? name : "-");
            json_object_set_new(row, generate_format_name(FORMATS[i]), json_text(name));
        }
        table_add(table, TONE_QUIET, recipe->inputs);
        json_object_set_new(row, "inputs", json_text(recipe->inputs));
        json_array_append_new(rows, row);
    }
    if (as_json)
        command_print_json(json_incref(rows));
    else
        table_print(table, stdout, 0);
}

static bool wants_no_runner(const Options *options)
{
    return options->runner && g_ascii_strcasecmp(options->runner, "none") == 0;
}

static bool check_options(const Options *options, GStrv names, GError **error)
{
    static const char *const RUNNERS[] = {"onnxruntime", "tvm", "litert", "onert", "none", NULL};
    const int longest_family = LONGEST_CHAIN >> (FAMILY_SIZES - 1);
    g_autofree char *runner = g_ascii_strdown(options->runner ? options->runner : "none", -1);
    if (!!*names + options->all + options->missing != 1)
        return fail(error, ERROR_INPUT, "name operators, or give one of --all, --missing, --list");
    if (options->chain != NOT_GIVEN && options->family != NOT_GIVEN)
        return fail(error, ERROR_INPUT, "give --chain or --family, not both");
    if (options->chain != NOT_GIVEN && (options->chain < 1 || options->chain > LONGEST_CHAIN))
        return fail(error, ERROR_INPUT, "--chain takes 1 to %d", LONGEST_CHAIN);
    if (options->family != NOT_GIVEN && (options->family < 2 || options->family > longest_family))
        return fail(error, ERROR_INPUT, "--family takes 2 to %d", longest_family);
    if (options->pipelines && !options->missing)
        return fail(error, ERROR_INPUT, "--pipeline goes with --missing");
    return g_strv_contains(RUNNERS, runner) ||
           fail(error, ERROR_INPUT, "--runner takes onnxruntime, tvm, litert, onert or none");
}

static bool parse_format(const char *name, ModelFormat *format, GError **error)
{
    for (guint i = 0; i < G_N_ELEMENTS(FORMATS); i++) {
        *format = FORMATS[i];
        if (!name || g_ascii_strcasecmp(name, generate_format_name(*format)) == 0)
            return true;
    }
    return fail(error, ERROR_INPUT, "--format takes onnx, circle or tflite");
}

static gboolean has_folder(gconstpointer task, gconstpointer folder)
{
    return g_str_equal(((const Task *)task)->folder, folder);
}

static void add_tasks(GPtrArray *tasks, const Options *options, const Recipe *recipe,
                      ModelFormat format)
{
    g_autofree char *name = recipe_name(recipe, format);
    g_autofree char *stem = g_build_filename(options->output ? options->output : "generated",
                                             generate_format_name(format), name, NULL);
    int length = MAX(options->chain, options->family);
    for (int i = 0; i < (options->family == NOT_GIVEN ? 1 : FAMILY_SIZES); i++) {
        Specimen specimen = {recipe, format, MAX(length, 1) << i, options->seed};
        g_autofree char *folder =
            length > 0 ? g_strdup_printf("%s-%u", stem, specimen.length) : g_strdup(stem);
        if (!g_ptr_array_find_with_equal_func(tasks, folder, has_folder, NULL))
            g_ptr_array_add(
                tasks, g_memdup2(&(Task){specimen, g_steal_pointer(&folder), NULL}, sizeof(Task)));
    }
}

/* Every operator of the format, or those that `coverage` lacks. */
static void add_rows(GPtrArray *tasks, const Options *options, ModelFormat format,
                     const Coverage *coverage)
{
    for (const Recipe *recipe = RECIPES; recipe->inputs; recipe++) {
        g_autofree char *name = recipe_name(recipe, format);
        if (name && (!coverage || coverage_lacks(coverage, format, name)))
            add_tasks(tasks, options, recipe, format);
    }
}

static bool add_missing(GPtrArray *tasks, const Invocation *call, const Options *options,
                        ModelFormat format, GError **error)
{
    g_autoptr(Config) config = config_load(call->config_path, error);
    if (!config || !config_has_pipelines(config, options->pipelines, error))
        return false;
    FOR_EACH (const PipelineConfig, chosen, config->pipelines) {
        if (options->pipelines &&
            !g_strv_contains((const char *const *)options->pipelines, chosen->pipeline.name))
            continue;
        g_autoptr(Coverage) coverage = coverage_of_models(config, chosen, error);
        if (!coverage)
            return false;
        for (guint i = 0; i < G_N_ELEMENTS(FORMATS); i++)
            if (!options->format || FORMATS[i] == format)
                add_rows(tasks, options, FORMATS[i], coverage);
    }
    if (tasks->len == 0)
        fputs("No pipeline lacks an operator that can be generated.\n", stderr);
    return true;
}

static bool plan_tasks(GPtrArray *tasks, const Invocation *call, const Options *options,
                       GError **error)
{
    ModelFormat format;
    if (!check_options(options, call->operands, error) ||
        !parse_format(options->format, &format, error))
        return false;
    if (options->missing)
        return add_missing(tasks, call, options, format, error);
    if (options->all)
        add_rows(tasks, options, format, NULL);
    for (char **name = call->operands; *name; name++) {
        const Recipe *recipe = recipe_find(*name, format, error);
        if (!recipe)
            return false;
        add_tasks(tasks, options, recipe, format);
    }
    return true;
}

static void do_task(gpointer data, gpointer given)
{
    Task *task = data;
    const Options *options = given;
    g_autofree char *scratch =
        supervise_may_go_on(&task->error) ? g_dir_make_tmp("passwatch-XXXXXX", &task->error) : NULL;
    if (!scratch)
        return;
    g_autofree char *libexec = toolchain_helper(NULL);
    const char *words[] = {
        options->runner ? options->runner : generate_runner_name(&task->specimen), NULL};
    Runner runner = {.words = wants_no_runner(options) ? NULL : words,
                     .tool = options->python,
                     .libexec = libexec,
                     .scratch = scratch};
    generate_folder(&task->specimen, &runner, task->folder, &task->error);
    files_remove_tree(scratch);
}

/* A model that fails does not stop the others. The first failure is the command's. */
static void report(const GPtrArray *tasks, bool as_json, GError **error)
{
    g_autoptr(json_t) folders = json_array();
    guint failures = 0;
    FOR_EACH (Task, task, tasks) {
        if (task->error) {
            if (failures++ == 0)
                g_propagate_error(error, g_steal_pointer(&task->error));
        } else if (as_json) {
            json_array_append_new(folders, json_text(task->folder));
        } else {
            puts(task->folder);
        }
    }
    if (as_json)
        command_print_json(json_pack("{sO}", "models", folders));
    if (failures > 1)
        g_prefix_error(error, "%u of %u models were not written; the first: ", failures,
                       tasks->len);
}

ExitStatus command_gen(Invocation *call, GError **error)
{
    g_auto(Options) options = {.chain = NOT_GIVEN, .family = NOT_GIVEN};
    const GOptionEntry entries[] = {
        {"all", 0, 0, G_OPTION_ARG_NONE, &options.all, "Every operator of the format", NULL},
        {"missing", 0, 0, G_OPTION_ARG_NONE, &options.missing,
         "The operators that no model of a pipeline holds", NULL},
        OPTION_PIPELINES(&options.pipelines),
        {"list", 0, 0, G_OPTION_ARG_NONE, &options.lists, "Only list the operators", NULL},
        OPTION_TEXT("format", &options.format, "onnx (the default), circle or tflite", "NAME"),
        {"chain", 0, 0, G_OPTION_ARG_INT, &options.chain, "Apply the operator N times", "N"},
        {"family", 0, 0, G_OPTION_ARG_INT, &options.family, "Chains of N, 2N, 4N and 8N", "N"},
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, (gpointer)&options.output,
         "Write under FOLDER instead of generated", "FOLDER"},
        {"seed", 0, 0, G_OPTION_ARG_INT, &options.seed, "Of the weights and the inputs", "N"},
        OPTION_TEXT("runner", &options.runner, "What computes the expected outputs, or none",
                    "NAME"),
        OPTION_PATH("python", &options.python, "The Python that has the runner's package", "PATH"),
        G_OPTION_ENTRY_NULL};
    supervise_start(false);
    if (!command_parse(call, entries, error))
        return EXIT_BAD_INPUT;
    if (options.lists) {
        list_operators(call->json);
        return EXIT_CLEAN;
    }
    g_autoptr(GPtrArray) tasks = g_ptr_array_new_with_free_func(task_free);
    if (!plan_tasks(tasks, call, &options, error))
        return EXIT_BAD_INPUT;
    GThreadPool *pool =
        g_thread_pool_new(do_task, &options, (int)g_get_num_processors(), FALSE, NULL);
    FOR_EACH (Task, task, tasks)
        g_thread_pool_push(pool, task, NULL);
    g_thread_pool_free(pool, FALSE, TRUE);
    report(tasks, call->json, error);
    return EXIT_CLEAN;
}
