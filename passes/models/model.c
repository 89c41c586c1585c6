#include "passes/models/readers.h"
#include "schema/files.h"

/* Protocol buffers end here. Circle and TFLite weights may lie beyond, and are never touched. */
#define LARGEST_MODEL_GIB 2

static bool llvm_read(Model *model, const char *bytes, gsize size, GError **error);

static const struct {
    const char *name;
    const char *builtins;
    bool (*read)(Model *model, const char *bytes, gsize size, GError **error);
} FORMATS[] = {
    [MODEL_CIRCLE] = {"Circle", CIRCLE_OPERATORS, circle_read},
    [MODEL_TFLITE] = {"TFLite", CIRCLE_OPERATORS, circle_read},
    [MODEL_ONNX] = {"ONNX", ONNX_OPERATORS, onnx_read},
    [MODEL_LLVM] = {"LLVM IR", LLVM_OPERATORS, llvm_read},
    [MODEL_MLIR] = {"MLIR", NULL, ir_read},
    [MODEL_RELAX] = {"Relax", RELAX_OPERATORS, tvm_read},
    [MODEL_RELAY] = {"Relay", RELAY_OPERATORS, tvm_read},
};

const char *model_format_name(ModelFormat format)
{
    return FORMATS[format].name;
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

static bool has_mark(const char *bytes, gsize size, gsize at, const char *mark)
{
    return size >= at + strlen(mark) && memcmp(bytes + at, mark, strlen(mark)) == 0;
}

static bool is_bitcode(const char *bytes, gsize size)
{
    return has_mark(bytes, size, 0, "BC\xC0\xDE") || has_mark(bytes, size, 0, "\xDE\xC0\x17\x0B");
}

static bool llvm_read(Model *model, const char *bytes, gsize size, GError **error)
{
    return (is_bitcode(bytes, size) ? bitcode_read : ir_read)(model, bytes, size, error);
}

static bool recognise_binary(const char *bytes, gsize size, ModelFormat *format)
{
    if (has_mark(bytes, size, 4, "CIR0"))
        *format = MODEL_CIRCLE;
    else if (has_mark(bytes, size, 4, "TFL3"))
        *format = MODEL_TFLITE;
    else if (has_mark(bytes, size, 0, "\x08")) /* ONNX has no mark; this is field 1, ir_version */
        *format = MODEL_ONNX;
    else if (is_bitcode(bytes, size))
        *format = MODEL_LLVM;
    else
        return false;
    return true;
}

static bool require_size(gsize size, GError **error)
{
    return size < (gsize)LARGEST_MODEL_GIB << 30 ||
           fail(error, ERROR_INPUT, "larger than the limit of %d GiB", LARGEST_MODEL_GIB);
}

bool model_require_text(const char *bytes, gsize size, GError **error)
{
    ModelFormat format;
    if (is_bitcode(bytes, size))
        return fail(error, ERROR_INPUT, "LLVM bitcode has no lines; emit text with -S");
    if (has_mark(bytes, size, 0, "ML\xEFR"))
        return fail(error, ERROR_INPUT,
                    "MLIR bytecode cannot be read; emit text by leaving out --emit-bytecode");
    if (recognise_binary(bytes, size, &format))
        return fail(error, ERROR_INPUT, "%s is not text", FORMATS[format].name);
    if (!require_size(size, error))
        return false;
    if (size > 0 && memchr(bytes, 0, size))
        return fail(error, ERROR_INPUT, "neither text nor a Circle, TFLite, ONNX or bitcode model");
    return size == 0 || memchr(bytes, '\n', size) || !memchr(bytes, '\r', size) ||
           fail(error, ERROR_INPUT, "its lines end in a carriage return alone; end them with LF");
}

static bool recognise(const char *bytes, gsize size, ModelFormat *format, GError **error)
{
    if (size == 0)
        return fail(error, ERROR_INPUT, "the file is empty");
    if (recognise_binary(bytes, size, format))
        return *format != MODEL_ONNX || require_size(size, error);
    if (!model_require_text(bytes, size, error))
        return false;
    return ir_recognise(bytes, size, format) || tvm_recognise(bytes, size, format) ||
           fail(error, ERROR_INPUT,
                "not a Circle, TFLite, ONNX, LLVM IR, MLIR, Relax or Relay model; "
                "a rule can still use line_count");
}

Model *model_parse(const char *bytes, gsize size, GError **error)
{
    ModelFormat format;
    if (!recognise(bytes, size, &format, error))
        return NULL;
    g_autoptr(Model) model = g_new0(Model, 1);
    model->format = format;
    model->operators = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, operator_free);
    model->weight_files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    model->scalars = g_array_new(FALSE, FALSE, sizeof(float));
    model->inputs = g_ptr_array_new();
    model->outputs = g_ptr_array_new();
    model->nodes = g_ptr_array_new_with_free_func(node_free);
    if (format != MODEL_LLVM && format != MODEL_MLIR)
        model->tensors = g_ptr_array_new_with_free_func(tensor_free);
    if (FORMATS[format].builtins)
        model->builtins = g_strsplit(FORMATS[format].builtins, " ", 0);
    if (FORMATS[format].read(model, bytes, size, error))
        return g_steal_pointer(&model);
    g_prefix_error(error, "truncated or corrupt %s model: ", FORMATS[format].name);
    return NULL;
}

Model *model_read(const char *path, GError **error)
{
    g_autoptr(GBytes) file = files_map(path, error);
    Model *model =
        file ? model_parse(g_bytes_get_data(file, NULL), g_bytes_get_size(file), error) : NULL;
    if (!model)
        g_prefix_error(error, "%s: ", path);
    return model;
}

char *shape_text(const gint64 *shape, guint rank)
{
    GString *text = g_string_new("[");
    for (guint i = 0; i < rank; i++)
        g_string_append_printf(text, "%s%" G_GINT64_FORMAT, i ? "," : "", shape[i]);
    return g_string_free(g_string_append_c(text, ']'), FALSE);
}
