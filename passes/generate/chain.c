/* Most operators cannot simply be repeated: Exp overflows, Sigmoid forgets its input, and Less
 * changes the type. Their chain is residual, x += operator(x) / length. Every link then shows in
 * the output, and neither the values nor their rounding errors grow with the length. */
#include "passes/generate/chain.h"

#include "passes/generate/writers.h"

#include <math.h>

#define STATE "float32"

enum {
    MOST_INPUTS = 4
};

/* One node with one result, from its call in ONNX and in Circle. `other` may be NULL. */
static Value *apply(Graph *graph, const char *onnx, const char *circle, Value *input, Value *other,
                    Form result)
{
    const char *call = graph->format == MODEL_ONNX ? onnx : circle;
    return graph_add_result(graph, graph_call(graph, call, (Value *[]){input, other, NULL}, NULL),
                            result);
}

/* The same for an operator of the table. */
static Value *apply_row(Graph *graph, const char *onnx, Value *input, Value *other, Form result)
{
    const Recipe *recipe = RECIPES;
    while (!recipe->onnx || !g_str_has_prefix(recipe->onnx, onnx) ||
           g_ascii_isalpha(recipe->onnx[strlen(onnx)]))
        recipe++;
    return apply(graph, recipe->onnx, recipe->circle, input, other, result);
}

static Value *with_number(Graph *graph, const char *onnx, Value *input, double number, Form result)
{
    g_autofree char *word = g_strdup_printf("[%.8e]", number);
    return apply_row(graph, onnx, input, graph_shared_constant(graph, word, NULL), result);
}

static bool is_quantised(const Form *form)
{
    return form->scale != 0 || form->type == UINT8_TYPE;
}

/* To the elements of `like`. One of the two is FLOAT32. */
static Value *cast(Graph *graph, Value *input, const Form *like)
{
    const ElementType *type = like->type;
    Form result = form_retyped(input->form, like);
    if (input->form.type == type)
        return input;
    if (type->kind == ELEMENT_BOOL)
        return with_number(graph, "Greater", input, 0, result);
    if (is_quantised(like) || is_quantised(&input->form))
        return apply_row(graph, is_quantised(like) ? "QuantizeLinear" : "DequantizeLinear", input,
                         NULL, result);
    g_autofree char *onnx = g_strdup_printf("Cast to=%d", type->onnx_code);
    g_autofree char *circle =
        g_strdup_printf("CAST options=37 in_data_type=%d out_data_type=%d",
                        circle_type_code(input->form.type), circle_type_code(type));
    return apply(graph, onnx, circle, input, NULL, result);
}

static Value *reshape(Graph *graph, Value *input, Form form)
{
    if (input->form.rank == form.rank &&
        memcmp(input->form.shape, form.shape, form.rank * sizeof *form.shape) == 0)
        return input;
    g_autofree char *word = shape_text(form.shape, form.rank);
    return apply(graph, "Reshape", "RESHAPE", input, graph_shared_constant(graph, word, NULL),
                 form_retyped(form, &input->form));
}

/* To `count` numbers, each of which depends on all that came in. */
static Value *project(Graph *graph, Value *input, guint count)
{
    guint given = form_count(&input->form);
    if (given == count)
        return input;
    double range = 1 / sqrt(given);
    g_autofree char *weights =
        g_strdup_printf("weights[%u,%u](%e..%e)", count, given, -range, range);
    g_autofree char *bias = g_strdup_printf("weights[%u]", count);
    Value *inputs[] = {reshape(graph, input, (Form){.rank = 2, .shape = {1, given}}),
                       graph_shared_constant(graph, weights, NULL),
                       graph_shared_constant(graph, bias, NULL), NULL};
    const char *call = graph->format == MODEL_ONNX ? "Gemm transB=1" : "FULLY_CONNECTED options=8";
    return graph_add_result(graph, graph_call(graph, call, inputs, NULL),
                            (Form){.type = FLOAT_TYPE, .rank = 2, .shape = {1, count}});
}

static Value *state_to_input(Graph *graph, Value *state, Form form)
{
    state = project(graph, state, form_count(&form));
    if (form.has_range) {
        state = apply_row(graph, "Sigmoid", state, NULL, state->form);
        double width = form.high - form.low + form_is_whole(&form);
        state = with_number(graph, "Mul", state, width, state->form);
        state = with_number(graph, "Add", state, form.low, state->form);
    }
    return cast(graph, reshape(graph, state, form), &form);
}

static Value *next_state(Graph *graph, Value *state, Value *result, guint length)
{
    Value *step = project(graph, cast(graph, result, &state->form), form_count(&state->form));
    step = with_number(graph, "Mul", reshape(graph, step, state->form), 1.0 / length, state->form);
    return apply_row(graph, "Add", state, step, state->form);
}

static Operation *add_operator(Graph *graph, const char *call, Value *const *inputs, GStrv results,
                               const ElementType *type)
{
    Operation *node = graph_call(graph, call, inputs, type);
    for (; *results; results++)
        graph_add_result(graph, node, form_parse_result(*results, graph->format, type));
    return node;
}

Graph *chain_build(const Recipe *recipe, ModelFormat format, const ElementType *type, guint length,
                   guint32 seed)
{
    const char *call = recipe_call(recipe, format);
    g_autofree char *name = recipe_name(recipe, format);
    g_auto(GStrv) words = g_strsplit(recipe->inputs, " ", MOST_INPUTS);
    g_auto(GStrv) results = g_strsplit(recipe->results, " ", 0);
    bool is_residual = length > 1 && !recipe->stacks;
    Graph *graph = graph_new(format, name, seed);
    Value *inputs[MOST_INPUTS + 1] = {0};
    for (guint i = 0; words[i]; i++)
        inputs[i] = graph_add_input(
            graph, form_parse(i == 0 && is_residual ? STATE : words[i], format, type));

    Value *state = graph->inputs->pdata[0];
    const Operation *last = NULL;
    for (guint link = 0; link < length; link++) {
        inputs[0] = (is_residual ? state_to_input : reshape)(graph, state,
                                                             form_parse(words[0], format, type));
        last = add_operator(graph, call, inputs, results, type);
        Value *result = last->results->pdata[0];
        state = is_residual ? next_state(graph, state, result, length) : result;
    }
    g_ptr_array_add(graph->outputs, state);
    for (guint i = 1; last && !is_residual && i < last->results->len; i++)
        g_ptr_array_add(graph->outputs, last->results->pdata[i]);
    return graph;
}
