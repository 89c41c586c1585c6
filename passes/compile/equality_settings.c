#include "passes/compile/equality_settings.h"

void equality_settings_clear(EqualitySettings *settings)
{
    g_strfreev(settings->runner);
    g_free(settings->runner_tool);
    g_strfreev(settings->dimensions);
}

bool equality_is_on(const EqualitySettings *settings)
{
    return settings->mode != EQUALITY_OFF && settings->runner && *settings->runner;
}

bool dimension_is_valid(const char *text)
{
    const char *sign = strrchr(text, '=');
    return sign && sign > text && g_ascii_string_to_signed(sign + 1, 10, 1, G_MAXINT, NULL, NULL);
}

json_t *equality_settings_to_json(const EqualitySettings *settings)
{
    return json_pack("{si so ss* so sf sf}", "mode", settings->mode, "runner",
                     json_from_words((const char *const *)settings->runner), "runner_tool",
                     settings->runner_tool, "dimensions",
                     json_from_words((const char *const *)settings->dimensions), "absolute",
                     settings->tolerance.absolute, "relative", settings->tolerance.relative);
}

EqualitySettings equality_settings_from_json(const json_t *json)
{
    return (EqualitySettings){
        .mode = (EqualityMode)json_integer_value(json_object_get(json, "mode")),
        .runner = json_to_words(json_object_get(json, "runner")),
        .runner_tool = g_strdup(json_get_text(json, "runner_tool")),
        .dimensions = json_to_words(json_object_get(json, "dimensions")),
        .tolerance = {json_number_value(json_object_get(json, "absolute")),
                      json_number_value(json_object_get(json, "relative"))},
    };
}
