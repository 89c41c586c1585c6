/* The values that go into a model and come out of it. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define LARGEST_TENSOR_ELEMENTS ((gint64)1 << 28)

/* The letters are NumPy's. */
typedef enum {
    ELEMENT_FLOAT = 'f',
    ELEMENT_SIGNED = 'i',
    ELEMENT_UNSIGNED = 'u',
    ELEMENT_BOOL = 'b',
    ELEMENT_STRING = 'U',
} ElementKind;

typedef struct {
    const char *name; /* as in a model's Tensor: FLOAT32, INT8, ... */
    int onnx_code;
    ElementKind kind;
    guint width;  /* bytes */
    guint digits; /* the bits of a float's significand */
} ElementType;

enum {
    BFLOAT16_DIGITS = 8
};

/* Each is NULL for a type that has no place in a Datum, such as INT4. */
const ElementType *element_type_named(const char *name);
const ElementType *element_type_of_onnx(int code);
const ElementType *element_type_of(ElementKind kind, guint width);

/* A tensor, a sequence, or an optional that holds nothing. */
typedef struct {
    char *name;              /* never NULL */
    const ElementType *type; /* NULL unless it is a tensor */
    GArray *shape;           /* gint64 */
    gsize count;             /* of elements */
    void *elements;          /* row by row; a string is a char *, which the datum owns */
    GPtrArray *items;        /* Datum; NULL unless it is a sequence */
} Datum;

/* Filled with zeros. Fails for a negative dimension, or beyond LARGEST_TENSOR_ELEMENTS. */
Datum *datum_new_tensor(const char *name, const ElementType *type, const gint64 *shape, guint rank,
                        GError **error);
Datum *datum_new_sequence(const char *name);
Datum *datum_new_nothing(const char *name);
Datum *datum_copy(const Datum *datum);
void datum_free(Datum *datum);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Datum, datum_free)
void datum_rename(Datum *datum, const char *name);

/* Not for strings. A value beyond an integer type's range becomes its nearest end. */
double datum_get(const Datum *tensor, gsize index);
void datum_set(Datum *tensor, gsize index, double value);
/* Gives an integer the low bits of `bits`, which a double could not hold. */
void datum_set_bits(Datum *tensor, gsize index, guint64 bits);
const char *datum_get_string(const Datum *tensor, gsize index);
/* Takes `text`. */
void datum_set_string(Datum *tensor, gsize index, char *text);
/* As in "FLOAT32[1,3]", "a sequence of 2" or "nothing". */
char *datum_describe(const Datum *datum);

/* An empty list that owns its Datums. */
GPtrArray *data_new(void);

/* What one execution of a model takes and gives. */
typedef struct {
    char *name;
    GPtrArray *inputs;  /* Datum */
    GPtrArray *outputs; /* Datum; NULL when there are none yet, or the execution failed */
    char *failure;      /* why it did, or NULL */
    bool blames_runner; /* it broke down, and did not just refuse the model or the inputs */
} DataSet;

/* Keeps a reference to `inputs`. */
DataSet *data_set_new(const char *name, GPtrArray *inputs);
void data_set_free(DataSet *set);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DataSet, data_set_free)
/* An empty list that owns its DataSets. */
GPtrArray *data_sets_new(void);
