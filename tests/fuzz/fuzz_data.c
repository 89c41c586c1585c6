/* Any bytes give a datum that equals its copy, or an error in valid UTF-8. */
#include "passes/tensors/compare.h"
#include "passes/tensors/npy.h"
#include "passes/tensors/onnx_data.h"

static void examine(Datum *datum, GError **error)
{
    g_assert_true(datum ? !*error : g_utf8_validate((*error)->message, -1, NULL));
    g_clear_error(error);
    if (!datum)
        return;
    g_autoptr(GPtrArray) one = data_new();
    g_autoptr(GPtrArray) other = data_new();
    g_ptr_array_add(one, datum);
    g_ptr_array_add(other, datum_copy(datum));
    g_assert_null(compare_outputs(&(Allowance){0}, one, other));
}

int LLVMFuzzerTestOneInput(const guint8 *data, size_t size)
{
    const char *bytes = (const char *)data;
    GError *error = NULL;
    examine(npy_parse(bytes, size, &error), &error);
    const Tensor forms[] = {{0}, {.sequence = true}, {.optional = true}};
    for (guint i = 0; i < G_N_ELEMENTS(forms); i++)
        examine(onnx_data_parse(bytes, size, &forms[i], &error), &error);
    return 0;
}
