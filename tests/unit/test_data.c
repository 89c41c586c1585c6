#include "passes/tensors/compare.h"
#include "passes/tensors/npy.h"
#include "passes/tensors/onnx_data.h"
#include "schema/base/files.h"

#include <math.h>

#define SEED 6
#define ROUNDS 300
#define LAST_ONNX_CODE 13

static Datum *random_tensor(GRand *random)
{
    static const char *const TEXTS[] = {"", "a", "größe", "two\nlines"};
    gint64 shape[3];
    guint rank = (guint)g_rand_int_range(random, 0, G_N_ELEMENTS(shape) + 1);
    for (guint i = 0; i < rank; i++)
        shape[i] = g_rand_int_range(random, 0, 4);
    const ElementType *type = element_type_of_onnx(g_rand_int_range(random, 1, LAST_ONNX_CODE + 1));
    Datum *tensor = datum_new_tensor("t", type, shape, rank, NULL);
    for (gsize i = 0; i < tensor->count; i++) {
        if (type->kind == ELEMENT_STRING)
            datum_set_string(tensor, i, g_strdup(TEXTS[g_rand_int(random) % G_N_ELEMENTS(TEXTS)]));
        else
            datum_set(tensor, i, g_rand_double_range(random, -300, 300));
    }
    return tensor;
}

static void assert_same(const GPtrArray *expected, const GPtrArray *actual)
{
    g_assert_nonnull(actual);
    g_autofree char *difference = compare_outputs(&(Allowance){0}, expected, actual);
    g_assert_cmpstr(difference, ==, NULL);
}

/* No cut is taken for the whole, and no changed byte crashes. */
static void damage(const char *path, bool is_npy, GRand *random)
{
    g_autofree char *bytes = NULL;
    gsize size;
    g_assert_true(g_file_get_contents(path, &bytes, &size, NULL));
    for (int round = 0; round < 20; round++) {
        bool cuts = round % 2;
        gsize at = g_rand_int(random) % size;
        g_autofree char *copy = g_memdup2(bytes, cuts ? at + 1 : size);
        copy[at] = (char)g_rand_int(random);
        g_autoptr(GError) error = NULL;
        g_autoptr(Datum) datum =
            is_npy ? npy_parse(copy, cuts ? at : size, &error)
                   : onnx_data_parse(copy, cuts ? at : size, &(Tensor){.name = ""}, &error);
        g_assert_true(!datum != !error);
        /* In a protocol buffer, only the name may follow the strings. */
        g_assert_true(!cuts || !datum ||
                      (!is_npy && (datum->count == 0 || datum->type->kind == ELEMENT_STRING)));
    }
}

static void test_files_round_trip(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(SEED);
    g_autofree char *folder = g_dir_make_tmp(NULL, NULL);
    g_autofree char *npy = g_build_filename(folder, "0.npy", NULL);
    g_autofree char *pb = g_build_filename(folder, "input_0.pb", NULL);
    Tensor declared[] = {{.name = "t"},
                         {.name = "list", .sequence = true},
                         {.name = "maybe", .optional = true},
                         {.name = "maybe a list", .optional = true, .sequence = true}};
    g_autoptr(GPtrArray) signature = g_ptr_array_new();
    for (guint i = 0; i < G_N_ELEMENTS(declared); i++)
        g_ptr_array_add(signature, &declared[i]);
    Model model = {.inputs = signature, .outputs = signature};
    for (int round = 0; round < ROUNDS; round++) {
        g_autoptr(GPtrArray) data = data_new();
        Datum *list = datum_new_sequence("");
        for (int i = 0; i < round % 3; i++)
            g_ptr_array_add(list->items, random_tensor(random));
        g_ptr_array_add(data, random_tensor(random));
        g_ptr_array_add(data, list);
        g_ptr_array_add(data, round % 2 ? random_tensor(random) : datum_new_nothing(""));
        g_ptr_array_add(data, round % 5 ? datum_copy(list) : datum_new_nothing(""));
        g_autoptr(DataSet) set = data_set_new("", data);
        g_assert_true(npy_write(folder, "", data, NULL));
        g_assert_true(onnx_data_write(folder, set, &model, NULL));
        g_autoptr(GPtrArray) from_npy = npy_read(folder, "", NULL);
        g_autoptr(DataSet) from_pb = onnx_data_read(folder, &model, NULL);
        assert_same(data, from_npy);
        assert_same(data, from_pb->inputs);
        damage(npy, true, random);
        damage(pb, false, random);
        files_remove_tree(folder);
    }
}

static Datum *scalar(const char *type, double value)
{
    Datum *tensor = datum_new_tensor("y", element_type_named(type), NULL, 0, NULL);
    datum_set(tensor, 0, value);
    return tensor;
}

static void test_each_pattern_survives(gconstpointer type)
{
    g_autoptr(Datum) half = scalar(type, 0);
    guint16 *bits = half->elements;
    for (guint pattern = 0; pattern <= G_MAXUINT16; pattern++) {
        *bits = (guint16)pattern;
        double value = datum_get(half, 0);
        datum_set(half, 0, value);
        g_assert_true(isnan(value) ? isnan(datum_get(half, 0)) : *bits == pattern);
    }
}

static void test_half_precision(void)
{
    const struct {
        const char *type;
        double value;
        guint bits;
    } known[] = {
        {"FLOAT16", 1, 0x3C00},     {"FLOAT16", -2, 0xC000},      {"FLOAT16", 65504, 0x7BFF},
        {"FLOAT16", 65520, 0x7C00}, {"FLOAT16", 0x1p-24, 0x0001}, {"FLOAT16", 2049, 0x6800},
        {"BFLOAT16", -2, 0xC000},   {"BFLOAT16", 257, 0x4380},    {"BFLOAT16", 259, 0x4382}};
    for (guint i = 0; i < G_N_ELEMENTS(known); i++) {
        g_autoptr(Datum) half = scalar(known[i].type, known[i].value);
        g_assert_cmphex(*(guint16 *)half->elements, ==, known[i].bits);
    }
}

/* A list with one output: `count` levels of a grid, of which the last is off by `steps`. */
static GPtrArray *levels(gint64 count, double step, double steps)
{
    Datum *tensor = datum_new_tensor("y", element_type_named("FLOAT32"), &count, 1, NULL);
    for (gsize i = 0; i < tensor->count; i++)
        datum_set(tensor, i, step * ((double)i - 3 + (i + 1 == tensor->count ? steps : 0)));
    GPtrArray *outputs = data_new();
    g_ptr_array_add(outputs, tensor);
    return outputs;
}

static void test_quantised_output_is_judged_by_its_step(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(SEED);
    for (int round = 0; round < ROUNDS; round++) {
        double step = pow(10, g_rand_double_range(random, -9, 3));
        gint64 count = g_rand_int_range(random, 8, 257);
        g_autoptr(GPtrArray) expected = levels(count, step, 0);
        g_autoptr(GPtrArray) lists = g_ptr_array_new();
        g_ptr_array_add(lists, expected);
        g_autoptr(GArray) gauges = gauges_take(lists, true);
        Allowance allowance = {
            .tolerance = {BY_TYPE, BY_TYPE}, .is_quantized = true, .gauges = gauges};
        for (int steps = -2; steps <= 2; steps++) {
            g_autoptr(GPtrArray) actual = levels(count, step, steps);
            g_autofree char *difference = compare_outputs(&allowance, expected, actual);
            g_assert_cmpint(!difference, ==, abs(steps) < 2);
        }
    }
}

static void test_tolerances_by_type(void)
{
    const struct {
        const char *type;
        double expected, actual;
        bool agrees;
    } rows[] = {
        {"FLOAT32", 1, 1.0001, true},       {"FLOAT32", 1, 1.0002, false},
        {"FLOAT32", 0, 9e-7, true},         {"FLOAT32", 0, 2e-6, false},
        {"FLOAT16", 1, 1.015, true},        {"FLOAT16", 1, 1.03, false},
        {"FLOAT64", 1, 1 + 1e-6, true},     {"FLOAT64", 1, 1 + 2e-6, false},
        {"FLOAT32", NAN, -NAN, true},       {"FLOAT32", NAN, 0, false},
        {"FLOAT32", 0, NAN, false},         {"FLOAT32", INFINITY, 1e38, false},
        {"FLOAT32", 1e38, INFINITY, false}, {"FLOAT32", INFINITY, -INFINITY, false},
        {"FLOAT32", 0, -0.0, true},         {"INT32", 1000000, 1000001, false},
        {"UINT8", 255, 254, false},         {"UINT8", 255, 300, true},
        {"INT64", -0x1p63, 0x1p63, false},  {"BOOL", 1, 0, false},
        {"BFLOAT16", 1, 1.06, true},        {"BFLOAT16", 1, 1.1, false},
    };
    for (guint i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autoptr(GPtrArray) expected = data_new();
        g_autoptr(GPtrArray) actual = data_new();
        g_ptr_array_add(expected, scalar(rows[i].type, rows[i].expected));
        g_ptr_array_add(actual, scalar(rows[i].type, rows[i].actual));
        Allowance comparison = {.tolerance = {BY_TYPE, BY_TYPE}};
        g_autofree char *difference = compare_outputs(&comparison, expected, actual);
        if (!difference != rows[i].agrees)
            g_error("row %u: %s", i, difference ? difference : "no difference");
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/data/files", test_files_round_trip);
    g_test_add_func("/data/half", test_half_precision);
    g_test_add_data_func("/data/FLOAT16", "FLOAT16", test_each_pattern_survives);
    g_test_add_data_func("/data/BFLOAT16", "BFLOAT16", test_each_pattern_survives);
    g_test_add_func("/data/steps", test_quantised_output_is_judged_by_its_step);
    g_test_add_func("/data/tolerances", test_tolerances_by_type);
    return g_test_run();
}
