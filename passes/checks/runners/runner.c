#include "passes/checks/runners/runner.h"

#include "passes/compile/words.h"
#include "passes/tensors/npy.h"
#include "schema/base/each.h"
#include "schema/base/error.h"
#include "schema/base/files.h"
#include "schema/base/json.h"

#include <unistd.h>

enum {
    /* The exit statuses of passwatch_runner.py. */
    CANNOT_LOAD = 2,
    NO_RUNTIME = 3,
    NOT_FOUND = 127, /* from a shell, or the loader of shared libraries */
    MOST_PRINTED_BYTES = 64 << 20,
};

bool runner_takes_tensors(const Runner *runner)
{
    const RunnerKind *kind = runner_kind(runner->words);
    return kind ? kind->script != NULL : words_mention((GStrv)runner->words, "{data}");
}

bool runner_lacks_runtime(const char *const *words, const Outcome *outcome)
{
    const RunnerKind *kind = runner_kind(words);
    return kind && kind->script && outcome->end == PROCESS_EXITED && outcome->code == NO_RUNTIME;
}

bool runner_lacks_operator(const char *failure)
{
    return g_regex_match_simple("NOT_IMPLEMENTED|not a registered function|Didn't find op|"
                                "unresolved custom op|[Uu]nsupported (operation|data type)|"
                                "\\bNYI\\b|not supported operation",
                                failure, 0, 0);
}

bool runner_refused_shape(const char *failure)
{
    return g_regex_match_simple("Got invalid dimensions for input|Attempting to resize dimension|"
                                "loc=param\\[\\d+\\].* match_cast error",
                                failure, 0, 0);
}

/* Our scripts take all the folders, to start Python once. Any other command takes the first. */
static GStrv build_command(const Runner *runner, const char *model, const char *const *folders)
{
    const RunnerKind *kind = runner_kind(runner->words);
    g_autoptr(GStrvBuilder) argv = g_strv_builder_new();
    for (const char *const *word = runner->words; !kind && *word; word++) {
        g_autofree char *text = word_substitute(*word, (const char *[]){"{model}", "{data}", NULL},
                                                (const char *[]){model, folders[0]});
        g_strv_builder_add(argv, text);
    }
    if (kind && kind->tool)
        g_strv_builder_add(argv, runner->tool ? runner->tool : kind->tool);
    if (kind && kind->script) {
        g_autofree char *script = g_build_filename(runner->libexec, "python", kind->script, NULL);
        g_strv_builder_add_many(argv, "-B", script, model, NULL);
        g_strv_builder_addv(argv, (const char **)folders);
    } else if (kind) {
        g_strv_builder_add(argv, model);
    }
    return g_strv_builder_end(argv);
}

bool runner_write_inputs(const char *folder, const GPtrArray *inputs, GError **error)
{
    g_autoptr(json_t) names = json_array();
    FOR_EACH (const Datum, input, inputs)
        json_array_append_new(names, json_text(input->name));
    g_autofree char *text = json_to_text(names);
    g_autofree char *path = g_build_filename(folder, "names.json", NULL);
    return npy_write(folder, "input_", inputs, error) &&
           files_write(path, text, strlen(text), error);
}

GStrv runner_prepare(const Runner *runner, const char *model, const DataSet *set,
                     const char *folder, GError **error)
{
    return runner_write_inputs(folder, set->inputs, error)
               ? build_command(runner, model, (const char *[]){folder, NULL})
               : NULL;
}

static bool start(const Runner *runner, const char *model, const char *const *folders,
                  Outcome *outcome, GError **error)
{
    g_auto(GStrv) argv = build_command(runner, model, folders);
    bool is_program = !runner_takes_tensors(runner);
    Process process = {.argv = (const char *const *)argv,
                       .environment = runner->environment,
                       .directory = runner->directory,
                       .keeps_output = is_program,
                       .timeout = runner->timeout,
                       .output_limit = is_program ? MOST_PRINTED_BYTES : 0};
    if (!process_run(&process, outcome, error))
        return false;
    if (!outcome_succeeded(outcome) && files_disk_is_full(runner->scratch, outcome->tail->str))
        return fail(error, ERROR_INFRASTRUCTURE, "the disk is full");
    return true;
}

static char *describe_failure(const Outcome *outcome)
{
    g_autofree char *description = outcome_describe(outcome);
    return g_strconcat("the runner ", description, NULL);
}

/* Bytes that are not text stay distinct, as \xNN. */
static char *printed_text(const GString *printed)
{
    GString *text = g_string_new(NULL);
    const char *last = printed->str + printed->len;
    for (const char *at = printed->str, *end; at < last; at = end + 1) {
        bool is_valid = g_utf8_validate_len(at, (gsize)(last - at), &end);
        g_string_append_len(text, at, end - at);
        if (!is_valid)
            g_string_append_printf(text, "\\x%02X", (guchar)*end);
    }
    return g_string_free(text, FALSE);
}

static void read_program(const Outcome *outcome, DataSet *answer)
{
    /* An interpreter that cannot load a program exits with a status, as the program itself may. */
    bool only_complains = outcome->code != 0 && !outcome->output->len && outcome->tail->len;
    if (outcome->end != PROCESS_EXITED || only_complains) {
        answer->failure = describe_failure(outcome);
        return;
    }
    Datum *status = datum_new_tensor("exit status", element_type_named("INT32"), NULL, 0, NULL);
    Datum *text = datum_new_tensor("standard output", element_type_named("STRING"), NULL, 0, NULL);
    datum_set(status, 0, outcome->code);
    datum_set_string(text, 0, printed_text(outcome->output));
    answer->outputs = data_new();
    g_ptr_array_add(answer->outputs, status);
    g_ptr_array_add(answer->outputs, text);
}

static void read_outputs(const char *folder, DataSet *answer)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) outputs = npy_read(folder, "output_", &error);
    if (outputs && outputs->len > 0)
        answer->outputs = g_steal_pointer(&outputs);
    else
        answer->failure = g_strdup(error ? error->message : "the runner wrote no output_0.npy");
}

/* A script leaves the file `done` in each folder that it got through, with the cause of a failure
 * in it. */
static bool read_finished(const char *folder, const char *complaint, DataSet *answer)
{
    g_autofree char *path = g_build_filename(folder, "done", NULL);
    g_autofree char *cause = NULL;
    if (!g_file_get_contents(path, &cause, NULL, NULL))
        return false;
    /* onert only prints the cause of a failure. */
    g_autofree char *failure = g_strjoin(*complaint ? "; " : "", cause, complaint, NULL);
    if (*cause)
        answer->failure = g_utf8_make_valid(failure, -1);
    else
        read_outputs(folder, answer);
    return true;
}

/* Fails the next set. A timeout or a model that cannot be loaded fails all that remain, or it would
 * be paid for again with each. */
static void fail_sets(const GPtrArray *answers, guint *next, const char *failure,
                      bool blames_runner, bool ends_all)
{
    for (guint end = ends_all ? answers->len : MIN(*next + 1, answers->len); *next < end; ++*next) {
        DataSet *answer = answers->pdata[*next];
        answer->failure = g_strdup(failure);
        answer->blames_runner = blames_runner;
    }
}

/* Answers at least one set, and moves `next` past those that it did. */
static bool run_script(const Runner *runner, const char *model, const char *const *folders,
                       const GPtrArray *answers, guint *next, GError **error)
{
    g_auto(Outcome) outcome = {0};
    if (!start(runner, model, folders + *next, &outcome, error))
        return false;
    g_autofree char *cause = g_strchomp(g_utf8_make_valid(outcome.tail->str, -1));
    if (runner_lacks_runtime(runner->words, &outcome))
        return fail(error, ERROR_INFRASTRUCTURE, "the runner %s does not work: %s",
                    runner->words[0], cause);
    const char *last_line = strrchr(cause, '\n') ? strrchr(cause, '\n') + 1 : cause;
    guint first = *next;
    while (folders[*next] && read_finished(folders[*next], last_line, answers->pdata[*next]))
        ++*next;
    bool timed_out = outcome.end == PROCESS_TIMED_OUT;
    g_autofree char *failure = describe_failure(&outcome);
    if (outcome.end == PROCESS_EXITED && outcome.code == CANNOT_LOAD)
        fail_sets(answers, next, cause, false, true);
    else if (!timed_out || *next == first) /* else earlier sets used up this one's time */
        fail_sets(answers, next, failure, true, timed_out);
    return true;
}

static bool run_command(const Runner *runner, const char *model, const char *const *folders,
                        const GPtrArray *answers, guint *next, GError **error)
{
    g_auto(Outcome) outcome = {0};
    if (!start(runner, model, folders + *next, &outcome, error))
        return false;
    DataSet *answer = answers->pdata[*next];
    if (!runner_takes_tensors(runner))
        read_program(&outcome, answer);
    else if (outcome_succeeded(&outcome))
        read_outputs(folders[*next], answer);
    else
        answer->failure = describe_failure(&outcome);
    /* The user's command cannot say whose fault it is, while a program's is mostly its own. */
    answer->blames_runner =
        answer->failure && (!runner_kind(runner->words) ||
                            (outcome.end == PROCESS_EXITED && outcome.code == NOT_FOUND));
    ++*next;
    if (outcome.end == PROCESS_TIMED_OUT)
        fail_sets(answers, next, answer->failure, answer->blames_runner, true);
    return true;
}

/* A program may print its own name, so every one is run under the same. */
static char *link_as_program(const Runner *runner, const char *model, const char *root,
                             GError **error)
{
    g_autofree char *target = g_canonicalize_filename(model, runner->directory);
    g_autofree char *link = g_build_filename(root, "program", NULL);
    bool is_made = files_make_folder(root, error) &&
                   (symlink(target, link) == 0 || files_fail(error, "create", link));
    return is_made ? g_steal_pointer(&link) : NULL;
}

GPtrArray *runner_run(const Runner *runner, const char *model, const GPtrArray *sets,
                      GError **error)
{
    g_autofree char *root = g_build_filename(runner->scratch, "runner", NULL);
    g_autoptr(GPtrArray) answers = data_sets_new();
    g_auto(GStrv) folders = g_new0(char *, sets->len + 1);
    files_remove_tree(root);
    const RunnerKind *kind = runner_kind(runner->words);
    g_autofree char *path =
        kind && !kind->script ? link_as_program(runner, model, root, error) : g_strdup(model);
    bool ok = path;
    for (guint i = 0; ok && i < sets->len; i++) {
        const DataSet *set = sets->pdata[i];
        folders[i] = g_strdup_printf("%s/%u", root, i);
        g_ptr_array_add(answers, data_set_new(set->name, set->inputs));
        ok = runner_write_inputs(folders[i], set->inputs, error);
    }
    for (guint next = 0; ok && next < sets->len;)
        ok = (kind && kind->script ? run_script : run_command)(
            runner, path, (const char *const *)folders, answers, &next, error);
    files_remove_tree(root);
    return ok ? g_steal_pointer(&answers) : NULL;
}
