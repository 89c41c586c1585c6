#include "daemon/desk/installed.h"

#include "daemon/build/toolchain.h"
#include "daemon/config/models.h"
#include "daemon/executors/local.h"
#include "reports/render/text.h"
#include "schema/base/each.h"

/* Without a folder for {build}, the pipelines that need one are left out. */
static GStrv choose_pipelines(const Config *config, GStrv asked, const char *build, GError **error)
{
    if (!config_has_pipelines(config, asked, error))
        return NULL;
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    FOR_EACH (const PipelineConfig, chosen, config->pipelines) {
        const char *name = chosen->pipeline.name;
        if (!pipeline_is_chosen(asked, name))
            continue;
        if (build || !pipeline_mentions(&chosen->pipeline, "{build}"))
            g_strv_builder_add(builder, name);
        else
            fprintf(stderr, "Leaving out the pipeline %s, which uses {build}\n", name);
    }
    g_auto(GStrv) names = g_strv_builder_end(builder);
    if (*names)
        return g_steal_pointer(&names);
    g_set_error(
        error, PASSWATCH_ERROR, ERROR_INPUT,
        "every pipeline uses {build}; name a built tree with --build, or use `passwatch run`");
    return NULL;
}

ResultDocument *installed_measure(const Config *config, GStrv pipelines, const char *folder,
                                  const char *revision, int repeats, GError **error)
{
    g_autofree char *build = folder ? g_canonicalize_filename(folder, NULL) : NULL;
    g_auto(GStrv) names =
        models_check(config, error) ? choose_pipelines(config, pipelines, build, error) : NULL;
    g_autoptr(GPtrArray) cases = names ? cases_find(config, names, NULL, build, error) : NULL;
    if (!cases)
        return NULL;
    g_autofree char *machine = toolchain_machine(config);
    g_autoptr(ResultDocument) document = result_document_new(revision, machine);
    for (guint done = 0; done < cases->len;) {
        const Case *first = cases->pdata[done];
        g_autofree char *model = text_one_line(first->model);
        fprintf(stderr, "Measuring case %u of %u, %s on %s\n", done + 1, cases->len,
                first->pipeline, model);
        g_autoptr(GPtrArray) batch = local_next_batch(config, cases, &done);
        GPtrArray *results = local_measure(
            config, build, batch,
            (Repeats){.native = repeats, .counted = repeats, .is_timed = repeats > 1}, error);
        if (!results)
            return NULL;
        g_ptr_array_extend_and_steal(document->cases, results);
    }
    return g_steal_pointer(&document);
}
