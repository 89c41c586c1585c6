#include "passes/models/tvm.h"

void tvm_add_operator(Model *model, const char *name)
{
    bool is_builtin = g_hash_table_contains(model->operators, name) ||
                      g_strv_contains((const char *const *)model->builtins, name);
    g_autofree char *custom = is_builtin ? NULL : g_strdup_printf("CUSTOM(%s)", name);
    model_add_operator(model, is_builtin ? name : custom, 0);
}

Tensor *tvm_add_input(Model *model, const char *name)
{
    Tensor *input = model_add_tensor(model, name);
    g_ptr_array_add(model->inputs, input);
    return input;
}

Tensor *tvm_add_output(Model *model)
{
    g_autofree char *name = g_strdup_printf("output_%u", model->outputs->len);
    Tensor *output = model_add_tensor(model, name);
    g_ptr_array_add(model->outputs, output);
    return output;
}

void tvm_start_shape(Tensor *tensor)
{
    g_clear_pointer(&tensor->shape, g_array_unref);
    g_strfreev(tensor->symbols);
    tensor->shape = g_array_new(FALSE, FALSE, sizeof(gint64));
    tensor->symbols = g_new0(char *, HIGHEST_TVM_RANK + 1);
}

void tvm_add_dimension(Tensor *tensor, gint64 size, const char *symbol)
{
    if (tensor->shape->len == HIGHEST_TVM_RANK)
        return;
    tensor->symbols[tensor->shape->len] = g_utf8_make_valid(symbol ? symbol : "", -1);
    g_array_append_val(tensor->shape, size);
}

void tvm_set_rank(Tensor *tensor, gint64 rank)
{
    if (rank >= 0)
        tvm_start_shape(tensor);
    for (gint64 i = 0; i < MIN(rank, HIGHEST_TVM_RANK); i++)
        tvm_add_dimension(tensor, -1, NULL);
}
