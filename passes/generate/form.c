#include "passes/generate/form.h"

#include <math.h>

/* Small enough that a layer neither saturates nor blows up what it is given. */
#define WEIGHT_RANGE 0.25
#define INPUT_RANGE 2
#define WHOLE_WEIGHT_RANGE 2
#define WHOLE_INPUT_RANGE 8
#define QUANTISED_RANGE 4

static double levels(const ElementType *type)
{
    return ldexp(1, 8 * (int)type->width);
}

static double lowest(const ElementType *type)
{
    return type->kind == ELEMENT_SIGNED ? -levels(type) / 2 : 0;
}

/* Circle's 16-bit kernels take only ranges that are centred on 0. */
static void quantise(Form *form, double low, double high)
{
    if (form->type->width > 1) {
        high = fmax(-low, high);
        low = -high;
    }
    form->scale = (high - low) / levels(form->type);
    form->zero_point = (int)(lowest(form->type) + fmin(-low / form->scale, levels(form->type) - 1));
}

/* A bias is added to the sum of products, so it has their scale and width. */
static void widen_bias(Form *form)
{
    form->type = element_type_named(form->type->width == 1 ? "INT32" : "INT64");
    form->scale *= form->scale;
    form->zero_point = 0;
}

bool form_is_whole(const Form *form)
{
    return form->type->kind != ELEMENT_FLOAT && form->scale == 0;
}

static void parse_shape(Form *form, char *at)
{
    for (form->rank = 0; *at != ']' && at[1] != ']'; form->rank++) {
        bool is_dynamic = at[1] == '?';
        form->dynamic |= (guint)is_dynamic << form->rank;
        form->shape[form->rank] = g_ascii_strtoll(at + 1 + is_dynamic, &at, 10);
    }
}

static void set_range(Form *form, const char *range, bool is_weights)
{
    bool is_whole = form_is_whole(form);
    form->has_range = range;
    form->high = is_whole ? (is_weights ? WHOLE_WEIGHT_RANGE : WHOLE_INPUT_RANGE)
                          : (is_weights ? WEIGHT_RANGE : INPUT_RANGE);
    form->low = -form->high;
    if (range) {
        double low = g_ascii_strtod(range + 1, NULL);
        double high = g_ascii_strtod(strstr(range, "..") + 2, NULL);
        form->has_range = !is_whole || low == high || ceil(low) < floor(high);
        form->low = !form->has_range ? form->low : is_whole ? ceil(low) : low;
        form->high = !form->has_range ? form->high : is_whole ? floor(high) : high;
    } else if (form->type->kind == ELEMENT_BOOL) {
        form->high = 1;
    } else if (is_whole && !is_weights && form->type->width == 1) {
        form->low = lowest(form->type);
        form->high = form->low + levels(form->type) - 1;
    }
    if (is_whole)
        form->low = fmax(form->low, lowest(form->type));
}

Form form_parse(const char *word, ModelFormat format, const ElementType *chosen)
{
    g_autofree char *name = g_ascii_strup(word, (gssize)strcspn(word, "[(:"));
    bool is_integer = g_str_equal(name, "INT");
    const ElementType *named = element_type_named(name);
    const ElementType *usual = is_integer ? element_type_named("INT32") : FLOAT_TYPE;
    Form form = {.type = named ? named : chosen ? chosen : usual, .rank = 4, .shape = {1, 4, 4, 4}};
    if (strchr(word, '['))
        parse_shape(&form, strchr(word, '['));
    bool is_narrow =
        form_is_whole(&form) && form.type->kind != ELEMENT_BOOL && form.type->width <= 2;
    if (format != MODEL_ONNX && is_narrow && !is_integer)
        quantise(&form, -QUANTISED_RANGE, QUANTISED_RANGE);
    bool is_bias = g_str_equal(name, "BIAS");
    if (is_bias && form.scale != 0)
        widen_bias(&form);
    set_range(&form, strchr(word, '('), is_bias || g_str_equal(name, "WEIGHTS"));
    return form;
}

Form form_parse_result(const char *word, ModelFormat format, const ElementType *chosen)
{
    Form form = form_parse(word, format, chosen);
    if (form.has_range && form.scale != 0)
        quantise(&form, form.low, form.high);
    return form;
}

bool form_words_take_type(const char *words)
{
    return g_regex_match_simple("\\b(float|int)\\b", words, 0, 0);
}

guint form_count(const Form *form)
{
    guint count = 1;
    for (guint i = 0; i < form->rank; i++)
        count *= form->shape[i];
    return count;
}

Form form_retyped(Form form, const Form *like)
{
    form.type = like->type;
    form.scale = like->scale;
    form.zero_point = like->zero_point;
    return form;
}

Datum *form_new_tensor(const Form *form, const char *name)
{
    return datum_new_tensor(name, form->type, form->shape, form->rank, NULL);
}

void form_set(const Form *form, Datum *tensor, gsize index, double value)
{
    datum_set(tensor, index,
              form->scale != 0 ? round(value / form->scale) + form->zero_point : value);
}

Datum *form_draw(const Form *form, const char *name, GRand *random)
{
    Datum *tensor = form_new_tensor(form, name);
    bool is_whole = form_is_whole(form);
    for (gsize i = 0; i < tensor->count; i++) {
        double value = g_rand_double_range(random, form->low, form->high + is_whole);
        form_set(form, tensor, i, is_whole ? floor(value) : value);
    }
    return tensor;
}
