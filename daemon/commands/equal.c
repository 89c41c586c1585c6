/* `passwatch equal`: the equality test on two models. */
#include "daemon/commands/command.h"

#include "daemon/build/toolchain.h"
#include "passes/checks/equality/mismatches.h"
#include "passes/compile/equality_settings.h"
#include "passes/tensors/stored.h"
#include "probes/process/supervise.h"
#include "schema/base/each.h"
#include "schema/base/files.h"

#include <errno.h>
#include <unistd.h>

enum {
    DEFAULT_TIMEOUT = 30 * 60
};

/* Absolute, so that an executable is not looked for on the PATH. */
static char *find_file(const char *path, GError **error)
{
    if (access(path, R_OK) != 0) {
        g_set_error(error, PASSWATCH_ERROR, ERROR_INPUT, "%s: %s", path, g_strerror(errno));
        return NULL;
    }
    g_autofree char *file = stored_find_model(path, error);
    return file ? g_canonicalize_filename(file, NULL) : NULL;
}

static GStrv choose_runner(const char *asked, const char *before, const char *after, GError **error)
{
    g_auto(GStrv) words = NULL;
    const char *usual = asked ? asked : runner_for_files(before, after, error);
    if (usual && !g_shell_parse_argv(usual, NULL, &words, NULL))
        g_set_error(error, PASSWATCH_ERROR, ERROR_INPUT, "--runner is empty or lacks a quote");
    return words && runner_validate((const char *const *)words, error) ? g_steal_pointer(&words)
                                                                       : NULL;
}

static GPtrArray *judge(Runner *runner, OriginalOrder order, const char *after, GError **error)
{
    g_autofree char *libexec = toolchain_helper(".");
    g_autofree char *scratch = g_dir_make_tmp("passwatch-XXXXXX", error);
    if (!scratch)
        return NULL;
    runner->libexec = libexec;
    runner->scratch = scratch;
    order.runner = runner;
    g_autoptr(Original) original = original_run(&order, error);
    GPtrArray *judgments = original ? equality_judge(original, after, error) : NULL;
    files_remove_tree(scratch);
    return judgments;
}

static ExitStatus report(const Invocation *call, const GPtrArray *judgments)
{
    g_autoptr(CaseResult) result = case_result_new("", "", "", "");
    ExitStatus status = EXIT_CLEAN;
    FOR_EACH (const Judgment, judgment, judgments) {
        g_autofree char *detail =
            judgment->agreement == UNCHECKED ? g_strconcat(NOT_CHECKED, judgment->message, NULL)
            : status == EXIT_REGRESSION
                ? g_strdup(judgment->message)
                : mismatches_save(".", call->operands[0], call->operands[1], judgment);
        g_autofree char *message = equality_accuse(judgment, NULL, detail);
        case_result_add_check(result, judgment->name, judgment->agreement == AGREES, message);
        if (judgment->agreement != AGREES && status != EXIT_REGRESSION)
            status = judgment->agreement == DIFFERS ? EXIT_REGRESSION : EXIT_BAD_INPUT;
    }
    command_print_checks(call, "check", result->checks);
    return status;
}

static bool parse_tolerance(const char *text, double *tolerance, GError **error)
{
    return !text || tolerance_parse(text, tolerance) ||
           fail(error, ERROR_INPUT, "\"%s\" is no tolerance; " TOLERANCE_ADVICE, text);
}

static bool check_dimensions(GStrv dimensions, GError **error)
{
    for (char **text = dimensions; text && *text; text++)
        if (!dimension_is_valid(*text))
            return fail(error, ERROR_INPUT, "--dimension takes NAME=SIZE, not \"%s\"", *text);
    return true;
}

ExitStatus command_equal(Invocation *call, GError **error)
{
    g_autofree char *asked = NULL;
    g_autofree char *tool = NULL;
    g_autofree char *absolute = NULL;
    g_autofree char *relative = NULL;
    g_auto(GStrv) dimensions = NULL;
    int seed = DEFAULT_SEED;
    int timeout = DEFAULT_TIMEOUT;
    const GOptionEntry options[] = {
        OPTION_TEXT("runner", &asked, "Execute with this runner or command", "RUNNER"),
        OPTION_PATH("runner-tool", &tool, "The runner's Python or lli", "PROGRAM"),
        OPTION_TEXT("absolute-tolerance", &absolute, "Let a value be off by this much", "X"),
        OPTION_TEXT("relative-tolerance", &relative, "And by this share of it", "X"),
        {"dimension", 0, 0, G_OPTION_ARG_STRING_ARRAY, (gpointer)&dimensions,
         "Give a dynamic dimension this size; may be repeated", "NAME=SIZE"},
        {"seed", 0, 0, G_OPTION_ARG_INT, &seed, "Make other inputs", "N"},
        {"timeout", 0, 0, G_OPTION_ARG_INT, &timeout, "Stop a runner after this long", "SECONDS"},
        G_OPTION_ENTRY_NULL};
    supervise_start(false);
    Tolerance tolerance = {BY_TYPE, BY_TYPE};
    if (!command_parse(call, options, error) ||
        !parse_tolerance(absolute, &tolerance.absolute, error) ||
        !parse_tolerance(relative, &tolerance.relative, error) ||
        !check_dimensions(dimensions, error) ||
        (timeout < 1 && !fail(error, ERROR_INPUT, "--timeout takes 1 or more")))
        return EXIT_BAD_INPUT;
    g_autofree char *before = find_file(call->operands[0], error);
    g_autofree char *after = before ? find_file(call->operands[1], error) : NULL;
    g_auto(GStrv) words = after ? choose_runner(asked, before, after, error) : NULL;
    if (!words)
        return EXIT_BAD_INPUT;
    Runner runner = {.words = (const char *const *)words, .tool = tool, .timeout = timeout};
    OriginalOrder order = {.model = call->operands[0],
                           .file = before,
                           .dimensions = (const char *const *)dimensions,
                           .tolerance = tolerance,
                           .seed = (guint32)seed};
    g_autoptr(GPtrArray) judgments = judge(&runner, order, after, error);
    return judgments ? report(call, judgments) : EXIT_INFRASTRUCTURE;
}
