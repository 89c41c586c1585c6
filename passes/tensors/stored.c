#include "passes/tensors/stored.h"

#include "passes/tensors/nnpackage.h"
#include "passes/tensors/onnx_data.h"
#include "schema/base/each.h"
#include "schema/base/error.h"

#define USUAL_NAME "model.onnx"
#define DATA_SETS "test_data_set_*"

static int by_number(gconstpointer left, gconstpointer right)
{
    return strverscmp(*(char *const *)left, *(char *const *)right);
}

static GPtrArray *list(const char *folder, const char *pattern, GFileTest kind)
{
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        if (*name != '.' && g_pattern_match_simple(pattern, name) && g_file_test(path, kind))
            g_ptr_array_add(paths, g_steal_pointer(&path));
    }
    g_ptr_array_sort(paths, by_number);
    return paths;
}

static bool holds(const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    return g_file_test(path, G_FILE_TEST_EXISTS);
}

static bool is_nnpackage(const char *path)
{
    return holds(path, NNPACKAGE_MANIFEST) || holds(path, NNPACKAGE_TEST_CASE);
}

bool stored_is_model_folder(const char *path)
{
    g_autoptr(GPtrArray) sets = list(path, DATA_SETS, G_FILE_TEST_IS_DIR);
    return is_nnpackage(path) || sets->len > 0;
}

char *stored_find_model(const char *path, GError **error)
{
    const char *variant = g_strrstr(path, VARIANT_MARK);
    if (variant && !variant[1 + strspn(variant + 1, G_CSET_DIGITS)] &&
        !g_file_test(path, G_FILE_TEST_EXISTS))
        return g_strndup(path, variant - path);
    if (!g_file_test(path, G_FILE_TEST_IS_DIR))
        return g_strdup(path);
    if (is_nnpackage(path))
        return nnpackage_find_model(path, error);
    g_autoptr(GPtrArray) models =
        list(path, holds(path, USUAL_NAME) ? USUAL_NAME : "*.onnx", G_FILE_TEST_IS_REGULAR);
    if (models->len == 1)
        return g_ptr_array_steal_index(models, 0);
    g_set_error(error, PASSWATCH_ERROR, ERROR_INPUT,
                "%s: a model's folder holds " USUAL_NAME ", one other .onnx file, or %s", path,
                NNPACKAGE_MANIFEST);
    return NULL;
}

GPtrArray *stored_find_data(const char *path)
{
    if (nnpackage_has_data(path)) {
        GPtrArray *only = g_ptr_array_new_with_free_func(g_free);
        g_ptr_array_add(only, g_build_filename(path, NNPACKAGE_TEST_CASE, NULL));
        return only;
    }
    g_autofree char *name = g_path_get_basename(path);
    g_autofree char *around = g_path_get_dirname(path);
    return list(g_str_equal(name, USUAL_NAME) ? around : path, DATA_SETS, G_FILE_TEST_IS_DIR);
}

/* HDF5 lacks booleans, and ONNX's older tests hold BFLOAT16 as UINT16. */
static bool stands_for(const ElementType *stored, const ElementType *declared)
{
    return stored->width == declared->width &&
           (declared->kind == ELEMENT_BOOL ||
            (declared->digits == BFLOAT16_DIGITS && stored->kind == ELEMENT_UNSIGNED));
}

/* Gives the data their names and types. */
static bool adopt(GPtrArray *data, const GPtrArray *declared, const char *role, GError **error)
{
    if (data->len != declared->len)
        return fail(error, ERROR_INPUT, "the number of %ss is %u, but the model has %u", role,
                    data->len, declared->len);
    for (guint i = 0; i < data->len; i++) {
        Datum *datum = data->pdata[i];
        const Tensor *tensor = declared->pdata[i];
        const ElementType *type = element_type_named(tensor->type);
        datum_rename(datum, tensor->name);
        if (!datum->type || !tensor->type)
            continue;
        if (!type)
            return fail(error, ERROR_INFRASTRUCTURE, "the type %s is not supported", tensor->type);
        if (stands_for(datum->type, type))
            datum->type = type;
        if (datum->type != type)
            return fail(error, ERROR_INPUT, "the %s \"%s\" is %s, but the model declares %s", role,
                        datum->name, datum->type->name, type->name);
    }
    return true;
}

GPtrArray *stored_read(const char *libexec, const char *path, const Model *model, GError **error)
{
    g_autoptr(GPtrArray) sets = data_sets_new();
    g_autoptr(GPtrArray) folders = stored_find_data(path);
    FOR_EACH (const char, folder, folders) {
        DataSet *set = nnpackage_has_data(path) ? nnpackage_read_data(libexec, path, error)
                                                : onnx_data_read(folder, model, error);
        if (!set)
            return NULL;
        g_ptr_array_add(sets, set);
        if (!adopt(set->inputs, model->inputs, "input", error) ||
            (set->outputs && !adopt(set->outputs, model->outputs, "output", error))) {
            g_prefix_error(error, "%s: ", folder);
            return NULL;
        }
    }
    return g_steal_pointer(&sets);
}

Tolerance stored_tolerance(const Model *model)
{
    return model->format == MODEL_ONNX ? (Tolerance){.relative = 1e-3}
                                       : (Tolerance){.absolute = 1e-3};
}
