#include "passes/checks/rules/value.h"

#include "passes/models/model.h"
#include "schema/base/error.h"
#include "schema/base/suggest.h"
#include "schema/formats/number.h"

#include <math.h>

char *value_hint(const char *word, const char *const *candidates)
{
    const char *nearest = suggest_nearest(word, candidates);
    return nearest ? g_strdup_printf("; did you mean \"%s\"?", nearest) : g_strdup("");
}

Value value_of_number(double number)
{
    return (Value){number_text(number), number};
}

Value value_of_shape(const GArray *shape)
{
    return (Value){.text = shape_text((const gint64 *)shape->data, shape->len)};
}

static bool parse_type(const char *text, Value *value, GError **error)
{
    const char *name = tensor_type_named(text);
    if (!name) {
        g_autofree char *upper = g_ascii_strup(text, -1);
        g_auto(GStrv) names = tensor_type_names();
        g_autofree char *hint = value_hint(upper, (const char *const *)names);
        return fail(error, ERROR_INPUT, "\"%s\" is not a tensor type%s", text, hint);
    }
    value->text = g_strdup(name);
    return true;
}

static bool parse_dimensions(const char *text, GArray *shape)
{
    gsize length = strlen(text);
    bool enclosed = length >= 2 && ((text[0] == '[' && text[length - 1] == ']') ||
                                    (text[0] == '(' && text[length - 1] == ')'));
    g_autofree char *inner = enclosed ? g_strndup(text + 1, length - 2) : g_strdup(text);
    for (const char *at = g_strstrip(inner); *at;) {
        g_autofree char *word = g_strndup(at, strcspn(at, ", \t"));
        gint64 dimension = -1;
        if (!g_str_equal(word, "?") && g_ascii_strcasecmp(word, "None") != 0 &&
            !g_ascii_string_to_signed(word, 10, -1, G_MAXINT64, &dimension, NULL))
            return false;
        g_array_append_val(shape, dimension);
        at += strlen(word);
        at += strspn(at, " \t");
        at += *at == ',';
        at += strspn(at, " \t");
    }
    return length > 0;
}

static bool parse_shape(const char *text, Value *value, GError **error)
{
    g_autoptr(GArray) shape = g_array_new(FALSE, FALSE, sizeof(gint64));
    if (!parse_dimensions(text, shape))
        return fail(error, ERROR_INPUT,
                    "\"%s\" is not a shape such as [1,-1,7]; a dynamic dimension is -1 or ?", text);
    *value = value_of_shape(shape);
    return true;
}

static bool parse_number(const char *text, Value *value, GError **error)
{
    char *end;
    double number = g_ascii_strtod(text, &end);
    if (end == text || *end || !isfinite(number))
        return fail(error, ERROR_INPUT, "\"%s\" is not a number such as 1200 or 0.5", text);
    *value = value_of_number(number);
    return true;
}

bool value_parse(const char *text, ValueKind kind, Value *value, GError **error)
{
    g_autofree char *bare = g_strstrip(g_strdup(text));
    if (kind == VALUE_NUMBER)
        return parse_number(bare, value, error);
    return kind == VALUE_TYPE ? parse_type(bare, value, error) : parse_shape(bare, value, error);
}
