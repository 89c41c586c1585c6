#include "passes/checks/equality/original.h"

#include "passes/checks/equality/rounding.h"
#include "passes/tensors/inputs.h"
#include "passes/tensors/stored.h"
#include "schema/each.h"
#include "schema/error.h"

enum {
    NEIGHBOURS = 4,
    MOST_SEEDED_ELEMENTS = 1 << 27, /* a model with huge inputs gets fewer sets */
};

void original_free(Original *original)
{
    g_clear_pointer(&original->model, model_free);
    g_clear_pointer(&original->sets, g_ptr_array_unref);
    g_clear_pointer(&original->answers, g_ptr_array_unref);
    g_hash_table_unref(original->neighbours);
    g_free(original->obstacle);
    g_free(original);
}

static bool add_seeded_sets(Original *original, GError **error)
{
    const Model *model = original->model;
    const DataSet *example = original->stored ? original->sets->pdata[0] : NULL;
    guint count = model->inputs->len ? INPUT_SETS : !example;
    gsize elements = 0;
    for (guint number = 0; number < count && elements < MOST_SEEDED_ELEMENTS; number++) {
        DataSet *set = inputs_make(model, example ? example->inputs : NULL, original->order.seed,
                                   number, error);
        if (!set)
            return false;
        g_ptr_array_add(original->sets, set);
        FOR_EACH (const Datum, input, set->inputs)
            elements += input->count;
    }
    return true;
}

static Original *gather_sets(const OriginalOrder *order, GError **error)
{
    g_autoptr(Original) original = g_new0(Original, 1);
    original->order = *order;
    original->neighbours =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
    if (!runner_takes_tensors(order->runner)) {
        g_autoptr(GPtrArray) none = data_new();
        original->sets = data_sets_new();
        g_ptr_array_add(original->sets, data_set_new("", none));
        return g_steal_pointer(&original);
    }
    g_autofree char *file = stored_find_model(order->model, error);
    original->model = file ? model_read(file, error) : NULL;
    if (!original->model ||
        (!original->model->tensors &&
         !fail(error, ERROR_INPUT, "%s is %s, which has no tensors for this runner", file,
               model_format_name(original->model->format))))
        return NULL;
    inputs_fix_dimensions(original->model, order->dimensions);
    g_autoptr(GError) problem = NULL;
    original->sets = stored_read(order->runner->libexec, order->model, original->model, &problem);
    if (error_is(problem, ERROR_INPUT)) {
        g_propagate_error(error, g_steal_pointer(&problem));
        return NULL;
    }
    original->sets = problem ? data_sets_new() : original->sets;
    original->stored = original->sets->len;
    if (problem || !add_seeded_sets(original, &problem))
        original->obstacle = g_strdup(problem->message);
    return g_steal_pointer(&original);
}

GPtrArray *original_inputs(const OriginalOrder *order, GError **error)
{
    g_autoptr(Original) original = gather_sets(order, error);
    if (!original || (!original->sets->len && !fail(error, ERROR_INPUT, "%s", original->obstacle)))
        return NULL;
    return g_steal_pointer(&original->sets);
}

static bool fits(const Datum *datum, const GArray *declared)
{
    bool fitting = declared->len == datum->shape->len;
    for (guint i = 0; fitting && i < declared->len; i++) {
        gint64 size = g_array_index(declared, gint64, i);
        fitting = size < 0 || size == g_array_index(datum->shape, gint64, i);
    }
    return fitting;
}

/* A compiler may rely on ONNX's declared shapes, so inputs that contradict them prove nothing. */
static void adopt_answer(const Model *model, DataSet *answer, bool is_guessed)
{
    for (guint i = 0; answer->outputs && i < MIN(answer->outputs->len, model->outputs->len); i++) {
        Datum *output = answer->outputs->pdata[i];
        const Tensor *declared = model->outputs->pdata[i];
        datum_rename(output, declared->name);
        if (is_guessed && model->format == MODEL_ONNX && output->type && declared->shape &&
            !fits(output, declared->shape)) {
            g_autofree char *form = datum_describe(output);
            answer->failure = g_strdup_printf(
                "on guessed inputs, %s is %s, which is not its declared shape", output->name, form);
            g_clear_pointer(&answer->outputs, g_ptr_array_unref);
        }
    }
}

Original *original_run(const OriginalOrder *order, GError **error)
{
    g_autoptr(Original) original = gather_sets(order, error);
    if (!original ||
        !(original->answers = runner_run(order->runner, order->file, original->sets, error)))
        return NULL;
    for (guint i = 0; original->model && i < original->answers->len; i++)
        adopt_answer(original->model, original->answers->pdata[i], i >= original->stored);
    return g_steal_pointer(&original);
}

static bool prints_floats(const Model *model)
{
    FOR_EACH (const Node, node, model->nodes) {
        const Tensor *source = node->operands->len ? node->operands->pdata[0] : NULL;
        if (g_str_has_prefix(node->applies->name, "Cast") && source && node->result &&
            g_strcmp0(source->type, "FLOAT32") == 0 && g_strcmp0(node->result->type, "STRING") == 0)
            return true;
    }
    return false;
}

Allowance original_comparison(const Original *original)
{
    return (Allowance){.tolerance = original->order.tolerance,
                       .is_quantized = original->model && inputs_get_quantized(original->model),
                       .prints_floats = original->model && prints_floats(original->model)};
}

const GPtrArray *original_neighbours(Original *original, DataSet *answer, GError **error)
{
    GPtrArray *neighbours = g_hash_table_lookup(original->neighbours, answer);
    if (neighbours)
        return neighbours;
    g_autoptr(GPtrArray) sets = data_sets_new();
    g_ptr_array_add(sets, data_set_new(answer->name, answer->inputs));
    for (guint i = 0; answer->inputs->len > 0 && i < NEIGHBOURS; i++)
        g_ptr_array_add(sets, inputs_nudge(original->model, answer, i));
    g_autoptr(GPtrArray) answers =
        runner_run(original->order.runner, original->order.file, sets, error);
    if (!answers)
        return NULL;
    const DataSet *again = answers->pdata[0];
    Allowance comparison = original_comparison(original);
    g_autofree char *drift =
        again->outputs ? compare_outputs(&comparison, answer->outputs, again->outputs) : NULL;
    original->is_erratic |= drift || !again->outputs;
    neighbours = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    FOR_EACH (const DataSet, near, answers)
        if (near->outputs)
            g_ptr_array_add(neighbours, g_ptr_array_ref(near->outputs));
    g_hash_table_insert(original->neighbours, answer, neighbours);
    return neighbours;
}
