#include "passes/generate/writers.h"

#include "passes/tensors/onnx_data.h"
#include "schema/base/each.h"

enum {
    /* Old enough for most tools in use. */
    OPERATOR_SET = 17,
    IR_VERSION = 8,
};

/* The operator sets that each need the next IR version. */
static const int NEXT_IR_FROM[] = {19, 21, 23, 24};
/* The inputs' dynamic axes have names, which say that they are of one size. */
static char *const AXIS_NAMES[HIGHEST_RANK] = {"axis0", "axis1", "axis2",
                                               "axis3", "axis4", "axis5"};

Onnx__ValueInfoProto *onnx_describe(Arena *arena, char *name, const ElementType *type,
                                    const gint64 *sizes, guint rank)
{
    Onnx__TensorShapeProto *shape = arena_new_message(arena, &onnx__tensor_shape_proto__descriptor);
    shape->n_dim = rank;
    shape->dim =
        (Onnx__TensorShapeProto__Dimension **)arena_allocate(arena, shape->n_dim, sizeof(void *));
    for (guint i = 0; i < shape->n_dim; i++) {
        shape->dim[i] = arena_new_message(arena, &onnx__tensor_shape_proto__dimension__descriptor);
        if (sizes[i] >= 0) {
            shape->dim[i]->value_case = ONNX__TENSOR_SHAPE_PROTO__DIMENSION__VALUE_DIM_VALUE;
            shape->dim[i]->dim_value = sizes[i];
        }
    }
    Onnx__TypeProto__Tensor *tensor =
        arena_new_message(arena, &onnx__type_proto__tensor__descriptor);
    tensor->has_elem_type = true;
    tensor->elem_type = type->onnx_code;
    tensor->shape = shape;
    Onnx__ValueInfoProto *info = arena_new_message(arena, &onnx__value_info_proto__descriptor);
    info->name = name;
    info->type = arena_new_message(arena, &onnx__type_proto__descriptor);
    info->type->value_case = ONNX__TYPE_PROTO__VALUE_TENSOR_TYPE;
    info->type->tensor_type = tensor;
    return info;
}

static Onnx__ValueInfoProto *describe(Arena *arena, const Value *value, bool is_input)
{
    gint64 sizes[HIGHEST_RANK] = {0};
    for (guint i = 0; i < value->form.rank; i++)
        sizes[i] = value_declared_size(value, i);
    Onnx__ValueInfoProto *info =
        onnx_describe(arena, value->name, value->form.type, sizes, value->form.rank);
    for (guint i = 0; is_input && i < value->form.rank; i++) {
        Onnx__TensorShapeProto__Dimension *dimension = info->type->tensor_type->shape->dim[i];
        if (sizes[i] < 0) {
            dimension->value_case = ONNX__TENSOR_SHAPE_PROTO__DIMENSION__VALUE_DIM_PARAM;
            dimension->dim_param = AXIS_NAMES[i];
        }
    }
    return info;
}

static Onnx__ValueInfoProto **describe_all(Arena *arena, const GPtrArray *values, bool are_inputs,
                                           size_t *count)
{
    Onnx__ValueInfoProto **list =
        (Onnx__ValueInfoProto **)arena_allocate(arena, values->len, sizeof(void *));
    FOR_EACH (const Value, value, values)
        list[(*count)++] = describe(arena, value, are_inputs);
    return list;
}

static char **names_of(Arena *arena, const GPtrArray *values, size_t *count)
{
    char **names = (char **)arena_allocate(arena, values->len, sizeof(char *));
    FOR_EACH (const Value, value, values)
        names[(*count)++] = value->name;
    return names;
}

static Onnx__GraphProto *convert_graph(Arena *arena, const Graph *graph);

static Onnx__AttributeProto *convert_attribute(Arena *arena, Operation *node, const char *key,
                                               const json_t *value)
{
    Onnx__AttributeProto *attribute = arena_new_message(arena, &onnx__attribute_proto__descriptor);
    const Graph *subgraph = g_datalist_get_data(&node->subgraphs, key);
    attribute->name = (char *)key;
    attribute->has_type = true;
    if (subgraph) {
        attribute->type = ONNX__ATTRIBUTE_PROTO__ATTRIBUTE_TYPE__GRAPH;
        attribute->g = convert_graph(arena, subgraph);
    } else if (json_is_integer(value)) {
        attribute->type = ONNX__ATTRIBUTE_PROTO__ATTRIBUTE_TYPE__INT;
        attribute->has_i = true;
        attribute->i = json_integer_value(value);
    } else if (json_is_real(value)) {
        attribute->type = ONNX__ATTRIBUTE_PROTO__ATTRIBUTE_TYPE__FLOAT;
        attribute->has_f = true;
        attribute->f = (float)json_real_value(value);
    } else if (json_is_string(value)) {
        attribute->type = ONNX__ATTRIBUTE_PROTO__ATTRIBUTE_TYPE__STRING;
        attribute->has_s = true;
        attribute->s =
            (ProtobufCBinaryData){json_string_length(value), (guint8 *)json_string_value(value)};
    } else {
        attribute->type = ONNX__ATTRIBUTE_PROTO__ATTRIBUTE_TYPE__INTS;
        attribute->n_ints = json_array_size(value);
        attribute->ints = arena_allocate(arena, attribute->n_ints, sizeof *attribute->ints);
        for (size_t i = 0; i < attribute->n_ints; i++)
            attribute->ints[i] = json_integer_value(json_array_get(value, i));
    }
    return attribute;
}

static Onnx__NodeProto *convert_node(Arena *arena, Operation *node)
{
    Onnx__NodeProto *message = arena_new_message(arena, &onnx__node_proto__descriptor);
    message->op_type = node->name;
    message->input = names_of(arena, node->operands, &message->n_input);
    message->output = names_of(arena, node->results, &message->n_output);
    message->name = message->output[0];
    message->attribute = (Onnx__AttributeProto **)arena_allocate(
        arena, json_object_size(node->attributes), sizeof(void *));
    const char *key;
    json_t *value;
    json_object_foreach (node->attributes, key, value)
        message->attribute[message->n_attribute++] = convert_attribute(arena, node, key, value);
    return message;
}

static Onnx__GraphProto *convert_graph(Arena *arena, const Graph *graph)
{
    Onnx__GraphProto *message = arena_new_message(arena, &onnx__graph_proto__descriptor);
    message->name = graph->name;
    message->input = describe_all(arena, graph->inputs, true, &message->n_input);
    message->output = describe_all(arena, graph->outputs, false, &message->n_output);
    message->node = (Onnx__NodeProto **)arena_allocate(arena, graph->nodes->len, sizeof(void *));
    FOR_EACH (Operation, node, graph->nodes)
        message->node[message->n_node++] = convert_node(arena, node);
    message->initializer =
        (Onnx__TensorProto **)arena_allocate(arena, graph->values->len, sizeof(void *));
    FOR_EACH (Value, value, graph->values)
        if (value->data)
            message->initializer[message->n_initializer++] =
                onnx_data_to_tensor(value->data, arena);
    return message;
}

GBytes *onnx_write(const Graph *graph)
{
    g_autoptr(GPtrArray) arena = g_ptr_array_new_with_free_func(g_free);
    Onnx__OperatorSetIdProto *set =
        arena_new_message(arena, &onnx__operator_set_id_proto__descriptor);
    set->domain = "";
    set->has_version = true;
    set->version = OPERATOR_SET;
    FOR_EACH (const Operation, node, graph->nodes)
        set->version = MAX(set->version, node->version);
    Onnx__ModelProto *model = arena_new_message(arena, &onnx__model_proto__descriptor);
    model->has_ir_version = true;
    model->ir_version = IR_VERSION;
    for (guint i = 0; i < G_N_ELEMENTS(NEXT_IR_FROM); i++)
        model->ir_version += set->version >= NEXT_IR_FROM[i];
    model->producer_name = "passwatch";
    model->n_opset_import = 1;
    model->opset_import = &set;
    model->graph = convert_graph(arena, graph);
    return protobuf_pack(&model->base);
}
