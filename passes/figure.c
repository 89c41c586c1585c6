#include "passes/figure.h"

#include "passes/measure.h"
#include "schema/base/error.h"
#include "schema/metric.h"

char *figure_of_case(const Plan *plan, const char *pass, const char *metric, GError **error)
{
    g_autoptr(CaseResult) result = measure_case(plan);
    const Series *total = case_result_find(result, TOTAL, metric);
    const Series *own = case_result_find(result, pass, metric);
    int decimals = metric_find(metric)->unit == UNIT_SECONDS ? 6 : 0;
    if (total)
        return g_strdup_printf("%.*f %.*f\n", decimals, series_mean(total), decimals,
                               own ? series_mean(own) : 0);
    g_autofree char *failure = case_result_failure(result);
    g_set_error(error, PASSWATCH_ERROR, ERROR_INFRASTRUCTURE, "cannot measure %s: %s", metric,
                failure ? failure : "this machine does not count it");
    return NULL;
}
