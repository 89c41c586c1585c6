#include "passes/generate/cut.h"

#include "passes/generate/cutting.h"
#include "passes/generate/operators.h"
#include "passes/tensors/stored.h"
#include "schema/base/each.h"
#include "schema/base/error.h"
#include "schema/base/files.h"

static bool require_operator(const Model *model, const char *path, const char *name, GError **error)
{
    FOR_EACH (const Node, node, model->nodes)
        if (recipe_names_match(node->applies->name, name))
            return true;
    return fail(error, ERROR_INPUT, "%s has no operator \"%s\"", path, name);
}

bool cut_model(const CutOrder *order, GPtrArray *written, GPtrArray *left_out, GError **error)
{
    g_autofree char *file = stored_find_model(order->path, error);
    g_autoptr(Model) model = file ? model_read(file, error) : NULL;
    g_autoptr(GBytes) bytes = model ? files_read(file, error) : NULL;
    if (!bytes)
        return false;
    if (!model_is_graph(model))
        return fail(error, ERROR_INPUT, "%s is %s; only ONNX, Circle and TFLite can be cut", file,
                    model_format_name(model->format));
    for (const char *const *name = order->operators; *name; name++)
        if (!require_operator(model, file, *name, error))
            return false;
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) counts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Cutting cutting = {order, file, bytes, model, seen, counts, written, .left_out = left_out};
    return (model->format == MODEL_ONNX ? cut_onnx : cut_circle)(&cutting, error);
}

bool cut_apart(const CutOrder *order, UseParts *use, gpointer data, GError **error)
{
    g_autofree char *file = stored_find_model(order->path, error);
    g_autoptr(Model) model = file ? model_read(file, error) : NULL;
    g_autoptr(GBytes) bytes = model ? files_read(file, error) : NULL;
    Cutting cutting = {order, file, bytes, .model = model, .use = use, .data = data};
    return bytes && (model->format == MODEL_ONNX ? cut_onnx : cut_circle)(&cutting, error);
}
