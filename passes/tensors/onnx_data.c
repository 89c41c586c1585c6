#include "passes/tensors/onnx_data.h"

#include "passes/models/readers.h"
#include "schema/base/files.h"

#include <container.pb-c.h>

enum {
    HOLDS_TENSORS = 1,
    HOLDS_SEQUENCES = 3,
};

/* The field that holds the elements, which may be wider than they are. */
typedef struct {
    const void *start;
    gsize count;
    gsize stride;
} Field;

static Field find_field(const Onnx__TensorProto *proto, const ElementType *type)
{
    if (type->kind == ELEMENT_STRING)
        return (Field){proto->string_data, proto->n_string_data, 0};
    if (proto->has_raw_data)
        return (Field){proto->raw_data.data, proto->raw_data.len / type->width, type->width};
    if (type->kind == ELEMENT_FLOAT && type->width == sizeof(float))
        return (Field){proto->float_data, proto->n_float_data, sizeof(float)};
    if (type->kind == ELEMENT_FLOAT && type->width == sizeof(double))
        return (Field){proto->double_data, proto->n_double_data, sizeof(double)};
    if (type->kind == ELEMENT_UNSIGNED && type->width >= sizeof(guint32))
        return (Field){proto->uint64_data, proto->n_uint64_data, sizeof(guint64)};
    if (type->width == sizeof(gint64))
        return (Field){proto->int64_data, proto->n_int64_data, sizeof(gint64)};
    return (Field){proto->int32_data, proto->n_int32_data, sizeof(gint32)};
}

static bool require_readable(const Onnx__TensorProto *proto, GError **error)
{
    const ElementType *type = element_type_of_onnx(proto->data_type);
    const char *name = onnx_type_name(proto->data_type);
    if (!name)
        return fail(error, ERROR_INPUT, "not an ONNX tensor: it has no type");
    if (!type)
        return fail(error, ERROR_INFRASTRUCTURE, "the type %s is not supported", name);
    double count = 1;
    for (gsize i = 0; i < proto->n_dims; i++)
        count *= (double)proto->dims[i];
    gsize held = find_field(proto, type).count;
    return count == (double)held ||
           fail(error, ERROR_INPUT, "it holds %zu elements, but its shape has %.0f", held, count);
}

static Datum *from_tensor(const Onnx__TensorProto *proto, GError **error)
{
    if (!require_readable(proto, error))
        return NULL;
    const ElementType *type = element_type_of_onnx(proto->data_type);
    Field field = find_field(proto, type);
    Datum *tensor = datum_new_tensor(proto->name, type, proto->dims, (guint)proto->n_dims, error);
    for (gsize i = 0; tensor && i < field.count; i++) {
        if (type->kind != ELEMENT_STRING) {
            memcpy((char *)tensor->elements + i * type->width,
                   (const char *)field.start + i * field.stride, type->width);
        } else if (proto->string_data[i].len) {
            ProtobufCBinaryData text = proto->string_data[i];
            datum_set_string(tensor, i, g_utf8_make_valid((char *)text.data, (gssize)text.len));
        }
    }
    return tensor;
}

static Datum *from_container(const Container *proto, bool is_optional, GError **error)
{
    g_autoptr(Datum) sequence = datum_new_sequence(proto->name);
    for (gsize i = 0; i < proto->n_tensors + proto->n_sequences; i++) {
        Datum *item = i < proto->n_tensors
                          ? from_tensor(proto->tensors[i], error)
                          : from_container(proto->sequences[i - proto->n_tensors], false, error);
        if (!item)
            return NULL;
        g_ptr_array_add(sequence->items, item);
    }
    if (!is_optional)
        return g_steal_pointer(&sequence);
    return sequence->items->len ? g_ptr_array_steal_index(sequence->items, 0)
                                : datum_new_nothing(proto->name);
}

Datum *onnx_data_parse(const char *bytes, gsize size, const Tensor *declared, GError **error)
{
    bool is_container = declared->sequence || declared->optional;
    ProtobufCMessage *message =
        protobuf_unpack(is_container ? &container__descriptor : &onnx__tensor_proto__descriptor,
                        bytes, size, error);
    if (!message) {
        g_prefix_error(error, "truncated or corrupt: ");
        return NULL;
    }
    Datum *datum = is_container ? from_container((Container *)message, declared->optional, error)
                                : from_tensor((Onnx__TensorProto *)message, error);
    protobuf_c_message_free_unpacked(message, NULL);
    if (datum)
        datum_rename(datum, declared->name);
    return datum;
}

static bool read_files(const char *folder, const char *stem, const GPtrArray *declared,
                       GPtrArray *data, GError **error)
{
    for (guint i = 0; i <= declared->len; i++) {
        g_autofree char *path = g_strdup_printf("%s/%s_%u.pb", folder, stem, i);
        bool exists = g_file_test(path, G_FILE_TEST_IS_REGULAR);
        if (exists != (i < declared->len))
            return fail(error, ERROR_INPUT, "%s %s, but the model has %u %s%s", path,
                        exists ? "exists" : "is missing", declared->len, stem,
                        declared->len == 1 ? "" : "s");
        if (!exists)
            break;
        g_autoptr(GBytes) file = files_read(path, error);
        if (!file)
            return false;
        Datum *datum = onnx_data_parse(g_bytes_get_data(file, NULL), g_bytes_get_size(file),
                                       declared->pdata[i], error);
        if (!datum) {
            g_prefix_error(error, "%s: ", path);
            return false;
        }
        g_ptr_array_add(data, datum);
    }
    return true;
}

DataSet *onnx_data_read(const char *folder, const Model *model, GError **error)
{
    g_autofree char *name = g_path_get_basename(folder);
    g_autoptr(GPtrArray) inputs = data_new();
    g_autoptr(DataSet) set = data_set_new(name, inputs);
    g_autofree char *first_output = g_build_filename(folder, "output_0.pb", NULL);
    if (g_file_test(first_output, G_FILE_TEST_EXISTS))
        set->outputs = data_new();
    bool ok = read_files(folder, "input", model->inputs, inputs, error) &&
              (!set->outputs || read_files(folder, "output", model->outputs, set->outputs, error));
    return ok ? g_steal_pointer(&set) : NULL;
}

Onnx__TensorProto *onnx_data_to_tensor(const Datum *tensor, Arena *arena)
{
    Onnx__TensorProto *proto = arena_new_message(arena, &onnx__tensor_proto__descriptor);
    proto->name = tensor->name;
    proto->has_data_type = true;
    proto->data_type = tensor->type->onnx_code;
    proto->n_dims = tensor->shape->len;
    proto->dims = (int64_t *)tensor->shape->data;
    proto->has_raw_data = tensor->type->kind != ELEMENT_STRING;
    proto->raw_data = (ProtobufCBinaryData){tensor->count * tensor->type->width, tensor->elements};
    proto->n_string_data = proto->has_raw_data ? 0 : tensor->count;
    proto->string_data = arena_allocate(arena, proto->n_string_data, sizeof *proto->string_data);
    for (gsize i = 0; i < proto->n_string_data; i++) {
        const char *text = datum_get_string(tensor, i);
        proto->string_data[i] = (ProtobufCBinaryData){strlen(text), (guint8 *)text};
    }
    return proto;
}

static Container *to_container(const Datum *datum, bool is_optional, Arena *arena)
{
    const Datum *const *items = &datum;
    guint count = datum->type || datum->items;
    if (datum->items && !is_optional) {
        items = (const Datum *const *)datum->items->pdata;
        count = datum->items->len;
    }
    Container *proto = arena_new_message(arena, &container__descriptor);
    proto->name = datum->name;
    proto->tensors = arena_allocate(arena, count, sizeof(void *));
    proto->sequences = arena_allocate(arena, count, sizeof(void *));
    for (guint i = 0; i < count; i++) {
        if (items[i]->type)
            proto->tensors[proto->n_tensors++] = onnx_data_to_tensor(items[i], arena);
        else
            proto->sequences[proto->n_sequences++] = to_container(items[i], false, arena);
    }
    proto->has_holds = count > 0 || !is_optional;
    proto->holds = proto->n_sequences ? HOLDS_SEQUENCES : HOLDS_TENSORS;
    return proto;
}

static bool write_files(const char *folder, const char *stem, const GPtrArray *declared,
                        const GPtrArray *data, GError **error)
{
    for (guint i = 0; i < data->len; i++) {
        g_autoptr(GPtrArray) arena = g_ptr_array_new_with_free_func(g_free);
        Datum datum = *(const Datum *)data->pdata[i];
        const Tensor *tensor = i < declared->len ? declared->pdata[i] : NULL;
        bool is_optional = tensor && tensor->optional;
        datum.name = tensor ? tensor->name : datum.name;
        const ProtobufCMessage *message = datum.type && !is_optional
                                              ? &onnx_data_to_tensor(&datum, arena)->base
                                              : &to_container(&datum, is_optional, arena)->base;
        g_autoptr(GBytes) bytes = protobuf_pack(message);
        g_autofree char *path = g_strdup_printf("%s/%s_%u.pb", folder, stem, i);
        if (!files_write(path, g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), error))
            return false;
    }
    return true;
}

bool onnx_data_write(const char *folder, const DataSet *set, const Model *model, GError **error)
{
    return files_make_folder(folder, error) &&
           write_files(folder, "input", model->inputs, set->inputs, error) &&
           (!set->outputs || write_files(folder, "output", model->outputs, set->outputs, error));
}
