#include "passes/checks/equality/original.h"

#include "passes/checks/equality/rounding.h"
#include "passes/tensors/inputs.h"
#include "passes/tensors/nnpackage.h"
#include "passes/tensors/stored.h"
#include "schema/base/each.h"
#include "schema/base/error.h"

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
    g_clear_pointer(&original->gauges, g_array_unref);
    g_clear_pointer(&original->at_home, original_free);
    g_free(original->reference_failure);
    g_free(original->obstacle);
    g_free(original);
}

/* Tolerances of its own are the sign of a pipeline that narrows floats on purpose. */
static void keep_floats_ordinary(const Original *original, DataSet *wide)
{
    const DataSet *mixed = original->sets->pdata[original->stored + INPUTS_MIXED];
    for (guint i = 0; i < wide->inputs->len; i++) {
        const Datum *ordinary = mixed->inputs->pdata[i];
        if (ordinary->type && ordinary->type->kind != ELEMENT_FLOAT)
            continue;
        datum_free(wide->inputs->pdata[i]);
        wide->inputs->pdata[i] = datum_copy(ordinary);
    }
}

static bool add_seeded_sets(Original *original, GError **error)
{
    const Model *model = original->model;
    const DataSet *example = original->stored ? original->sets->pdata[0] : NULL;
    guint count = model->inputs->len ? inputs_count_sets(model) : !example;
    gsize elements = 0;
    for (guint number = 0; number < count && elements < MOST_SEEDED_ELEMENTS; number++) {
        DataSet *set = inputs_make(model, example ? example->inputs : NULL, original->order.seed,
                                   number, error);
        if (!set)
            return false;
        g_ptr_array_add(original->sets, set);
        Tolerance asked = original->order.tolerance;
        if (number == INPUTS_WIDE && (asked.absolute > 0 || asked.relative > 0))
            keep_floats_ordinary(original, set);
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
    original->lacks_reader = problem && nnpackage_has_data(order->model);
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

/* TVM has one form for several outputs and for a lone one that is a sequence. */
static void gather_sequence(DataSet *answer)
{
    Datum *sequence = datum_new_sequence("");
    GPtrArray *outputs = sequence->items;
    sequence->items = answer->outputs;
    g_ptr_array_add(outputs, sequence);
    answer->outputs = outputs;
}

GPtrArray *original_run_output(const Original *original, const char *file, const GPtrArray *sets,
                               GError **error)
{
    const Runner *runner = original->order.runner;
    const Model *model = original->model;
    GPtrArray *answers = runner_run(runner, file, sets, error);
    if (answers && model && runner_reference(runner->words, model->format) &&
        model->outputs->len == 1 && ((const Tensor *)model->outputs->pdata[0])->sequence)
        FOR_EACH (DataSet, answer, answers)
            if (answer->outputs)
                gather_sequence(answer);
    return answers;
}

static GPtrArray *execute(const Original *original, const GPtrArray *sets, GError **error)
{
    if (!*original->reference)
        return original_run_output(original, original->order.file, sets, error);
    Runner reference = *original->order.runner;
    reference.words = original->reference;
    return runner_run(&reference, original->order.file, sets, error);
}

static bool answer_sets(Original *original, GError **error)
{
    if (!(original->answers = execute(original, original->sets, error)))
        return false;
    g_autoptr(GPtrArray) ordinary = g_ptr_array_new();
    for (guint i = 0; original->model && i < original->answers->len; i++) {
        DataSet *answer = original->answers->pdata[i];
        adopt_answer(original->model, answer, i >= original->stored);
        if (answer->outputs && i != original->stored + INPUTS_WIDE)
            g_ptr_array_add(ordinary, answer->outputs);
    }
    original->gauges =
        gauges_take(ordinary, original->model && inputs_get_quantized(original->model));
    return true;
}

static bool ask_reference(Original *original)
{
    const char *name =
        original->model && original->sets->len
            ? runner_reference(original->order.runner->words, original->model->format)
            : NULL;
    if (!(*original->reference = name))
        return false;
    g_autoptr(GError) error = NULL;
    if (answer_sets(original, &error))
        FOR_EACH (const DataSet, answer, original->answers)
            if (answer->outputs)
                return true;
    original->reference_failure =
        error ? g_strdup(error->message)
              : g_strdup_printf("%s does not run the model: %s", name,
                                ((const DataSet *)original->answers->pdata[0])->failure);
    *original->reference = NULL;
    g_clear_pointer(&original->answers, g_ptr_array_unref);
    g_clear_pointer(&original->gauges, g_array_unref);
    return false;
}

Original *original_run(const OriginalOrder *order, GError **error)
{
    g_autoptr(Original) original = gather_sets(order, error);
    return original && (ask_reference(original) || answer_sets(original, error))
               ? g_steal_pointer(&original)
               : NULL;
}

void original_drop_answer(Original *original, guint set, const DataSet *failed)
{
    DataSet *answer = original->answers->pdata[set];
    if (!answer->outputs)
        return;
    g_clear_pointer(&answer->outputs, g_ptr_array_unref);
    answer->failure = g_strdup(failed->failure);
    answer->blames_runner = failed->blames_runner;
}

Original *original_at_home(Original *original, GError **error)
{
    if (original->at_home)
        return original->at_home;
    g_autoptr(Original) home = gather_sets(&original->order, error);
    if (!home || !answer_sets(home, error))
        return NULL;
    for (guint i = 0; i < home->answers->len; i++) {
        const DataSet *answer = original->answers->pdata[i];
        if (!answer->outputs)
            original_drop_answer(home, i, answer);
    }
    return original->at_home = g_steal_pointer(&home);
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

Allowance original_comparison(const Original *original, guint set)
{
    return (Allowance){.tolerance = original->order.tolerance,
                       .is_quantized = original->model && inputs_get_quantized(original->model),
                       .prints_floats = original->model && prints_floats(original->model),
                       .is_wide = set == original->stored + INPUTS_WIDE,
                       .gauges = original->gauges};
}

const GPtrArray *original_neighbours(Original *original, guint set, GError **error)
{
    DataSet *answer = original->answers->pdata[set];
    GPtrArray *neighbours = g_hash_table_lookup(original->neighbours, answer);
    if (neighbours)
        return neighbours;
    g_autoptr(GPtrArray) sets = data_sets_new();
    g_ptr_array_add(sets, data_set_new(answer->name, answer->inputs));
    for (guint i = 0; answer->inputs->len > 0 && i < NEIGHBOURS; i++)
        g_ptr_array_add(sets, inputs_nudge(original->model, answer, i));
    g_autoptr(GPtrArray) answers = execute(original, sets, error);
    if (!answers)
        return NULL;
    const DataSet *again = answers->pdata[0];
    Allowance comparison = original_comparison(original, set);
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
