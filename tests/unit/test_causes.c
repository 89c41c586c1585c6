/* Causes from made-up courses, and changed code from diffs. */
#include "reports/causes/decide.h"

enum {
    PASSES = 12,
    UNITS = 5,
    TRIALS = 300,
};

typedef struct {
    double growth[PASSES]; /* the factor by which each pass changes a function's size */
    double price[PASSES];  /* of an instruction of its input */
    double sizes[UNITS];
    const char *suffix; /* of the last pass's name */
} Compiler;

static Course *compile(const Compiler *compiler)
{
    g_autoptr(Course) course = course_new();
    names_add(&course->measures, "instructions");
    for (int unit = 0; unit < UNITS; unit++) {
        g_autofree char *function = g_strdup_printf("f%d", unit);
        Slice slice = {names_add(&course->passes, "(input)"),
                       .unit = names_add(&course->units, function)};
        gint64 size = slice.growth[0] = (gint64)compiler->sizes[unit];
        course_add_slice(course, slice);
        for (int pass = 0; pass < PASSES; pass++) {
            g_autofree char *name =
                g_strdup_printf("p%d%s", pass, pass == PASSES - 1 ? compiler->suffix : "");
            slice = (Slice){names_add(&course->passes, name), slice.unit, true,
                            .cost = (double)(gint64)(compiler->price[pass] * (double)size)};
            size += slice.growth[0] = (gint64)((double)size * (compiler->growth[pass] - 1));
            course_add_slice(course, slice);
        }
    }
    g_autoptr(json_t) json = course_to_json(course);
    return course_from_json(json);
}

static Compiler draw_compiler(GRand *dice)
{
    Compiler compiler = {.suffix = ""};
    for (int pass = 0; pass < PASSES; pass++) {
        compiler.growth[pass] = g_rand_boolean(dice) ? 1 : g_rand_double_range(dice, 0.7, 1.4);
        compiler.price[pass] = g_rand_double_range(dice, 100, 900);
    }
    for (int unit = 0; unit < UNITS; unit++)
        compiler.sizes[unit] = g_rand_int_range(dice, 1000, 9000);
    return compiler;
}

static Explanation *explain(const Compiler *old, const Compiler *new)
{
    g_autoptr(Course) before = compile(old);
    g_autoptr(Course) after = compile(new);
    g_autoptr(Courses) courses = courses_new(before, after);
    Explanation *explanation = explanation_new();
    cause_decide(&(Inquiry){courses, courses_largest_gain(courses), .is_one_commit = true},
                 explanation);
    return explanation;
}

static void expect(const Compiler *old, const Compiler *new, int pass, const char *start)
{
    g_autoptr(Explanation) explanation = explain(old, new);
    g_autofree char *name = g_strdup_printf("p%d", pass);
    g_assert_cmpstr(explanation->cause.pass, ==, name);
    g_assert_true(explanation->cause.is_sure);
    g_assert_true(g_str_has_prefix(explanation->cause.because, start));
}

static void test_one_commit(void)
{
    g_autoptr(GRand) dice = g_rand_new_with_seed(1);
    for (int trial = 0; trial < TRIALS; trial++) {
        Compiler old = draw_compiler(dice);
        int pass = g_rand_int_range(dice, 0, PASSES - 1);
        Compiler greedier = old;
        Compiler dearer = old;
        greedier.growth[pass] *= g_rand_double_range(dice, 1.05, 4);
        dearer.price[pass] *= g_rand_double_range(dice, 1.05, 4);
        expect(&old, &greedier, pass, "it leaves");
        expect(&old, &dearer, pass, "it got dearer itself");
    }
}

/* Every pass differs a little, and one is renamed. */
static void test_releases(void)
{
    g_autoptr(GRand) dice = g_rand_new_with_seed(2);
    for (int trial = 0; trial < TRIALS; trial++) {
        Compiler old = draw_compiler(dice);
        Compiler new = old;
        new.suffix = " renamed";
        for (int pass = 0; pass < PASSES; pass++) {
            new.growth[pass] *= g_rand_double_range(dice, 0.97, 1.03);
            new.price[pass] *= g_rand_boolean(dice) ? 0.95 : 1.05;
        }
        int pass = g_rand_int_range(dice, 2, PASSES - 1);
        new.growth[pass] *= g_rand_double_range(dice, 3, 40);
        expect(&old, &new, pass, "it leaves");
    }
}

/* `function` runs lines 10 to 20 of a.c. */
static Reach reach_of(const char *function, const char *diff, const char *uses)
{
    g_autoptr(Profile) profile = profile_new();
    g_ptr_array_add(profile->files, g_strdup("a.c"));
    ProfileFunction *own = profile_add_function(profile, function, false);
    own->cost = 1;
    g_array_append_vals(own->lines, (ProfileLine[]){{.line = 10}, {.line = 20}}, 2);
    g_autoptr(ChangedCode) code = changed_code_parse(diff);
    if (code)
        changed_code_add_uses(code, uses, "HEAD:");
    return changed_code_reach(code, profile);
}

#define IN(file, hunks) "diff --git " file " " file "\n--- " file "\n+++ " file "\n" hunks

static void test_changed_code(void)
{
    static const struct {
        const char *diff;
        const char *uses;
        Reach reach;
    } CASES[] = {
        {IN("a.c", "@@ -12 +12 @@ void cse(void)\n-  a();\n+  b();\n"), "", REACH_ALL},
        {IN("a.c", "@@ -12,2 +11,0 @@ void cse(void)\n-  a();\n-  b();\n"), "", REACH_ALL},
        {IN("a.c", "@@ -8 +8 @@ void cse(void)\n-  int i;\n+  long i;\n"), "", REACH_ALL},
        {IN("a.c", "@@ -32 +32 @@ void dce(void)\n-  a();\n+  b();\n"), "", REACH_NONE},
        {IN("b.c", "@@ -12 +12 @@ void cse(void)\n-  a();\n+  b();\n"), "", REACH_NONE},
        {IN("a.c",
            "@@ -12 +12 @@ void cse(void)\n+  b();\n@@ -32 +32 @@ void dce(void)\n+  b();\n"),
         "", REACH_SOME},
        {IN("a.c", "@@ -12 +12 @@ void cse(void)\n+  b();\n") "diff --git b.c b.c\n--- b.c\n+++ "
                                                              "/dev/null\n@@ -1 +0,0 @@\n-void "
                                                              "dce(void) {}\n",
         "", REACH_SOME},
        {IN("a.h", "@@ -1 +1 @@\n-#define MOST 1\n+#define MOST 2\n"), "HEAD:a.c:15:MOST",
         REACH_ALL},
        {IN("a.h", "@@ -1 +1 @@\n-#define MOST 1\n+#define MOST 2\n"), "HEAD:a.c:35:MOST",
         REACH_NONE},
        {IN("a.h", "@@ -2 +2 @@ enum {\n-\tBits = 1,\n+\tBits = 2,\n"), "HEAD:a.c:15:Bits",
         REACH_ALL},
        {IN("a.h", "@@ -2 +2 @@ const int costs[] = {\n-  1,\n+  2,\n"), "HEAD:a.c:15:costs",
         REACH_ALL},
        {IN("b.cpp", "@@ -2 +2 @@ cl::opt<int> Limit(\"limit\",\n+  cl::init(9));\n"),
         "HEAD:a.c:15:Limit", REACH_ALL},
        {IN("b.c", "@@ -1 +1 @@\n+static int most = 2;\n"), "HEAD:a.c:15:most", REACH_NONE},
        {IN("a.c", "@@ -12 +12 @@ void cse(void)\n+  /* why */\n"), "", REACH_UNKNOWN},
        {IN("tests/a.c", "@@ -12 +12 @@ void cse(void)\n+  b();\n"), "", REACH_UNKNOWN},
        {IN("NEWS", "@@ -12 +12 @@\n+cse(x) is new\n"), "", REACH_UNKNOWN},
    };
    for (guint i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_test_message("%s", CASES[i].diff);
        g_assert_cmpint(reach_of("cse", CASES[i].diff, CASES[i].uses), ==, CASES[i].reach);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/causes/one-commit", test_one_commit);
    g_test_add_func("/causes/releases", test_releases);
    g_test_add_func("/causes/changed-code", test_changed_code);
    return g_test_run();
}
