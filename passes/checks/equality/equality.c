#include "passes/checks/equality/equality.h"

#include "passes/checks/equality/rounding.h"
#include "passes/tensors/inputs.h"
#include "passes/tensors/stored.h"
#include "schema/base/each.h"

#include <math.h>

enum {
    /* One step of a quantised value can tip a later Softmax or ArgMax, so a lone set proves
     * nothing. */
    QUANTIZED_WITNESSES = 3,
};

static const char *const RANDOM_OPERATORS[] = {
    "Bernoulli",      "Multinomial", "RandomNormal",           "RandomNormalLike",  "RandomUniform",
    "RANDOM_UNIFORM", "MULTINOMIAL", "RANDOM_STANDARD_NORMAL", "RandomUniformLike", NULL};

static bool draws_random_numbers(const Model *model)
{
    FOR_EACH (const Node, node, model->nodes) {
        /* Dropout's third operand switches training on. */
        bool may_train = g_str_equal(node->applies->name, "Dropout") && node->operands->len > 2 &&
                         node->operands->pdata[2] &&
                         !((const Tensor *)node->operands->pdata[2])->constant;
        if (may_train || g_strv_contains(RANDOM_OPERATORS, node->applies->name))
            return true;
    }
    return false;
}

G_GNUC_PRINTF(3, 4)
static void conclude(Judgment *judgment, Agreement agreement, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    judgment->agreement = agreement;
    judgment->message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
}

/* `difference` is NULL when the output did not run. */
static void conclude_against(const Original *original, Judgment *judgment, const DataSet *expected,
                             const DataSet *actual, const char *difference, const char *remark)
{
    if (!difference && original->model && runner_lacks_operator(actual->failure)) {
        conclude(judgment, UNCHECKED, "the runner lacks something that the output uses: %s",
                 actual->failure);
    } else if (difference && original->model && draws_random_numbers(original->model)) {
        conclude(judgment, UNCHECKED, "the model draws random numbers");
    } else if (difference && original->is_erratic) {
        conclude(judgment, UNCHECKED, "the original gives other results each time it runs");
    } else {
        g_autofree char *inputs =
            expected->inputs->len ? g_strdup_printf("on %s, ", expected->name) : g_strdup("");
        conclude(judgment, DIFFERS, "%s%s%s%s", inputs,
                 difference ? "" : "the output does not run: ",
                 difference ? difference : actual->failure, remark);
        judgment->blames_compiler = !*remark;
        judgment->inputs = g_ptr_array_ref(expected->inputs);
        judgment->expected = g_ptr_array_ref(expected->outputs);
        judgment->actual = actual->outputs ? g_ptr_array_ref(actual->outputs) : NULL;
    }
}

static bool is_all_nan(const GPtrArray *outputs)
{
    gsize elements = 0;
    FOR_EACH (const Datum, output, outputs) {
        if (!output->type || output->type->kind != ELEMENT_FLOAT)
            return false;
        for (gsize i = 0; i < output->count; i++, elements++)
            if (!isnan(datum_get(output, i)))
                return false;
    }
    return elements > 0;
}

static bool blames_runner(const DataSet *answer)
{
    return answer->blames_runner && !runner_lacks_operator(answer->failure);
}

/* For an original whose answers could expose no fault. */
static void conclude_unchecked(const Original *original, Judgment *judgment)
{
    const char *failure = NULL;
    judgment->blames_machine = original->lacks_reader;
    FOR_EACH (const DataSet, answer, original->answers) {
        failure = failure ? failure : answer->failure;
        judgment->blames_machine |= blames_runner(answer);
    }
    if (original->obstacle)
        conclude(judgment, UNCHECKED, "%s", original->obstacle);
    else if (failure)
        conclude(judgment, UNCHECKED, "the original does not run: %s", failure);
    else
        conclude(judgment, UNCHECKED, "the original gives nothing but NaN");
}

static void conclude_agreement(const Original *original, Judgment *judgment, guint compared,
                               guint outliers)
{
    guint all = original->sets->len;
    if (!original->model)
        conclude(judgment, AGREES, "the same exit status and standard output");
    else if (outliers)
        conclude(judgment, AGREES,
                 "the same on %u input sets, and off on %u, as quantisation can be", compared,
                 outliers);
    else if (compared < all)
        conclude(judgment, AGREES, "the same on the %u of %u input sets that it takes", compared,
                 all);
    else
        conclude(judgment, AGREES, "the same on %u input set%s", all, all > 1 ? "s" : "");
    if (original->reference_failure) {
        g_autofree char *agreement = judgment->message;
        conclude(judgment, AGREES, "%s, but %s is its own reference, since %s", agreement,
                 original->order.runner->words[0], original->reference_failure);
    }
}

/* The first difference that rounding does not explain. */
static bool compare_with_original(Original *original, guint set, const DataSet *actual,
                                  char **difference, GError **error)
{
    const DataSet *expected = original->answers->pdata[set];
    Allowance comparison = original_comparison(original, set);
    g_autofree char *plain = compare_outputs(&comparison, expected->outputs, actual->outputs);
    if (!plain)
        return true;
    comparison.neighbours = original_neighbours(original, set, error);
    if (!comparison.neighbours)
        return false;
    comparison.excuses_jumps = comparison.is_wide || !inputs_are_round(expected);
    *difference = original->is_erratic
                      ? g_steal_pointer(&plain)
                      : compare_outputs(&comparison, expected->outputs, actual->outputs);
    return true;
}

static guint witnesses_needed(const Original *original)
{
    guint taken = 0;
    FOR_EACH (const DataSet, answer, original->answers)
        taken += answer->outputs != NULL;
    bool is_quantized = original->model && inputs_get_quantized(original->model);
    return is_quantized ? MIN(QUANTIZED_WITNESSES, (taken + 1) / 2) : 1;
}

/* Quantising makes these inputs the same as their neighbours, which then show no noise. */
static bool can_witness(const Original *original, guint set)
{
    guint seeded = set - original->stored;
    return witnesses_needed(original) == 1 ||
           (seeded != INPUTS_ZEROS && seeded != INPUTS_SMALL && seeded != INPUTS_WIDE);
}

/* A pipeline may fix dynamic dimensions on purpose, so that is no difference. Nor is it agreement,
 * until `dimensions` say so. */
static bool was_narrowed(const Original *original, const DataSet *answer)
{
    return original->model && answer->failure && runner_refused_shape(answer->failure) &&
           inputs_are_dynamic(original->model);
}

/* `answers` has the output's answer to each set that it was given, and the original's failure
 * for the others. */
static bool judge_against_original(Original *original, DataSet **answers, Judgment *judgment,
                                   GError **error)
{
    guint compared = 0;
    guint outliers = 0;
    guint witnesses = 0;
    bool saw_values = false;
    const char *narrowed = NULL;
    for (guint i = 0; i < original->sets->len; i++) {
        DataSet *expected = original->answers->pdata[i];
        if (!expected->outputs)
            continue;
        if (was_narrowed(original, answers[i])) {
            narrowed = answers[i]->failure;
            continue;
        }
        g_autofree char *difference = NULL;
        if (answers[i]->outputs &&
            !compare_with_original(original, i, answers[i], &difference, error))
            return false;
        outliers += difference != NULL;
        witnesses += difference && can_witness(original, i);
        if (!answers[i]->outputs || (difference && witnesses >= witnesses_needed(original))) {
            conclude_against(original, judgment, expected, answers[i], difference, "");
            return true;
        }
        compared++;
        saw_values |= i != original->stored + INPUTS_ZEROS && !is_all_nan(expected->outputs);
    }
    if (narrowed)
        conclude(judgment, UNCHECKED,
                 "the output takes fewer shapes than the original, so set `dimensions`: %s",
                 narrowed);
    else if (saw_values && compared > 2 * witnesses)
        conclude_agreement(original, judgment, compared - outliers, outliers);
    else
        conclude_unchecked(original, judgment);
    return true;
}

static void judge_against_stored(Original *original, DataSet **answers, Judgment *judgment)
{
    Allowance comparison = original_comparison(original, 0);
    comparison.least_by_type = stored_tolerance(original->model);
    guint compared = 0;
    for (guint i = 0; i < original->stored && !judgment->message; i++) {
        const DataSet *stored = original->sets->pdata[i];
        DataSet *own = original->answers->pdata[i];
        if (!stored->outputs)
            continue;
        compared++;
        const GPtrArray *actual = answers[i]->outputs;
        g_autofree char *miss =
            actual ? compare_outputs(&comparison, stored->outputs, actual) : NULL;
        g_autofree char *own_miss =
            own->outputs ? compare_outputs(&comparison, stored->outputs, own->outputs) : NULL;
        g_autofree char *difference = NULL;
        bool is_rounding = miss && own->outputs && !own_miss &&
                           compare_with_original(original, i, answers[i], &difference, NULL) &&
                           !difference;
        judgment->blames_machine = !actual && blames_runner(own);
        if (!actual && !own->outputs)
            conclude(judgment, UNCHECKED, "the original does not run: %s", own->failure);
        else if (was_narrowed(original, answers[i]))
            conclude(judgment, UNCHECKED, "the output takes other shapes than %s", stored->name);
        else if (!actual || (miss && !is_rounding))
            conclude_against(original, judgment, stored, answers[i], miss,
                             own_miss ? "; the original misses it too, so no pass is at fault"
                                      : "");
    }
    if (!judgment->message)
        conclude(judgment, AGREES, "as stored in %u data set%s", compared, compared > 1 ? "s" : "");
}

static void judgment_free(gpointer data)
{
    Judgment *judgment = data;
    g_free(judgment->message);
    g_free(judgment->disagreement);
    g_clear_pointer(&judgment->inputs, g_ptr_array_unref);
    g_clear_pointer(&judgment->expected, g_ptr_array_unref);
    g_clear_pointer(&judgment->actual, g_ptr_array_unref);
    g_free(judgment);
}

static Judgment *add_judgment(GPtrArray *judgments, const char *name)
{
    g_ptr_array_add(judgments, g_memdup2(&(Judgment){.name = name}, sizeof(Judgment)));
    return judgments->pdata[judgments->len - 1];
}

static GPtrArray *judge_answers(Original *original, DataSet **answers, GError **error)
{
    bool has_expectations = false;
    FOR_EACH (const DataSet, set, original->sets)
        has_expectations |= set->outputs != NULL;
    g_autoptr(GPtrArray) judgments = g_ptr_array_new_with_free_func(judgment_free);
    if (!judge_against_original(original, answers, add_judgment(judgments, "equality"), error))
        return NULL;
    if (has_expectations)
        judge_against_stored(original, answers, add_judgment(judgments, "expected outputs"));
    return g_steal_pointer(&judgments);
}

static bool any_differs(const GPtrArray *judgments)
{
    FOR_EACH (const Judgment, judgment, judgments)
        if (judgment->agreement == DIFFERS)
            return true;
    return false;
}

/* An output differs from the reference. The original under the output's own runner shows what that
 * runner cannot execute at all, and where it parts from the reference anyway. */
static GPtrArray *judge_with_home(Original *original, DataSet **answers, GError **error)
{
    Original *home = original_at_home(original, error);
    for (guint i = 0; home && i < home->answers->len; i++)
        if (!answers[i]->outputs && !((const DataSet *)home->answers->pdata[i])->outputs)
            original_drop_answer(original, i, answers[i]);
    g_autoptr(GPtrArray) at_home = home ? judge_answers(home, answers, error) : NULL;
    GPtrArray *judgments = at_home ? judge_answers(original, answers, error) : NULL;
    for (guint i = 0; judgments && i < judgments->len; i++) {
        Judgment *judgment = judgments->pdata[i];
        if (judgment->blames_compiler && !((const Judgment *)at_home->pdata[i])->blames_compiler)
            judgment->disagreement =
                g_strdup_printf("%s and %s disagree before any pass ran",
                                original->order.runner->words[0], *original->reference);
    }
    return judgments;
}

GPtrArray *equality_judge(Original *original, const char *output, GError **error)
{
    g_autoptr(GPtrArray) comparable = g_ptr_array_new();
    for (guint i = 0; i < original->sets->len; i++) {
        DataSet *set = original->sets->pdata[i];
        if (set->outputs || ((const DataSet *)original->answers->pdata[i])->outputs)
            g_ptr_array_add(comparable, set);
    }
    g_autoptr(GPtrArray) given = original_run_output(original, output, comparable, error);
    if (!given)
        return NULL;
    g_autoptr(GPtrArray) all = list_borrow(original->answers);
    DataSet **answers = (DataSet **)all->pdata;
    for (guint i = 0, next = 0; next < comparable->len; i++)
        if (comparable->pdata[next] == original->sets->pdata[i])
            answers[i] = given->pdata[next++];
    g_autoptr(GPtrArray) judgments = judge_answers(original, answers, error);
    return judgments && *original->reference && any_differs(judgments)
               ? judge_with_home(original, answers, error)
               : g_steal_pointer(&judgments);
}

char *equality_accuse(const Judgment *judgment, const char *pass, const char *detail)
{
    if (pass)
        return g_strdup_printf("%s is the first pass at fault: %s", pass, detail);
    return judgment->disagreement ? g_strdup_printf("%s: %s", judgment->disagreement, detail)
                                  : g_strdup(detail);
}

GPtrArray *equality_condemn(const char *cause)
{
    GPtrArray *judgments = g_ptr_array_new_with_free_func(judgment_free);
    Judgment *judgment = add_judgment(judgments, "equality");
    conclude(judgment, DIFFERS, "the output does not run: %s", cause);
    judgment->blames_compiler = true;
    return judgments;
}
