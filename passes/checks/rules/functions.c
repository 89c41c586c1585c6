#include "passes/checks/rules/rule.h"
#include "schema/base/each.h"
#include "schema/base/error.h"

/* Comparing two names costs the product of their lengths. */
#define LONGEST_SUGGESTION 256
#define SHORTEST_SLIP 5

static bool give(Value *value, gint64 number)
{
    *value = value_of_number((double)number);
    return true;
}

static bool is_word_character(char c)
{
    return g_ascii_isalnum(c) || c == '_' || (guchar)c >= 0x80;
}

static bool holds_word(const char *name, const char *word)
{
    for (const char *at = name; (at = strstr(at, word)); at++)
        if ((at == name || !is_word_character(at[-1])) && !is_word_character(at[strlen(word)]))
            return true;
    return false;
}

/* The operators whose name holds `word`, or all for NULL, as one. */
static Operator gather(const Model *model, const char *word)
{
    Operator sum = {.version = G_MININT64};
    GHashTableIter operators;
    g_hash_table_iter_init(&operators, model->operators);
    for (Operator *one; g_hash_table_iter_next(&operators, NULL, (gpointer *)&one);)
        if (!word || holds_word(one->name, word)) {
            sum.count += one->count;
            sum.version = MAX(sum.version, one->version);
        }
    return sum;
}

/* Circle's own operators are in capitals, so BroadcastTo is custom, but Add is a slip for ADD. */
static bool is_bare_custom_name(const Model *model, const char *word)
{
    for (char **name = model->builtins; *name; name++)
        if (g_ascii_strcasecmp(*name, word) == 0)
            return false;
    return (model->format == MODEL_CIRCLE || model->format == MODEL_TFLITE) &&
           strpbrk(word, G_CSET_a_2_z) && strpbrk(word, G_CSET_A_2_Z) && !strpbrk(word, "()");
}

/* Whether `word` is `name` with a letter left out or two swapped. Real names differ in other ways,
 * as fptosi and fptoui do, and short ones in every way, as ub and sub do. */
static bool is_slip_for(const char *word, const char *name)
{
    const char *part = word;
    for (; *word && *word == *name; word++, name++)
        part = *word == '.' ? word + 1 : part;
    bool is_swap = *word && *name && word[0] == name[1] && word[1] == name[0];
    return *name && strcspn(part, ".") >= SHORTEST_SLIP &&
           (is_swap ? g_str_equal(word + 2, name + 2) : g_str_equal(word, name + 1));
}

/* Each name, its dialect, and the rest of it. */
static void add_spellings(GStrvBuilder *spellings, const char *const *names)
{
    for (; *names; names++) {
        g_auto(GStrv) parts = g_strsplit(*names, ".", 2);
        g_strv_builder_add_many(spellings, *names, parts[0], parts[1], NULL);
    }
}

static void add_operators(GStrvBuilder *spellings, const Model *model)
{
    g_autofree gpointer *names = g_hash_table_get_keys_as_array(model->operators, NULL);
    add_spellings(spellings, (const char *const *)names);
}

/* MLIR has no fixed set. So a name is refused only where it should be among those that are known:
 * it is in a core dialect, or a slip for a name there, in the model or in the compiler's input. */
static bool require_known_in_mlir(const Subject *subject, const char *word, GError **error)
{
    g_auto(GStrv) core = mlir_core_operators();
    g_autoptr(Model) input = subject->input ? model_read(subject->input, NULL) : NULL;
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    add_operators(builder, subject->model);
    if (input)
        add_operators(builder, input);
    add_spellings(builder, (const char *const *)core);
    g_auto(GStrv) known = g_strv_builder_end(builder);
    bool is_wrong = false;
    for (char **name = core; *name; name++)
        is_wrong |= strncmp(*name, word, strcspn(*name, ".") + 1) == 0;
    for (char **name = known; *name; name++) {
        if (holds_word(*name, word))
            return true;
        is_wrong |= is_slip_for(word, *name);
    }
    g_autofree char *hint = value_hint(word, (const char *const *)known);
    return !is_wrong ||
           fail(error, ERROR_INPUT, "MLIR has no operator \"%s\"%s (write CUSTOM(%s) if yours has)",
                word, hint, word);
}

/* For an operator that the model lacks. If misspelt, a rule that forbids it could never fail. */
static bool require_known(const Subject *subject, const char *word, GError **error)
{
    const Model *model = subject->model;
    const char *const *builtins = (const char *const *)model->builtins;
    if (model->format == MODEL_MLIR)
        return require_known_in_mlir(subject, word, error);
    if (is_bare_custom_name(model, word))
        return true;
    for (const char *const *name = builtins; *name; name++)
        if (holds_word(*name, word))
            return true;
    if (model->tensors &&
        g_regex_match_simple("^(CUSTOM(\\(.+\\))?|BUILTIN\\(-?\\d+\\))$", word, 0, 0))
        return true;
    g_autofree char *hint = value_hint(word, builtins);
    return fail(error, ERROR_INPUT, "%s has no operator \"%s\"%s%s",
                model_format_name(model->format), word, hint,
                !*hint && model->tensors ? "; write a custom one as CUSTOM(Name)" : "");
}

static bool op_count(const Subject *subject, const Term *call, Value *value, GError **error)
{
    /* MLIR's operators all go by their own names, so there the mark only vouches for one. */
    const char *word = call->word;
    if (word && subject->model->format == MODEL_MLIR &&
        g_pattern_match_simple("CUSTOM(?*)", word)) {
        g_autofree char *name =
            g_strndup(word + strlen("CUSTOM("), strlen(word) - strlen("CUSTOM()"));
        return give(value, gather(subject->model, name).count);
    }
    guint count = gather(subject->model, word).count;
    return (count > 0 || !word || require_known(subject, word, error)) && give(value, count);
}

static bool op_version(const Subject *subject, const Term *call, Value *value, GError **error)
{
    Operator sum = gather(subject->model, call->word);
    if (sum.count > 0)
        return give(value, sum.version);
    return require_known(subject, call->word, error) &&
           fail(error, ERROR_INPUT, "the model does not use this operator");
}

static bool const_count(const Subject *subject, const Term *call, Value *value,
                        GError **error G_GNUC_UNUSED)
{
    guint count = 0;
    FOR_EACH (const Tensor, tensor, subject->model->tensors)
        count += tensor->constant && holds_word(tensor->name, call->word);
    return give(value, count);
}

static bool fail_to_find_tensor(const Model *model, const char *name, GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    FOR_EACH (const Tensor, tensor, model->tensors) {
        if (g_str_equal(tensor->name, name))
            return fail(error, ERROR_INPUT, "the model does not record it%s",
                        model->format == MODEL_ONNX ? "; run shape inference first" : "");
        if (strlen(tensor->name) <= LONGEST_SUGGESTION)
            g_ptr_array_add(names, tensor->name);
    }
    g_ptr_array_add(names, NULL);
    g_autofree char *hint = value_hint(name, (const char *const *)names->pdata);
    return fail(error, ERROR_INPUT, "the model has no tensor \"%s\"%s", name, hint);
}

/* The type or the shape that `call` asks for; NULL when the model records none. */
static char *fact_of(const Tensor *tensor, const Term *call)
{
    if (call->function->kind == VALUE_TYPE)
        return g_strdup(tensor->type);
    return tensor->shape ? value_of_shape(tensor->shape).text : NULL;
}

/* Tensors that share the name have to agree. */
static bool tensor_fact(const Subject *subject, const Term *call, Value *value, GError **error)
{
    FOR_EACH (const Tensor, tensor, subject->model->tensors) {
        if (!g_str_equal(tensor->name, call->word))
            continue;
        g_autofree char *text = fact_of(tensor, call);
        if (!value->text)
            value->text = g_steal_pointer(&text);
        else if (text && !g_str_equal(text, value->text))
            return fail(error, ERROR_INPUT, "several tensors have this name, with %s and %s",
                        value->text, text);
    }
    return value->text || fail_to_find_tensor(subject->model, call->word, error);
}

/* By position, since a compiler may rename an output. */
static bool output_fact(const Subject *subject, const Term *call, Value *value, GError **error)
{
    const GPtrArray *outputs = subject->model->outputs;
    guint64 position = 0;
    if (!g_ascii_string_to_unsigned(call->word, 10, 0, G_MAXUINT, &position, NULL))
        return fail(error, ERROR_INPUT, "it takes an output's position, counted from 0");
    if (position >= outputs->len)
        return fail(error, ERROR_INPUT, "the model declares %u output%s", outputs->len,
                    outputs->len == 1 ? "" : "s");
    value->text = fact_of(outputs->pdata[position], call);
    return value->text || fail(error, ERROR_INPUT, "the model does not record it");
}

static bool computed_weights(const Subject *subject, const Term *call G_GNUC_UNUSED, Value *value,
                             GError **error G_GNUC_UNUSED)
{
    return give(value, subject->model->computed_weights);
}

/* Reading the model has verified all else. */
static bool verify_file_format(const Subject *subject, const Term *call G_GNUC_UNUSED, Value *value,
                               GError **error)
{
    const Model *model = subject->model;
    return model->gap ? fail(error, ERROR_INPUT, "truncated %s model: %s",
                             model_format_name(model->format), model->gap)
                      : give(value, 1);
}

static bool file_size(const Subject *subject, const Term *call G_GNUC_UNUSED, Value *value,
                      GError **error G_GNUC_UNUSED)
{
    return give(value, (gint64)subject->size);
}

static bool line_count(const Subject *subject, const Term *call, Value *value, GError **error)
{
    if (!model_require_text(subject->bytes, subject->size, error))
        return false;
    guint count = 0;
    for (gsize at = 0; at < subject->size;) {
        const char *line = subject->bytes + at;
        const char *end = memchr(line, '\n', subject->size - at);
        gsize length = end ? (gsize)(end - line) : subject->size - at;
        at += length + 1;
        length -= length > 0 && line[length - 1] == '\r';
        GError *problem = NULL;
        count += g_regex_match_full(call->pattern, line, (gssize)length, 0, 0, NULL, &problem);
        if (problem) {
            g_propagate_error(error, problem);
            return false;
        }
    }
    return give(value, count);
}

const Function RULE_FUNCTIONS[] = {
    {"verify_file_format", TAKES_NOTHING, NEEDS_OPERATORS, VALUE_NUMBER, verify_file_format},
    {"file_size", TAKES_NOTHING, NEEDS_BYTES, VALUE_NUMBER, file_size},
    {"all_op_count", TAKES_NOTHING, NEEDS_OPERATORS, VALUE_NUMBER, op_count},
    {"op_count", TAKES_NAME, NEEDS_OPERATORS, VALUE_NUMBER, op_count},
    {"op_version", TAKES_NAME, NEEDS_GRAPH, VALUE_NUMBER, op_version},
    {"const_count", TAKES_NAME, NEEDS_GRAPH, VALUE_NUMBER, const_count},
    {"tensor_dtype", TAKES_NAME, NEEDS_TENSORS, VALUE_TYPE, tensor_fact},
    {"tensor_shape", TAKES_NAME, NEEDS_TENSORS, VALUE_SHAPE, tensor_fact},
    {"output_dtype", TAKES_NAME, NEEDS_TENSORS, VALUE_TYPE, output_fact},
    {"output_shape", TAKES_NAME, NEEDS_TENSORS, VALUE_SHAPE, output_fact},
    {"conv2d_weight_not_constant", TAKES_NOTHING, NEEDS_GRAPH, VALUE_NUMBER, computed_weights},
    {"line_count", TAKES_PATTERN, NEEDS_BYTES, VALUE_NUMBER, line_count},
    {0},
};
