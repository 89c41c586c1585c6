/* `passwatch equal`: the equality test on two models. */
#include "daemon/commands/command.h"

#include "daemon/desk/equal.h"
#include "passes/checks/equality/mismatches.h"
#include "passes/compile/equality_settings.h"
#include "probes/process/supervise.h"
#include "schema/base/each.h"

enum {
    DEFAULT_TIMEOUT = 30 * 60
};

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
    OriginalOrder order = {.model = call->operands[0],
                           .dimensions = (const char *const *)dimensions,
                           .tolerance = tolerance,
                           .seed = (guint32)seed};
    g_autoptr(GPtrArray) judgments = equal_judge(order, call->operands[1], asked,
                                                 (Runner){.tool = tool, .timeout = timeout}, error);
    return judgments ? report(call, judgments) : EXIT_INFRASTRUCTURE;
}
