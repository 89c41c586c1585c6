#include "daemon/desk/coverage.h"

#include "daemon/build/site.h"
#include "daemon/coverage/take.h"
#include "daemon/desk/site_hold.h"
#include "probes/process/supervise.h"
#include "schema/base/each.h"

/* What {build} stands for. */
typedef struct {
    char *folder;
    char *hash; /* NULL for a tree that the user built */
    SiteHold hold;
} Tree;

static void tree_clear(Tree *tree)
{
    g_free(tree->folder);
    g_free(tree->hash);
    site_hold_clear(&tree->hold);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Tree, tree_clear)

/* `name` is NULL for the branch's tip. */
static bool install_revision(Tree *tree, const Config *config, const char *name, GError **error)
{
    if (!config->build.artifacts)
        return fail(error, ERROR_INPUT, "%s has no `build`; name a built tree with --build",
                    config->path);
    tree->folder = site_path(config);
    tree->hash = site_hold_provide(&tree->hold, config, name, error);
    return tree->hash;
}

static json_t *take(const Project *project, const CoverageOptions *options, char *pipeline,
                    const Tree *tree, GError **error)
{
    CoverageOrder order = {.config = project->config,
                           .build = tree->folder,
                           .hash = tree->hash,
                           .under = options->under};
    g_autoptr(GPtrArray) cases = cases_find(project->config, (char *[]){pipeline, NULL}, NULL,
                                            tree->hash ? NULL : tree->folder, error);
    g_autoptr(json_t) coverage = cases ? coverage_take(&order, cases, error) : NULL;
    if (coverage && (options->wants_functions || options->under) &&
        json_object_set_new(coverage, "functions", coverage_take_functions(&order, cases, error)) !=
            0)
        return NULL;
    if (coverage)
        coverage_store(project->store, &order, coverage);
    return g_steal_pointer(&coverage);
}

void coverage_take_all(const Project *project, const CoverageOptions *options, const char *revision,
                       json_t *list, GError **error)
{
    g_auto(Tree) tree = {.folder = options->folder ? g_canonicalize_filename(options->folder, NULL)
                                                   : NULL};
    FOR_EACH (const PipelineConfig, chosen, project->config->pipelines) {
        char *name = chosen->pipeline.name;
        if (!pipeline_is_chosen(options->pipelines, name))
            continue;
        GError **first = *error ? NULL : error;
        if (!supervise_may_go_on(first) ||
            (!tree.folder && pipeline_mentions(&chosen->pipeline, "{build}") &&
             !install_revision(&tree, project->config, revision, first)))
            return;
        json_t *coverage = take(project, options, name, &tree, first);
        if (coverage)
            json_array_append_new(list, coverage);
    }
    store_check(project->store, *error ? NULL : error);
}
