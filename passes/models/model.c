#include "passes/models/readers.h"

const char *model_format_name(ModelFormat format)
{
    static const char *const NAMES[] = {
        [MODEL_CIRCLE] = "Circle", [MODEL_TFLITE] = "TFLite", [MODEL_ONNX] = "ONNX",
        [MODEL_LLVM] = "LLVM IR",  [MODEL_MLIR] = "MLIR",     [MODEL_RELAX] = "Relax",
        [MODEL_RELAY] = "Relay"};
    return NAMES[format];
}

bool model_is_graph(const Model *model)
{
    return model->format <= MODEL_ONNX;
}

static void operator_free(gpointer data)
{
    g_free(((Operator *)data)->name);
    g_free(data);
}

static void tensor_free(gpointer data)
{
    Tensor *tensor = data;
    g_free(tensor->name);
    g_clear_pointer(&tensor->shape, g_array_unref);
    g_clear_pointer(&tensor->item_shape, g_array_unref);
    g_strfreev(tensor->symbols);
    g_free(tensor);
}

static void node_free(gpointer data)
{
    g_ptr_array_unref(((Node *)data)->operands);
    g_free(data);
}

Model *model_new(ModelFormat format)
{
    Model *model = g_new0(Model, 1);
    model->format = format;
    model->operators = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, operator_free);
    model->weight_files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    model->scalars = g_array_new(FALSE, FALSE, sizeof(float));
    model->inputs = g_ptr_array_new();
    model->outputs = g_ptr_array_new();
    model->nodes = g_ptr_array_new_with_free_func(node_free);
    if (format != MODEL_LLVM && format != MODEL_MLIR)
        model->tensors = g_ptr_array_new_with_free_func(tensor_free);
    return model;
}

void model_free(Model *model)
{
    g_hash_table_unref(model->operators);
    g_clear_pointer(&model->tensors, g_ptr_array_unref);
    g_ptr_array_unref(model->inputs);
    g_ptr_array_unref(model->outputs);
    g_ptr_array_unref(model->nodes);
    g_hash_table_unref(model->weight_files);
    g_array_unref(model->scalars);
    g_strfreev(model->builtins);
    g_free(model->gap);
    g_free(model);
}

const Operator *model_add_operator(Model *model, const char *name, gint64 version)
{
    g_autofree char *valid = g_utf8_make_valid(name, -1);
    Operator *entry = g_hash_table_lookup(model->operators, valid);
    if (!entry) {
        entry = g_new(Operator, 1);
        *entry = (Operator){g_steal_pointer(&valid), 0, version};
        g_hash_table_insert(model->operators, entry->name, entry);
    }
    entry->count++;
    entry->version = MAX(entry->version, version);
    return entry;
}

Node *model_add_node(Model *model, const char *name, gint64 version)
{
    Node *node = g_new(Node, 1);
    *node = (Node){model_add_operator(model, name, version), g_ptr_array_new(), NULL, 0};
    g_ptr_array_add(model->nodes, node);
    return node;
}

Tensor *model_add_tensor(Model *model, const char *name)
{
    Tensor *tensor = g_new0(Tensor, 1);
    tensor->name = g_utf8_make_valid(name, -1);
    g_ptr_array_add(model->tensors, tensor);
    return tensor;
}

char *shape_text(const gint64 *shape, guint rank)
{
    GString *text = g_string_new("[");
    for (guint i = 0; i < rank; i++)
        g_string_append_printf(text, "%s%" G_GINT64_FORMAT, i ? "," : "", shape[i]);
    return g_string_free(g_string_append_c(text, ']'), FALSE);
}
