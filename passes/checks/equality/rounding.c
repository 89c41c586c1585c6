#include "passes/checks/equality/rounding.h"

#include "passes/tensors/signature.h"
#include "schema/base/each.h"

#include <math.h>

static bool holds_floats(const Datum *datum)
{
    return datum->type && datum->type->kind == ELEMENT_FLOAT;
}

static void nudge(Datum *datum, GRand *random, double direction)
{
    for (guint i = 0; datum->items && i < datum->items->len; i++)
        nudge(datum->items->pdata[i], random, direction);
    for (gsize i = 0; holds_floats(datum) && i < datum->count; i++) {
        /* 16 units in the last place, but 2 for 16 bits, which have few. */
        double units = (datum->type->width > 2 ? 16 : 2) * (g_rand_boolean(random) ? 1 : -1);
        double share = ldexp(units, 1 - (int)datum->type->digits);
        datum_set(datum, i, datum_get(datum, i) * (1 + direction * share));
    }
}

static bool uses(const Model *model, const char *name)
{
    return g_hash_table_contains(model->operators, name);
}

bool inputs_get_quantized(const Model *model)
{
    FOR_EACH (const Tensor, tensor, model->tensors)
        if (tensor->quantized && !tensor->constant)
            return true;
    return (uses(model, "QuantizeLinear") && uses(model, "DequantizeLinear")) ||
           (uses(model, "DynamicQuantizeLinear") &&
            (uses(model, "MatMulInteger") || uses(model, "ConvInteger")));
}

static void nudge_by_a_step(Datum *tensor, GRand *random, double direction)
{
    double largest = 0;
    for (gsize i = 0; i < tensor->count; i++)
        largest = fmax(largest, fabs(datum_get(tensor, i)));
    double step = holds_floats(tensor) ? (largest > 0 ? largest : 1) / 128 : 1;
    for (gsize i = 0; i < tensor->count; i++)
        datum_set(tensor, i,
                  datum_get(tensor, i) + direction * (g_rand_boolean(random) ? step : -step));
}

DataSet *inputs_nudge(const Model *model, const DataSet *set, guint number)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(number / 2);
    g_autoptr(GArray) demands = signature_demands(model);
    g_autoptr(GPtrArray) inputs = data_new();
    bool is_quantized = inputs_get_quantized(model);
    double direction = number % 2 ? -1 : 1;
    for (guint i = 0; i < set->inputs->len; i++) {
        const Tensor *declared = model->inputs->pdata[i];
        Datum *copy = datum_copy(set->inputs->pdata[i]);
        g_ptr_array_add(inputs, copy);
        if (g_array_index(demands, Demand, i).use >= USE_INDEX)
            continue;
        if (is_quantized && (holds_floats(copy) || (declared->quantized && copy->type->width <= 2)))
            nudge_by_a_step(copy, random, direction);
        else
            nudge(copy, random, direction);
    }
    return data_set_new(set->name, inputs);
}

static bool are_round(const GPtrArray *data)
{
    FOR_EACH (const Datum, datum, data) {
        if (datum->items && !are_round(datum->items))
            return false;
        for (gsize i = 0; holds_floats(datum) && i < datum->count; i++)
            if (fmod(datum_get(datum, i), 0x1p-10) != 0)
                return false;
    }
    return true;
}

bool inputs_are_round(const DataSet *set)
{
    return are_round(set->inputs);
}
