#include "passes/models/model.h"
#include "schema/base/error.h"

#define SEED 6
#define ROUNDS 3000

/* A Circle model laid out by hand, in little-endian words. Each comment starts with its offset. */
// clang-format off
static const guint32 CIRCLE[] = {
    /*   0 root, CIR0 */       20, 0x30524943,
    /*   8 model's layout */   10 | 12 << 16, 4 << 16, 8,
    /*  20 model */            12, 8, 12,
    /*  32 codes */            1, 20,
    /*  40 subgraphs */        1, 32,
    /*  48 code's layout */    6 | 8 << 16, 4,
    /*  56 code */             8, 0xFE,
    /*  64 graph's layout */   12 | 12 << 16, 4, 8 << 16,
    /*  76 graph */            12, 8, 12,
    /*  88 tensors */          1, 32,
    /*  96 operators */        1, 8,
    /* 104 operator's layout */ 4 | 4 << 16,
    /* 108 operator */         4,
    /* 112 tensor's layout */  12 | 12 << 16, 4, 8 << 16,
    /* 124 tensor */           12, 8, 16,
    /* 136 shape */            2, 3, 5,
    /* 148 name */             3, 0x6D666F,
};
// clang-format on

static const char ONNX[] = "\x08\x08"                               /* ir_version */
                           "\x3A\x13"                               /* graph */
                           "\x0A\x0C\x0A\x01x\x12\x01y\x22\x04Relu" /* y = Relu(x) */
                           "\x5A\x03\x0A\x01x"                      /* input */
                           "\x42\x02\x10\x0D";                      /* operator set 13 */
static const char LLVM[] = "define i32 @f(i32 %a) { ; }\nadd:\n  %\"b = {\" = add i32 %a, 1\n"
                           "  ret i32 %a\n}";
static const char MLIR[] = "module { // }\n  %0:2 = \"x.y\"() {s = \"\\\"}\"} : () -> (i1, i1)\n}";
#define RELAY_HEAD                                                                                 \
    "#[version = \"0.0.5\"]\ntype T { A }\ndef @main(%x: Tensor[(?, 4), int8]) -> (bool, T) {"
static const char RELAY[] = RELAY_HEAD " /* abs( */ let %f: fn () -> T = %g; abs(%x) }";
#define RELAX_HEAD                                                                                 \
    "@I.ir_module\n @R.function\n def main(x: R.Tensor((\"n\", 4), 'int8')) -> "                   \
    "R.Tuple(R.Tensor(ndim=1)): R.abs("
static const char RELAX[] = RELAX_HEAD "x # R.abs(\n)";
static const char SAVED[] =
    "{\"root\":1,\"nodes\":[{\"type_key\":\"Op\",\"repr_str\":\"abs\"},"
    "{\"type_key\":\"IRModule\",\"attrs\":{\"functions\":\"2\"}},{\"data\":[3,5]},"
    "{\"attrs\":{\"name_hint\":\"4\"}},{\"repr_str\":\"main\"},"
    "{\"type_key\":\"relay.Function\",\"attrs\":{\"params\":\"2\",\"ret_type\":\"6\"}},"
    "{\"attrs\":{\"fields\":\"7\"}},{\"data\":[6]},"
    "{\"type_key\":\"relay.Call\",\"attrs\":{\"op\":\"0\"}}]}";

typedef struct {
    const void *bytes;
    gsize size;
    ModelFormat format;
    const char *operator_name;
    gint64 version;
    gsize shortest_cut; /* below this, text is a header alone */
} Example;

static const Example EXAMPLES[] = {
    {CIRCLE, sizeof CIRCLE, MODEL_CIRCLE, "INSTANCE_NORM", 1, 0},
    {ONNX, sizeof ONNX - 1, MODEL_ONNX, "Relu", 13, 0},
    {LLVM, sizeof LLVM - 1, MODEL_LLVM, "add", 0, sizeof "define i32 @f(i32 %a) "},
    {MLIR, sizeof MLIR - 1, MODEL_MLIR, "x.y", 0, 0},
    {RELAY, sizeof RELAY - 1, MODEL_RELAY, "abs", 0, sizeof RELAY_HEAD},
    {RELAX, sizeof RELAX - 1, MODEL_RELAX, "relax.abs", 0, sizeof RELAX_HEAD},
    {SAVED, sizeof SAVED - 1, MODEL_RELAY, "abs", 0, 0},
};

static void test_whole(gconstpointer data)
{
    const Example *example = data;
    g_autoptr(GError) error = NULL;
    g_autoptr(Model) model = model_parse(example->bytes, example->size, &error);
    g_assert_no_error(error);
    g_assert_cmpint(model->format, ==, example->format);
    const Operator *found = g_hash_table_lookup(model->operators, example->operator_name);
    g_assert_nonnull(found);
    g_assert_cmpuint(found->count, ==, 1);
    g_assert_cmpint(found->version, ==, example->version);
}

static void test_truncated(gconstpointer data)
{
    const Example *example = data;
    for (gsize size = example->shortest_cut; size < example->size; size++) {
        /* A copy of the exact size lets ASan see any read past the end. */
        g_autofree char *bytes = g_memdup2(example->bytes, size);
        g_autoptr(GError) error = NULL;
        g_assert_null(model_parse(bytes, size, &error));
        g_assert_error(error, PASSWATCH_ERROR, ERROR_INPUT);
    }
}

static void test_corrupt(gconstpointer data)
{
    const Example *example = data;
    g_autoptr(GRand) random = g_rand_new_with_seed(SEED);
    for (int round = 0; round < ROUNDS; round++) {
        g_autofree char *bytes = g_memdup2(example->bytes, example->size);
        for (int i = 0; i <= round % 3; i++)
            bytes[g_rand_int_range(random, 0, (gint32)example->size)] = (char)g_rand_int(random);
        g_autoptr(GError) error = NULL;
        g_autoptr(Model) model = model_parse(bytes, example->size, &error);
        g_assert_true(!model != !error);
        g_assert_true(model || g_utf8_validate(error->message, -1, NULL));
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    const struct {
        const char *name;
        GTestDataFunc run;
    } tests[] = {{"whole", test_whole}, {"truncated", test_truncated}, {"corrupt", test_corrupt}};
    for (guint e = 0; e < G_N_ELEMENTS(EXAMPLES); e++)
        for (guint t = 0; t < G_N_ELEMENTS(tests); t++) {
            g_autofree char *path = g_strdup_printf(
                "/models/%u-%s/%s", e, model_format_name(EXAMPLES[e].format), tests[t].name);
            g_test_add_data_func(g_strdelimit(path, " ", '-'), &EXAMPLES[e], tests[t].run);
        }
    return g_test_run();
}
