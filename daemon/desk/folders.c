/* The two folders pose as a history of two revisions, whose builds are kept. */
#include "daemon/desk/folders.h"

#include "daemon/build/references.h"
#include "daemon/build/toolchain.h"
#include "daemon/executors/local.h"
#include "daemon/jobs/jobs.h"
#include "passes/compile/launch.h"
#include "probes/process/supervise.h"
#include "schema/base/each.h"
#include "schema/store/jobs.h"

bool folder_is_named(const char *word)
{
    return word && (*word == '/' || g_str_has_prefix(word, "./") || g_str_has_prefix(word, "../"));
}

bool folders_check(const char *base, const char *head, GError **error)
{
    if (base && folder_is_named(base) != folder_is_named(head))
        return fail(error, ERROR_INPUT, "give two revisions or two folders, not one of each");
    const char *ends[] = {base, head};
    for (guint i = 0; i < G_N_ELEMENTS(ends); i++)
        if (folder_is_named(ends[i]) && !g_file_test(ends[i], G_FILE_TEST_IS_DIR))
            return fail(error, ERROR_INPUT, "there is no folder %s", ends[i]);
    return true;
}

/* The file in `folder` whose path there is an end of `path`, or NULL. */
static char *copy_in(const char *folder, const char *path)
{
    for (const char *end = path; end; end = strchr(end + 1, '/')) {
        g_autofree char *copy = g_build_filename(folder, end, NULL);
        if (g_file_test(copy, G_FILE_TEST_IS_REGULAR))
            return g_steal_pointer(&copy);
    }
    return NULL;
}

/* A copy of a build still loads the libraries of the folder that it was built in. */
static bool check_program(const char *folder, const char *program, GStrv libraries, GError **error)
{
    g_auto(GStrv) used = references_of(program, libraries);
    for (char **path = used; *path; path++) {
        g_autofree char *copy = copy_in(folder, *path);
        if (copy && !g_str_equal(copy, program) && !g_strv_contains((const char **)used, copy))
            return fail(error, ERROR_INPUT,
                        "%s uses %s in place of %s; build it in its own folder, or add "
                        "LD_LIBRARY_PATH under {build} to the pipeline's `env`",
                        program, *path, copy);
    }
    return true;
}

static bool check_own_code(const Config *config, const char *name, GError **error)
{
    g_autofree char *folder = g_canonicalize_filename(name, NULL);
    FOR_EACH (const PipelineConfig, chosen, config->pipelines) {
        Plan plan = {
            .pipeline = &chosen->pipeline, .directory = config->directory, .build = folder};
        Launch launch = {&plan, (const char *[]){NULL}, "", "", ""};
        g_auto(GStrv) environment = launch_environment(&launch);
        const char *search = g_environ_getenv(environment, "LD_LIBRARY_PATH");
        g_auto(GStrv) libraries = g_strsplit(search ? search : "", ":", -1);
        g_auto(GStrv) words = launch_command(&launch);
        for (char **word = words; *word; word++) {
            const char *program = strstr(*word, folder);
            if (program && !check_program(folder, program, libraries, error))
                return false;
        }
    }
    return true;
}

typedef struct {
    History history;
    const Job *job;
} FolderHistory;

static GStrv parents(History *history, const char *name)
{
    const Job *job = ((FolderHistory *)history)->job;
    return g_strdupv((char *[]){g_str_equal(name, job->head) ? job->base : NULL, NULL});
}

static GPtrArray *between(History *history G_GNUC_UNUSED, const char *good G_GNUC_UNUSED,
                          const char *bad G_GNUC_UNUSED)
{
    return g_ptr_array_new();
}

static char *merge_base(History *history G_GNUC_UNUSED, const char *one G_GNUC_UNUSED,
                        const char *other G_GNUC_UNUSED)
{
    return NULL;
}

static Patch *patch(History *history G_GNUC_UNUSED, const char *good G_GNUC_UNUSED,
                    const char *bad G_GNUC_UNUSED)
{
    return patch_new();
}

typedef struct {
    Executor executor;
    const Config *config;
} FolderExecutor;

static const Config *config_of(Executor *executor)
{
    return ((FolderExecutor *)executor)->config;
}

static GPtrArray *find_cases(Executor *executor, const Job *job, GError **error)
{
    g_autofree char *folder = g_canonicalize_filename(job->head, NULL);
    return cases_find(config_of(executor), job->pipelines, NULL, folder, error);
}

/* A folder may be huge, and lead anywhere, so only the very same one counts as identical. */
static Build *find_build(Executor *executor G_GNUC_UNUSED, const char *name)
{
    return g_memdup2(&(Build){.digest = g_canonicalize_filename(name, NULL)}, sizeof(Build));
}

static GPtrArray *twins(Executor *executor G_GNUC_UNUSED, const char *name G_GNUC_UNUSED,
                        const Build *build G_GNUC_UNUSED)
{
    return g_ptr_array_new();
}

static GPtrArray *next_batch(Executor *executor, const GPtrArray *cases, guint *done)
{
    return local_next_batch(config_of(executor), cases, done);
}

static GPtrArray *measure(Executor *executor, const char *name, const GPtrArray *cases,
                          Repeats repeats, GError **error)
{
    g_autofree char *folder = g_canonicalize_filename(name, NULL);
    return local_measure(config_of(executor), folder, cases, repeats, error);
}

static char *ask(Executor *executor, const char *name, const Case *item, const char *const *words,
                 GError **error)
{
    g_autofree char *folder = g_canonicalize_filename(name, NULL);
    return local_ask(config_of(executor), folder, item, words, error);
}

Job *folders_compare(const Config *config, Store *store, const Job *order, GError **error)
{
    supervise_start(false);
    if (!check_own_code(config, order->base, error) || !check_own_code(config, order->head, error))
        return NULL;
    g_autofree char *machine = toolchain_machine(config);
    g_autoptr(Job) job = store_job(store, store_add_job(store, order));
    job->findings = order->findings;
    job->is_at_desk = true;
    FolderHistory history = {
        {.parents = parents, .merge_base = merge_base, .between = between, .patch = patch}, job};
    FolderExecutor executor = {{.machine = machine,
                                .recipe = "",
                                .find_cases = find_cases,
                                .find_build = find_build,
                                .twins = twins,
                                .next_batch = next_batch,
                                .measure = measure,
                                .ask = ask},
                               config};
    g_autoptr(GError) problem = NULL;
    store_move_job(store, job->id, JOB_RUNNING, NULL);
    jobs_perform(config, store, job, &history.history, &executor.executor, NULL, &problem);
    store_roll_back(store);
    store_move_job(store, job->id, problem ? JOB_FAILED : JOB_DONE, problem);
    return store_check(store, error) ? store_job(store, job->id) : NULL;
}
