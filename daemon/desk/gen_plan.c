#include "daemon/desk/gen_plan.h"

#include "daemon/coverage/take.h"
#include "passes/generate/constructs.h"
#include "passes/generate/folder.h"
#include "passes/generate/form.h"
#include "schema/base/each.h"

#define SEPARATORS ", ;"

enum {
    FAMILY_SIZES = 4
};

static const ModelFormat FORMATS[] = {MODEL_ONNX, MODEL_CIRCLE, MODEL_TFLITE, MODEL_RELAX,
                                      MODEL_RELAY};

typedef struct {
    const GenOptions *options;
    ModelFormat format;
    GPtrArray *types; /* ElementType; one NULL when none is chosen */
    guint dynamic;
    GPtrArray *tasks;
} Planner;

const char *gen_output(const GenOptions *options)
{
    return options->output ? options->output : "generated";
}

bool gen_wants_no_runner(const GenOptions *options)
{
    return options->runner && g_ascii_strcasecmp(options->runner, "none") == 0;
}

static bool is_chained(const GenOptions *options)
{
    return options->chain != NOT_GIVEN || options->family != NOT_GIVEN;
}

static bool is_varied(const GenOptions *options)
{
    return is_chained(options) || options->types || options->axes;
}

static bool check_sizes(const GenOptions *options, GError **error)
{
    const int longest_family = LONGEST_CHAIN >> (FAMILY_SIZES - 1);
    if (options->chain != NOT_GIVEN && options->family != NOT_GIVEN)
        return fail(error, ERROR_INPUT, "give --chain or --family, not both");
    if (options->chain != NOT_GIVEN && (options->chain < 1 || options->chain > LONGEST_CHAIN))
        return fail(error, ERROR_INPUT, "--chain takes 1 to %d", LONGEST_CHAIN);
    return options->family == NOT_GIVEN ||
           (options->family >= 2 && options->family <= longest_family) ||
           fail(error, ERROR_INPUT, "--family takes 2 to %d", longest_family);
}

bool gen_check_options(const GenOptions *options, GStrv names, GError **error)
{
    static const char *const RUNNERS[] = {"onnxruntime", "tvm", "litert", "onert", "none", NULL};
    g_autofree char *runner = g_ascii_strdown(options->runner ? options->runner : "none", -1);
    if ((*names || options->source) + options->all + options->missing + options->constructs != 1)
        return fail(
            error, ERROR_INPUT,
            "name operators, or give one of --all, --missing, --constructs, --from, --list");
    if (options->pipelines && !options->missing)
        return fail(error, ERROR_INPUT, "--pipeline goes with --missing");
    if (options->source && (options->format || is_varied(options)))
        return fail(error, ERROR_INPUT,
                    "--from takes no --format, --chain, --family, --type or --dynamic");
    if (options->axes && is_chained(options))
        return fail(error, ERROR_INPUT, "--dynamic takes single operators, not chains");
    if ((options->axes || options->source) && gen_wants_no_runner(options))
        return fail(error, ERROR_INPUT, "%s needs a runtime, to learn the %s",
                    options->axes ? "--dynamic" : "--from",
                    options->axes ? "outputs' shapes" : "model's inner values");
    return check_sizes(options, error) &&
           (g_strv_contains(RUNNERS, runner) ||
            fail(error, ERROR_INPUT, "--runner takes onnxruntime, tvm, litert, onert or none"));
}

static bool parse_format(const char *name, ModelFormat *format, GError **error)
{
    for (guint i = 0; i < G_N_ELEMENTS(FORMATS); i++) {
        *format = FORMATS[i];
        if (!name || g_ascii_strcasecmp(name, folder_format_name(*format)) == 0)
            return true;
    }
    return fail(error, ERROR_INPUT, "--format takes onnx, circle, tflite, relax or relay");
}

static bool parse_types(const char *text, GPtrArray *types, GError **error)
{
    g_auto(GStrv) words = g_strsplit_set(text ? text : "", SEPARATORS, 0);
    for (char **word = words; *word; word++) {
        const ElementType *type = element_type_named(tensor_type_named(*word));
        if (**word && (!type || type->kind == ELEMENT_STRING))
            return fail(
                error, ERROR_INPUT,
                "--type takes names such as float16, float64, int8, uint32 and bool, not \"%s\"",
                *word);
        if (type)
            g_ptr_array_add(types, (gpointer)type);
    }
    if (!text)
        g_ptr_array_add(types, NULL);
    return types->len > 0 || fail(error, ERROR_INPUT, "--type names no type");
}

static bool parse_axes(const char *text, guint *axes, GError **error)
{
    g_auto(GStrv) words = g_strsplit_set(text ? text : "", SEPARATORS, 0);
    bool ok = true;
    for (char **word = words; ok && *word; word++) {
        guint64 axis = 0;
        ok = !**word || g_ascii_string_to_unsigned(*word, 10, 0, HIGHEST_RANK - 1, &axis, NULL);
        *axes |= **word ? 1U << axis : 0;
    }
    return !text || (ok && *axes) ||
           fail(error, ERROR_INPUT, "--dynamic takes axes from 0 to %d, as in 0,2",
                HIGHEST_RANK - 1);
}

static void task_free(gpointer data)
{
    GenTask *task = data;
    g_free(task->construct);
    g_free(task->path);
    g_clear_error(&task->error);
    g_free(task);
}

static gboolean has_path(gconstpointer task, gconstpointer path)
{
    return g_str_equal(((const GenTask *)task)->path, path);
}

static void add_task(const Planner *planner, Specimen specimen, const char *name)
{
    g_autofree char *path = g_build_filename(gen_output(planner->options),
                                             folder_format_name(specimen.format), name, NULL);
    if (g_ptr_array_find_with_equal_func(planner->tasks, path, has_path, NULL))
        return;
    GenTask *task = g_new(GenTask, 1);
    *task = (GenTask){specimen, g_strdup(specimen.construct), g_steal_pointer(&path), NULL};
    task->specimen.construct = task->construct;
    task->specimen.seed = planner->options->seed;
    g_ptr_array_add(planner->tasks, task);
}

/* As in Conv-int8-dynamic2x3. A chain's length comes last, where a family's pattern has it. */
static char *folder_name(const Specimen *specimen, bool has_length)
{
    g_autofree char *operator_name = recipe_name(specimen->recipe, specimen->format);
    g_autofree char *type = specimen->type ? g_ascii_strdown(specimen->type->name, -1) : NULL;
    GString *name = g_string_new(operator_name);
    if (type)
        g_string_append_printf(name, "-%s", type);
    const char *before = "-dynamic";
    for (guint axis = 0; axis < HIGHEST_RANK; axis++)
        if (specimen->dynamic >> axis & 1) {
            g_string_append_printf(name, "%s%u", before, axis);
            before = "x";
        }
    if (has_length)
        g_string_append_printf(name, "-%u", specimen->length);
    return g_string_free(name, FALSE);
}

static void add_operator(const Planner *planner, const Recipe *recipe, ModelFormat format)
{
    const GenOptions *options = planner->options;
    int length = MAX(options->chain, options->family);
    for (guint t = 0; t < planner->types->len; t++)
        for (int i = 0; i < (options->family == NOT_GIVEN ? 1 : FAMILY_SIZES); i++) {
            Specimen specimen = {.format = format,
                                 .recipe = recipe,
                                 .length = MAX(length, 1) << i,
                                 .type = planner->types->pdata[t],
                                 .dynamic = planner->dynamic};
            g_autofree char *name = folder_name(&specimen, is_chained(options));
            add_task(planner, specimen, name);
        }
}

static bool is_module(ModelFormat format)
{
    return format == MODEL_RELAX || format == MODEL_RELAY;
}

static void add_construct(const Planner *planner, const char *name, ModelFormat format)
{
    g_autofree char *file = g_strconcat(name, ".", folder_format_name(format), NULL);
    add_task(planner, (Specimen){.format = format, .construct = name},
             is_module(format) ? file : name);
}

/* All of the format's, or the modules among them that fill a gap of `coverage`. */
static void add_constructs(const Planner *planner, ModelFormat format, const Coverage *coverage)
{
    g_auto(GStrv) names = constructs_names(format);
    for (char **name = names; *name; name++) {
        const char *text = coverage ? constructs_text(format, *name) : NULL;
        g_autoptr(Model) model = text ? model_parse(text, strlen(text), NULL) : NULL;
        if (!coverage || (model && coverage_gains_from(coverage, model)))
            add_construct(planner, *name, format);
    }
}

/* Every operator of the format, or those that `coverage` lacks. Modules have only constructs. */
static void add_all(const Planner *planner, ModelFormat format, const Coverage *coverage)
{
    if (is_module(format)) {
        add_constructs(planner, format, coverage);
        return;
    }
    for (const Recipe *recipe = RECIPES; recipe->inputs; recipe++) {
        g_autofree char *name = recipe_name(recipe, format);
        if (name && (!coverage || coverage_lacks(coverage, format, name)))
            add_operator(planner, recipe, format);
    }
}

static bool add_missing(const Planner *planner, const char *config_path, GError **error)
{
    const GenOptions *options = planner->options;
    g_autoptr(Config) config = config_load(config_path, error);
    if (!config || !config_has_pipelines(config, options->pipelines, error))
        return false;
    FOR_EACH (const PipelineConfig, chosen, config->pipelines) {
        if (!pipeline_is_chosen(options->pipelines, chosen->pipeline.name))
            continue;
        g_autoptr(Coverage) coverage = coverage_of_models(config, chosen, error);
        if (!coverage)
            return false;
        for (guint i = 0; i < G_N_ELEMENTS(FORMATS); i++)
            if (!options->format || FORMATS[i] == planner->format)
                add_all(planner, FORMATS[i], coverage);
    }
    if (planner->tasks->len == 0)
        fputs("No pipeline lacks an operator that can be generated.\n", stderr);
    return true;
}

static bool add_named(const Planner *planner, const char *name, GError **error)
{
    g_autoptr(GError) unknown = NULL;
    const Recipe *recipe =
        is_module(planner->format) ? NULL : recipe_find(name, planner->format, &unknown);
    if (recipe) {
        add_operator(planner, recipe, planner->format);
        return true;
    }
    g_auto(GStrv) constructs = constructs_names(planner->format);
    for (char **construct = constructs; *construct; construct++)
        if (recipe_names_match(*construct, name)) {
            add_construct(planner, *construct, planner->format);
            return true;
        }
    g_autofree char *known = g_strjoinv(", ", constructs);
    return unknown ? fail(error, ERROR_INPUT, "%s", unknown->message)
                   : fail(error, ERROR_INPUT, "%s has no construct \"%s\"; it has %s",
                          model_format_name(planner->format), name, known);
}

static bool require_plain_constructs(const Planner *planner, GError **error)
{
    const GenOptions *options = planner->options;
    FOR_EACH (const GenTask, task, planner->tasks)
        if (task->construct && is_varied(options) && !options->missing)
            return fail(error, ERROR_INPUT,
                        "the construct %s takes no --chain, --family, --type or --dynamic",
                        task->construct);
    return true;
}

GPtrArray *gen_plan(const GenOptions *options, GStrv names, const char *config_path, GError **error)
{
    g_autoptr(GPtrArray) types = g_ptr_array_new();
    g_autoptr(GPtrArray) tasks = g_ptr_array_new_with_free_func(task_free);
    Planner planner = {.options = options, .types = types, .tasks = tasks};
    bool ok = parse_format(options->format, &planner.format, error) &&
              parse_types(options->types, types, error) &&
              parse_axes(options->axes, &planner.dynamic, error) &&
              (!options->missing || add_missing(&planner, config_path, error));
    if (ok && options->all)
        add_all(&planner, planner.format, NULL);
    for (guint i = 0; ok && options->constructs && i < G_N_ELEMENTS(FORMATS); i++)
        if (!options->format || FORMATS[i] == planner.format)
            add_constructs(&planner, FORMATS[i], NULL);
    for (char **name = names; ok && *name; name++)
        ok = add_named(&planner, *name, error);
    return ok && require_plain_constructs(&planner, error) ? g_steal_pointer(&tasks) : NULL;
}
