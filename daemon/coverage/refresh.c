#include "daemon/coverage/refresh.h"

#include "daemon/build/site.h"
#include "daemon/coverage/take.h"
#include "daemon/executors/building.h"
#include "probes/process/supervise.h"
#include "schema/base/each.h"
#include "schema/store/coverage.h"
#include "schema/store/revisions.h"

/* A weekly run of every model outranks the nightly runs of a few, until the next is due. */
#define WIDER_LASTS (8 * G_TIME_SPAN_DAY)

static bool may_go_on(gpointer work, GError **error)
{
    return supervise_may_go_on(error) && work_may_go_on(work, error);
}

/* Changes with whatever could change the coverage. */
static char *digest_terms(const CoverageOrder *order, const GPtrArray *cases)
{
    g_autoptr(GString) terms = g_string_new(coverage_revision(order, cases));
    FOR_EACH (const Case, item, cases)
        g_string_append_printf(terms, "\n%s\n%s %s %s", item->model, item->definition,
                               item->toolchain, item->counters);
    return g_compute_checksum_for_string(G_CHECKSUM_SHA256, terms->str, -1);
}

static bool outranks(const json_t *stored, const char *terms, guint models)
{
    const char *text = json_get_text(stored, "created");
    g_autoptr(GDateTime) created = text ? g_date_time_new_from_iso8601(text, NULL) : NULL;
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    bool is_wider = json_integer_value(json_object_get(stored, "models")) > models &&
                    json_object_get(stored, "terms");
    return g_strcmp0(json_get_text(stored, "terms"), terms) == 0 ||
           (is_wider && created && g_date_time_difference(now, created) < WIDER_LASTS);
}

static bool refresh_pipeline(Work *work, const CoverageOrder *order, const GPtrArray *cases,
                             GError **error)
{
    const char *pipeline = ((Case *)cases->pdata[0])->pipeline;
    g_autoptr(json_t) stored = store_coverage_of(work->store, pipeline);
    g_autofree char *terms = digest_terms(order, cases);
    if (outranks(stored, terms, cases->len))
        return true;
    work_say(work, "Taking the coverage of %s", pipeline);
    /* A revision that was measured earlier may have lost its artifacts. */
    g_autoptr(json_t) coverage = building_require(work->executor, work->job->head, error)
                                     ? coverage_take(order, cases, error)
                                     : NULL;
    if (!coverage)
        return false;
    /* Where the exact counter cannot run the compiler, the rest is still worth having. */
    g_autoptr(GError) problem = NULL;
    json_t *functions = coverage_take_functions(order, cases, &problem);
    if (!functions && !may_go_on(work, error))
        return false;
    json_object_set_new(coverage, functions ? "functions" : "functions_problem",
                        functions ? functions : json_text(problem->message));
    json_object_set_new(coverage, "terms", json_string(terms));
    coverage_store(work->store, order, coverage);
    return store_check(work->store, error);
}

void coverage_refresh(Work *work)
{
    if (store_build_is_broken(work->store, work->job->head, work->executor->recipe))
        return;
    work->has_advanced = true; /* so that it steps aside */
    g_autofree char *site = site_path(work->config);
    CoverageOrder order = {work->config, site, work->job->head, NULL,
                           may_go_on,    work, work->executor};
    FOR_EACH (const PipelineConfig, pipeline, work->config->pipelines) {
        g_autoptr(GPtrArray) own = g_ptr_array_new();
        FOR_EACH (Case, item, work->cases)
            if (item->config == pipeline)
                g_ptr_array_add(own, item);
        g_autoptr(GError) error = NULL;
        if (own->len > 0 && may_go_on(work, NULL) && !refresh_pipeline(work, &order, own, &error))
            fprintf(stderr, "The coverage of %s stays as it was: %s\n", pipeline->pipeline.name,
                    error->message);
    }
}
