#include "passes/checks/refusal.h"

#include "schema/base/each.h"
#include "schema/base/error.h"
#include "schema/base/files.h"
#include "schema/formats/file.h"

#define CHECK_NAME "expected error"

enum {
    MOST_BYTES = 1 << 20, /* of the file, and of each stream that is searched */
    SHOWN_BYTES = 1000,
    /* A shell reports its child's death as 128 plus the signal. */
    FIRST_SIGNAL_STATUS = 129,
    LAST_SIGNAL_STATUS = 159,
};

/* What compilers print when they catch their own crash and exit with a status. */
#define CRASH_REPORTS                                                                              \
    "internal compiler error|PLEASE submit a bug report|Stack dump:|ERROR: \\w+Sanitizer|"         \
    "Segmentation fault|terminate called|Assertion .* failed\\.|panicked at"

/* Compilers colour, wrap and indent their messages. Any run of spaces counts as one. */
static char *squeeze(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    g_autoptr(GRegex) colours = g_regex_new("\\e\\[[0-9;]*[mK]", 0, 0, NULL);
    g_autofree char *plain = g_regex_replace_literal(colours, valid, -1, 0, "", 0, NULL);
    g_autoptr(GRegex) spaces = g_regex_new("\\s+", 0, 0, NULL);
    return g_strstrip(g_regex_replace_literal(spaces, plain, -1, 0, " ", 0, NULL));
}

GStrv refusal_read(const char *path, GError **error)
{
    g_autofree char *text = file_read_text(path, error);
    if (!text)
        return NULL;
    g_auto(GStrv) lines = g_strsplit_set(text, "\r\n", 0);
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    for (char **line = lines; *line; line++) {
        g_autofree char *wanted = squeeze(*line);
        if (*wanted)
            g_strv_builder_add(builder, wanted);
    }
    g_auto(GStrv) wanted = g_strv_builder_end(builder);
    if (*wanted && strlen(text) <= MOST_BYTES)
        return g_steal_pointer(&wanted);
    g_set_error(error, PASSWATCH_ERROR, ERROR_INPUT,
                "%s has to hold a part of the compiler's message, of up to 1 MiB", path);
    return NULL;
}

/* NULL for a proper refusal. */
static char *find_fault(Outcome *outcome, const char *printed, GStrv wanted)
{
    if (outcome_succeeded(outcome))
        return g_strdup("the compiler accepted the model");
    g_autofree char *both = g_strjoin(" ", outcome->tail->str, printed, NULL);
    g_autofree char *said = squeeze(both);
    if (outcome->tail->len > SHOWN_BYTES)
        g_string_erase(outcome->tail, 0, (gssize)outcome->tail->len - SHOWN_BYTES);
    g_autofree char *description = outcome_describe(outcome);
    if (outcome->end != PROCESS_EXITED ||
        (outcome->code >= FIRST_SIGNAL_STATUS && outcome->code <= LAST_SIGNAL_STATUS) ||
        g_regex_match_simple(CRASH_REPORTS, said, 0, 0))
        return g_strconcat("a crash or a hang is no refusal, and the compiler ", description, NULL);
    for (; *wanted; wanted++)
        if (!strstr(said, *wanted))
            return g_strdup_printf("without saying \"%s\", the compiler %s", *wanted, description);
    return NULL;
}

static char *read_start(const char *path)
{
    g_autoptr(GBytes) file = files_read(path, NULL);
    return file ? g_strndup(g_bytes_get_data(file, NULL), MIN(g_bytes_get_size(file), MOST_BYTES))
                : NULL;
}

static bool try_once(Bench *bench, GStrv wanted, char **fault)
{
    g_autofree char *output = bench_file(bench, "output");
    g_autofree char *printed_path = g_build_filename(bench->scratch, "printed", NULL);
    Launch launch = bench_launch(bench, output);
    g_auto(GStrv) argv = launch_command(&launch);
    Counting wishes = {.process = {.output_path = printed_path, .tail_bytes = MOST_BYTES}};
    g_autoptr(Reading) reading = bench_count(bench, &TIME_SOURCE, argv, &launch, wishes);
    if (!reading)
        return false;
    if (files_disk_is_full(bench->scratch, reading->outcome.tail->str)) {
        case_result_set_status(bench->result, CASE_UNMEASURED, "the disk is full", NULL);
        return false;
    }
    FOR_EACH (const Count, count, reading->counts)
        case_result_add(bench->result, count->pass, count->metric, count->value);
    g_autofree char *printed = read_start(printed_path);
    *fault = find_fault(&reading->outcome, printed, wanted);
    return true;
}

void refusal_measure(Bench *bench)
{
    const Plan *plan = bench->plan;
    g_autoptr(GError) error = NULL;
    g_auto(GStrv) wanted = refusal_read(plan->refusal, &error);
    if (!wanted) {
        case_result_set_status(bench->result, CASE_UNMEASURED, error->message, NULL);
        return;
    }
    g_autofree char *fault = NULL;
    for (int i = 0; !fault && i < plan->native_repeats; i++) {
        bench->repeat = plan->first_repeat + i;
        if (!try_once(bench, wanted, &fault))
            return;
    }
    if (plan->native_repeats > 0)
        case_result_add_check(bench->result, CHECK_NAME, !fault,
                              fault ? fault : "the compiler refused the model");
}
