/* `passwatch coverage`: what each pipeline's models leave untried. */
#include "daemon/commands/command.h"

#include "daemon/build/locks.h"
#include "daemon/build/site.h"
#include "daemon/build/toolchain.h"
#include "daemon/cases/coverage.h"
#include "daemon/executors/local.h"
#include "probes/process/supervise.h"
#include "reports/render/coverage.h"
#include "schema/each.h"
#include "schema/store/coverage.h"

#include <time.h>

/* What {build} stands for. A revision stays at the site while the worker's lock is held. */
typedef struct {
    char *folder;
    char *hash; /* NULL for a tree that the user built */
    Lock worker;
} Tree;

static void tree_clear(Tree *tree)
{
    g_free(tree->folder);
    g_free(tree->hash);
    lock_release(tree->worker);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Tree, tree_clear)

/* `name` is NULL for the branch's tip. */
static bool install_revision(Tree *tree, const Config *config, const char *name, GError **error)
{
    if (!config->build.artifacts)
        return fail(error, ERROR_INPUT, "%s has no `build`; name a built tree with --build",
                    config->path);
    if (lock_is_held(config, LOCK_WORKER))
        fputs("Waiting for the running job\n", stderr);
    tree->worker = lock_wait(config, LOCK_WORKER, error);
    g_autoptr(Repository) repository = tree->worker >= 0 ? repository_new(config, error) : NULL;
    if (!repository || !repository_fetch(repository, error))
        return false;
    tree->hash =
        name ? repository_obtain(repository, name, error) : repository_tip(repository, error);
    if (!tree->hash)
        return false;
    tree->folder = site_path(config);
    return local_provide(config, repository, tree->hash, error);
}

static json_t *take_coverage(const Config *config, const PipelineConfig *chosen, const Tree *tree,
                             GError **error)
{
    char *name = chosen->pipeline.name;
    bool is_built = pipeline_mentions(&chosen->pipeline, "{build}");
    g_autoptr(GPtrArray) cases =
        cases_find(config, (char *[]){name, NULL}, NULL, tree->hash ? NULL : tree->folder, error);
    g_autoptr(Coverage) coverage = cases ? coverage_of_models(config, chosen, error) : NULL;
    if (!coverage || !coverage_trace(coverage, config, tree->folder, cases, error))
        return NULL;
    json_t *json =
        json_pack("{so so so}", "pipeline", json_text(name), "revision",
                  json_text(is_built ? tree->hash : NULL), "created", json_time(time(NULL)));
    json_object_update_new(json, coverage_to_json(coverage));
    return json;
}

static bool take_all(const Project *project, GStrv asked, const char *revision, Tree *tree,
                     json_t *list, GError **error)
{
    FOR_EACH (const PipelineConfig, chosen, project->config->pipelines) {
        if (asked && !g_strv_contains((const char *const *)asked, chosen->pipeline.name))
            continue;
        if (!tree->folder && pipeline_mentions(&chosen->pipeline, "{build}") &&
            !install_revision(tree, project->config, revision, error))
            return false;
        json_t *coverage = take_coverage(project->config, chosen, tree, error);
        if (!coverage)
            return false;
        json_array_append_new(list, coverage);
        store_set_coverage(project->store, coverage);
    }
    return store_check(project->store, error);
}

ExitStatus command_coverage(Invocation *call, GError **error)
{
    g_auto(GStrv) asked = NULL;
    g_autofree char *folder = NULL;
    gboolean every_name = FALSE;
    const GOptionEntry options[] = {
        OPTION_PIPELINES(&asked),
        OPTION_BUILD(&folder),
        {"all", 0, 0, G_OPTION_ARG_NONE, &every_name, "Also name what is covered", NULL},
        G_OPTION_ENTRY_NULL};
    supervise_start(false);
    g_auto(Project) project = {0};
    if (!command_open(call, options, &project, error) ||
        !config_has_pipelines(project.config, asked, error) ||
        (folder && call->operands[0] && !fail(error, ERROR_INPUT, "give REV or --build, not both")))
        return EXIT_BAD_INPUT;
    g_auto(Tree) tree = {folder ? g_canonicalize_filename(folder, NULL) : NULL, NULL, -1};
    g_autoptr(json_t) list = json_array();
    if (!take_all(&project, asked, call->operands[0], &tree, list, error))
        return EXIT_INFRASTRUCTURE;
    if (call->json)
        command_print_json(json_incref(list));
    else
        coverage_print(stdout, list, every_name);
    return EXIT_CLEAN;
}
