#include "passes/checks/trial.h"

void trial_clear(Trial *trial)
{
    g_clear_pointer(&trial->original, original_free);
    g_strfreev(trial->words);
    g_free(trial->tool);
    g_strfreev(trial->environment);
    g_free(trial->model);
    g_free(trial->program);
}

static char *choose_tool(const Launch *launch, const char *const *words)
{
    char *asked = launch->plan->pipeline->equality.runner_tool;
    if (asked) {
        g_auto(GStrv) expanded = launch_words(launch, (char *[]){asked, NULL});
        return g_strdup(expanded[0]);
    }
    g_autofree char *compiler = launch_find_program(launch->plan);
    g_auto(GStrv) command = launch_command(launch);
    if (!compiler && strchr(command[0], '/'))
        compiler = g_strdup(command[0]); /* in a build that is not there now */
    return compiler ? runner_tool_beside(words, compiler) : NULL;
}

void trial_open(Trial *trial, const Bench *bench)
{
    const Plan *plan = bench->plan;
    const EqualitySettings *settings = &plan->pipeline->equality;
    /* The runner fills in {model} itself, once for the original and once for the output. */
    Launch launch = {plan, (const char *const *)plan->pipeline->passes, "{model}", "{model}",
                     bench->scratch};
    trial->bench = bench;
    trial->words = launch_words(&launch, settings->runner);
    trial->tool = choose_tool(&launch, (const char *const *)trial->words);
    launch.input = bench->model_path;
    trial->environment = launch_environment(&launch);
    trial->model = g_canonicalize_filename(plan->model, plan->directory);
    trial->runner = (Runner){.words = (const char *const *)trial->words,
                             .tool = trial->tool,
                             .libexec = bench->libexec,
                             .scratch = bench->scratch,
                             .directory = plan->directory,
                             .environment = (const char *const *)trial->environment,
                             .timeout = plan->pipeline->timeout};
    trial->order = (OriginalOrder){.runner = &trial->runner,
                                   .model = trial->model,
                                   .file = bench->model_path,
                                   .dimensions = (const char *const *)settings->dimensions,
                                   .tolerance = settings->tolerance,
                                   .seed = DEFAULT_SEED};
}

static bool needs_linking(const Trial *trial)
{
    GStrv link = trial->bench->plan->pipeline->link;
    return runner_is_named(trial->runner.words, "native") && link && *link;
}

/* An output may still refer to the weights beside the model. Runtimes refuse links to them. */
static bool copy_weights(const Bench *bench, const char *output, GError **error)
{
    g_autoptr(Model) model = model_read(output, NULL);
    g_autoptr(GList) names = model ? g_hash_table_get_keys(model->weight_files) : NULL;
    g_autofree char *folder = g_path_get_dirname(bench->model_path);
    for (const GList *entry = names; entry; entry = entry->next) {
        const char *name = entry->data;
        g_autofree char *source = g_build_filename(folder, name, NULL);
        g_autofree char *copy = g_build_filename(bench->scratch, name, NULL);
        if (g_path_is_absolute(name) || strstr(name, "../") ||
            g_file_test(copy, G_FILE_TEST_EXISTS) || !g_file_test(source, G_FILE_TEST_IS_REGULAR))
            continue;
        const char *argv[] = {"install", "-D", "--mode=600", source, copy, NULL};
        g_autofree char *printed = process_output(&(Process){.argv = argv}, error);
        if (!printed)
            return false;
    }
    return true;
}

char *trial_make_runnable(const Trial *trial, const char *output, const char *name, GError **error)
{
    const Model *model = trial->original ? trial->original->model : NULL;
    bool may_refer =
        model ? g_hash_table_size(model->weight_files) > 0 : runner_takes_tensors(&trial->runner);
    if (may_refer && !copy_weights(trial->bench, output, error))
        return NULL;
    return needs_linking(trial) ? bench_link(trial->bench, output, name, error) : g_strdup(output);
}
