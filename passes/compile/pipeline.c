#include "passes/compile/pipeline.h"

#include "passes/compile/hook_rules.h"

enum {
    DIGEST_CHARACTERS = 16
};

void pipeline_clear(Pipeline *pipeline)
{
    g_free(pipeline->name);
    g_strfreev(pipeline->command);
    g_free(pipeline->tool);
    g_strfreev(pipeline->args);
    g_strfreev(pipeline->passes);
    g_free(pipeline->noop);
    g_free(pipeline->plugin);
    g_free(pipeline->sizer);
    g_free(pipeline->attribution);
    g_clear_pointer(&pipeline->functions, g_ptr_array_unref);
    g_free(pipeline->fallback);
    g_free(pipeline->output);
    g_strfreev(pipeline->link);
    g_strfreev(pipeline->run);
    g_strfreev(pipeline->events);
    g_strfreev(pipeline->env);
    equality_settings_clear(&pipeline->equality);
}

bool pipeline_attributes_by(const Pipeline *pipeline, const char *attribution)
{
    return g_str_equal(pipeline->attribution, attribution);
}

bool pipeline_has_probe(const Pipeline *pipeline)
{
    return pipeline_attributes_by(pipeline, "probe") ||
           pipeline_attributes_by(pipeline, "functions");
}

bool pipeline_does_without_plugin(const Pipeline *pipeline)
{
    for (guint i = 0; pipeline->plugin && pipeline->functions && i < pipeline->functions->len; i++)
        if (((const HookRule *)pipeline->functions->pdata[i])->replaces_plugin)
            return true;
    return false;
}

bool pipeline_mentions(const Pipeline *pipeline, const char *text)
{
    return words_mention(pipeline->command, text) || words_mention(pipeline->args, text) ||
           words_mention(pipeline->env, text) || (pipeline->tool && strstr(pipeline->tool, text));
}

bool pipeline_takes_passes(const Pipeline *pipeline)
{
    return pipeline_mentions(pipeline, "{passes}") || pipeline_mentions(pipeline, "{pass}") ||
           pipeline_mentions(pipeline, "{pipeline}");
}

static json_t *words(GStrv list)
{
    return json_from_words((const char *const *)list);
}

static json_t *definition_to_json(const Pipeline *pipeline)
{
    return json_pack(
        "{so ss* so so ss* ss* ss so so ss* so so so* ss*}", "command", words(pipeline->command),
        "tool", pipeline->tool, "args", words(pipeline->args), "passes", words(pipeline->passes),
        "noop", pipeline->noop, "plugin", pipeline->plugin, "attribution", pipeline->attribution,
        "events", words(pipeline->events), "env", words(pipeline->env), "output", pipeline->output,
        "link", words(pipeline->link), "run", words(pipeline->run), "functions",
        hook_rules_to_json(pipeline->functions), "fallback", pipeline->fallback);
}

char *pipeline_digest(const Pipeline *pipeline, const char *model_digest)
{
    g_autoptr(json_t) definition = json_pack("[os]", definition_to_json(pipeline), model_digest);
    if (pipeline_mentions(pipeline, "{dimensions}"))
        json_array_append_new(definition, words(pipeline->equality.dimensions));
    g_autofree char *text = json_to_text(definition);
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);
    return g_strndup(digest, DIGEST_CHARACTERS);
}

json_t *pipeline_to_json(const Pipeline *pipeline)
{
    json_t *json = definition_to_json(pipeline);
    json_object_update_new(json, json_pack("{ss sf sf}", "name", pipeline->name, "timeout",
                                           pipeline->timeout, "max_output", pipeline->max_output));
    json_object_set_new(json, "sizer", json_text(pipeline->sizer));
    json_object_set_new(json, "equality", equality_settings_to_json(&pipeline->equality));
    return json;
}

void pipeline_from_json(Pipeline *pipeline, const json_t *json)
{
    *pipeline = (Pipeline){
        .name = g_strdup(json_get_text(json, "name")),
        .command = json_to_words(json_object_get(json, "command")),
        .tool = g_strdup(json_get_text(json, "tool")),
        .args = json_to_words(json_object_get(json, "args")),
        .passes = json_to_words(json_object_get(json, "passes")),
        .noop = g_strdup(json_get_text(json, "noop")),
        .plugin = g_strdup(json_get_text(json, "plugin")),
        .sizer = g_strdup(json_get_text(json, "sizer")),
        .attribution = g_strdup(json_get_text(json, "attribution")),
        .functions = hook_rules_from_json(json_object_get(json, "functions")),
        .fallback = g_strdup(json_get_text(json, "fallback")),
        .output = g_strdup(json_get_text(json, "output")),
        .link = json_to_words(json_object_get(json, "link")),
        .run = json_to_words(json_object_get(json, "run")),
        .events = json_to_words(json_object_get(json, "events")),
        .env = json_to_words(json_object_get(json, "env")),
        .equality = equality_settings_from_json(json_object_get(json, "equality")),
        .timeout = json_number_value(json_object_get(json, "timeout")),
        .max_output = json_number_value(json_object_get(json, "max_output")),
    };
}

bool pipeline_needs_plugin(const Pipeline *pipeline)
{
    return pipeline->plugin && pipeline_has_probe(pipeline);
}

bool pipeline_plugin_follows_build(const Pipeline *pipeline)
{
    return pipeline_needs_plugin(pipeline) && pipeline->tool && strstr(pipeline->tool, "{build}");
}
