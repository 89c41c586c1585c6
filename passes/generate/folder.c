#include "passes/generate/folder.h"

#include "passes/tensors/nnpackage.h"
#include "passes/tensors/onnx_data.h"
#include "schema/base/error.h"
#include "schema/base/files.h"

const char *folder_format_name(ModelFormat format)
{
    static const char *const NAMES[] = {[MODEL_ONNX] = "onnx",
                                        [MODEL_CIRCLE] = "circle",
                                        [MODEL_TFLITE] = "tflite",
                                        [MODEL_RELAX] = "relax",
                                        [MODEL_RELAY] = "relay"};
    return NAMES[format];
}

static char *file_name(ModelFormat format)
{
    return g_strconcat("model.", folder_format_name(format), NULL);
}

static bool write_bytes(const char *path, GBytes *bytes, GError **error)
{
    return files_write(path, g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), error);
}

/* `top` is the file at `path`, or the folder that it is given. */
static bool write_model(const char *top, const char *path, GBytes *bytes, GError **error)
{
    g_autoptr(GBytes) present = files_read(path, NULL);
    if (present && g_bytes_equal(present, bytes))
        return true;
    if (g_file_test(top, G_FILE_TEST_EXISTS))
        return fail(
            error, ERROR_INPUT,
            "%s exists and holds something else; remove it, or choose another folder with -o", top);
    g_autofree char *around = g_path_get_dirname(path);
    return files_make_folder(around, error) && write_bytes(path, bytes, error);
}

static bool write_data(const char *folder, const Model *model, const DataSet *set,
                       const char *libexec, GError **error)
{
    g_autofree char *name = file_name(model->format);
    g_autofree char *data = g_build_filename(
        folder, model->format == MODEL_ONNX ? "test_data_set_0" : NNPACKAGE_TEST_CASE, NULL);
    files_remove_tree(data);
    if (model->format == MODEL_ONNX)
        return onnx_data_write(data, set, model, error);
    return nnpackage_write_manifest(folder, name, folder_format_name(model->format), error) &&
           nnpackage_write_data(libexec, folder, set, error);
}

/* Rules that are there may have been added to. */
static bool write_rules(const char *folder, const char *rules, GError **error)
{
    g_autofree char *path = g_build_filename(folder, "model.rule", NULL);
    return g_file_test(path, G_FILE_TEST_EXISTS) || files_write(path, rules, strlen(rules), error);
}

bool folder_write(const char *folder, GBytes *model, const DataSet *set, const char *rules,
                  const char *libexec, GError **error)
{
    g_autoptr(Model) read =
        model_parse(g_bytes_get_data(model, NULL), g_bytes_get_size(model), error);
    if (!read)
        return false;
    g_autofree char *name = file_name(read->format);
    g_autofree char *path = g_build_filename(folder, name, NULL);
    return write_model(folder, path, model, error) &&
           write_data(folder, read, set, libexec, error) &&
           (!rules || write_rules(folder, rules, error));
}

bool folder_write_text(const char *path, const char *text, GError **error)
{
    g_autoptr(GBytes) bytes = g_bytes_new_static(text, strlen(text));
    return write_model(path, path, bytes, error);
}

GPtrArray *folder_run(const Runner *runner, ModelFormat format, GBytes *model,
                      const GPtrArray *sets, GError **error)
{
    g_autofree char *name = file_name(format);
    g_autofree char *path = g_build_filename(runner->scratch, name, NULL);
    return write_bytes(path, model, error) ? runner_run(runner, path, sets, error) : NULL;
}
