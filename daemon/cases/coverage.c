#include "daemon/cases/coverage.h"

#include "daemon/cases/families.h"
#include "daemon/config/family.h"
#include "daemon/config/models.h"
#include "daemon/executors/local.h"
#include "passes/compile/steps.h"
#include "probes/process/supervise.h"
#include "reports/render/text.h"
#include "schema/each.h"

static void say_left_out(const Config *config, const char *what, const char *pipeline, guint count,
                         const char *first_cause)
{
    g_autofree char *masked = vault_mask(&config->vault, first_cause);
    g_autofree char *cause = text_lines(masked);
    fprintf(stderr, "The %s of %s leave out %u model%s%s %s\n", what, pipeline, count,
            count == 1 ? "" : "s", count == 1 ? ":" : ", such as", cause);
}

static Model *read_model(const Config *config, const char *name, GError **error)
{
    g_autofree char *member = family_choose(config->directory, name, NULL, error);
    g_autofree char *file = member ? models_file(config, member, error) : NULL;
    return file ? model_read(file, error) : NULL;
}

Coverage *coverage_of_models(const Config *config, const PipelineConfig *pipeline, GError **error)
{
    g_autoptr(GPtrArray) names = models_find(config, pipeline, NULL, error);
    if (!names)
        return NULL;
    Coverage *coverage = coverage_new();
    g_autoptr(GError) first = NULL;
    guint unread = 0;
    FOR_EACH (const char, name, names) {
        g_autoptr(Model) model = read_model(config, name, first ? NULL : &first);
        if (model)
            coverage_add_model(coverage, model);
        else
            unread++;
    }
    if (first)
        say_left_out(config, "operators", pipeline->pipeline.name, unread, first->message);
    return coverage;
}

static bool trace(Coverage *coverage, const Config *config, const char *build, const Case *item,
                  GError **error)
{
    g_autofree char *text =
        item->obstacle ? NULL
                       : local_ask(config, build, item, (const char *[]){"trace", NULL}, error);
    g_autoptr(GPtrArray) steps = text ? steps_parse(text) : NULL;
    if (item->obstacle)
        g_set_error_literal(error, PASSWATCH_ERROR, ERROR_INFRASTRUCTURE, item->obstacle);
    if (!steps) {
        g_prefix_error(error, "%s: ", item->model);
        return false;
    }
    FOR_EACH (const Step, step, steps)
        coverage_add_pass(coverage, step->pass, *step->digest);
    return true;
}

bool coverage_trace(Coverage *coverage, const Config *config, const char *build,
                    const GPtrArray *cases, GError **error)
{
    g_autoptr(GPtrArray) members = families_unfold(cases);
    const char *pipeline = ((Case *)cases->pdata[0])->pipeline;
    fprintf(stderr, "Tracing %s on %u model%s\n", pipeline, members->len,
            members->len == 1 ? "" : "s");
    g_autoptr(GError) first = NULL;
    guint failed = 0;
    FOR_EACH (const Case, item, members) {
        failed += !trace(coverage, config, build, item, first ? NULL : &first);
        if (!supervise_may_go_on(error))
            return false;
    }
    if (first && failed == members->len) {
        g_autofree char *cause = vault_mask(&config->vault, first->message);
        return fail(error, ERROR_INFRASTRUCTURE, "%s ran on no model; %s", pipeline, cause);
    }
    if (first)
        say_left_out(config, "passes", pipeline, failed, first->message);
    return true;
}
