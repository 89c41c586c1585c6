/* Any bytes give a model or an error, in valid UTF-8. */
#include "passes/models/model.h"
#include "schema/base/each.h"
#include "schema/base/error.h"

int LLVMFuzzerTestOneInput(const guint8 *bytes, size_t size)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Model) model = model_parse((const char *)bytes, size, &error);
    if (!model) {
        g_assert_true(error_is(error, ERROR_INPUT) && g_utf8_validate(error->message, -1, NULL));
        return 0;
    }
    g_assert_no_error(error);
    if (model->tensors)
        FOR_EACH (const Tensor, tensor, model->tensors)
            g_assert_true(g_utf8_validate(tensor->name, -1, NULL));
    return 0;
}
