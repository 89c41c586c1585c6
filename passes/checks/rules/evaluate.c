#include "passes/checks/rules/rule.h"
#include "passes/checks/rules/rules.h"
#include "schema/base/each.h"
#include "schema/base/error.h"
#include "schema/base/files.h"
#include "schema/checks.h"

static bool prepare(Subject *subject, const Function *function, GError **error)
{
    if (subject->bytes && function->needs == NEEDS_BYTES)
        return true;
    if (!subject->model && !subject->problem)
        subject->model = model_parse(subject->bytes, subject->size, &subject->problem);
    if (!subject->model)
        return fail(error, ERROR_INPUT, "%s", subject->problem->message);
    const char *format = model_format_name(subject->model->format);
    if (function->needs == NEEDS_GRAPH && !model_is_graph(subject->model))
        return fail(error, ERROR_INPUT, "applies to Circle, TFLite and ONNX, not to %s", format);
    return function->needs != NEEDS_TENSORS || subject->model->tensors ||
           fail(error, ERROR_INPUT, "applies to models with tensors, not to %s", format);
}

/* Finds the term's value, and tells `message` of it. */
static bool evaluate(Subject *subject, const Term *term, Value *value, GString *message)
{
    const Function *function = term->function;
    if (!function) {
        *value = (Value){g_strdup(term->value.text), term->value.number};
        g_string_append(message, value->text);
        return true;
    }
    g_string_append(message, function->name);
    if (term->word)
        g_string_append_printf(message, " %s", term->word);
    g_autoptr(GError) error = NULL;
    bool ok =
        prepare(subject, function, &error) && function->evaluate(subject, term, value, &error);
    g_string_append_printf(message, ok ? " is %s" : ": %s", ok ? value->text : error->message);
    return ok;
}

static bool holds(const Rule *rule, const Value *left, const Value *right)
{
    int order = rule->kind == VALUE_NUMBER
                    ? (left->number > right->number) - (left->number < right->number)
                    : strcmp(left->text, right->text);
    const Comparison *comparison = rule->comparison;
    return order < 0 ? comparison->if_less : order ? comparison->if_greater : comparison->if_equal;
}

static void check_rule(Subject *subject, const Rule *rule, const char *name, CaseResult *result)
{
    g_autoptr(GString) message = g_string_new(NULL);
    Value left = {0};
    Value right = {0};
    bool ok = evaluate(subject, &rule->left, &left, message);
    if (ok) {
        g_string_append_printf(message, "; expected %s ", rule->comparison->symbol);
        ok = evaluate(subject, &rule->right, &right, message) && holds(rule, &left, &right);
    }
    case_result_add_check(result, name, ok, message->str);
    g_free(left.text);
    g_free(right.text);
}

/* A failure is known by its check's name, so two checks of one name would hide each other. `uses`
 * counts how often each name was asked for, and keeps the answer. */
static const char *claim_name(GHashTable *uses, const char *name)
{
    guint count = GPOINTER_TO_UINT(g_hash_table_lookup(uses, name)) + 1;
    char *kept = g_strdup(name);
    g_hash_table_replace(uses, kept, GUINT_TO_POINTER(count));
    g_autofree char *numbered = count > 1 ? g_strdup_printf("%s #%u", name, count) : NULL;
    return numbered ? claim_name(uses, numbered) : kept;
}

void rules_check(const Rules *rules, const char *model_path, const char *input, CaseResult *result)
{
    Subject subject = {.input = input};
    g_autoptr(GBytes) file = files_map(model_path, &subject.problem);
    if (file)
        subject.bytes = g_bytes_get_size(file) ? g_bytes_get_data(file, &subject.size) : "";
    g_prefix_error(&subject.problem, "cannot open the model: ");
    g_autoptr(GHashTable) uses = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    claim_name(uses, OUTPUT_CHECK);
    claim_name(uses, RUN_CHECK);
    FOR_EACH (const Check, check, result->checks)
        claim_name(uses, check->name);
    FOR_EACH (const Rule, rule, rules->list)
        check_rule(&subject, rule, claim_name(uses, rule->name), result);
    g_clear_pointer(&subject.model, model_free);
    g_clear_error(&subject.problem);
}
