#include "passes/generate/generate.h"

#include "passes/generate/chain.h"
#include "passes/generate/writers.h"
#include "passes/tensors/inputs.h"
#include "passes/tensors/nnpackage.h"
#include "passes/tensors/onnx_data.h"
#include "schema/error.h"
#include "schema/files.h"

#include <math.h>

const char *generate_format_name(ModelFormat format)
{
    return format == MODEL_ONNX     ? "onnx"
           : format == MODEL_CIRCLE ? "circle"
           : format == MODEL_TFLITE ? "tflite"
                                    : NULL;
}

const char *generate_runner_name(const Specimen *specimen)
{
    if (specimen->format == MODEL_ONNX)
        return "onnxruntime";
    return recipe_call(specimen->recipe, MODEL_TFLITE) ? "litert" : "onert";
}

static char *file_name(ModelFormat format)
{
    return g_strconcat("model.", generate_format_name(format), NULL);
}

static GBytes *serialise(const Graph *graph, ModelFormat format)
{
    return format == MODEL_ONNX ? onnx_write(graph) : circle_write(graph, format);
}

static bool write_bytes(const char *path, GBytes *bytes, GError **error)
{
    return files_write(path, g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), error);
}

static void stretch_to_range(Datum *input, const Form *form)
{
    double least = INFINITY;
    double most = -INFINITY;
    for (gsize i = 0; i < input->count; i++) {
        least = fmin(least, datum_get(input, i));
        most = fmax(most, datum_get(input, i));
    }
    for (gsize i = 0; i < input->count; i++) {
        double part = (datum_get(input, i) - least) / (most - least);
        double value = form->low + part * (form->high - form->low);
        datum_set(input, i, input->type->kind == ELEMENT_FLOAT ? value : round(value));
    }
}

static DataSet *make_inputs(const Graph *graph, const Model *model, guint32 seed, GError **error)
{
    DataSet *set = inputs_make(model, NULL, seed, INPUTS_MIXED, error);
    for (guint i = 0; set && i < graph->inputs->len; i++) {
        const Value *input = graph->inputs->pdata[i];
        if (input->form.has_range)
            stretch_to_range(set->inputs->pdata[i], &input->form);
    }
    return set;
}

/* LiteRT runs more of Circle's operators than onert does, and is given the same graph as TFLite. */
static bool add_outputs(const Graph *graph, const Runner *runner, DataSet *set, GError **error)
{
    bool is_litert = runner_is_named(runner->words, "litert");
    ModelFormat format = is_litert && graph->format == MODEL_CIRCLE ? MODEL_TFLITE : graph->format;
    g_autoptr(GBytes) bytes = serialise(graph, format);
    g_autofree char *name = file_name(format);
    g_autofree char *path = g_build_filename(runner->scratch, name, NULL);
    g_autoptr(GPtrArray) sets = g_ptr_array_new();
    g_ptr_array_add(sets, set);
    g_autoptr(GPtrArray) answers =
        write_bytes(path, bytes, error) ? runner_run(runner, path, sets, error) : NULL;
    if (!answers) {
        g_prefix_error(error, "expected outputs need a runtime, in --python, or --runner none; ");
        return false;
    }
    DataSet *answer = answers->pdata[0];
    if (answer->failure)
        return fail(error, ERROR_INFRASTRUCTURE, "%s cannot run %s: %s", runner->words[0],
                    graph->name, answer->failure);
    set->outputs = g_steal_pointer(&answer->outputs);
    for (guint i = 0; i < MIN(set->outputs->len, graph->outputs->len); i++)
        datum_rename(set->outputs->pdata[i], ((Value *)graph->outputs->pdata[i])->name);
    return true;
}

static bool may_write(const char *folder, const char *path, GBytes *bytes, GError **error)
{
    g_autoptr(GBytes) present = files_read(path, NULL);
    return !g_file_test(folder, G_FILE_TEST_EXISTS) || (present && g_bytes_equal(present, bytes)) ||
           fail(error, ERROR_INPUT,
                "%s exists and holds something else; remove it, or choose another folder with -o",
                folder);
}

static bool write_data(ModelFormat format, const char *libexec, const char *folder,
                       const Model *model, const DataSet *set, GError **error)
{
    g_autofree char *name = file_name(format);
    g_autofree char *data = g_build_filename(
        folder, format == MODEL_ONNX ? "test_data_set_0" : NNPACKAGE_TEST_CASE, NULL);
    files_remove_tree(data);
    if (format == MODEL_ONNX)
        return onnx_data_write(data, set, model, error);
    return nnpackage_write_manifest(folder, name, generate_format_name(format), error) &&
           nnpackage_write_data(libexec, folder, set, error);
}

bool generate_folder(const Specimen *specimen, const Runner *runner, const char *folder,
                     GError **error)
{
    ModelFormat format = specimen->format;
    g_autoptr(Graph) graph =
        chain_build(specimen->recipe, format, specimen->length, specimen->seed);
    g_autoptr(GBytes) bytes = serialise(graph, format);
    g_autofree char *name = file_name(format);
    g_autofree char *path = g_build_filename(folder, name, NULL);
    if (!may_write(folder, path, bytes, error))
        return false;
    g_autoptr(Model) model =
        model_parse(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), error);
    g_autoptr(DataSet) set = model ? make_inputs(graph, model, specimen->seed, error) : NULL;
    return set && (!runner->words || add_outputs(graph, runner, set, error)) &&
           files_make_folder(folder, error) && write_bytes(path, bytes, error) &&
           write_data(format, runner->libexec, folder, model, set, error);
}
