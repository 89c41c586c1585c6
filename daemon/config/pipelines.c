/* A pipeline: its compiler's preset first, and its own keys over that. */
#include "daemon/config/equality.h"
#include "daemon/config/functions.h"
#include "daemon/config/sections.h"
#include "daemon/config/values.h"
#include "passes/compile/launch.h"
#include "schema/base/each.h"
#include "schema/base/embedded.h"
#include "schema/base/suggest.h"
#include "schema/counters.h"
#include "schema/finding.h"
#include "schema/metric.h"

#define PRESETS "passes/compile/presets/"

enum {
    DEFAULT_TIMEOUT = 30 * 60,
    DEFAULT_MAX_OUTPUT = 1 << 30,
    DEFAULT_MAX_REPEATS = 24,
    FEWEST_MAX_REPEATS = 6,
};

static bool read_attribution(Yaml *yaml, yaml_node_t *node, gpointer field, GError **error)
{
    return read_choice(yaml, node,
                       (const char *[]){"functions", "probe", "staged", "reported", "none", NULL},
                       field, error);
}

static bool read_counters(Yaml *yaml, yaml_node_t *node, gpointer field, GError **error)
{
    g_auto(GStrv) choices = counters_choices();
    return read_choice(yaml, node, (const char *const *)choices, field, error);
}

static bool read_plugin(Yaml *yaml, yaml_node_t *node, gpointer field, GError **error)
{
    return read_choice(yaml, node, (const char *[]){"llvm", "gcc", NULL}, field, error);
}

static char *as_extension(const char *text)
{
    g_autofree char *lower = g_ascii_strdown(text + strspn(text, "*."), -1);
    return g_strconcat(".", lower, NULL);
}

static bool read_output(Yaml *yaml, yaml_node_t *node, gpointer field, GError **error)
{
    g_autofree char *text = NULL;
    if (!read_text(yaml, node, (gpointer)&text, error))
        return false;
    g_free(*(char **)field);
    *(char **)field = as_extension(text);
    return !strchr(text, '/') || yaml_fail(yaml, node, error, "expected an extension, such as .o");
}

static bool read_formats(Yaml *yaml, yaml_node_t *node, gpointer field, GError **error)
{
    if (!read_list(yaml, node, field, error))
        return false;
    for (char **format = *(GStrv *)field; *format; format++) {
        g_autofree char *text = *format;
        *format = as_extension(text);
    }
    return true;
}

/* A command, or a flag for the pipeline's runner. */
static bool read_run(Yaml *yaml, yaml_node_t *node, gpointer field, GError **error)
{
    bool is_on;
    if (!yaml_text(node) || !read_flag(yaml, node, &is_on, NULL))
        return read_words(yaml, node, field, error);
    g_strfreev(*(GStrv *)field);
    *(GStrv *)field = is_on ? g_strdupv((char *[]){BY_RUNNER, NULL}) : NULL;
    return true;
}

static int by_text(const void *left, const void *right)
{
    return strcmp(*(char *const *)left, *(char *const *)right);
}

static bool read_variable(Yaml *yaml, yaml_node_t *key, yaml_node_t *value, gpointer field,
                          GError **error)
{
    GStrv *env = field;
    if (strchr(yaml_text(key), '=') || !yaml_text(value))
        return yaml_fail(yaml, key, error, "expected NAME: text; a {placeholder} needs quotes");
    *env = g_environ_setenv(*env, yaml_text(key), yaml_text(value), TRUE);
    qsort((void *)*env, g_strv_length(*env), sizeof **env, by_text);
    return true;
}

static bool read_env(Yaml *yaml, yaml_node_t *node, gpointer field, GError **error)
{
    return yaml_read_entries(yaml, node, read_variable, field, error);
}

static bool read_threshold(Yaml *yaml, yaml_node_t *key, yaml_node_t *value, gpointer data,
                           GError **error)
{
    PipelineConfig *config = data;
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    for (const Metric *metric = metric_table(); metric->name; metric++)
        g_strv_builder_add(builder, metric->name);
    g_strv_builder_add(builder, MEAN_KEY);
    if (config->pipeline.events)
        g_strv_builder_addv(builder, (const char **)config->pipeline.events);
    g_auto(GStrv) metrics = g_strv_builder_end(builder);
    if (!g_strv_contains((const char *const *)metrics, yaml_text(key))) {
        g_autofree char *advice = suggest_advice(yaml_text(key), (const char *const *)metrics);
        return yaml_fail(yaml, key, error, "unknown metric \"%s\"; %s", yaml_text(key), advice);
    }
    double *fraction = g_new0(double, 1);
    g_hash_table_insert(config->thresholds, g_strdup(yaml_text(key)), fraction);
    return read_fraction(yaml, value, fraction, error);
}

static bool read_source(Yaml *yaml, yaml_node_t *key, yaml_node_t *value, gpointer table,
                        GError **error)
{
    GStrv paths = NULL;
    if (!read_list(yaml, value, (gpointer)&paths, error))
        return false;
    g_hash_table_insert(table, g_strdup(yaml_text(key)), (gpointer)paths);
    return true;
}

static bool read_sources(Yaml *yaml, yaml_node_t *node, gpointer field, GError **error)
{
    return yaml_read_entries(yaml, node, read_source, *(GHashTable **)field, error);
}

#define FIELD(name) offsetof(PipelineConfig, name)

enum {
    PRESET_KEYS = 4 /* the first are for presets alone */
};

static const Key KEYS[] = {
    {"when_tool", NULL, 0},
    {"when_passes", NULL, 0},
    {"fallback", read_attribution, FIELD(pipeline.fallback)},
    {"sizer", read_text, FIELD(pipeline.sizer)},
    {"name", read_text, FIELD(pipeline.name)},
    {"compiler", NULL, 0},
    {"command", read_words, FIELD(pipeline.command)},
    {"tool", read_text, FIELD(pipeline.tool)},
    {"args", read_words, FIELD(pipeline.args)},
    {"passes", read_list, FIELD(pipeline.passes)},
    {"noop", read_text, FIELD(pipeline.noop)},
    {"plugin", read_plugin, FIELD(pipeline.plugin)},
    {"attribution", read_attribution, FIELD(pipeline.attribution)},
    {"functions", read_functions, FIELD(pipeline.functions)},
    {"output", read_output, FIELD(pipeline.output)},
    {"link", read_words, FIELD(pipeline.link)},
    {"run", read_run, FIELD(pipeline.run)},
    {"equality", read_equality_mode, FIELD(pipeline.equality.mode)},
    {"runner", read_runner, FIELD(pipeline.equality.runner)},
    {"runner_tool", read_text, FIELD(pipeline.equality.runner_tool)},
    {"dimensions", read_dimensions, FIELD(pipeline.equality.dimensions)},
    {"absolute_tolerance", read_tolerance, FIELD(pipeline.equality.tolerance.absolute)},
    {"relative_tolerance", read_tolerance, FIELD(pipeline.equality.tolerance.relative)},
    {"counters", read_counters, FIELD(counters)},
    {"events", read_list, FIELD(pipeline.events)},
    {"env", read_env, FIELD(pipeline.env)},
    {"timeout", read_duration, FIELD(pipeline.timeout)},
    {"max_output", read_size, FIELD(pipeline.max_output)},
    {"max_repeats", read_count, FIELD(max_repeats)},
    {"models", read_list, FIELD(patterns)},
    {"corpus", read_set_names, FIELD(sets)},
    {"formats", read_formats, FIELD(formats)},
    {"thresholds", NULL, 0},
    {"sources", read_sources, FIELD(sources)},
    {0},
};

static GStrv preset_names(void)
{
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    for (const EmbeddedFile *file = EMBEDDED_FILES; file->path; file++) {
        if (!g_str_has_prefix(file->path, PRESETS))
            continue;
        const char *start = file->path + strlen(PRESETS);
        g_autofree char *name = g_strndup(start, strcspn(start, "."));
        g_strv_builder_add(names, name);
    }
    return g_strv_builder_end(names);
}

static bool suits(Yaml *preset, yaml_node_t *variant, Yaml *yaml, yaml_node_t *pipeline)
{
    const char *tool = yaml_text(yaml_member(yaml, pipeline, "tool"));
    g_autofree char *program = g_path_get_basename(tool ? tool : "");
    const char *pattern = yaml_text(yaml_member(preset, variant, "when_tool"));
    if (pattern)
        return g_pattern_match_simple(pattern, program);
    pattern = yaml_text(yaml_member(preset, variant, "when_passes"));
    yaml_node_t *passes = yaml_member(yaml, pipeline, "passes");
    if (!pattern || !passes)
        return !pattern;
    g_autoptr(GPtrArray) items = yaml_items(yaml, passes);
    FOR_EACH (yaml_node_t, item, items)
        if (yaml_text(item) && g_pattern_match_simple(pattern, yaml_text(item)))
            return true;
    return false;
}

/* Applies the first variant of the preset `name` that suits the pipeline, over the preset that it
 * names as its own `compiler`. Of such a base, the last variant applies. */
static bool apply_variant(const char *name, bool is_base, Yaml *yaml, yaml_node_t *node,
                          PipelineConfig *config, GError **error)
{
    g_autofree char *path = g_strconcat(PRESETS, name, ".yaml", NULL);
    g_auto(Yaml) preset = {0};
    if (!yaml_open(&preset, path, embedded_text(path), error))
        return false;
    g_autoptr(GPtrArray) variants =
        yaml_items(&preset, yaml_document_get_root_node(&preset.document));
    FOR_EACH (yaml_node_t, variant, variants) {
        if (is_base ? variant != variants->pdata[variants->len - 1]
                    : !suits(&preset, variant, yaml, node))
            continue;
        const char *base = yaml_text(yaml_member(&preset, variant, "compiler"));
        return (!base || apply_variant(base, true, yaml, node, config, error)) &&
               yaml_read_keys(&preset, variant, KEYS, config, error);
    }
    return true;
}

static bool apply_preset(Yaml *yaml, yaml_node_t *node, PipelineConfig *config, GError **error)
{
    yaml_node_t *compiler = yaml_member(yaml, node, "compiler");
    g_auto(GStrv) names = preset_names();
    g_autofree char *name = NULL;
    if (!compiler)
        return true;
    g_autoptr(GError) unknown = NULL;
    if (!read_choice(yaml, compiler, (const char *const *)names, (gpointer)&name, &unknown))
        return fail(error, ERROR_INPUT, "%s\nFor any other compiler, give a `command` instead",
                    unknown->message);
    return apply_variant(name, false, yaml, node, config, error);
}

/* Naming functions chooses that attribution, and choosing another drops a preset's functions. */
static bool settle_functions(Yaml *yaml, yaml_node_t *node, Pipeline *pipeline, GError **error)
{
    yaml_node_t *own = yaml_member(yaml, node, "functions");
    if (own && !yaml_member(yaml, node, "attribution")) {
        g_free(pipeline->attribution);
        pipeline->attribution = g_strdup("functions");
    }
    /* A mistake in the user's own names is not to be passed over. */
    if (own || !pipeline_attributes_by(pipeline, "functions"))
        g_clear_pointer(&pipeline->fallback, g_free);
    if (pipeline_attributes_by(pipeline, "functions"))
        return true;
    g_clear_pointer(&pipeline->functions, g_ptr_array_unref);
    return !own || yaml_fail(yaml, own, error, "`functions` needs `attribution: functions`");
}

/* Braces are common in compilers' own options, so only near misses are refused. */
static bool check_placeholders(Yaml *yaml, yaml_node_t *node, const Pipeline *pipeline,
                               GError **error)
{
    g_autoptr(json_t) json = pipeline_to_json(pipeline);
    json_object_del(json, "passes");
    json_object_del(json, "functions");
    g_autofree char *text = json_to_text(json);
    g_autoptr(GRegex) braces = g_regex_new("(?<!\\$)\\{\\w+\\}", 0, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(braces, text, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *word = g_match_info_fetch(match, 0);
        const char *nearest = suggest_nearest(word, PLACEHOLDERS);
        if (nearest && !g_str_equal(nearest, word))
            return yaml_fail(yaml, node, error, "unknown placeholder %s; did you mean %s?", word,
                             nearest);
    }
    return true;
}

static bool is_empty(GStrv list)
{
    return !list || !*list;
}

/* What is wrong with the pipeline as a whole, or NULL. */
static const char *find_fault(const PipelineConfig *config, const GPtrArray *corpus)
{
    const Pipeline *pipeline = &config->pipeline;
    if (is_empty(pipeline->command))
        return "needs a `compiler` or a `command`";
    if (is_empty(config->patterns) && corpus->len == 0)
        return "needs `models`, or a `corpus` at the top of the file";
    if (pipeline_config_takes_corpus(config) && is_empty(config->formats))
        return "needs `models`, or the `formats` that it takes of the corpus";
    if (pipeline_attributes_by(pipeline, "functions") &&
        (!pipeline->functions || pipeline->functions->len == 0))
        return "needs `functions`; `passwatch doctor` suggests some under `attribution: none`";
    if (pipeline_attributes_by(pipeline, "reported") && !pipeline_mentions(pipeline, "{report}"))
        return "is reported, so its command has to write its timing report to {report}";
    if (words_mention(pipeline->run, BY_RUNNER) && is_empty(pipeline->equality.runner))
        return "needs a `runner` for `run: true`, or a command as `run`";
    if (words_mention(pipeline->run, "{program}") && is_empty(pipeline->link))
        return "runs {program}, so it needs a `link` command that makes it";
    if (!pipeline_mentions(pipeline, "{model}"))
        return "never names {model} in its command";
    if (!pipeline->tool != !pipeline_mentions(pipeline, "{tool}"))
        return "needs both a `tool` and {tool} in its command, or neither";
    if (!is_empty(pipeline->args) &&
        !g_strv_contains((const char *const *)pipeline->command, "{args}"))
        return "has `args`, but no word {args} in its command";
    if (pipeline_attributes_by(pipeline, "staged") &&
        (is_empty(pipeline->passes) || !pipeline_takes_passes(pipeline)))
        return "is staged, so it needs `passes`, and {passes} or {pass} in its command";
    if (!is_empty(pipeline->events) && !g_str_equal(config->counters, PAPI_COUNTERS))
        return "names `events`, so it needs `counters: papi`";
    if (config->max_repeats < FEWEST_MAX_REPEATS)
        return "needs `max_repeats` of 6 or more, the fewest that can confirm a change";
    return NULL;
}

bool read_pipeline(Yaml *yaml, yaml_node_t *node, gpointer data, GError **error)
{
    GPtrArray *pipelines = ((Config *)data)->pipelines;
    PipelineConfig *config = g_new(PipelineConfig, 1);
    *config = (PipelineConfig){
        .pipeline = {.passes = g_new0(char *, 1),
                     .attribution = g_strdup("none"),
                     .equality = EQUALITY_DEFAULTS,
                     .timeout = DEFAULT_TIMEOUT,
                     .max_output = DEFAULT_MAX_OUTPUT},
        .thresholds = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
        .sources =
            g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_strfreev),
        .counters = g_strdup(AUTO_COUNTERS),
        .max_repeats = DEFAULT_MAX_REPEATS,
        .has_own_passes = yaml_member(yaml, node, "passes"),
        .place = yaml_place(yaml, node),
        .models_place = yaml_place(yaml, yaml_near(yaml, node, "models")),
    };
    g_ptr_array_add(pipelines, config);
    yaml_node_t *thresholds = yaml_member(yaml, node, "thresholds");
    if (!apply_preset(yaml, node, config, error) ||
        !yaml_read_keys(yaml, node, KEYS + PRESET_KEYS, config, error) ||
        !settle_functions(yaml, node, &config->pipeline, error) ||
        (thresholds && !yaml_read_entries(yaml, thresholds, read_threshold, config, error)))
        return false;

    const char *name = config->pipeline.name;
    if (!name)
        return yaml_fail(yaml, node, error, "the pipeline needs a `name`");
    FOR_EACH (const PipelineConfig, other, pipelines)
        if (other != config && g_str_equal(other->pipeline.name, name))
            return yaml_fail(yaml, node, error, "two pipelines are named \"%s\"", name);
    if (yaml_member(yaml, node, "equality") && config->pipeline.equality.mode != EQUALITY_OFF &&
        !equality_is_on(&config->pipeline.equality))
        return yaml_fail(yaml, node, error, "the pipeline \"%s\" needs a `runner` for `equality`",
                         name);
    const char *fault = find_fault(config, ((Config *)data)->corpus);
    return check_placeholders(yaml, node, &config->pipeline, error) &&
           (!fault || yaml_fail(yaml, node, error, "the pipeline \"%s\" %s", name, fault));
}

bool pipeline_is_chosen(GStrv names, const char *pipeline)
{
    return is_empty(names) || g_strv_contains((const char *const *)names, pipeline);
}

bool pipeline_config_takes_corpus(const PipelineConfig *config)
{
    return config->sets || is_empty(config->patterns);
}

void pipeline_config_free(gpointer data)
{
    PipelineConfig *config = data;
    pipeline_clear(&config->pipeline);
    g_strfreev(config->patterns);
    g_strfreev(config->sets);
    g_strfreev(config->formats);
    g_hash_table_unref(config->thresholds);
    g_hash_table_unref(config->sources);
    g_free(config->counters);
    g_free(config->place);
    g_free(config->models_place);
    g_free(config);
}

bool config_has_pipelines(const Config *config, GStrv names, GError **error)
{
    if (config->pipelines->len == 0)
        return fail(error, ERROR_INPUT, "%s has no `pipelines`", config->path);
    g_autofree const char **known = g_new0(const char *, config->pipelines->len + 1);
    for (guint i = 0; i < config->pipelines->len; i++)
        known[i] = ((PipelineConfig *)config->pipelines->pdata[i])->pipeline.name;
    for (; names && *names; names++) {
        if (g_strv_contains(known, *names))
            continue;
        g_autofree char *advice = suggest_advice(*names, known);
        return fail(error, ERROR_INPUT, "unknown pipeline \"%s\"; %s", *names, advice);
    }
    return true;
}

const PipelineConfig *config_pipeline(const Config *config, const char *name)
{
    FOR_EACH (const PipelineConfig, chosen, config->pipelines)
        if (g_strcmp0(chosen->pipeline.name, name) == 0)
            return chosen;
    return NULL;
}
