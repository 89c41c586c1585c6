/* The list of findings, and one finding. */
#include "daemon/queries/views/parts.h"

#include "daemon/git/repository.h"
#include "daemon/reduce/kept.h"
#include "reports/render/reduction.h"
#include "reports/render/text.h"
#include "reports/render/web/data.h"
#include "reports/render/web/listing.h"
#include "schema/base/each.h"
#include "schema/base/files.h"
#include "schema/metric.h"
#include "schema/store/profiles.h"
#include "schema/store/steps.h"
#include "schema/store/told.h"

#include <math.h>

enum {
    FINDINGS_ON_A_PAGE = 50,
    LISTED_COMMITS = 15,
    REPORTED_PROFILES = 10,
};

json_t *page_findings(const Project *project, const json_t *query, GError **error)
{
    const char *state = json_get_text(query, "state");
    FindingQuery wanted = {.pipeline = (char *)json_get_text(query, "pipeline"),
                           .pass = (char *)json_get_text(query, "pass"),
                           .state = (char *)(state ? state : "open"),
                           .kind = (char *)json_get_text(query, "kind")};
    g_autoptr(Report) report = answer_findings(project, &wanted, WHOLE_LIST, error);
    if (!report)
        return NULL;
    g_autoptr(GPtrArray) all = report_all(report);
    return json_pack("{ss so so so so}", "shown", wanted.state, "states",
                     json_from_words(FINDING_STATES), "kinds", json_from_words(FINDING_KINDS),
                     "pipelines", part_pipelines(project), "findings",
                     listing_new(data_of_findings(all), query, FINDINGS_ON_A_PAGE));
}

/* A series that starts at the finding has no step to show. For a new exponent the pass's cost has
 * it, and for a new pass the total. */
static GPtrArray *series_with_step(Store *store, const Finding *finding, SeriesFilter *filter)
{
    const Change *lead = finding_judged_lead(finding);
    if (!lead || !*lead->metric)
        return histories_new();
    const SeriesFilter choices[] = {
        {lead->pipeline, lead->model, lead->pass, .metric = lead->metric},
        {lead->pipeline, lead->model, lead->pass,
         .metric = g_str_equal(lead->metric, GROWTH) ? INSTRUCTIONS : lead->metric},
        {lead->pipeline, lead->model, TOTAL, .metric = lead->metric},
    };
    for (guint i = 0; i < G_N_ELEMENTS(choices); i++) {
        *filter = choices[i];
        g_autoptr(GPtrArray) histories = store_histories(store, filter, false, WHOLE_LIST);
        if (!isnan(histories_value_at(histories, finding->good)))
            return g_steal_pointer(&histories);
    }
    return histories_new();
}

static json_t *describe_explanation(Store *store, const Finding *finding)
{
    store_read_details(store, finding);
    g_autoptr(GPtrArray) own = finding_profiles(finding);
    json_t *profiles = json_array();
    FOR_EACH (const ProfileDifference, profile, own)
        json_array_append_new(profiles, data_of_profile(profile, finding->id));
    return json_pack("{so so}", "why", data_of_cause(finding), "profiles", profiles);
}

json_t *page_profiles(const Project *project, const GPtrArray *findings)
{
    json_t *profiles = json_array();
    FOR_EACH (const Finding, finding, findings)
        if ((finding->profile || finding->explanation) && finding->state != FINDING_WITHDRAWN &&
            json_array_size(profiles) < REPORTED_PROFILES)
            json_array_append_new(profiles, describe_explanation(project->store, finding));
    return profiles;
}

/* From the mirror, which keeps a culprit through any force-push. */
static json_t *describe_commit(const Config *config, const Finding *finding)
{
    g_autoptr(Repository) repository = finding->proven && finding->good &&
                                               revision_is_hash(finding->good) &&
                                               revision_is_hash(finding->bad)
                                           ? repository_new(config, NULL)
                                           : NULL;
    g_autofree char *diff =
        repository ? repository_git(repository, repository->mirror, NULL, "-c",
                                    "core.quotePath=false", "diff-tree", "-r", "--patch",
                                    "--find-renames", finding->good, finding->bad, NULL)
                   : NULL;
    g_autofree char *masked = diff ? vault_mask(&config->vault, diff) : NULL;
    g_autofree char *cut = masked ? text_first_lines(masked) : NULL;
    return data_of_diff(cut);
}

static json_t *describe_reduction(const Config *config, const Finding *measured)
{
    g_autoptr(Reduction) reduction = kept_reduction(config, measured);
    if (!reduction || !reduction_is_smaller(reduction))
        return json_pack("{so}", "remark", json_text(reduction ? reduction->remark : NULL));
    g_autofree char *size = words_reduced_size(reduction);
    g_autofree char *cost = words_reduced_cost(reduction);
    return json_pack("{so so so so so}", "size", json_text(size), "cost", json_text(cost), "growth",
                     json_text(reduction->growth), "extension",
                     json_text(files_extension(reduction->file)), "remark",
                     json_text(reduction->remark));
}

json_t *page_finding(const Project *project, const json_t *query, GError **error)
{
    const char *number = json_get_text(query, "id");
    gint64 id = 0;
    g_ascii_string_to_signed(number, 10, 1, G_MAXINT64, &id, NULL);
    g_autoptr(Finding) finding = store_finding(project->store, id);
    g_autoptr(Finding) measured = store_finding_as_measured(project->store, id);
    if (!finding || !measured) {
        if (store_check(project->store, error))
            g_set_error(error, PASSWATCH_ERROR, ERROR_INPUT, "there is no finding %s", number);
        return NULL;
    }
    SeriesFilter filter = {0};
    g_autoptr(GPtrArray) histories = series_with_step(project->store, measured, &filter);
    g_autoptr(Chart) chart = chart_of_series(histories);
    part_mark(chart, project, &filter);
    store_read_steps(project->store, finding);
    g_autoptr(GPtrArray) tried = g_ptr_array_new_with_free_func((GDestroyNotify)revision_view_free);
    FOR_EACH_VALUE (const BisectionStep, step, finding->steps)
        g_ptr_array_add(tried, view_revision(project, step->hash));
    g_autoptr(RevisionView) culprit = view_revision(project, finding->bad);
    g_autoptr(GPtrArray) commits = store_finding_commits(project->store, id);

    json_t *data = data_of_finding(finding, tried, histories, query);
    json_object_update_new(data, describe_explanation(project->store, finding));
    json_object_set_new(data, "measured",
                        json_pack("{so so sb}", "from", json_text(measured->good), "to",
                                  json_text(measured->bad), "is_merge",
                                  !g_str_equal(measured->bad, finding->bad)));
    json_object_set_new(data, "reduced", describe_reduction(project->config, measured));
    json_object_set_new(data, "commit_diff", describe_commit(project->config, finding));
    json_object_set_new(
        data, "output_diff",
        data_of_diff(finding->explanation ? finding->explanation->output_diff : NULL));
    json_object_update_new(
        data, json_pack("{so so so s{so so} sb}", "culprit", data_of_revision(culprit), "commits",
                        listing_first(data_of_revisions(commits), LISTED_COMMITS), "chart",
                        data_of_chart(chart, measured), "charted", "pass", json_text(filter.pass),
                        "metric", json_text(filter.metric), "takes_writes",
                        project->config->api.token.value != NULL));
    return data;
}
