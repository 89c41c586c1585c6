#include "passes/checks/runners/kinds.h"

#include "passes/compile/words.h"
#include "schema/base/error.h"
#include "schema/base/files.h"
#include "schema/base/suggest.h"

static const RunnerKind KINDS[] = {
    {"onnxruntime", "python3", "run_onnxruntime.py", NULL},
    {"tvm", "python3", "run_tvm.py", "onnxruntime"},
    {"relay", "python3", "run_relay.py", "onnxruntime"},
    {"litert", "python3", "run_litert.py", NULL},
    {"onert", "python3", "run_onert.py", "litert"},
    {"lli", "lli", NULL, NULL},
    {"native", NULL, NULL, NULL},
};

static const char *const BY_FORMAT[] = {
    [MODEL_CIRCLE] = "onert", [MODEL_TFLITE] = "litert", [MODEL_ONNX] = "onnxruntime",
    [MODEL_LLVM] = "lli",     [MODEL_MLIR] = NULL,       [MODEL_RELAX] = "tvm",
    [MODEL_RELAY] = "relay"};

const char *runner_for_format(ModelFormat format)
{
    return BY_FORMAT[format];
}

static GStrv runner_names(void)
{
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    for (guint i = 0; i < G_N_ELEMENTS(KINDS); i++)
        g_strv_builder_add(names, KINDS[i].name);
    return g_strv_builder_end(names);
}

const RunnerKind *runner_kind(const char *const *words)
{
    for (guint i = 0; words[0] && !words[1] && i < G_N_ELEMENTS(KINDS); i++)
        if (g_ascii_strcasecmp(KINDS[i].name, words[0]) == 0)
            return &KINDS[i];
    return NULL;
}

bool runner_validate(const char *const *words, GError **error)
{
    if (runner_kind(words) || words_mention((GStrv)words, "{model}"))
        return true;
    if (!words[0] || words[1])
        return fail(error, ERROR_INPUT, "a runner's command needs {model}");
    g_auto(GStrv) names = runner_names();
    g_autofree char *advice = suggest_advice(words[0], (const char *const *)names);
    return fail(error, ERROR_INPUT, "there is no runner \"%s\"; %s", words[0], advice);
}

bool runner_is_named(const char *const *words, const char *name)
{
    const RunnerKind *kind = runner_kind(words);
    return kind && g_str_equal(kind->name, name);
}

const char *runner_reference(const char *const *words, ModelFormat format)
{
    const RunnerKind *kind = runner_kind(words);
    return kind && g_strcmp0(kind->reference, BY_FORMAT[format]) == 0 ? kind->reference : NULL;
}

char *runner_tool_beside(const char *const *words, const char *compiler)
{
    const RunnerKind *kind = runner_kind(words);
    if (!kind || !kind->tool)
        return NULL;
    /* A virtual environment's Python is a link, and loses its packages when that is followed. */
    if (kind->script && g_str_has_prefix(strrchr(compiler, '/'), "/python"))
        return g_strdup(compiler);
    g_autofree char *real = realpath(compiler, NULL);
    g_autofree char *folder = g_path_get_dirname(real ? real : compiler);
    g_autofree char *tool = g_build_filename(folder, kind->tool, NULL);
    return g_file_test(tool, G_FILE_TEST_IS_EXECUTABLE) ? g_steal_pointer(&tool) : NULL;
}

static bool starts_with(GBytes *file, const char *mark)
{
    return g_bytes_get_size(file) >= strlen(mark) &&
           memcmp(g_bytes_get_data(file, NULL), mark, strlen(mark)) == 0;
}

static const char *runner_for_file(const char *path, GError **error)
{
    g_autoptr(GBytes) file = files_read(path, error);
    if (!file)
        return NULL;
    if (starts_with(file, "\177ELF"))
        return "native";
    if (starts_with(file, "BC\xC0\xDE"))
        return "lli";
    g_autoptr(Model) model = model_read(path, error);
    if (model && !BY_FORMAT[model->format])
        g_set_error(error, PASSWATCH_ERROR, ERROR_INPUT, "%s: MLIR needs a --runner command", path);
    return model ? BY_FORMAT[model->format] : NULL;
}

const char *runner_for_files(const char *before, const char *after, GError **error)
{
    const char *first = runner_for_file(before, error);
    const char *second = first ? runner_for_file(after, error) : NULL;
    if (!second || g_str_equal(first, second))
        return second;
    for (const RunnerKind *kind = KINDS; kind < KINDS + G_N_ELEMENTS(KINDS); kind++)
        if (g_str_equal(kind->name, second) && g_strcmp0(kind->reference, first) == 0)
            return second;
    g_set_error(error, PASSWATCH_ERROR, ERROR_INPUT,
                "the first model is one for %s and the second for %s; choose a --runner", first,
                second);
    return NULL;
}
