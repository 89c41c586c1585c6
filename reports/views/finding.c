#include "reports/views/finding.h"

#include "reports/views/profile.h"
#include "schema/base/each.h"
#include "schema/revision.h"
#include "schema/series_key.h"

/* The store keeps no verdict on a series, but a finding holds one only if it moved, or wavered. */
ChangeView finding_view_of_series(const Finding *finding, const Change *series)
{
    return change_view(series,
                       finding->kind != FINDING_UNSTABLE && change_reaches_threshold(series));
}

/* Of the functions that gained most, the first that the culprit edited, or else the first. */
static const FunctionChange *suspect_in(const ProfileDifference *profile)
{
    guint count = profile ? MIN(profile->functions->len, TOP_FUNCTIONS) : 0;
    for (guint i = 0; i < count; i++)
        if (((FunctionChange *)profile->functions->pdata[i])->is_edited)
            return profile->functions->pdata[i];
    return count ? profile->functions->pdata[0] : NULL;
}

FindingView finding_view(const Finding *finding)
{
    const Change *lead = finding_judged_lead(finding);
    bool is_kept =
        finding->id && (finding->origin != ORIGIN_COMPARISON || revision_is_hash(finding->bad));
    FindingView view = {.finding = finding,
                        .has_lead = lead,
                        .is_kept = is_kept,
                        .suspect = suspect_in(finding->profile),
                        .can_be_reproduced = is_kept && finding->origin != ORIGIN_IMPORT &&
                                             finding->good && finding->state == FINDING_OPEN};
    if (finding->explanation) {
        view.cause = finding->explanation->cause;
        view.unit = finding->explanation->unit;
    }
    if (!lead)
        return view;
    const Change *mean = finding_leading_mean(finding);
    view.lead = finding_view_of_series(finding, mean ? mean : lead);
    if (lead != finding_lead(finding))
        view.traced_to = finding_lead(finding)->pass;
    else if (finding->explanation && finding->explanation->is_traced)
        view.traced_to = view.cause.pass;
    if (!view.traced_to && g_strcmp0(view.cause.pass, lead->pass) != 0)
        view.decided_by = view.cause.pass;
    view.other_cases = mean ? 0 : finding_count_cases(finding) - 1;
    return view;
}

/* The ChangeViews of each case and metric, each with its total first. */
static GPtrArray *group_by_case(const Finding *finding)
{
    GPtrArray *groups = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    g_autoptr(GHashTable) index = series_table_new(NULL);
    FOR_EACH (const Change, series, finding->series) {
        if (series->threshold == NAMES_ONLY)
            continue;
        SeriesKey key = {series->pipeline, series->model, .metric = series->metric,
                         .machine = series->machine};
        GArray *group = series_table_get(index, key);
        if (!group) {
            g_ptr_array_add(groups, group = change_views_new());
            series_table_put(index, key, group);
        }
        ChangeView view = finding_view_of_series(finding, series);
        g_array_insert_val(group, *series->pass ? group->len : 0, view);
    }
    return groups;
}

FindingCases finding_cases(const FindingView *view)
{
    FindingCases found = {case_views_new(), pass_sums_new(), .texts = g_string_chunk_new(1024)};
    g_autoptr(GPtrArray) groups = group_by_case(view->finding);
    FOR_EACH (const GArray, group, groups) {
        const Change *first = &g_array_index(group, ChangeView, 0).change;
        bool is_of_lead = g_str_equal(first->metric, view->lead.change.metric);
        case_views_add(found.cases, group, NULL, found.texts);
        found.has_other_metrics |= !is_of_lead;
        if (is_of_lead && *first->metric && !*first->pass)
            pass_sums_add(found.sums, group);
    }
    case_views_sort(found.cases);
    return found;
}

void finding_cases_clear(FindingCases *cases)
{
    g_array_unref(cases->cases);
    pass_sums_free(cases->sums);
    g_string_chunk_free(cases->texts);
}

GPtrArray *finding_profiles(const Finding *finding)
{
    GPtrArray *profiles = g_ptr_array_new();
    if (finding->profile)
        g_ptr_array_add(profiles, finding->profile);
    if (finding->explanation && finding->explanation->victim)
        g_ptr_array_add(profiles, finding->explanation->victim);
    return profiles;
}
