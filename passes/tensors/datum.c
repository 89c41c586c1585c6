#include "passes/tensors/datum.h"

#include "passes/models/model.h"
#include "schema/base/error.h"

#include <math.h>

G_STATIC_ASSERT(G_BYTE_ORDER == G_LITTLE_ENDIAN); /* as are ONNX's and NumPy's files */

static const ElementType TYPES[] = {
    {"FLOAT32", 1, ELEMENT_FLOAT, 4, 24},
    {"UINT8", 2, ELEMENT_UNSIGNED, 1, 0},
    {"INT8", 3, ELEMENT_SIGNED, 1, 0},
    {"UINT16", 4, ELEMENT_UNSIGNED, 2, 0},
    {"INT16", 5, ELEMENT_SIGNED, 2, 0},
    {"INT32", 6, ELEMENT_SIGNED, 4, 0},
    {"INT64", 7, ELEMENT_SIGNED, 8, 0},
    {"STRING", 8, ELEMENT_STRING, sizeof(char *), 0},
    {"BOOL", 9, ELEMENT_BOOL, 1, 0},
    {"FLOAT16", 10, ELEMENT_FLOAT, 2, 11},
    {"FLOAT64", 11, ELEMENT_FLOAT, 8, 53},
    {"UINT32", 12, ELEMENT_UNSIGNED, 4, 0},
    {"UINT64", 13, ELEMENT_UNSIGNED, 8, 0},
    {"BFLOAT16", 16, ELEMENT_FLOAT, 2, BFLOAT16_DIGITS},
    {0},
};

const ElementType *element_type_named(const char *name)
{
    for (const ElementType *type = TYPES; type->name; type++)
        if (g_strcmp0(type->name, name) == 0)
            return type;
    return NULL;
}

const ElementType *element_type_of_onnx(int code)
{
    for (const ElementType *type = TYPES; type->name; type++)
        if (type->onnx_code == code)
            return type;
    return NULL;
}

const ElementType *element_type_of(ElementKind kind, guint width)
{
    for (const ElementType *type = TYPES; type->name; type++)
        if (type->kind == kind && (type->width == width || kind == ELEMENT_STRING))
            return type;
    return NULL;
}

Datum *datum_new_nothing(const char *name)
{
    Datum *datum = g_new0(Datum, 1);
    datum_rename(datum, name);
    datum->shape = g_array_new(FALSE, FALSE, sizeof(gint64));
    return datum;
}

Datum *datum_new_sequence(const char *name)
{
    Datum *datum = datum_new_nothing(name);
    datum->items = data_new();
    return datum;
}

Datum *datum_new_tensor(const char *name, const ElementType *type, const gint64 *shape, guint rank,
                        GError **error)
{
    double count = 1;
    bool is_negative = false;
    for (guint i = 0; i < rank; i++) {
        count *= (double)shape[i];
        is_negative |= shape[i] < 0;
    }
    if (is_negative || !(count <= (double)LARGEST_TENSOR_ELEMENTS)) {
        g_set_error(error, PASSWATCH_ERROR, ERROR_INPUT,
                    "a tensor has a negative dimension, or more than %" G_GINT64_FORMAT " elements",
                    LARGEST_TENSOR_ELEMENTS);
        return NULL;
    }
    Datum *datum = datum_new_nothing(name);
    g_array_append_vals(datum->shape, shape, rank);
    datum->type = type;
    datum->count = (gsize)count;
    datum->elements = g_malloc0_n(datum->count + 1, type->width);
    return datum;
}

Datum *datum_copy(const Datum *datum)
{
    if (!datum->type) {
        Datum *copy = (datum->items ? datum_new_sequence : datum_new_nothing)(datum->name);
        for (guint i = 0; datum->items && i < datum->items->len; i++)
            g_ptr_array_add(copy->items, datum_copy(datum->items->pdata[i]));
        return copy;
    }
    Datum *copy = datum_new_tensor(datum->name, datum->type, (const gint64 *)datum->shape->data,
                                   datum->shape->len, NULL);
    if (datum->type->kind != ELEMENT_STRING)
        memcpy(copy->elements, datum->elements, datum->count * datum->type->width);
    else
        for (gsize i = 0; i < datum->count; i++)
            datum_set_string(copy, i, g_strdup(datum_get_string(datum, i)));
    return copy;
}

void datum_free(Datum *datum)
{
    for (gsize i = 0; i < datum->count && datum->type->kind == ELEMENT_STRING; i++)
        datum_set_string(datum, i, NULL);
    g_free(datum->name);
    g_array_unref(datum->shape);
    g_free(datum->elements);
    g_clear_pointer(&datum->items, g_ptr_array_unref);
    g_free(datum);
}

void datum_rename(Datum *datum, const char *name)
{
    g_free(datum->name);
    datum->name = g_utf8_make_valid(name ? name : "", -1);
}

/* IEEE 754 half precision: a sign, 5 bits of exponent and 10 of fraction. */
enum {
    HALF_SIGN = 0x8000,
    HALF_INFINITY = 0x7C00,
    HALF_ONE = 0x400, /* the implied bit, and so one step of the exponent */
    HALF_LEAST_EXPONENT = -24,
};

static double from_half(guint bits)
{
    int exponent = (int)(bits & HALF_INFINITY) / HALF_ONE;
    guint fraction = bits % HALF_ONE;
    double size = exponent ? ldexp(HALF_ONE + fraction, HALF_LEAST_EXPONENT + exponent - 1)
                           : ldexp(fraction, HALF_LEAST_EXPONENT);
    if ((bits & HALF_INFINITY) == HALF_INFINITY)
        size = fraction ? NAN : INFINITY;
    return bits & HALF_SIGN ? -size : size;
}

static guint16 to_half(double value)
{
    if (isnan(value))
        return HALF_INFINITY + HALF_ONE / 2;
    double size = MIN(fabs(value), 1 << 16);
    int step = size > 0 ? MAX(ilogb(size) - 10, HALF_LEAST_EXPONENT) : HALF_LEAST_EXPONENT;
    int bits = (step - HALF_LEAST_EXPONENT) * HALF_ONE + (int)rint(ldexp(size, -step));
    return (guint16)(bits | (signbit(value) ? HALF_SIGN : 0));
}

/* BFLOAT16 is the upper half of a FLOAT32. */
typedef union {
    float value;
    guint32 bits;
} Single;

static double from_brain(guint bits)
{
    return (Single){.bits = bits << 16}.value;
}

static guint16 to_brain(double value)
{
    guint32 bits = (Single){.value = isnan(value) ? NAN : (float)value}.bits;
    return (guint16)((bits + 0x7FFF + (bits >> 16) % 2) >> 16);
}

static bool is_brain(const ElementType *type)
{
    return type->digits == BFLOAT16_DIGITS;
}

double datum_get(const Datum *tensor, gsize index)
{
    guint width = tensor->type->width;
    if (tensor->type->kind == ELEMENT_FLOAT)
        return width == 4   ? ((const float *)tensor->elements)[index]
               : width == 8 ? ((const double *)tensor->elements)[index]
                            : (is_brain(tensor->type) ? from_brain : from_half)(
                                  ((const guint16 *)tensor->elements)[index]);
    guint64 bits = 0;
    memcpy(&bits, (const char *)tensor->elements + index * width, width);
    guint spare = 64 - 8 * width;
    if (tensor->type->kind == ELEMENT_SIGNED)
        return (double)((gint64)(bits << spare) >> spare);
    return tensor->type->kind == ELEMENT_BOOL ? bits != 0 : (double)bits;
}

static guint64 to_integer(const ElementType *type, double value)
{
    if (type->kind == ELEMENT_BOOL)
        return value != 0;
    bool is_signed = type->kind == ELEMENT_SIGNED;
    double beyond = ldexp(1, (int)(8 * type->width) - is_signed);
    double fitting = fmin(fmax(value, is_signed ? -beyond : 0), nextafter(beyond, 0));
    return is_signed ? (guint64)(gint64)fitting : (guint64)fitting;
}

void datum_set_bits(Datum *tensor, gsize index, guint64 bits)
{
    guint width = tensor->type->width;
    memcpy((char *)tensor->elements + index * width, &bits, width);
}

void datum_set(Datum *tensor, gsize index, double value)
{
    guint width = tensor->type->width;
    if (tensor->type->kind != ELEMENT_FLOAT) {
        datum_set_bits(tensor, index, to_integer(tensor->type, value));
    } else if (width == 4) {
        ((float *)tensor->elements)[index] = (float)value;
    } else if (width == 8) {
        ((double *)tensor->elements)[index] = value;
    } else {
        datum_set_bits(tensor, index, (is_brain(tensor->type) ? to_brain : to_half)(value));
    }
}

const char *datum_get_string(const Datum *tensor, gsize index)
{
    const char *text = ((char **)tensor->elements)[index];
    return text ? text : "";
}

void datum_set_string(Datum *tensor, gsize index, char *text)
{
    char **strings = tensor->elements;
    g_free(strings[index]);
    strings[index] = text;
}

char *datum_describe(const Datum *datum)
{
    if (!datum->type)
        return datum->items ? g_strdup_printf("a sequence of %u", datum->items->len)
                            : g_strdup("nothing");
    g_autofree char *shape = shape_text((const gint64 *)datum->shape->data, datum->shape->len);
    return g_strconcat(datum->type->name, shape, NULL);
}

GPtrArray *data_new(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)datum_free);
}

DataSet *data_set_new(const char *name, GPtrArray *inputs)
{
    DataSet *set = g_new0(DataSet, 1);
    set->name = g_strdup(name);
    set->inputs = g_ptr_array_ref(inputs);
    return set;
}

void data_set_free(DataSet *set)
{
    g_free(set->name);
    g_ptr_array_unref(set->inputs);
    g_clear_pointer(&set->outputs, g_ptr_array_unref);
    g_free(set->failure);
    g_free(set);
}

GPtrArray *data_sets_new(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)data_set_free);
}
