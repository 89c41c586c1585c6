/* Finding a row of the table of operators. */
#include "passes/generate/operators.h"

#include "passes/generate/writers.h"
#include "schema/base/error.h"
#include "schema/base/suggest.h"

static char *first_word(const char *call)
{
    return call ? g_strndup(call, strcspn(call, " ")) : NULL;
}

const char *recipe_call(const Recipe *recipe, ModelFormat format)
{
    if (format == MODEL_ONNX)
        return recipe->onnx;
    /* Circle's own operators have negative codes. */
    g_autofree char *name = first_word(recipe->circle);
    return name && (format == MODEL_CIRCLE || circle_code(name) >= 0) ? recipe->circle : NULL;
}

char *recipe_name(const Recipe *recipe, ModelFormat format)
{
    return first_word(recipe_call(recipe, format));
}

static char *bare_letters(const char *name)
{
    GString *letters = g_string_new(NULL);
    for (; *name; name++)
        if (*name != '_' && *name != '-')
            g_string_append_c(letters, g_ascii_tolower(*name));
    return g_string_free(letters, FALSE);
}

bool recipe_names_match(const char *one, const char *other)
{
    g_autofree char *letters = bare_letters(one);
    g_autofree char *others = bare_letters(other);
    return g_str_equal(letters, others);
}

/* Adds the names that it passes to `seen`. */
static const Recipe *find_named(const char *name, ModelFormat format, GStrvBuilder *seen)
{
    for (const Recipe *recipe = RECIPES; recipe->inputs; recipe++) {
        g_autofree char *own = recipe_name(recipe, format);
        if (own && recipe_names_match(own, name))
            return recipe;
        if (own)
            g_strv_builder_add(seen, own);
    }
    return NULL;
}

const Recipe *recipe_find(const char *name, ModelFormat format, GError **error)
{
    g_autoptr(GStrvBuilder) seen = g_strv_builder_new();
    const Recipe *recipe = find_named(name, format, seen);
    if (!recipe)
        recipe = find_named(name, format == MODEL_CIRCLE ? MODEL_ONNX : MODEL_CIRCLE, seen);
    if (!recipe && format == MODEL_TFLITE)
        recipe = find_named(name, MODEL_ONNX, seen);
    if (recipe && recipe_call(recipe, format))
        return recipe;
    g_auto(GStrv) names = g_strv_builder_end(seen);
    const char *nearest = suggest_nearest(name, (const char *const *)names);
    if (recipe)
        g_set_error(error, PASSWATCH_ERROR, ERROR_INPUT, "%s cannot be generated for %s", name,
                    model_format_name(format));
    else if (nearest)
        g_set_error(error, PASSWATCH_ERROR, ERROR_INPUT, "cannot generate \"%s\"; did you mean %s?",
                    name, nearest);
    else
        g_set_error(error, PASSWATCH_ERROR, ERROR_INPUT,
                    "cannot generate \"%s\"; `passwatch gen --list` names the operators", name);
    return NULL;
}
