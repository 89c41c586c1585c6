#include "reports/views/summary.h"

#include "schema/base/each.h"
#include "schema/metric.h"

#include <math.h>

static void trend_free(gpointer data)
{
    Trend *trend = data;
    g_ptr_array_unref(trend->histories);
    g_array_unref(trend->points);
    g_free(trend);
}

TrendsView *trends_view_new(GPtrArray *findings)
{
    TrendsView view = {g_ptr_array_new_with_free_func(trend_free),
                       g_ptr_array_new_with_free_func((GDestroyNotify)revision_view_free),
                       findings};
    return g_memdup2(&view, sizeof view);
}

void trends_view_free(TrendsView *view)
{
    g_ptr_array_unref(view->trends);
    g_ptr_array_unref(view->recent);
    g_ptr_array_unref(view->findings);
    g_free(view);
}

void trends_view_add(TrendsView *view, GPtrArray *histories, GHashTable *hashes)
{
    g_autoptr(GArray) points = trend_of(histories);
    guint first = points->len;
    while (first > 0 &&
           g_hash_table_contains(hashes, g_array_index(points, HistoryPoint, first - 1).hash))
        first--;
    if (g_array_remove_range(points, 0, first)->len == 0)
        return;
    const SeriesHistory *any = histories->pdata[0];
    Trend trend = {any->pipeline, any->metric, g_ptr_array_ref(histories), g_array_ref(points)};
    g_ptr_array_add(view->trends, g_memdup2(&trend, sizeof trend));
}

static bool confirms(FindingKind kind, Sign sign)
{
    return kind == FINDING_MACHINE_CHANGE ||
           (sign == SIGN_WORSE ? kind == FINDING_SLOWDOWN || kind == FINDING_RESTORED
                               : kind == FINDING_IMPROVEMENT || kind == FINDING_CHANGED_OUTPUT);
}

/* A step of the mean is not judged; it takes the sign of a finding at its revision. */
static Sign sign_of_step(const TrendsView *view, const Trend *trend, const char *hash,
                         double change)
{
    Sign sign = sign_of(trend->metric, change);
    FOR_EACH (const Finding, finding, view->findings)
        FOR_EACH (const Change, series, finding->series)
            if (confirms(finding->kind, sign) && finding->state != FINDING_WITHDRAWN &&
                g_str_equal(finding->bad, hash) && g_str_equal(series->pipeline, trend->pipeline) &&
                g_str_equal(series->metric, trend->metric))
                return sign;
    double threshold = metric_find(trend->metric)->threshold;
    return threshold > 0 && fabs(change) >= threshold ? SIGN_UNCONFIRMED : SIGN_NOISE;
}

bool trends_view_step(const TrendsView *view, const Trend *trend, const char *hash, double *change,
                      Sign *sign)
{
    for (guint at = 1; at < trend->points->len; at++) {
        const HistoryPoint *point = &g_array_index(trend->points, HistoryPoint, at);
        if (!g_str_equal(point->hash, hash))
            continue;
        *change = point->value / point[-1].value - 1;
        *sign = sign_of_step(view, trend, hash, *change);
        return true;
    }
    return false;
}

SummaryView *summary_view_new(gint64 start, gint64 end, GPtrArray *findings, GHashTable *hashes)
{
    SummaryView view = {start,
                        end,
                        .findings = findings,
                        .fresh = g_ptr_array_new(),
                        .older = g_ptr_array_new(),
                        .fixed = g_ptr_array_new()};
    findings_sort(findings);
    FOR_EACH (Finding, finding, findings) {
        view.open_findings += finding->state == FINDING_OPEN;
        if (finding->opened >= start && finding->state != FINDING_WITHDRAWN)
            g_ptr_array_add(view.fresh, finding);
        else if (finding->state == FINDING_OPEN)
            g_ptr_array_add(view.older, finding);
        else if (finding->fixed_at && g_hash_table_contains(hashes, finding->fixed_at))
            g_ptr_array_add(view.fixed, finding);
    }
    return g_memdup2(&view, sizeof view);
}

void summary_view_free(SummaryView *view)
{
    g_ptr_array_unref(view->fresh);
    g_ptr_array_unref(view->older);
    g_ptr_array_unref(view->fixed);
    g_ptr_array_unref(view->findings);
    g_clear_pointer(&view->trends, trends_view_free);
    g_clear_pointer(&view->comparison, comparison_view_free);
    g_free(view);
}
