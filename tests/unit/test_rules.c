#include "passes/checks/rules/rule.h"
#include "passes/checks/rules/rules.h"
#include "schema/base/error.h"

#define SEED 6
#define ROUNDS 2000
#define PICK(random, choices) (choices)[g_rand_int_range(random, 0, G_N_ELEMENTS(choices))]

static Rules *parse(const char *text)
{
    g_autoptr(GError) error = NULL;
    Rules *rules = rules_parse(text, &error);
    g_assert_no_error(error);
    return rules;
}

static void test_errors_name_the_line_and_the_cause(void)
{
    const char *const examples[][2] = {
        {"echo hello", "expected a # comment or a rule"},
        {"RULE $(file_size) = 1", "the name is missing"},
        {"RULE 'a $(file_size) = 1", "a ' quote is not closed"},
        {"RULE “a” $(file_size) = 1", "a typographic quote"},
        {"RULE a $(op_cuont ADD) = 1", "did you mean \"op_count\"?"},
        {"RULE a $(op_count) = 1", "argument is missing"},
        {"RULE a $(op_count '') = 1", "argument is missing"},
        {"RULE a $(op_count A B) = 1", "takes one argument"},
        {"RULE a $(file_size A) = 1", "takes no argument"},
        {"RULE a $(op_count $OP) = 1", "no shell"},
        {"RULE a `op_count ADD` = 1", "no shell"},
        {"RULE a $(file_size) => 1", "\"=>\" is not one of"},
        {"RULE a $(file_size) = # 1", "value is missing"},
        {"RULE a $(file_size) = 1,5", "not a number"},
        {"RULE a $(file_size) = 1 2", "not a number"},
        {"RULE a $(file_size) != nan", "not a number"},
        {"RULE a $(file_size) = $(file_size) 1", "text follows"},
        {"RULE a $(file_size) = $(tensor_shape x)", "different kinds"},
        {"RULE a $(tensor_dtype x) != FLAOT32", "did you mean \"FLOAT32\"?"},
        {"RULE a $(tensor_dtype x) < INT8", "no order"},
        {"RULE a $(tensor_shape x) = [1,,2]", "not a shape"},
        {"RULE a $(tensor_shape x) = [1,2", "not a shape"},
        {"RULE a $(line_count '(') = 1", "regular expression"},
    };
    for (guint i = 0; i < G_N_ELEMENTS(examples); i++) {
        g_autofree char *text = g_strconcat("# note\r\nRULE a \\\n 1 = 1\r", examples[i][0], NULL);
        g_autoptr(GError) error = NULL;
        g_assert_null(rules_parse(text, &error));
        g_assert_error(error, PASSWATCH_ERROR, ERROR_INPUT);
        if (!g_str_has_prefix(error->message, "line 4: ") ||
            !strstr(error->message, examples[i][1]))
            g_test_fail_printf("%s gave: %s", examples[i][0], error->message);
    }
}

static char *random_text(GRand *random, const char *const *pieces, gint32 count, gint32 longest)
{
    GString *text = g_string_new(NULL);
    for (gint32 left = g_rand_int_range(random, 1, longest); left > 0; left--)
        g_string_append(text, pieces[g_rand_int_range(random, 0, count)]);
    return g_string_free(text, FALSE);
}

static char *quote(GRand *random, const char *word)
{
    if (g_rand_boolean(random))
        return g_shell_quote(word);
    bool bare = g_rand_boolean(random);
    GString *text = g_string_new(bare ? "" : "\"");
    for (const char *at = word; *at; at++)
        g_string_append_printf(text, strchr(bare ? "\"\\$` '#();" : "\"\\$`", *at) ? "\\%c" : "%c",
                               *at);
    return g_string_free(g_string_append(text, bare ? "" : "\""), FALSE);
}

static void test_any_word_survives_any_quoting(void)
{
    const char *const pieces[] = {"a", "é", " ", "'", "\"", "\\", "$", "`", "#", "(", ")", ";"};
    g_autoptr(GRand) random = g_rand_new_with_seed(SEED);
    for (int round = 0; round < ROUNDS; round++) {
        g_autofree char *word = random_text(random, pieces, G_N_ELEMENTS(pieces), 8);
        g_autofree char *quoted = quote(random, word);
        g_autofree char *text = g_strdup_printf("RULE %s $(const_count %s) = 1", quoted, quoted);
        g_autoptr(Rules) rules = parse(text);
        const Rule *rule = rules->list->pdata[0];
        g_assert_cmpstr(rule->name, ==, word);
        g_assert_cmpstr(rule->left.word, ==, word);
    }
}

static void test_every_spelling_of_a_shape_is_the_same(void)
{
    const char *const ends[][2] = {{"[", "]"}, {"[ ", " ]"}, {"'[", "]'"},
                                   {"(", ")"}, {"\"", "\""}, {"", ""}};
    const char *const separators[] = {",", ", ", " , ", " ", ",\t"};
    const char *const dimensions[][2] = {
        {"0", "0"}, {"224", "224"}, {"-1", "-1"}, {"?", "-1"}, {"None", "-1"}};
    g_autoptr(GRand) random = g_rand_new_with_seed(SEED);
    for (int round = 0; round < ROUNDS; round++) {
        const char *const *end = PICK(random, ends);
        g_autoptr(GString) text = g_string_new("RULE a $(tensor_shape x) '=' ");
        g_autoptr(GString) expected = g_string_new(NULL);
        for (int i = 0; i <= round % 5; i++) {
            const char *const *dimension = PICK(random, dimensions);
            g_string_append_printf(text, "%s%s", i ? PICK(random, separators) : end[0],
                                   dimension[0]);
            g_string_append_printf(expected, "%s%s", i ? "," : "[", dimension[1]);
        }
        g_string_append_printf(text, "%s  # note", end[1]);
        g_autoptr(Rules) rules = parse(text->str);
        const Rule *rule = rules->list->pdata[0];
        g_assert_cmpstr(rule->right.value.text, ==, g_string_append_c(expected, ']')->str);
    }
}

static void test_numbers_compare_as_numbers(void)
{
    const char *const symbols[] = {"=", "==", "!=", "<", "<=", ">", ">="};
    g_autoptr(GRand) random = g_rand_new_with_seed(SEED);
    for (guint round = 0; round < ROUNDS; round++) {
        double a = g_rand_int_range(random, -4, 24) / 2.0;
        double b = g_rand_int_range(random, -4, 24) / 2.0;
        const bool expected[] = {a == b, a == b, a != b, (a < b), a <= b, (a > b), a >= b};
        guint which = round % G_N_ELEMENTS(symbols);
        g_autofree char *text = g_strdup_printf("RULE a %g '%s' %.2f", a, symbols[which], b);
        g_autoptr(Rules) rules = parse(text);
        g_autoptr(CaseResult) result = case_result_new("", "", "", "");
        rules_check(rules, "", NULL, result);
        g_assert_cmpint(case_result_passes(result), ==, expected[which]);
    }
}

static void test_any_text_gives_rules_or_an_error(void)
{
    const char *const pieces[] = {"RULE a ", "$(", "file_size", "tensor_shape x",
                                  ")",       " ",  "=",         "1",
                                  "'",       "\"", "\\",        "\n",
                                  "\r",      "#",  "[",         "é"};
    g_autoptr(GRand) random = g_rand_new_with_seed(SEED);
    for (int round = 0; round < 10 * ROUNDS; round++) {
        g_autofree char *tail = random_text(random, pieces, G_N_ELEMENTS(pieces), 10);
        g_autofree char *text = g_strconcat("RULE a $(file_size) ", tail, NULL);
        g_autoptr(GError) error = NULL;
        g_autoptr(Rules) rules = rules_parse(text, &error);
        g_assert_true(!rules != !error);
        g_assert_true(rules || g_utf8_validate(error->message, -1, NULL));
    }
}

static void test_a_missing_model_fails_every_rule(void)
{
    g_autoptr(Rules) rules = parse("RULE a $(file_size) != 1\nRULE b 1 != $(all_op_count)");
    g_autoptr(CaseResult) result = case_result_new("", "", "", "");
    rules_check(rules, "no-such-model", NULL, result);
    g_assert_cmpuint(result->checks->len, ==, 2);
    for (guint i = 0; i < result->checks->len; i++) {
        const Check *check = result->checks->pdata[i];
        g_assert_false(check->ok);
        g_assert_nonnull(strstr(check->message, "No such file"));
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/rules/errors", test_errors_name_the_line_and_the_cause);
    g_test_add_func("/rules/quoting", test_any_word_survives_any_quoting);
    g_test_add_func("/rules/shapes", test_every_spelling_of_a_shape_is_the_same);
    g_test_add_func("/rules/numbers", test_numbers_compare_as_numbers);
    g_test_add_func("/rules/any-text", test_any_text_gives_rules_or_an_error);
    g_test_add_func("/rules/missing-model", test_a_missing_model_fails_every_rule);
    return g_test_run();
}
