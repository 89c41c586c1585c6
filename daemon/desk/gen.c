#include "daemon/desk/gen.h"

#include "daemon/build/toolchain.h"
#include "passes/generate/cut.h"
#include "probes/process/supervise.h"
#include "schema/base/each.h"
#include "schema/base/files.h"

/* Its scratch folder is the caller's to remove, and NULL on failure. */
static Runner open_runner(const GenOptions *options, const char *const *words, const char *libexec,
                          char **scratch, GError **error)
{
    *scratch = supervise_may_go_on(error) ? g_dir_make_tmp("passwatch-XXXXXX", error) : NULL;
    return (Runner){.words = *words && !gen_wants_no_runner(options) ? words : NULL,
                    .tool = options->python,
                    .libexec = libexec,
                    .scratch = *scratch};
}

bool gen_cut(const GenOptions *options, GStrv names, GPtrArray *written, GPtrArray *left_out,
             GError **error)
{
    g_autofree char *libexec = toolchain_helper(NULL);
    g_autofree char *scratch = NULL;
    const char *words[] = {options->runner, NULL};
    CutOrder order = {options->source, gen_output(options), (const char *const *)names,
                      options->seed, open_runner(options, words, libexec, &scratch, error)};
    if (!scratch)
        return false;
    bool is_whole = cut_model(&order, written, left_out, error);
    files_remove_tree(scratch);
    return is_whole || written->len > 0;
}

static void do_task(gpointer data, gpointer given)
{
    GenTask *task = data;
    const GenOptions *options = given;
    g_autofree char *libexec = toolchain_helper(NULL);
    g_autofree char *scratch = NULL;
    const char *words[] = {
        options->runner ? options->runner : generate_runner_name(&task->specimen), NULL};
    Runner runner = open_runner(options, words, libexec, &scratch, &task->error);
    if (!scratch)
        return;
    generate_write(&task->specimen, &runner, task->path, &task->error);
    files_remove_tree(scratch);
}

/* A model that fails does not stop the others. The first failure is the command's. An operator
 * that takes no such type or axis is one only if the user named it. */
static void sort_out(const GPtrArray *tasks, GStrv names, GPtrArray *written, GPtrArray *left_out,
                     GError **error)
{
    guint failures = 0;
    FOR_EACH (GenTask, task, tasks) {
        bool is_unfit = task->error && task->error->domain == GENERATE_UNFIT;
        if (!task->error)
            g_ptr_array_add(written, g_strdup(task->path));
        else if (is_unfit && !*names)
            g_ptr_array_add(left_out, g_strconcat(task->path, ": ", task->error->message, NULL));
        else if (failures++ == 0 && is_unfit)
            g_set_error_literal(error, PASSWATCH_ERROR, ERROR_INPUT, task->error->message);
        else if (failures == 1)
            g_propagate_error(error, g_steal_pointer(&task->error));
    }
    if (failures > 1)
        g_prefix_error(error, "%u of %u models were not written; the first: ", failures,
                       tasks->len);
}

bool gen_write(GenOptions *options, GStrv names, const char *config_path, GPtrArray *written,
               GPtrArray *left_out, GError **error)
{
    g_autoptr(GPtrArray) tasks = gen_plan(options, names, config_path, error);
    if (!tasks)
        return false;
    GThreadPool *pool =
        g_thread_pool_new(do_task, options, (int)g_get_num_processors(), FALSE, NULL);
    FOR_EACH (GenTask, task, tasks)
        g_thread_pool_push(pool, task, NULL);
    g_thread_pool_free(pool, FALSE, TRUE);
    sort_out(tasks, names, written, left_out, error);
    return true;
}
