#include "daemon/reduce/reducers.h"

#include "daemon/build/toolchain.h"
#include "daemon/reduce/headers.h"
#include "daemon/reduce/tools.h"
#include "passes/generate/cut.h"
#include "schema/base/files.h"

/* The formats, as bits. */
enum {
    GRAPH = 1,
    LLVM = 2,
    MLIR = 4,
    C_SOURCE = 8,
    OTHER_TEXT = 16, /* MLIR's too */
};

#define C_VISE                                                                                     \
    "--n {cores} --tidy --skip-key-off --skip-interestingness-test-check --timeout 86400 "

typedef struct Reducer Reducer;

struct Reducer {
    guint formats;
    const char *name;
    bool (*reduce)(Search *search, const Reducer *reducer, GError **error);
    Tool tool;
};

static bool is_text(GBytes *model)
{
    gsize size = g_bytes_get_size(model);
    return size == 0 || !memchr(g_bytes_get_data(model, NULL), 0, size);
}

static guint format_of(const Search *search)
{
    gsize size;
    const char *bytes = g_bytes_get_data(search->best, &size);
    const char *extension = files_extension(search->sides->file);
    guint text = is_text(search->best) ? OTHER_TEXT : 0;
    if (headers_suit(extension))
        return C_SOURCE;
    if (g_str_has_prefix(extension, ".mlir"))
        return MLIR | text;
    g_autoptr(Model) model = model_parse(bytes, size, NULL);
    if (model && model_is_graph(model))
        return GRAPH;
    if (g_str_equal(extension, ".ll") || (model && model->format == MODEL_LLVM))
        return LLVM;
    return text;
}

/* The last part of its name, which is also part of the mangled one. NULL when there is none. */
static char *unit_of(const Search *search)
{
    const Explanation *explanation = search->symptom->finding->explanation;
    const char *unit = explanation ? explanation->unit : NULL;
    g_autofree char *name = unit ? g_strndup(unit, strcspn(unit, "<(")) : NULL;
    return g_strdup(name && strrchr(name, ':') ? strrchr(name, ':') + 1 : name);
}

static bool run_tool(Search *search, const Reducer *reducer, GError **error)
{
    g_autofree char *unit = unit_of(search);
    g_autofree char *pattern = unit ? g_regex_escape_string(unit, -1) : NULL;
    return (!unit && strstr(reducer->tool.arguments, "{unit}")) ||
           tool_reduce(search, &reducer->tool, pattern, error);
}

/* Functions, and then their statements. MLIR has a module around them. */
static bool cut_text(Search *search, const Reducer *reducer G_GNUC_UNUSED,
                     GError **error G_GNUC_UNUSED)
{
    g_autofree char *unit = unit_of(search);
    guint format = format_of(search);
    for (int depth = 0; depth <= (format & MLIR ? 2 : 1); depth++) {
        g_autoptr(GBytes) text = g_bytes_ref(search->best);
        cut_text_apart(&(TextCut){text, depth, format & C_SOURCE, unit}, search_halve, search);
    }
    return true;
}

/* The original is cut where it lies, beside its weights and stored inputs. */
static bool cut_graph_with(Search *search, const char *python, GError **error)
{
    const Sides *sides = search->sides;
    bool is_original = search->cost.size == search->symptom->original.size;
    g_autofree char *copy = g_build_filename(sides->scratch, sides->name, NULL);
    g_autofree char *libexec = toolchain_helper(NULL);
    g_auto(GStrv) environment = vault_clean_environment(&sides->config->vault);
    CutOrder order = {is_original ? sides->file : copy,
                      .runner = {.tool = python,
                                 .libexec = libexec,
                                 .environment = (const char *const *)environment,
                                 .scratch = sides->scratch,
                                 .timeout = MAX(search_seconds_left(search), 0.001)}};
    return files_write(copy, g_bytes_get_data(search->best, NULL), g_bytes_get_size(search->best),
                       error) &&
           cut_apart(&order, search_halve, search, error);
}

/* A run tells the shapes that a model does not declare, and any Python may have the runtime. */
static bool cut_graph(Search *search, const Reducer *reducer G_GNUC_UNUSED, GError **error)
{
    g_autoptr(GPtrArray) pythons = tool_find(search->sides, "python3");
    for (guint i = 0; i + 1 < pythons->len; i++)
        if (cut_graph_with(search, pythons->pdata[i], NULL))
            return true;
    return cut_graph_with(search, pythons->len ? pythons->pdata[pythons->len - 1] : NULL, error);
}

static GBytes *program_entering(const Search *search, const char *pass)
{
    g_auto(Trial) trial = trial_of(search->sides, search->best);
    trial.patience = search->symptom->patience;
    return trial_ask(&trial, BEFORE, (const char *[]){"entering", pass, NULL});
}

/* It is a model only where the pipeline writes the format that it reads. */
static bool run_earlier_passes(Search *search, const Reducer *reducer G_GNUC_UNUSED,
                               GError **error G_GNUC_UNUSED)
{
    const Finding *finding = search->symptom->finding;
    const char *cause = finding->explanation ? finding->explanation->cause.pass : NULL;
    const char *pass = cause ? cause : finding_lead(finding)->pass;
    const char *output = search->sides->item->config->pipeline.output;
    bool keeps_format = !output || g_str_has_suffix(search->sides->file, output);
    g_autoptr(GBytes) program = *pass && keeps_format ? program_entering(search, pass) : NULL;
    if (program && is_text(program) == is_text(search->best) &&
        (double)g_bytes_get_size(program) < search->cost.size)
        search_offer(search, program);
    return true;
}

/* The quick and coarse ones come first. */
static const Reducer REDUCERS[] = {
    {LLVM,
     "llvm-extract",
     run_tool,
     {"llvm-extract", "llvm", "--rfunc={unit} --recursive {model} -o {result} -S={is_text}",
      false}},
    {C_SOURCE | OTHER_TEXT, "cutting", cut_text, {0}},
    {GRAPH, "cutting", cut_graph, {0}},
    {GRAPH | LLVM | MLIR | OTHER_TEXT, "earlier passes", run_earlier_passes, {0}},
    {LLVM,
     "llvm-reduce",
     run_tool,
     {"llvm-reduce", "llvm", "-j {cores} --test {test} {model} -o {result}", false}},
    {MLIR,
     "mlir-reduce",
     run_tool,
     {"mlir-reduce", "mlir-19-tools", "{model} --reduction-tree=test={test} -o {result}", true}},
    {C_SOURCE, "C-Vise", run_tool, {"cvise", "cvise", C_VISE "{test} {model}", false}},
    {OTHER_TEXT, "C-Vise", run_tool, {"cvise", "cvise", C_VISE "--not-c {test} {model}", false}},
};

static void add_remark(GPtrArray *remarks, const char *text)
{
    if (!g_ptr_array_find_with_equal_func(remarks, text, g_str_equal, NULL))
        g_ptr_array_add(remarks, g_strdup(text));
}

/* One that is not the last gets half of the time that is left. */
static void take_turns(Search *search, guint format, GPtrArray *remarks)
{
    const Reducer *last = REDUCERS + G_N_ELEMENTS(REDUCERS) - 1;
    while (!(last->formats & format))
        last--;
    for (const Reducer *reducer = REDUCERS; reducer <= last; reducer++) {
        double seconds = sides_seconds_left(search->sides) / (reducer == last ? 1 : 2);
        search->reducer = reducer->name;
        search->turn_ends = g_get_monotonic_time() + (gint64)(seconds * G_USEC_PER_SEC);
        g_autoptr(GError) error = NULL;
        if ((reducer->formats & format) && seconds > 0 &&
            !reducer->reduce(search, reducer, &error) && search_seconds_left(search) > 0)
            add_remark(remarks, error->message);
    }
}

void reducers_run(Search *search, GPtrArray *remarks)
{
    guint format = format_of(search);
    if (!format)
        add_remark(remarks, "no reducer reads this model's format");
    for (double size = G_MAXDOUBLE; format && search->cost.size < size;) {
        size = search->cost.size;
        take_turns(search, format, remarks);
    }
}
