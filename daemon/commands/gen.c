/* `passwatch gen`: models of single operators, of chains and of constructs. */
#include "daemon/commands/gen_plan.h"

#include "daemon/build/toolchain.h"
#include "passes/generate/cut.h"
#include "passes/generate/folder.h"
#include "probes/process/supervise.h"
#include "reports/render/table.h"
#include "reports/render/text.h"
#include "schema/each.h"
#include "schema/files.h"

static void options_clear(GenOptions *options)
{
    g_free(options->format);
    g_free(options->output);
    g_free(options->runner);
    g_free(options->python);
    g_free(options->types);
    g_free(options->axes);
    g_free(options->source);
    g_strfreev(options->pipelines);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(GenOptions, options_clear)

static void list_operators(bool as_json)
{
    static const ModelFormat FORMATS[] = {MODEL_ONNX, MODEL_CIRCLE, MODEL_TFLITE};
    g_autoptr(Table) table = table_new("onnx|circle|tflite|inputs");
    g_autoptr(json_t) rows = json_array();
    for (const Recipe *recipe = RECIPES; recipe->inputs; recipe++) {
        json_t *row = json_object();
        for (guint i = 0; i < G_N_ELEMENTS(FORMATS); i++) {
            g_autofree char *name = recipe_name(recipe, FORMATS[i]);
            table_add(table, name ? TONE_PLAIN : TONE_QUIET, name ? name : "-");
            json_object_set_new(row, folder_format_name(FORMATS[i]), json_text(name));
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

static void print_models(const GPtrArray *written, const GPtrArray *left_out, bool as_json)
{
    g_autoptr(json_t) models = json_array();
    FOR_EACH (const char, path, written) {
        json_array_append_new(models, json_text(path));
        if (!as_json)
            puts(path);
    }
    if (as_json)
        command_print_json(json_pack("{sO}", "models", models));
    FOR_EACH (const char, cause, left_out) {
        g_autofree char *line = text_one_line(cause);
        fprintf(stderr, "Left out %s\n", line);
    }
}

/* Its scratch folder is the caller's to remove, and NULL on failure. */
static Runner open_runner(const GenOptions *options, const char *const *words, const char *libexec,
                          char **scratch, GError **error)
{
    *scratch = supervise_may_go_on(error) ? g_dir_make_tmp("passwatch-XXXXXX", error) : NULL;
    return (Runner){.words = *words && !gen_wants_no_runner(options) ? words : NULL,
                    .tool = options->python,
                    .libexec = libexec,
                    .scratch = *scratch};
}

static void cut(const Invocation *call, const GenOptions *options, GError **error)
{
    g_autofree char *libexec = toolchain_helper(NULL);
    g_autofree char *scratch = NULL;
    const char *words[] = {options->runner, NULL};
    CutOrder order = {options->source, gen_output(options), (const char *const *)call->operands,
                      options->seed, open_runner(options, words, libexec, &scratch, error)};
    if (!scratch)
        return;
    g_autoptr(GPtrArray) written = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) left_out = g_ptr_array_new_with_free_func(g_free);
    if (cut_model(&order, written, left_out, error) || written->len > 0)
        print_models(written, left_out, call->json);
    files_remove_tree(scratch);
}

static void do_task(gpointer data, gpointer given)
{
    GenTask *task = data;
    const GenOptions *options = given;
    g_autofree char *libexec = toolchain_helper(NULL);
    g_autofree char *scratch = NULL;
    const char *words[] = {
        options->runner ? options->runner : generate_runner_name(&task->specimen), NULL};
    Runner runner = open_runner(options, words, libexec, &scratch, &task->error);
    if (!scratch)
        return;
    generate_write(&task->specimen, &runner, task->path, &task->error);
    files_remove_tree(scratch);
}

/* A model that fails does not stop the others. The first failure is the command's. An operator
 * that takes no such type or axis is one only if the user named it. */
static void report(const GPtrArray *tasks, const Invocation *call, GError **error)
{
    g_autoptr(GPtrArray) written = g_ptr_array_new();
    g_autoptr(GPtrArray) left_out = g_ptr_array_new_with_free_func(g_free);
    guint failures = 0;
    FOR_EACH (GenTask, task, tasks) {
        bool is_unfit = task->error && task->error->domain == GENERATE_UNFIT;
        if (!task->error)
            g_ptr_array_add(written, task->path);
        else if (is_unfit && !*call->operands)
            g_ptr_array_add(left_out, g_strconcat(task->path, ": ", task->error->message, NULL));
        else if (failures++ == 0 && is_unfit)
            g_set_error_literal(error, PASSWATCH_ERROR, ERROR_INPUT, task->error->message);
        else if (failures == 1)
            g_propagate_error(error, g_steal_pointer(&task->error));
    }
    print_models(written, left_out, call->json);
    if (failures > 1)
        g_prefix_error(error, "%u of %u models were not written; the first: ", failures,
                       tasks->len);
}

static void generate(const Invocation *call, GenOptions *options, GError **error)
{
    g_autoptr(GPtrArray) tasks = gen_plan(call, options, error);
    if (!tasks)
        return;
    GThreadPool *pool =
        g_thread_pool_new(do_task, options, (int)g_get_num_processors(), FALSE, NULL);
    FOR_EACH (GenTask, task, tasks)
        g_thread_pool_push(pool, task, NULL);
    g_thread_pool_free(pool, FALSE, TRUE);
    report(tasks, call, error);
}

ExitStatus command_gen(Invocation *call, GError **error)
{
    g_auto(GenOptions) options = {.chain = NOT_GIVEN, .family = NOT_GIVEN};
    const GOptionEntry entries[] = {
        {"all", 0, 0, G_OPTION_ARG_NONE, &options.all, "Every operator of the format", NULL},
        {"missing", 0, 0, G_OPTION_ARG_NONE, &options.missing,
         "The operators that no model of a pipeline holds", NULL},
        OPTION_PIPELINES(&options.pipelines),
        {"constructs", 0, 0, G_OPTION_ARG_NONE, &options.constructs,
         "Conditionals, loops, closures and the like, in every format or the chosen one", NULL},
        OPTION_PATH("from", &options.source, "Cut each distinct operator out of MODEL", "MODEL"),
        {"list", 0, 0, G_OPTION_ARG_NONE, &options.lists, "Only list the operators", NULL},
        OPTION_TEXT("format", &options.format, "onnx (the default), circle, tflite, relax or relay",
                    "NAME"),
        OPTION_TEXT("type", &options.types, "Element types, as in float16,int8", "TYPES"),
        OPTION_TEXT("dynamic", &options.axes, "The input's axes of open size, as in 0,2", "AXES"),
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
    if (!gen_check_options(&options, call->operands, error))
        return EXIT_BAD_INPUT;
    if (options.source)
        cut(call, &options, error);
    else
        generate(call, &options, error);
    return EXIT_CLEAN;
}
