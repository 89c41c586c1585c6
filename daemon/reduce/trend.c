#include "daemon/reduce/trend.h"

#include "reports/judge/growth.h"
#include "schema/base/each.h"
#include "schema/metric.h"

#include <math.h>

/* A model that has this much of the highest cost has lost only what does not matter. */
#define INTACT 0.9
/* Between the sizes of two members. */
#define SPACING 1.35
/* Between an exponent and the whole number that names it. */
#define TOLERANCE 0.35

enum {
    MEMBERS = 4,
    FITTED = 3, /* at a time */
};

static const char *const DEGREES[] = {NULL, "linear", "quadratic", "cubic"};

/* The smallest model that is nearly as dear as the dearest up to this size; or NULL. */
static const ModelCost *densest_up_to(const GArray *family, double size)
{
    double highest = 0;
    FOR_EACH_VALUE (const ModelCost, cost, family)
        highest = cost->size <= size ? fmax(highest, cost->after) : highest;
    const ModelCost *densest = NULL;
    FOR_EACH_VALUE (const ModelCost, cost, family)
        if (cost->size <= size && cost->after >= INTACT * highest &&
            (!densest || cost->size < densest->size))
            densest = cost;
    return densest;
}

static double exponent_of(const ModelCost *const *costs, bool is_after)
{
    Member members[FITTED];
    g_autoptr(GPtrArray) results = g_ptr_array_new_with_free_func((GDestroyNotify)case_result_free);
    for (guint i = 0; i < FITTED; i++) {
        CaseResult *result = case_result_new("", "", "", "");
        case_result_add(result, TOTAL, INSTRUCTIONS, is_after ? costs[i]->after : costs[i]->before);
        g_ptr_array_add(results, result);
        members[i] = (Member){costs[i]->size, result};
    }
    g_autoptr(CaseResult) folded = case_result_new("", "", "", "");
    growth_fold(folded, members, FITTED, false);
    const Series *growth = case_result_find(folded, TOTAL, GROWTH);
    return growth ? series_mean(growth) : NAN;
}

/* The smaller members and the larger ones have to agree; else 0. */
static guint degree_of(const ModelCost *const *costs, bool is_after)
{
    for (guint degree = 1; degree < G_N_ELEMENTS(DEGREES); degree++)
        if (fabs(exponent_of(costs, is_after) - degree) <= TOLERANCE &&
            fabs(exponent_of(costs + 1, is_after) - degree) <= TOLERANCE)
            return degree;
    return 0;
}

/* Over copies of one function every cost is linear, so a change may show only among the small
 * members. That there is none has to hold for all. */
char *trend_in_words(const GArray *family, const char *metric)
{
    g_autoptr(GPtrArray) members = g_ptr_array_new();
    double size = g_str_equal(metric, INSTRUCTIONS) ? INFINITY : 0;
    for (const ModelCost *cost; size > 0 && (cost = densest_up_to(family, size));
         size = cost->size / SPACING)
        g_ptr_array_insert(members, 0, (gpointer)cost);
    bool is_new_pass = members->len > 0 && ((const ModelCost *)members->pdata[0])->before == 0;
    guint common = 0;
    for (guint i = 0; i + MEMBERS <= members->len; i++) {
        guint before = degree_of((const ModelCost **)members->pdata + i, false);
        guint after = degree_of((const ModelCost **)members->pdata + i, true);
        if (before && after > before)
            return g_strdup_printf("%s before, %s after", DEGREES[before], DEGREES[after]);
        common = (before == after || is_new_pass) && (i == 0 || after == common) ? after : 0;
    }
    return common ? g_strconcat(DEGREES[common], is_new_pass ? "" : " before and after", NULL)
                  : NULL;
}
