#include "daemon/bisect/explain.h"

#include "daemon/bisect/builds.h"
#include "daemon/bisect/repeats.h"
#include "daemon/bisect/results.h"
#include "passes/compile/steps.h"
#include "probes/process/supervise.h"
#include "schema/each.h"
#include "schema/metric.h"

static void add_name(Evidence *evidence, Change row, const char *pass)
{
    row.pass = (char *)pass;
    row.leads = true;
    row.threshold = NAMES_ONLY;
    g_ptr_array_add(evidence->changes, change_copy(&row));
}

/* A compiler that cannot be traced must not cost the finding. */
static GPtrArray *trace(Work *work, const char *hash, const Case *item)
{
    g_autofree char *text =
        work_build(work, hash, NULL)
            ? work->executor->ask(work->executor, hash, item, (const char *[]){"trace", NULL}, NULL)
            : NULL;
    return text ? steps_parse(text) : NULL;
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

static void name_by_output(Work *work, Pair pair, const Case *item, Evidence *evidence,
                           const Change *total, bool leads)
{
    work_say(work, "Tracing %s on %s pass by pass", item->pipeline, item->model);
    g_autoptr(GPtrArray) before = trace(work, pair.good, item);
    g_autoptr(GPtrArray) after = before ? trace(work, pair.bad, item) : NULL;
    const char *pass = after ? steps_first_difference(before, after) : NULL;
    const CaseResult *good = results_figures(work, pair.good, item);
    const CaseResult *bad = results_figures(work, pair.bad, item);
    if (!pass && !(pass = first_pass_missing(good, bad)) && !(pass = first_pass_missing(bad, good)))
        return;
    if (leads)
        add_name(evidence, *total, pass);
    evidence->message = g_strdup_printf(
        "The produced code got worse. %s is the first pass that acts differently.", pass);
}

static bool name_by_time(Work *work, Pair pair, Case *item, Evidence *evidence, GError **error)
{
    g_autoptr(GPtrArray) only = only_case(item);
    confirm_doubt(work, item, CPU_TIME);
    if (!repeats_take(work, pair.good, only, 0, REPEATS_FOR_ALARM, error) ||
        !repeats_take(work, pair.bad, only, 0, REPEATS_FOR_ALARM, error))
        return false;
    g_autoptr(GHashTable) times = g_hash_table_new(g_str_hash, g_str_equal);
    g_hash_table_insert(times, CPU_TIME, (gpointer)&metric_find(CPU_TIME)->threshold);
    Criteria criteria = confirm_criteria(work, item, RIGOUR_GUIDE);
    criteria.thresholds = times;
    g_autoptr(GPtrArray) changes = compare_results(repeats_at(work, pair.good, item),
                                                   repeats_at(work, pair.bad, item), &criteria);
    const Change *largest = NULL;
    FOR_EACH (const Change, row, changes)
        if (*row->pass && g_str_equal(row->metric, CPU_TIME) &&
            (!largest || change_delta(row) > change_delta(largest)))
            largest = row;
    if (largest && largest->direction == DIRECTION_SLOWER)
        add_name(evidence, *largest, largest->pass);
    return true;
}

static const Change *worst_run(const Finding *finding)
{
    FOR_EACH (const Change, row, finding->series)
        if (g_str_has_prefix(row->metric, RUN_PREFIX))
            return row;
    return NULL;
}

static bool explain_case(Work *work, Pair pair, Case *item, Evidence *evidence,
                         const Finding *whole, GError **error)
{
    const Change *lead = finding_lead(whole);
    const Change *run = worst_run(whole);
    if (run && change_is_of(run, item->pipeline, item->model))
        name_by_output(work, pair, item, evidence, run, run == lead);
    bool lacks_counted_passes = !*lead->pass && g_str_equal(lead->metric, INSTRUCTIONS) &&
                                change_is_of(lead, item->pipeline, item->model) &&
                                pipeline_attributes_by(&item->config->pipeline, "reported");
    return !lacks_counted_passes || name_by_time(work, pair, item, evidence, error);
}

bool explain_slowdown(Work *work, Pair pair, const GPtrArray *cases, const GPtrArray *list,
                      GError **error)
{
    g_autoptr(Finding) whole = finding_new(FINDING_SLOWDOWN, pair.good, pair.bad);
    g_autoptr(GHashTable) by_case = series_table_new(NULL);
    FOR_EACH (Evidence, evidence, list) {
        if (evidence->kind != FINDING_SLOWDOWN)
            continue;
        series_table_put(by_case, CASE_KEY(evidence), evidence);
        FOR_EACH (const Change, row, evidence->changes)
            g_ptr_array_add(whole->series, change_copy(row));
    }
    finding_sort_series(whole);
    FOR_EACH (Case, item, cases) {
        Evidence *evidence = series_table_get(by_case, CASE_KEY(item));
        if (evidence && !explain_case(work, pair, item, evidence, whole, error))
            return false;
    }
    return supervise_may_go_on(error);
}
