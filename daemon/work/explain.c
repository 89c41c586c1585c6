#include "daemon/work/explain.h"

#include "daemon/work/confirm.h"
#include "passes/compile/steps.h"
#include "probes/process/supervise.h"
#include "schema/each.h"
#include "schema/metric.h"

static void add_name(Finding *finding, Change row, const char *pass)
{
    row.pass = (char *)pass;
    row.leads = true;
    row.threshold = NAMES_ONLY;
    g_ptr_array_add(finding->series, change_copy(&row));
}

/* For a compiler that marks its passes but does not show their results. */
static const char *first_pass_missing(const CaseResult *from, const CaseResult *in)
{
    FOR_EACH (const Series, series, from->series)
        if (*series->pass && *series->pass != '(' &&
            !case_result_find(in, series->pass, series->metric))
            return series->pass;
    return NULL;
}

static void name_by_output(Work *work, Range range, const Case *item, Finding *finding,
                           const Change *total)
{
    work_say(work, "Tracing %s on %s pass by pass", item->pipeline, item->model);
    /* A compiler that cannot be traced must not cost the finding. */
    g_autoptr(GPtrArray) before = work_trace(work, range.good, item, NULL);
    g_autoptr(GPtrArray) after = before ? work_trace(work, range.bad, item, NULL) : NULL;
    const char *pass = after ? steps_first_difference(before, after) : NULL;
    const CaseResult *good = work_repeats(work, range.good, item);
    const CaseResult *bad = work_repeats(work, range.bad, item);
    if (!pass && !(pass = first_pass_missing(good, bad)) && !(pass = first_pass_missing(bad, good)))
        return;
    if (total == finding_lead(finding))
        add_name(finding, *total, pass);
    finding->message = g_strdup_printf(
        "The produced code got worse. %s is the first pass that acts differently.", pass);
}

static void name_by_time(Work *work, Range range, const Case *item, Finding *finding)
{
    g_autoptr(GHashTable) times = g_hash_table_new(g_str_hash, g_str_equal);
    g_hash_table_insert(times, CPU_TIME, (gpointer)&metric_find(CPU_TIME)->threshold);
    Criteria criteria = confirm_criteria(work, item, RIGOUR_GUIDE);
    criteria.thresholds = times;
    g_autoptr(GPtrArray) changes = compare_results(work_repeats(work, range.good, item),
                                                   work_repeats(work, range.bad, item), &criteria);
    const Change *largest = NULL;
    FOR_EACH (const Change, row, changes)
        if (*row->pass && g_str_equal(row->metric, CPU_TIME) &&
            (!largest || change_delta(row) > change_delta(largest)))
            largest = row;
    if (largest && largest->direction == DIRECTION_SLOWER)
        add_name(finding, *largest, largest->pass);
}

static const Change *worst_run(const Finding *finding)
{
    FOR_EACH (const Change, row, finding->series)
        if (g_str_has_prefix(row->metric, RUN_PREFIX))
            return row;
    return NULL;
}

bool explain_slowdown(Work *work, Range range, const GPtrArray *cases, Finding *finding,
                      GError **error)
{
    finding_sort_series(finding);
    const Change *lead = finding_lead(finding);
    const Change *run = worst_run(finding);
    FOR_EACH (const Case, item, cases) {
        if (run && change_is_of(run, item->pipeline, item->model))
            name_by_output(work, range, item, finding, run);
        if (!*lead->pass && g_str_equal(lead->metric, INSTRUCTIONS) &&
            change_is_of(lead, item->pipeline, item->model) &&
            pipeline_attributes_by(&item->config->pipeline, "reported"))
            name_by_time(work, range, item, finding);
    }
    return supervise_may_go_on(error);
}
