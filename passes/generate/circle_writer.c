#include "passes/generate/writers.h"

#include "passes/generate/flatbuilder.h"
#include "passes/models/circle_schema.h"
#include "passes/models/readers.h"
#include "schema/base/each.h"

enum {
    CIRCLE_VERSION = 0,
    TFLITE_VERSION = 3,
};

/* What the file has once for all of its subgraphs. */
typedef struct {
    GPtrArray *graphs;    /* Graph, the main one first */
    GPtrArray *constants; /* Value */
    GPtrArray *kinds;     /* one Operation for each operator */
} Parts;

int circle_code(const char *name)
{
    g_auto(GStrv) names = g_strsplit(CIRCLE_OPERATORS, " ", 0);
    int position = 0;
    while (!g_str_equal(names[position], name))
        position++;
    return position + CIRCLE_FIRST_OPERATOR;
}

int circle_type_code(const ElementType *type)
{
    int code = 0;
    while (!g_str_equal(circle_type_name(code), type->name))
        code++;
    return code;
}

static void put_indexes(Slot slot, const GPtrArray *values)
{
    Slot list = slot_put_slots(slot, values->len);
    for (guint i = 0; i < values->len; i++) {
        const Value *value = values->pdata[i];
        slot_put_integer(slot_element(list, i), *value->name ? (gint32)value->index : -1);
    }
}

static void put_tensor(Slot slot, const Value *value, guint buffer)
{
    bool is_dynamic = value->is_open || value->form.dynamic;
    guint last = is_dynamic || value->is_state ? TENSOR_SIGNATURE : TENSOR_QUANTIZATION;
    Slot tensor = slot_put_table(slot, last + 1);
    Slot shape = slot_put_slots(slot_field(tensor, TENSOR_SHAPE), value->form.rank);
    for (guint i = 0; i < value->form.rank; i++)
        slot_put_integer(slot_element(shape, i), (gint32)value->form.shape[i]);
    slot_put_integer(slot_field(tensor, TENSOR_TYPE), circle_type_code(value->form.type));
    slot_put_integer(slot_field(tensor, TENSOR_BUFFER), (gint32)buffer);
    slot_put_string(slot_field(tensor, TENSOR_NAME), value->name);
    if (value->is_state)
        slot_put_integer(slot_field(tensor, TENSOR_VARIABLE), true);
    if (is_dynamic) {
        Slot signature = slot_put_slots(slot_field(tensor, TENSOR_SIGNATURE), value->form.rank);
        for (guint i = 0; i < value->form.rank; i++)
            slot_put_integer(slot_element(signature, i), (gint32)value_declared_size(value, i));
    }
    if (value->form.scale == 0)
        return;
    float scale = (float)value->form.scale;
    gint64 zero_point = value->form.zero_point;
    Slot table =
        slot_put_table(slot_field(tensor, TENSOR_QUANTIZATION), QUANTIZATION_ZERO_POINT + 1);
    slot_put_vector(slot_field(table, QUANTIZATION_SCALE), &scale, 1, sizeof scale);
    slot_put_vector(slot_field(table, QUANTIZATION_ZERO_POINT), &zero_point, 1, sizeof zero_point);
}

static void put_option(Slot slot, const json_t *value)
{
    if (json_is_real(value)) {
        slot_put_float(slot, (float)json_real_value(value));
    } else if (json_is_integer(value)) {
        slot_put_integer(slot, (gint32)json_integer_value(value));
    } else {
        Slot list = slot_put_slots(slot, json_array_size(value));
        for (guint i = 0; i < json_array_size(value); i++)
            put_option(slot_element(list, i), json_array_get(value, i));
    }
}

static void put_operator(Slot slot, Operation *node, guint code, const Parts *parts)
{
    Slot table = slot_put_table(slot, OPERATOR_OPTIONS + 1);
    slot_put_integer(slot_field(table, OPERATOR_CODE), (gint32)code);
    put_indexes(slot_field(table, OPERATOR_INPUTS), node->operands);
    put_indexes(slot_field(table, OPERATOR_OUTPUTS), node->results);
    void *at = json_object_iter(node->attributes);
    if (!at)
        return;
    put_option(slot_field(table, OPERATOR_OPTIONS_TYPE), json_object_iter_value(at));
    guint fields = json_object_size(node->attributes) - 1;
    Slot options = slot_put_table(slot_field(table, OPERATOR_OPTIONS), fields);
    for (guint field = 0; field < fields; field++) {
        at = json_object_iter_next(node->attributes, at);
        const Graph *subgraph = g_datalist_get_data(&node->subgraphs, json_object_iter_key(at));
        guint position = 0;
        if (subgraph && g_ptr_array_find(parts->graphs, subgraph, &position))
            slot_put_integer(slot_field(options, field), (gint32)position);
        else
            put_option(slot_field(options, field), json_object_iter_value(at));
    }
}

static gboolean is_same_operator(gconstpointer left, gconstpointer right)
{
    return g_str_equal(((const Operation *)left)->name, ((const Operation *)right)->name);
}

static void collect_graphs(const Graph *graph, GPtrArray *graphs)
{
    g_ptr_array_add(graphs, (gpointer)graph);
    FOR_EACH (Operation, node, graph->nodes) {
        const char *key;
        json_t *value;
        json_object_foreach (node->attributes, key, value)
            if (g_datalist_get_data(&node->subgraphs, key))
                collect_graphs(g_datalist_get_data(&node->subgraphs, key), graphs);
    }
}

static void put_graph(Slot slot, const Graph *graph, const Parts *parts)
{
    GPtrArray *constants = parts->constants;
    GPtrArray *kinds = parts->kinds;
    Slot table = slot_put_table(slot, GRAPH_NAME + 1);
    slot_put_string(slot_field(table, GRAPH_NAME), graph->name);
    put_indexes(slot_field(table, GRAPH_INPUTS), graph->inputs);
    put_indexes(slot_field(table, GRAPH_OUTPUTS), graph->outputs);
    Slot tensors = slot_put_slots(slot_field(table, GRAPH_TENSORS), graph->values->len);
    FOR_EACH (Value, value, graph->values) {
        if (value->data)
            g_ptr_array_add(constants, value);
        put_tensor(slot_element(tensors, value->index), value, value->data ? constants->len : 0);
    }
    Slot operators = slot_put_slots(slot_field(table, GRAPH_OPERATORS), graph->nodes->len);
    for (guint i = 0; i < graph->nodes->len; i++) {
        Operation *node = graph->nodes->pdata[i];
        guint code = kinds->len;
        if (!g_ptr_array_find_with_equal_func(kinds, node, is_same_operator, &code))
            g_ptr_array_add(kinds, node);
        put_operator(slot_element(operators, i), node, code, parts);
    }
}

static void put_codes(Slot slot, const GPtrArray *kinds)
{
    Slot list = slot_put_slots(slot, kinds->len);
    for (guint i = 0; i < kinds->len; i++) {
        const Operation *node = kinds->pdata[i];
        int code = circle_code(node->name);
        Slot table = slot_put_table(slot_element(list, i), CODE_LONG + 1);
        slot_put_integer(slot_field(table, CODE_SHORT), MIN(code, SEE_LONG_CODE));
        slot_put_integer(slot_field(table, CODE_VERSION), MAX(node->version, 1));
        slot_put_integer(slot_field(table, CODE_LONG), code);
    }
}

/* The first is the empty one of all tensors that are not constant. */
static void put_buffers(Slot slot, const GPtrArray *constants)
{
    Slot list = slot_put_slots(slot, 1 + constants->len);
    slot_put_table(slot_element(list, 0), 0);
    for (guint i = 0; i < constants->len; i++) {
        const Datum *data = ((Value *)constants->pdata[i])->data;
        Slot table = slot_put_table(slot_element(list, 1 + i), BUFFER_DATA + 1);
        slot_put_vector(slot_field(table, BUFFER_DATA), data->elements,
                        data->count * data->type->width, 1);
    }
}

GBytes *circle_write(const Graph *graph, ModelFormat format)
{
    bool is_circle = format == MODEL_CIRCLE;
    g_autoptr(GPtrArray) constants = g_ptr_array_new();
    g_autoptr(GPtrArray) kinds = g_ptr_array_new();
    g_autoptr(GPtrArray) graphs = g_ptr_array_new();
    collect_graphs(graph, graphs);
    GByteArray *bytes = g_byte_array_new();
    Slot root = slot_put_table(slot_root(bytes, is_circle ? "CIR0" : "TFL3"), ROOT_BUFFERS + 1);
    slot_put_integer(slot_field(root, ROOT_VERSION), is_circle ? CIRCLE_VERSION : TFLITE_VERSION);
    slot_put_string(slot_field(root, ROOT_DESCRIPTION), "passwatch");
    Slot list = slot_put_slots(slot_field(root, ROOT_GRAPHS), graphs->len);
    for (guint i = 0; i < graphs->len; i++)
        put_graph(slot_element(list, i), graphs->pdata[i], &(Parts){graphs, constants, kinds});
    put_codes(slot_field(root, ROOT_CODES), kinds);
    put_buffers(slot_field(root, ROOT_BUFFERS), constants);
    return g_byte_array_free_to_bytes(bytes);
}
