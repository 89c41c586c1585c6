#include "passes/generate/generate.h"

#include "passes/generate/chain.h"
#include "passes/generate/constructs.h"
#include "passes/generate/dynamic.h"
#include "passes/generate/folder.h"
#include "passes/generate/writers.h"
#include "schema/base/each.h"
#include "schema/base/error.h"

#define unfit(error, ...) (g_set_error(error, GENERATE_UNFIT, 0, __VA_ARGS__), false)

const char *generate_runner_name(const Specimen *specimen)
{
    if (specimen->format == MODEL_ONNX)
        return "onnxruntime";
    return specimen->construct || recipe_call(specimen->recipe, MODEL_TFLITE) ? "litert" : "onert";
}

static GBytes *serialise(const Graph *graph, ModelFormat format)
{
    return format == MODEL_ONNX ? onnx_write(graph) : circle_write(graph, format);
}

/* LiteRT runs more of Circle's operators than onert does, and is given the same graph as TFLite. */
static GPtrArray *run(const Graph *graph, const Runner *runner, const GPtrArray *sets,
                      GError **error)
{
    bool is_litert = runner_is_named(runner->words, "litert");
    ModelFormat format = is_litert && graph->format == MODEL_CIRCLE ? MODEL_TFLITE : graph->format;
    g_autoptr(GBytes) bytes = serialise(graph, format);
    GPtrArray *answers = folder_run(runner, format, bytes, sets, error);
    if (!answers)
        g_prefix_error(error, "expected outputs need a runtime, in --python, or --runner none; ");
    return answers;
}

static bool is_variant(const Specimen *specimen)
{
    return specimen->type || specimen->dynamic;
}

static bool require_answer(const Specimen *specimen, const Graph *graph, const Runner *runner,
                           const DataSet *answer, GError **error)
{
    if (!answer->failure)
        return true;
    if (!is_variant(specimen))
        return fail(error, ERROR_INFRASTRUCTURE, "%s cannot run %s: %s", runner->words[0],
                    graph->name, answer->failure);
    return unfit(error, "%s cannot run %s%s%s%s: %s", runner->words[0], graph->name,
                 specimen->type ? " on " : "", specimen->type ? specimen->type->name : "",
                 specimen->dynamic ? " with those axes dynamic" : "", answer->failure);
}

/* The first of `sets` gets its outputs. */
static bool add_outputs(const Specimen *specimen, Graph *graph, const Runner *runner,
                        const GPtrArray *sets, GError **error)
{
    g_autoptr(GPtrArray) answers = run(graph, runner, sets, error);
    for (guint i = 0; answers && i < MIN(answers->len, DYNAMIC_REQUIRED_SETS); i++)
        if (!require_answer(specimen, graph, runner, answers->pdata[i], error))
            return false;
    if (!answers)
        return false;
    if (specimen->dynamic)
        dynamic_settle(graph, answers);
    DataSet *set = sets->pdata[0];
    set->outputs = g_steal_pointer(&((DataSet *)answers->pdata[0])->outputs);
    for (guint i = 0; i < MIN(set->outputs->len, graph->outputs->len); i++)
        datum_rename(set->outputs->pdata[i], ((Value *)graph->outputs->pdata[i])->name);
    return true;
}

static char *rules_for(const Graph *graph)
{
    GString *rules = g_string_new("# What a compiler has to keep of each output.\n");
    for (guint i = 0; i < graph->outputs->len; i++) {
        const Value *output = graph->outputs->pdata[i];
        Form form = output->form;
        for (guint axis = 0; axis < form.rank; axis++)
            form.shape[axis] = value_declared_size(output, axis);
        g_autofree char *shape = shape_text(form.shape, form.rank);
        g_string_append_printf(rules, "RULE OUTPUT_%u_TYPE  $(output_dtype %u) '=' %s\n", i, i,
                               form.type->name);
        g_string_append_printf(rules, "RULE OUTPUT_%u_SHAPE $(output_shape %u) '=' %s\n", i, i,
                               shape);
    }
    return g_string_free(rules, FALSE);
}

static bool require_fit(const Specimen *specimen, GError **error)
{
    const Recipe *recipe = specimen->recipe;
    g_autofree char *name = recipe_name(recipe, specimen->format);
    if (specimen->type && !form_words_take_type(recipe->inputs) &&
        !form_words_take_type(recipe->results))
        return unfit(error, "%s has fixed types", name);
    if (specimen->dynamic && strchr(recipe_call(recipe, specimen->format), '{'))
        return unfit(error, "%s has subgraphs, whose shapes are fixed", name);
    g_autofree char *first = g_strndup(recipe->inputs, strcspn(recipe->inputs, " "));
    guint rank = form_parse(first, specimen->format, NULL).rank;
    return specimen->dynamic >> rank == 0 ||
           unfit(error, "the input of %s has only %u axes", name, rank);
}

bool generate_write(const Specimen *specimen, const Runner *runner, const char *path,
                    GError **error)
{
    ModelFormat format = specimen->format;
    const char *text = specimen->construct ? constructs_text(format, specimen->construct) : NULL;
    if (text)
        return folder_write_text(path, text, error);
    if (!specimen->construct && !require_fit(specimen, error))
        return false;
    g_autoptr(Graph) graph = specimen->construct
                                 ? graph_from_listing(format, specimen->construct, specimen->seed)
                                 : chain_build(specimen->recipe, format, specimen->type,
                                               specimen->length, specimen->seed);
    g_autoptr(GPtrArray) sets = data_sets_new();
    g_ptr_array_add(sets, graph_draw_inputs(graph, specimen->seed));
    if (specimen->dynamic)
        dynamic_open(graph, specimen->dynamic, specimen->seed, sets);
    if (runner->words && !add_outputs(specimen, graph, runner, sets, error))
        return false;
    g_autoptr(GBytes) bytes = serialise(graph, format);
    g_autofree char *rules = is_variant(specimen) ? rules_for(graph) : NULL;
    return folder_write(path, bytes, sets->pdata[0], rules, runner->libexec, error);
}
