/* `passwatch measure`: the pipelines with the tools as installed. It stores nothing. */
#include "daemon/commands/command.h"

#include "daemon/build/toolchain.h"
#include "daemon/config/models.h"
#include "daemon/executors/local.h"
#include "probes/process/supervise.h"
#include "reports/render/terminal.h"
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

static bool measure_all(const Config *config, const char *build, const GPtrArray *cases,
                        int repeats, ResultDocument *document, GError **error)
{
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
            return false;
        g_ptr_array_extend_and_steal(document->cases, results);
    }
    return true;
}

static ExitStatus status_of(const ResultDocument *document)
{
    ExitStatus status = EXIT_CLEAN;
    FOR_EACH (const CaseResult, result, document->cases) {
        if (result->status == CASE_UNMEASURED)
            status = EXIT_INFRASTRUCTURE;
        else if (!case_result_passes(result))
            return EXIT_REGRESSION;
    }
    return status;
}

ExitStatus command_measure(Invocation *call, GError **error)
{
    g_auto(GStrv) asked = NULL;
    g_autofree char *folder = NULL;
    g_autofree char *revision = NULL;
    gboolean every_row = FALSE;
    int repeats = 1;
    const GOptionEntry options[] = {
        OPTION_PIPELINES(&asked),
        OPTION_BUILD(&folder),
        OPTION_TEXT("revision", &revision, "Name this revision in the document", "NAME"),
        {"repeats", 0, 0, G_OPTION_ARG_INT, &repeats, "Measure each case N times", "N"},
        OPTION_ALL(&every_row),
        G_OPTION_ENTRY_NULL};
    supervise_start(false);
    g_autoptr(Config) config =
        command_parse(call, options, error) ? config_load(call->config_path, error) : NULL;
    if (!config || (repeats < 1 && !fail(error, ERROR_INPUT, "--repeats takes 1 or more")))
        return EXIT_BAD_INPUT;
    g_autofree char *build = folder ? g_canonicalize_filename(folder, NULL) : NULL;
    g_auto(GStrv) names =
        models_check(config, error) ? choose_pipelines(config, asked, build, error) : NULL;
    g_autoptr(GPtrArray) cases = names ? cases_find(config, names, NULL, build, error) : NULL;
    g_autofree char *machine = toolchain_machine(config);
    g_autoptr(ResultDocument) document = result_document_new(revision, machine);
    if (!cases || !measure_all(config, build, cases, repeats, document, error))
        return EXIT_INFRASTRUCTURE;
    if (call->json)
        command_print_json(result_document_to_json(document));
    else
        terminal_document(stdout, document, every_row);
    return status_of(document);
}
