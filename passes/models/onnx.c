#include "passes/models/protobuf.h"
#include "passes/models/readers.h"

#include <onnx.pb-c.h>

/* A graph or a function's body. A subgraph sees the tensors around it. */
typedef struct Scope {
    Model *model;
    GHashTable *builtins; /* a set of names */
    GHashTable *versions; /* domain to Onnx__OperatorSetIdProto */
    GHashTable *tensors;  /* name to Tensor */
    const struct Scope *outer;
} Scope;

static bool read_graph(const Scope *outer, const Onnx__GraphProto *graph, GError **error);

static char *or_empty(char *text)
{
    return text ? text : "";
}

static char *domain_name(char *domain)
{
    return domain && *domain ? domain : "ai.onnx";
}

static GHashTable *index_versions(Onnx__OperatorSetIdProto **sets, gsize count)
{
    GHashTable *versions = g_hash_table_new(g_str_hash, g_str_equal);
    for (gsize i = 0; i < count; i++)
        g_hash_table_insert(versions, domain_name(sets[i]->domain), sets[i]);
    return versions;
}

static Tensor *define(const Scope *scope, char *name)
{
    Tensor *tensor = g_hash_table_lookup(scope->tensors, or_empty(name));
    if (!tensor) {
        tensor = model_add_tensor(scope->model, or_empty(name));
        g_hash_table_insert(scope->tensors, or_empty(name), tensor);
    }
    return tensor;
}

static Tensor *find(const Scope *scope, char *name)
{
    Tensor *tensor = NULL;
    for (; scope && !tensor; scope = scope->outer)
        tensor = g_hash_table_lookup(scope->tensors, or_empty(name));
    return tensor;
}

static bool require_defined(const Scope *scope, char *name, GError **error)
{
    if (!name || !*name || find(scope, name))
        return true;
    g_autofree char *valid = g_utf8_make_valid(name, -1);
    return fail(error, ERROR_INPUT, "nothing produces the tensor \"%s\"", valid);
}

static GArray *reset_shape(Tensor *tensor)
{
    g_clear_pointer(&tensor->shape, g_array_unref);
    tensor->shape = g_array_new(FALSE, FALSE, sizeof(gint64));
    return tensor->shape;
}

static void set_constant(Tensor *tensor, int type, const int64_t *dimensions, gsize rank)
{
    tensor->constant = true;
    tensor->type = onnx_type_name(type);
    g_array_append_vals(reset_shape(tensor), dimensions, (guint)rank);
}

static void note_weight_file(Model *model, const Onnx__TensorProto *value)
{
    for (gsize i = 0; value && i < value->n_external_data; i++)
        if (g_strcmp0(value->external_data[i]->key, "location") == 0)
            g_hash_table_add(model->weight_files,
                             g_utf8_make_valid(or_empty(value->external_data[i]->value), -1));
}

static void note_scalar(Model *model, const Onnx__TensorProto *value)
{
    if (!value || value->data_type != ONNX__TENSOR_PROTO__DATA_TYPE__FLOAT)
        return;
    if (value->n_float_data == 1)
        g_array_append_vals(model->scalars, value->float_data, 1);
    else if (value->has_raw_data && value->raw_data.len == sizeof(float))
        g_array_append_vals(model->scalars, value->raw_data.data, 1);
}

static void set_sparse_constant(Tensor *tensor, const Onnx__SparseTensorProto *sparse)
{
    set_constant(tensor, sparse->values->data_type, sparse->dims, sparse->n_dims);
}

static void read_constant_node(Tensor *tensor, const Onnx__AttributeProto *value)
{
    int64_t length = (int64_t)(value->n_floats + value->n_ints + value->n_strings);
    int type = value->has_f || value->n_floats    ? ONNX__TENSOR_PROTO__DATA_TYPE__FLOAT
               : value->has_s || value->n_strings ? ONNX__TENSOR_PROTO__DATA_TYPE__STRING
                                                  : ONNX__TENSOR_PROTO__DATA_TYPE__INT64;
    if (value->t)
        set_constant(tensor, value->t->data_type, value->t->dims, value->t->n_dims);
    else if (value->sparse_tensor && value->sparse_tensor->values)
        set_sparse_constant(tensor, value->sparse_tensor);
    else if (!value->ref_attr_name)
        set_constant(tensor, type, &length, !value->has_f && !value->has_i && !value->has_s);
}

static GArray *read_shape(const Onnx__TensorShapeProto *shape, GStrv *symbols)
{
    GArray *dimensions = g_array_new(FALSE, FALSE, sizeof(gint64));
    g_strfreev(*symbols);
    *symbols = g_new0(char *, shape->n_dim + 1);
    for (gsize d = 0; d < shape->n_dim; d++) {
        const Onnx__TensorShapeProto__Dimension *dimension = shape->dim[d];
        bool fixed = dimension->value_case == ONNX__TENSOR_SHAPE_PROTO__DIMENSION__VALUE_DIM_VALUE;
        bool named = dimension->value_case == ONNX__TENSOR_SHAPE_PROTO__DIMENSION__VALUE_DIM_PARAM;
        gint64 size = fixed ? dimension->dim_value : -1;
        g_array_append_val(dimensions, size);
        (*symbols)[d] = g_utf8_make_valid(named ? dimension->dim_param : "", -1);
    }
    return dimensions;
}

static void read_type(Tensor *tensor, const Onnx__TypeProto *type)
{
    tensor->optional = type && type->value_case == ONNX__TYPE_PROTO__VALUE_OPTIONAL_TYPE;
    if (tensor->optional)
        type = type->optional_type->elem_type;
    tensor->sequence = type && type->value_case == ONNX__TYPE_PROTO__VALUE_SEQUENCE_TYPE;
    if (tensor->sequence)
        type = type->sequence_type->elem_type;
    if (!type || type->value_case != ONNX__TYPE_PROTO__VALUE_TENSOR_TYPE)
        return;
    bool wrapped = tensor->optional || tensor->sequence;
    *(wrapped ? &tensor->item_type : &tensor->type) = onnx_type_name(type->tensor_type->elem_type);
    if (type->tensor_type->shape) {
        GArray **shape = wrapped ? &tensor->item_shape : &tensor->shape;
        g_clear_pointer(shape, g_array_unref);
        *shape = read_shape(type->tensor_type->shape, &tensor->symbols);
    }
}

/* A constant's own type and shape outrank what the graph declares. */
static void describe(const Scope *scope, Onnx__ValueInfoProto **values, gsize count)
{
    for (gsize i = 0; i < count; i++) {
        Tensor *tensor = g_hash_table_lookup(scope->tensors, or_empty(values[i]->name));
        if (tensor && !tensor->constant && values[i]->type)
            read_type(tensor, values[i]->type);
    }
}

static void list_signature(const Scope *scope, const Onnx__GraphProto *graph)
{
    for (gsize i = 0; i < graph->n_input; i++) {
        Tensor *input = find(scope, graph->input[i]->name);
        if (!input->constant)
            g_ptr_array_add(scope->model->inputs, input);
    }
    for (gsize i = 0; i < graph->n_output; i++)
        g_ptr_array_add(scope->model->outputs, define(scope, graph->output[i]->name));
}

static void connect(const Scope *scope, const Onnx__NodeProto *proto, Node *node)
{
    for (gsize i = 0; i < proto->n_input; i++)
        g_ptr_array_add(node->operands, *proto->input[i] ? find(scope, proto->input[i]) : NULL);
    node->result = proto->n_output ? find(scope, proto->output[0]) : NULL;
    for (gsize i = 0; i < proto->n_attribute; i++)
        if (g_strcmp0(proto->attribute[i]->name, "axis") == 0)
            node->axis = proto->attribute[i]->i;
}

static bool count_node(const Scope *scope, const Onnx__NodeProto *node, GError **error)
{
    const char *domain = domain_name(node->domain);
    const Onnx__OperatorSetIdProto *set = g_hash_table_lookup(scope->versions, domain);
    if (!set || !*or_empty(node->op_type))
        return fail(error, ERROR_INPUT, "a node lacks its operator or its operator set");
    bool builtin = g_str_has_prefix(domain, "ai.onnx") &&
                   g_hash_table_contains(scope->builtins, node->op_type);
    g_autofree char *custom = builtin ? NULL : g_strdup_printf("CUSTOM(%s)", node->op_type);
    connect(scope, node,
            model_add_node(scope->model, builtin ? node->op_type : custom, set->version));
    if (g_str_equal(node->op_type, "Conv") || g_str_equal(node->op_type, "FusedConv")) {
        const Tensor *weights = node->n_input > 1 ? find(scope, node->input[1]) : NULL;
        scope->model->computed_weights += !weights || !weights->constant;
    }
    return true;
}

static bool read_node(const Scope *scope, const Onnx__NodeProto *node, GError **error)
{
    bool ok = count_node(scope, node, error);
    for (gsize i = 0; ok && i < node->n_input; i++)
        ok = require_defined(scope, node->input[i], error);
    for (gsize i = 0; ok && i < node->n_attribute; i++) {
        const Onnx__AttributeProto *attribute = node->attribute[i];
        note_weight_file(scope->model, attribute->t);
        note_scalar(scope->model, attribute->t);
        if (attribute->has_f)
            g_array_append_val(scope->model->scalars, attribute->f);
        ok = !attribute->g || read_graph(scope, attribute->g, error);
        for (gsize g = 0; ok && g < attribute->n_graphs; g++)
            ok = read_graph(scope, attribute->graphs[g], error);
    }
    return ok;
}

static bool read_nodes(const Scope *scope, Onnx__NodeProto **nodes, gsize count, GError **error)
{
    /* Outputs come first, since runtimes take nodes in any order. */
    for (gsize i = 0; i < count; i++)
        for (gsize o = 0; o < nodes[i]->n_output; o++) {
            Tensor *tensor = define(scope, nodes[i]->output[o]);
            if (g_strcmp0(nodes[i]->op_type, "Constant") == 0 && nodes[i]->n_output == 1 &&
                nodes[i]->n_attribute == 1)
                read_constant_node(tensor, nodes[i]->attribute[0]);
        }
    for (gsize i = 0; i < count; i++)
        if (!read_node(scope, nodes[i], error))
            return false;
    return true;
}

static bool read_graph(const Scope *outer, const Onnx__GraphProto *graph, GError **error)
{
    g_autoptr(GHashTable) tensors = g_hash_table_new(g_str_hash, g_str_equal);
    Scope scope = {outer->model, outer->builtins, outer->versions, tensors,
                   outer->tensors ? outer : NULL};
    for (gsize i = 0; i < graph->n_input; i++)
        define(&scope, graph->input[i]->name);
    for (gsize i = 0; i < graph->n_initializer; i++) {
        const Onnx__TensorProto *value = graph->initializer[i];
        note_weight_file(scope.model, value);
        note_scalar(scope.model, value);
        set_constant(define(&scope, value->name), value->data_type, value->dims, value->n_dims);
    }
    for (gsize i = 0; i < graph->n_sparse_initializer; i++) {
        const Onnx__SparseTensorProto *sparse = graph->sparse_initializer[i];
        if (sparse->values)
            set_sparse_constant(define(&scope, sparse->values->name), sparse);
    }
    bool ok = read_nodes(&scope, graph->node, graph->n_node, error);
    for (gsize i = 0; ok && i < graph->n_output; i++)
        ok = require_defined(&scope, graph->output[i]->name, error);
    describe(&scope, graph->value_info, graph->n_value_info);
    describe(&scope, graph->input, graph->n_input);
    describe(&scope, graph->output, graph->n_output);
    if (ok && !outer->tensors)
        list_signature(&scope, graph);
    return ok;
}

static bool read_function(const Scope *file, const Onnx__FunctionProto *function, GError **error)
{
    g_autoptr(GHashTable) tensors = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) versions =
        index_versions(function->opset_import, function->n_opset_import);
    Scope scope = {file->model, file->builtins, versions, tensors, NULL};
    for (gsize i = 0; i < function->n_input; i++)
        define(&scope, function->input[i]);
    return read_nodes(&scope, function->node, function->n_node, error);
}

static bool read_model(Model *model, const Onnx__ModelProto *proto, GError **error)
{
    if (!proto->graph || proto->n_opset_import == 0)
        return fail(error, ERROR_INPUT, "it has no %s", proto->graph ? "operator set" : "graph");
    g_autoptr(GHashTable) builtins = g_hash_table_new(g_str_hash, g_str_equal);
    for (char **name = model->builtins; *name; name++)
        g_hash_table_add(builtins, *name);
    g_autoptr(GHashTable) versions = index_versions(proto->opset_import, proto->n_opset_import);
    Scope file = {.model = model, .builtins = builtins, .versions = versions};
    bool ok = read_graph(&file, proto->graph, error);
    for (gsize i = 0; ok && i < proto->n_functions; i++)
        ok = read_function(&file, proto->functions[i], error);
    return ok;
}

bool onnx_read(Model *model, const char *bytes, gsize size, GError **error)
{
    ProtobufCMessage *message = protobuf_unpack(&onnx__model_proto__descriptor, bytes, size, error);
    bool ok = message && read_model(model, (const Onnx__ModelProto *)message, error);
    protobuf_c_message_free_unpacked(message, NULL);
    return ok;
}
