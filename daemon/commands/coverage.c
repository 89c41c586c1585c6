/* `passwatch coverage`: what each pipeline's models leave untried. */
#include "daemon/commands/command.h"

#include "daemon/build/site.h"
#include "daemon/commands/site_hold.h"
#include "daemon/coverage/take.h"
#include "probes/process/supervise.h"
#include "reports/render/coverage.h"
#include "schema/each.h"

/* What {build} stands for.  */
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

typedef struct {
    GStrv pipelines;
    char *folder;
    char *under;
    gboolean wants_functions;
    gboolean every_name;
} Options;

static void options_clear(Options *options)
{
    g_strfreev(options->pipelines);
    g_free(options->folder);
    g_free(options->under);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Options, options_clear)

static json_t *take(const Project *project, const Options *options, char *pipeline,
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

/* A pipeline that fails does not stop the others. The first failure is the command's. */
static void take_all(const Project *project, const Options *options, const char *revision,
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

ExitStatus command_coverage(Invocation *call, GError **error)
{
    g_auto(Options) options = {0};
    const GOptionEntry entries[] = {
        OPTION_PIPELINES(&options.pipelines),
        OPTION_BUILD(&options.folder),
        {"functions", 0, 0, G_OPTION_ARG_NONE, &options.wants_functions,
         "Also the compiler's functions that no model runs, and the models that add nothing", NULL},
        OPTION_PATH("under", &options.under, "Only the functions in this source file or folder",
                    "PATH"),
        {"all", 0, 0, G_OPTION_ARG_NONE, &options.every_name,
         "Name every function, and also what is covered", NULL},
        G_OPTION_ENTRY_NULL};
    supervise_start(false);
    g_auto(Project) project = {0};
    if (!command_open(call, entries, &project, error) ||
        !config_has_pipelines(project.config, options.pipelines, error) ||
        (options.folder && call->operands[0] &&
         !fail(error, ERROR_INPUT, "give REV or --build, not both")))
        return EXIT_BAD_INPUT;
    g_autoptr(json_t) list = json_array();
    take_all(&project, &options, call->operands[0], list, error);
    if (!call->json)
        coverage_print(stdout, list, options.every_name);
    else if (json_array_size(list) > 0)
        command_print_json(json_incref(list));
    return EXIT_CLEAN;
}
