#include "passes/tensors/inputs.h"

#include "passes/tensors/signature.h"
#include "schema/base/each.h"
#include "schema/base/error.h"

#include <math.h>

enum {
    MOST_DYNAMIC_ELEMENTS = 1 << 20, /* dynamic dimensions shrink until an input has no more */
    SEQUENCE_LENGTH = 3,
};

typedef struct {
    const char *name;
    double low, high;                 /* of floats */
    double low_integer, high_integer; /* inclusive */
    gint64 size;                      /* of dynamic dimensions */
    int setting;                      /* the guess for a USE_SIZE */
    bool has_edges;                   /* then dimensions of different names differ, too */
} Recipe;

static const Recipe RECIPES[INPUT_SETS] = {
    [INPUTS_MIXED] = {"mixed", -2, 2, -8, 8, 4, 1, false},
    [INPUTS_NEGATIVE] = {"negative", -4, -0.125, -8, -1, 8, 1, false},
    [INPUTS_POSITIVE] = {"positive", 0.125, 1, 1, 8, 32, 2, false},
    [INPUTS_EDGES] = {"edge", 0, 0, 0, 0, 3, 1, true},
    [INPUTS_LARGE] = {"large", -50, 50, -1000, 1000, 2, 1, false},
    [INPUTS_ZEROS] = {"zero", 0, 0, 0, 0, 1, 0, false},
    [INPUTS_LANDMARKS] = {"more mixed", -8, 8, -2, 2, 1, 0, false},
    [INPUTS_MORE_EDGES] = {"more edge", 0, 0, 0, 0, 1, 1, true},
    [INPUTS_SMALL] = {"small", -0.002, 0.002, 0, 1, 5, 1, false},
    [INPUTS_WIDE] = {"wide", 0, 0, 0, 0, 4, 1, false},
};

/* Where activations bend, rounding ties, and narrower types end. Infinity and NaN are left out,
 * since optimisers do not promise to keep them. */
static const double FLOAT_EDGES[] = {0, -0.0, 1, -1, 0.5, -0.5, 1.5,     2.5,      -2.5, 2,
                                     3, -3,   6, -6, 127, -128, 0x1p-10, -0x1p-10, 255,  256};
static const double INTEGER_EDGES[] = {0,    1,   -1,  2,     -2,     127,   128,   -128,
                                       -129, 255, 256, 32767, -32768, 32768, 65535, 65536};
static const char *const WORDS[] = {"", "a", "A", "b", "the", "two words", "0", "-1.5", "größe"};

typedef struct {
    const Recipe *recipe;
    GRand *random;
    gint64 size;
    GPtrArray *symbols; /* the names of dimensions, in order of first appearance */
    GArray *landmarks;  /* double; empty for most recipes */
} Maker;

#define PICK(random, list) ((list)[g_rand_int_range(random, 0, G_N_ELEMENTS(list))])

static double draw_integer(GRand *random, double low, double high)
{
    return floor(g_rand_double_range(random, low, high + 1));
}

static double draw_data(const Maker *maker, const ElementType *type)
{
    const Recipe *recipe = maker->recipe;
    GRand *random = maker->random;
    if (type->kind == ELEMENT_FLOAT && maker->landmarks->len && g_rand_boolean(random))
        return g_array_index(maker->landmarks, double, g_rand_int(random) % maker->landmarks->len);
    if (type->kind == ELEMENT_FLOAT)
        return recipe->has_edges ? PICK(random, FLOAT_EDGES)
                                 : g_rand_double_range(random, recipe->low, recipe->high);
    double low = recipe->low_integer;
    double high = recipe->high_integer;
    if (type->kind == ELEMENT_BOOL)
        return recipe->has_edges || (low < 0 && high > 0) ? g_rand_boolean(random) : low > 0;
    if (recipe->has_edges)
        return PICK(random, INTEGER_EDGES);
    /* Bytes are mostly pixels or quantised values, which fill their range. */
    if (type->width == 1) {
        double shift = type->kind == ELEMENT_UNSIGNED && low != high ? 128 : 0;
        return shift + draw_integer(random, low < 0 ? -128 : low, high > 0 ? 127 : high);
    }
    double value = draw_integer(random, low, high);
    return type->kind == ELEMENT_UNSIGNED ? fabs(value) : value;
}

static double draw(const Maker *maker, const ElementType *type, Demand demand, gsize index)
{
    double last = (double)(demand.extent ? demand.extent : MIN(maker->size, 2)) - 1;
    switch (demand.use) {
    case USE_INDEX:
        return maker->recipe->has_edges ? g_rand_boolean(maker->random) * last
                                        : draw_integer(maker->random, 0, last);
    case USE_AXES:
        return (double)index;
    case USE_SIZE:
        return maker->recipe->setting;
    default:
        return draw_data(maker, type);
    }
}

static void set_wide_integer(GRand *random, Datum *tensor, gsize index)
{
    guint64 top = (guint64)1 << (8 * tensor->type->width - 1);
    guint64 ends[] = {top, top - 1, tensor->type->kind == ELEMENT_SIGNED ? top + 1 : G_MAXUINT64};
    guint64 bits = (guint64)g_rand_int(random) << 32;
    bits |= g_rand_int(random);
    datum_set_bits(tensor, index, g_rand_int(random) % 8 ? bits : PICK(random, ends));
}

/* Beyond the next narrower float, and yet so small that products of a few are finite. */
static double draw_wide_float(GRand *random, const ElementType *type)
{
    int exponent = type->width == 8                                      ? 130
                   : type->width == 4 || type->digits == BFLOAT16_DIGITS ? 17
                                                                         : 6;
    double size = ldexp(g_rand_double_range(random, 1, 8), exponent);
    return g_rand_boolean(random) ? size : -size;
}

static void fill(const Maker *maker, Datum *datum, Demand demand)
{
    bool is_wide = maker->recipe == &RECIPES[INPUTS_WIDE] && demand.use < USE_INDEX;
    for (guint i = 0; datum->items && i < datum->items->len; i++)
        fill(maker, datum->items->pdata[i], demand);
    for (gsize i = 0; i < datum->count; i++) {
        if (datum->type->kind == ELEMENT_STRING) {
            datum_set_string(datum, i, g_strdup(PICK(maker->random, WORDS)));
            continue;
        }
        if (!is_wide)
            datum_set(datum, i, draw(maker, datum->type, demand, i));
        else if (datum->type->kind == ELEMENT_FLOAT)
            datum_set(datum, i, draw_wide_float(maker->random, datum->type));
        else if (datum->type->kind == ELEMENT_BOOL)
            datum_set(datum, i, g_rand_boolean(maker->random));
        else
            set_wide_integer(maker->random, datum, i);
        if (demand.use == USE_DIVISOR && datum_get(datum, i) == 0)
            datum_set(datum, i, 1);
    }
}

static GArray *declared_shape(const Tensor *input)
{
    return input->item_type ? input->item_shape : input->shape;
}

void inputs_fix_dimensions(Model *model, const char *const *dimensions)
{
    FOR_EACH (const Tensor, input, model->inputs) {
        GArray *shape = declared_shape(input);
        for (guint i = 0; shape && input->symbols && i < shape->len && input->symbols[i]; i++) {
            const char *size = g_environ_getenv((char **)dimensions, input->symbols[i]);
            if (size)
                g_array_index(shape, gint64, i) = g_ascii_strtoll(size, NULL, 10);
        }
    }
}

static gint64 dynamic_size(const Maker *maker, const char *symbol)
{
    guint position = 0;
    if (!*symbol || !maker->recipe->has_edges)
        return maker->size;
    if (!g_ptr_array_find_with_equal_func(maker->symbols, symbol, g_str_equal, &position)) {
        position = maker->symbols->len;
        g_ptr_array_add(maker->symbols, (gpointer)symbol);
    }
    return maker->size + position;
}

/* An input of unknown rank becomes a vector. */
static Datum *new_tensor(const Maker *maker, const Tensor *input, GError **error)
{
    const char *type_name = input->item_type ? input->item_type : input->type;
    const ElementType *type = element_type_named(type_name);
    if (!type) {
        g_set_error(error, PASSWATCH_ERROR, ERROR_INPUT, "%s is not supported",
                    type_name ? type_name : "its type");
        return NULL;
    }
    const GArray *declared = declared_shape(input);
    guint rank = declared ? declared->len : 1;
    guint named = input->symbols ? g_strv_length(input->symbols) : 0;
    g_autofree gint64 *shape = g_new(gint64, rank + 1);
    for (guint i = 0; i < rank; i++) {
        shape[i] = declared ? g_array_index(declared, gint64, i) : -1;
        if (shape[i] < 0)
            shape[i] = dynamic_size(maker, i < named ? input->symbols[i] : "");
    }
    return datum_new_tensor(input->name, type, shape, rank, error);
}

static Datum *new_datum(const Maker *maker, const Tensor *input, GError **error)
{
    Datum *tensor = new_tensor(maker, input, error);
    if (!tensor)
        g_prefix_error(error, "the input \"%s\": ", input->name);
    if (!tensor || !input->sequence)
        return tensor;
    Datum *sequence = datum_new_sequence(input->name);
    g_ptr_array_add(sequence->items, tensor);
    while (sequence->items->len < SEQUENCE_LENGTH)
        g_ptr_array_add(sequence->items, datum_copy(tensor));
    return sequence;
}

static double count_elements(const GArray *shape, gint64 size)
{
    double count = 1;
    for (guint i = 0; shape && i < shape->len; i++)
        count *=
            (double)(g_array_index(shape, gint64, i) < 0 ? size : g_array_index(shape, gint64, i));
    return count;
}

bool inputs_are_dynamic(const Model *model)
{
    FOR_EACH (const Tensor, input, model->inputs) {
        const GArray *shape = declared_shape(input);
        if (!shape || count_elements(shape, 2) != count_elements(shape, 1))
            return true;
    }
    return false;
}

guint inputs_count_sets(const Model *model)
{
    /* A recursion needs a conditional, which only Relax and Relay call "if". */
    static const char *const LOOPS[] = {"Loop", "WHILE", "if"};
    for (guint i = 0; i < G_N_ELEMENTS(LOOPS); i++)
        if (g_hash_table_contains(model->operators, LOOPS[i]))
            return INPUTS_WIDE;
    return INPUT_SETS;
}

static gint64 fitting_size(const Model *model, gint64 size)
{
    FOR_EACH (const Tensor, input, model->inputs) {
        const GArray *shape = declared_shape(input);
        while (count_elements(shape, size) > MAX(MOST_DYNAMIC_ELEMENTS, count_elements(shape, 1)))
            size /= 2;
    }
    return size;
}

/* Text, and indexes whose range we cannot see, are as hard to guess as settings. */
static bool keeps_example(const Datum *example, Demand demand)
{
    return demand.use > USE_INDEX || (demand.use == USE_INDEX && !demand.extent) ||
           (example->type && example->type->kind == ELEMENT_STRING);
}

/* Just below and above each constant that may be a threshold. */
static void find_landmarks(const Model *model, GArray *landmarks)
{
    for (guint i = 0; i < model->scalars->len; i++) {
        double value = g_array_index(model->scalars, float, i);
        double sides[] = {value * (1 - 0x1p-9), value * (1 + 0x1p-9)};
        if (fabs(value) >= 0x1p-10 && fabs(value) <= 256)
            g_array_append_vals(landmarks, sides, G_N_ELEMENTS(sides));
    }
}

DataSet *inputs_make(const Model *model, const GPtrArray *example, guint32 seed, guint number,
                     GError **error)
{
    const Recipe *recipe = &RECIPES[number % INPUT_SETS];
    g_autoptr(GRand) random = g_rand_new_with_seed_array((guint32[]){seed, number}, 2);
    g_autoptr(GPtrArray) symbols = g_ptr_array_new();
    g_autoptr(GArray) landmarks = g_array_new(FALSE, FALSE, sizeof(double));
    if (recipe == &RECIPES[INPUTS_LANDMARKS])
        find_landmarks(model, landmarks);
    Maker maker = {recipe, random, fitting_size(model, recipe->size), symbols, landmarks};
    g_autoptr(GArray) demands = signature_demands(model);
    g_autoptr(GPtrArray) inputs = data_new();
    for (guint i = 0; i < model->inputs->len; i++) {
        Demand demand = g_array_index(demands, Demand, i);
        Datum *datum = example ? datum_copy(example->pdata[i])
                               : new_datum(&maker, model->inputs->pdata[i], error);
        if (!datum)
            return NULL;
        if (!example || !keeps_example(datum, demand))
            fill(&maker, datum, demand);
        g_ptr_array_add(inputs, datum);
    }
    g_autofree char *name = g_strconcat(recipe->name, " values", NULL);
    return data_set_new(name, inputs);
}
