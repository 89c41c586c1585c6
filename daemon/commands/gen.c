/* `passwatch gen`: models of single operators, of chains and of constructs. */
#include "daemon/commands/command.h"

#include "daemon/desk/gen.h"
#include "passes/generate/folder.h"
#include "probes/process/supervise.h"
#include "reports/render/table.h"
#include "reports/render/text.h"
#include "schema/base/each.h"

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
    g_autoptr(GPtrArray) written = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) left_out = g_ptr_array_new_with_free_func(g_free);
    if (options.source
            ? gen_cut(&options, call->operands, written, left_out, error)
            : gen_write(&options, call->operands, call->config_path, written, left_out, error))
        print_models(written, left_out, call->json);
    return EXIT_CLEAN;
}
