#include "passes/generate/dynamic.h"

#include "schema/base/each.h"

/* `factor` is 0 for size 1. */
static DataSet *draw_resized(const Graph *graph, gint64 factor, GRand *random)
{
    g_autoptr(GPtrArray) inputs = data_new();
    FOR_EACH (const Value, input, graph->inputs) {
        Form form = input->form;
        for (guint axis = 0; axis < form.rank; axis++)
            if (form.dynamic >> axis & 1)
                form.shape[axis] = MAX(form.shape[axis] * factor, 1);
        g_ptr_array_add(inputs, form_draw(&form, input->name, random));
    }
    return data_set_new("another size", inputs);
}

void dynamic_open(Graph *graph, guint axes, guint32 seed, GPtrArray *sets)
{
    const Form *first = &((Value *)graph->inputs->pdata[0])->form;
    FOR_EACH (Value, input, graph->inputs)
        for (guint axis = 0; input->form.rank == first->rank && axis < first->rank; axis++)
            if (input->form.shape[axis] == first->shape[axis])
                input->form.dynamic |= axes & 1U << axis;
    FOR_EACH (Value, output, graph->outputs)
        output->is_open = true;
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    g_ptr_array_add(sets, draw_resized(graph, 2, random));
    g_ptr_array_add(sets, draw_resized(graph, 0, random));
}

void dynamic_settle(Graph *graph, const GPtrArray *answers)
{
    for (guint i = 0; i < graph->outputs->len; i++) {
        Value *declared = graph->outputs->pdata[i];
        Form *form = &declared->form;
        declared->is_open = false;
        FOR_EACH (const DataSet, answer, answers) {
            const Datum *output =
                answer->outputs && i < answer->outputs->len ? answer->outputs->pdata[i] : NULL;
            for (guint axis = 0; output && axis < MIN(output->shape->len, form->rank); axis++)
                if (g_array_index(output->shape, gint64, axis) != form->shape[axis])
                    form->dynamic |= 1U << axis;
        }
    }
}
