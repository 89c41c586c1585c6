#include "passes/tensors/compare.h"

#include "schema/base/each.h"

#include <math.h>

/* A sum's rounding error follows its terms, not its result, so the absolute tolerance grows with
 * the tensor's largest value. It stops here, or one mask value of -1e9 would hide the rest. */
#define LARGEST_SCALE 100.0
#define SMALLEST_SCALE 0.1
/* A neighbour shows one draw of the rounding noise, and the actual output is another. */
#define NOISE_MARGIN 4.0
/* A quantised model's neighbours have every input off by a step, which is more than rounding does.
 */
#define QUANTIZED_NOISE_MARGIN 1.5
/* A move of more than this share of the scale is no noise, but a step. */
#define JUMP 0.01
/* Five steps of 256, which fused integer kernels drift from their float form. */
#define QUANTIZED_SHARE 0.02

enum {
    SHOWN_CHARACTERS = 60
};

/* A step between two floats is itself rounded. */
#define ONE_STEP 1.05

/* The absolute part is a share of the scale. Each is some hundreds of units in the last place,
 * but up to ten for 16 bits, and FLOAT64 allows for attributes, which ONNX holds as FLOAT32. */
static const Tolerance BY_DIGITS[] = {
    [8] = {4e-2, 4e-2}, [11] = {1e-2, 1e-2}, [24] = {1e-5, 1e-4}, [53] = {1e-9, 1e-6}};

/* The comparison of one output, or of a part of it. */
typedef struct {
    const Allowance *allowance;
    Gauge gauge;
    const char *name;
    const GPtrArray *neighbours; /* Datum: what the allowance's neighbours have in its place */
} Place;

bool tolerance_parse(const char *text, double *tolerance)
{
    char *end;
    *tolerance = g_ascii_strtod(text, &end);
    const char *rest = end + strspn(end, " ");
    *tolerance /= g_str_equal(rest, "%") ? 100 : 1;
    return end > text && (!*rest || g_str_equal(rest, "%")) && isfinite(*tolerance) &&
           *tolerance >= 0;
}

static bool has_same_form(const Datum *one, const Datum *other)
{
    return one->type == other->type && !one->items == !other->items &&
           (!one->items || one->items->len == other->items->len) &&
           one->shape->len == other->shape->len &&
           (one->shape->len == 0 ||
            memcmp(one->shape->data, other->shape->data, one->shape->len * sizeof(gint64)) == 0);
}

/* An output that is always small is judged by its own size. */
static double scale_of(const Place *place, const Datum *tensor)
{
    double usual = place->gauge.size;
    double largest = usual > 0 ? MIN(usual, SMALLEST_SCALE) : SMALLEST_SCALE;
    double limit = place->allowance->is_wide ? INFINITY : LARGEST_SCALE;
    for (gsize i = 0; i < tensor->count && largest < limit; i++) {
        double value = datum_get(tensor, i);
        largest = isfinite(value) ? MAX(largest, fabs(value)) : largest;
    }
    return MIN(largest, limit);
}

static Tolerance usual_for_floats(const Place *place, const ElementType *type, double scale)
{
    if (place->gauge.step > 0)
        return (Tolerance){ONE_STEP * place->gauge.step, 0};
    Tolerance shares = place->allowance->is_quantized
                           ? (Tolerance){QUANTIZED_SHARE, QUANTIZED_SHARE}
                           : BY_DIGITS[type->digits];
    return (Tolerance){shares.absolute * scale, shares.relative};
}

static Tolerance tolerance_for(const Place *place, const ElementType *type, double scale)
{
    const Allowance *allowance = place->allowance;
    Tolerance usual = {allowance->is_quantized && type->width <= 2, 0};
    Tolerance asked = allowance->tolerance;
    if (type->kind == ELEMENT_BOOL)
        return (Tolerance){0, 0};
    if (type->kind == ELEMENT_FLOAT) {
        usual = usual_for_floats(place, type, scale);
        usual.absolute = MAX(usual.absolute, allowance->least_by_type.absolute);
        usual.relative = MAX(usual.relative, allowance->least_by_type.relative);
        usual.relative = asked.relative < 0 ? usual.relative : asked.relative;
    }
    return (Tolerance){asked.absolute < 0 ? usual.absolute : asked.absolute, usual.relative};
}

/* NaN equals NaN, and is infinitely far from any number. */
static double distance(const Datum *one, const Datum *other, gsize index)
{
    /* A double cannot tell large 64-bit integers apart. */
    if (one->type->kind != ELEMENT_FLOAT && one->type->width == sizeof(guint64)) {
        guint64 bias = one->type->kind == ELEMENT_SIGNED ? (guint64)1 << 63 : 0;
        guint64 a = ((const guint64 *)one->elements)[index] ^ bias;
        guint64 b = ((const guint64 *)other->elements)[index] ^ bias;
        return (double)(MAX(a, b) - MIN(a, b));
    }
    double a = datum_get(one, index);
    double b = datum_get(other, index);
    if (a == b || (isnan(a) && isnan(b)))
        return 0;
    return isnan(a - b) ? INFINITY : fabs(a - b);
}

static double noise_of(const Datum *expected, const GPtrArray *neighbours, double largest)
{
    double noise = 0;
    FOR_EACH (const Datum, neighbour, neighbours)
        for (gsize i = 0; i < expected->count; i++) {
            double move = distance(expected, neighbour, i);
            noise = move <= largest ? MAX(noise, move) : noise;
        }
    return noise;
}

static bool is_excused(const Datum *expected, const GPtrArray *neighbours, gsize index, double move)
{
    FOR_EACH (const Datum, neighbour, neighbours)
        if (move <= distance(expected, neighbour, index))
            return true;
    return false;
}

static char *element_name(const char *name, const Datum *tensor, gsize index)
{
    GString *text = g_string_new(NULL);
    for (guint axis = tensor->shape->len; axis-- > 0;) {
        gsize size = (gsize)g_array_index(tensor->shape, gint64, axis);
        g_autofree char *part =
            g_strdup_printf("%c%zu%s", axis ? ',' : '[', index % size, text->len ? "" : "]");
        g_string_prepend(text, part);
        index /= size;
    }
    return g_string_free(g_string_prepend(text, name), FALSE);
}

static char *element_text(const Datum *tensor, gsize index)
{
    const ElementType *type = tensor->type;
    if (type->kind == ELEMENT_BOOL)
        return g_strdup(datum_get(tensor, index) ? "true" : "false");
    if (type->kind == ELEMENT_FLOAT || type->width < sizeof(gint64))
        return g_strdup_printf("%.*g", type->kind == ELEMENT_FLOAT && type->width <= 4 ? 7 : 15,
                               datum_get(tensor, index));
    return g_strdup_printf(type->kind == ELEMENT_SIGNED ? "%" G_GINT64_FORMAT
                                                        : "%" G_GUINT64_FORMAT,
                           ((const gint64 *)tensor->elements)[index]);
}

/* The largest move of a neighbour that is noise, and no step. */
static double largest_noise(const Allowance *allowance, const ElementType *type, double scale)
{
    bool is_float = type->kind == ELEMENT_FLOAT;
    /* In a quantised model all noise comes in steps, and a sine of wide values is all noise. */
    if (allowance->is_quantized || (allowance->is_wide && is_float))
        return G_MAXDOUBLE;
    return is_float ? JUMP * MAX(scale, SMALLEST_SCALE) : 0;
}

static gsize count_moves(const Datum *expected, const Datum *other, double least)
{
    gsize count = 0;
    for (gsize i = 0; i < expected->count; i++)
        count += distance(expected, other, i) > least;
    return count;
}

/* A quantised model's masks and classes move all the way when rounding tips them. So one neighbour
 * that tips would excuse every element, unless it also counts how many do. */
static bool tips_too_many(const Place *place, const Datum *expected, const Datum *actual,
                          double tolerance)
{
    const ElementType *type = expected->type;
    if (type->kind == ELEMENT_FLOAT || (type->kind != ELEMENT_BOOL && type->width <= 2))
        return false;
    gsize most = 0;
    FOR_EACH (const Datum, neighbour, place->neighbours) {
        gsize count = count_moves(expected, neighbour, tolerance);
        most = MAX(most, count);
    }
    return (double)count_moves(expected, actual, tolerance) > NOISE_MARGIN * (double)most;
}

static char *compare_numbers(const Place *place, const Datum *expected, const Datum *actual)
{
    if (memcmp(expected->elements, actual->elements, expected->count * expected->type->width) == 0)
        return NULL;
    const Allowance *allowance = place->allowance;
    double scale = scale_of(place, expected);
    Tolerance tolerance = tolerance_for(place, expected->type, scale);
    double noise =
        noise_of(expected, place->neighbours, largest_noise(allowance, expected->type, scale));
    if (noise > 0 && tips_too_many(place, expected, actual, tolerance.absolute))
        noise = 0;
    double margin = allowance->is_quantized ? QUANTIZED_NOISE_MARGIN : NOISE_MARGIN;
    double absolute = MAX(tolerance.absolute, margin * noise);
    gsize differing = 0;
    gsize worst = 0;
    double widest = 0;
    for (gsize i = 0; i < expected->count; i++) {
        double gap = distance(expected, actual, i);
        double size = fabs(datum_get(expected, i));
        if (gap <= absolute || (isfinite(gap) && gap <= absolute + tolerance.relative * size) ||
            (allowance->is_wide && !isfinite(size)) ||
            (allowance->excuses_jumps && is_excused(expected, place->neighbours, i, gap / margin)))
            continue;
        differing++;
        worst = gap > widest ? i : worst;
        widest = MAX(widest, gap);
    }
    if (!differing)
        return NULL;
    g_autofree char *element = element_name(place->name, expected, worst);
    g_autofree char *right = element_text(expected, worst);
    g_autofree char *wrong = element_text(actual, worst);
    g_autofree char *share =
        g_strdup_printf(" (%zu of %zu elements are off)", differing, expected->count);
    return g_strdup_printf("%s is %s instead of %s%s", element, wrong, right,
                           expected->count > 1 ? share : "");
}

/* The line around byte `at`, which both texts share up to there. */
static char *excerpt(const char *text, gsize at)
{
    gsize start = at;
    while (start > 0 && text[start - 1] != '\n' && at - start < SHOWN_CHARACTERS / 2)
        start--;
    gsize length = at - start + strcspn(text + at, "\n");
    return g_utf8_make_valid(text + start, (gssize)MIN(length, SHOWN_CHARACTERS));
}

static bool spell_one_float(const char *one, const char *other)
{
    char *ends[2];
    float a = (float)g_ascii_strtod(one, &ends[0]);
    float b = (float)g_ascii_strtod(other, &ends[1]);
    return *one && *other && !*ends[0] && !*ends[1] && (a == b || (isnan(a) && isnan(b)));
}

static char *compare_strings(const Allowance *allowance, const char *name, const Datum *expected,
                             const Datum *actual)
{
    for (gsize i = 0; i < expected->count; i++) {
        const char *right = datum_get_string(expected, i);
        const char *wrong = datum_get_string(actual, i);
        guint line = 1;
        gsize at = 0;
        for (; right[at] && right[at] == wrong[at]; at++)
            line += right[at] == '\n';
        if (right[at] == wrong[at] || (allowance->prints_floats && spell_one_float(right, wrong)))
            continue;
        g_autofree char *element = element_name(name, expected, i);
        g_autofree char *place =
            strchr(right, '\n') ? g_strdup_printf("line %u of ", line) : g_strdup("");
        g_autofree char *right_part = excerpt(right, at);
        g_autofree char *wrong_part = excerpt(wrong, at);
        if (g_str_equal(right_part, wrong_part))
            return g_strdup_printf("%s%s differs in its line break", place, element);
        return g_strdup_printf("%s%s is \"%s\" instead of \"%s\"", place, element, wrong_part,
                               right_part);
    }
    return NULL;
}

static char *compare_lists(const Place *owner, const GPtrArray *expected, const GPtrArray *actual,
                           const GPtrArray *neighbours);

static char *compare_datum(Place place, const Datum *expected, const Datum *actual)
{
    if (!has_same_form(expected, actual)) {
        FOR_EACH (const Datum, neighbour, place.neighbours)
            if (place.allowance->excuses_jumps && !has_same_form(expected, neighbour) &&
                expected->type == actual->type)
                return NULL;
        g_autofree char *right = datum_describe(expected);
        g_autofree char *wrong = datum_describe(actual);
        return g_strdup_printf("%s is %s instead of %s", place.name, wrong, right);
    }
    g_autoptr(GPtrArray) alike = g_ptr_array_new();
    FOR_EACH (Datum, neighbour, place.neighbours)
        if (has_same_form(expected, neighbour))
            g_ptr_array_add(alike, expected->items ? (gpointer)neighbour->items : neighbour);
    if (expected->items)
        return compare_lists(&place, expected->items, actual->items, alike);
    if (!expected->type)
        return NULL;
    place.neighbours = alike;
    return expected->type->kind == ELEMENT_STRING
               ? compare_strings(place.allowance, place.name, expected, actual)
               : compare_numbers(&place, expected, actual);
}

/* `owner` is a sequence, or has no name for a model's outputs. */
static char *compare_lists(const Place *owner, const GPtrArray *expected, const GPtrArray *actual,
                           const GPtrArray *neighbours)
{
    const GArray *gauges = owner->name ? NULL : owner->allowance->gauges;
    char *difference = NULL;
    for (guint i = 0; !difference && i < expected->len; i++) {
        const Datum *datum = expected->pdata[i];
        g_autofree char *name = owner->name    ? g_strdup_printf("%s[%u]", owner->name, i)
                                : *datum->name ? g_strdup(datum->name)
                                               : g_strdup_printf("output %u", i);
        g_autoptr(GPtrArray) column = g_ptr_array_new();
        for (guint n = 0; neighbours && n < neighbours->len; n++) {
            const GPtrArray *list = neighbours->pdata[n];
            if (list->len == expected->len)
                g_ptr_array_add(column, list->pdata[i]);
        }
        Gauge gauge = gauges && i < gauges->len ? g_array_index(gauges, Gauge, i) : owner->gauge;
        difference =
            compare_datum((Place){owner->allowance, gauge, name, column}, datum, actual->pdata[i]);
    }
    return difference;
}

char *compare_outputs(const Allowance *allowance, const GPtrArray *expected,
                      const GPtrArray *actual)
{
    if (expected->len != actual->len)
        return g_strdup_printf("the number of outputs is %u instead of %u", actual->len,
                               expected->len);
    return compare_lists(&(Place){.allowance = allowance}, expected, actual, allowance->neighbours);
}
