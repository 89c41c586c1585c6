/* Tells a model's format by its content, and hands it to that reader. */
#include "passes/models/readers.h"
#include "schema/base/files.h"

/* Protocol buffers end here. Circle and TFLite weights may lie beyond, and are never touched. */
#define LARGEST_MODEL_GIB 2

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

static bool holds(const char *bytes, gsize size, const char *text)
{
    return memmem(bytes, size, text, strlen(text));
}

static bool is_json(const char *bytes, gsize size)
{
    while (size > 0 && g_ascii_isspace(*bytes))
        bytes++, size--;
    return size > 0 && *bytes == '{';
}

static bool tvm_recognise(const char *bytes, gsize size, ModelFormat *format)
{
    bool is_saved = is_json(bytes, size);
    bool is_relay = holds(bytes, size, is_saved ? "\"relay.Function\"" : "#[version");
    *format = is_relay ? MODEL_RELAY : MODEL_RELAX;
    return is_relay || holds(bytes, size, is_saved ? "IRModule\"" : ".ir_module");
}

static bool tvm_read(Model *model, const char *bytes, gsize size, GError **error)
{
    return (is_json(bytes, size) ? tvm_json_read : tvm_text_read)(model, bytes, size, error);
}

static const struct {
    const char *builtins;
    bool (*read)(Model *model, const char *bytes, gsize size, GError **error);
} FORMATS[] = {
    [MODEL_CIRCLE] = {CIRCLE_OPERATORS, circle_read},
    [MODEL_TFLITE] = {CIRCLE_OPERATORS, circle_read},
    [MODEL_ONNX] = {ONNX_OPERATORS, onnx_read},
    [MODEL_LLVM] = {LLVM_OPERATORS, llvm_read},
    [MODEL_MLIR] = {NULL, ir_read},
    [MODEL_RELAX] = {RELAX_OPERATORS, tvm_read},
    [MODEL_RELAY] = {RELAY_OPERATORS, tvm_read},
};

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
        return fail(error, ERROR_INPUT, "%s is not text", model_format_name(format));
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
    g_autoptr(Model) model = model_new(format);
    if (FORMATS[format].builtins)
        model->builtins = g_strsplit(FORMATS[format].builtins, " ", 0);
    if (FORMATS[format].read(model, bytes, size, error))
        return g_steal_pointer(&model);
    g_prefix_error(error, "truncated or corrupt %s model: ", model_format_name(format));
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
