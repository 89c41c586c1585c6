#include "daemon/reduce/trend.h"

#include "reports/judge/growth.h"
#include "schema/each.h"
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

/* The smaller members and the larger ones have to agree. */
static const char *degree_of(const ModelCost *const *costs, bool is_after)
{
    for (guint degree = 1; degree < G_N_ELEMENTS(DEGREES); degree++)
        if (fabs(exponent_of(costs, is_after) - degree) <= TOLERANCE &&
            fabs(exponent_of(costs + 1, is_after) - degree) <= TOLERANCE)
            return DEGREES[degree];
    return NULL;
}

static char *describe(const ModelCost *const *costs)
{
    const char *before = degree_of(costs, false);
    const char *after = degree_of(costs, true);
    if (!before || !after)
        return NULL;
    return before == after ? g_strdup_printf("%s before and after", before)
                           : g_strdup_printf("%s before, %s after", before, after);
}

/* The largest member may still hold much that does not matter, so there is one to spare. */
char *trend_in_words(const GArray *family, const char *metric)
{
    const ModelCost *costs[MEMBERS + 1];
    double size = g_str_equal(metric, INSTRUCTIONS) ? INFINITY : 0;
    for (int i = MEMBERS; i >= 0 && (costs[i] = densest_up_to(family, size)); i--) {
        size = costs[i]->size / SPACING;
        char *words = i <= 1 ? describe(costs + i) : NULL;
        if (words)
            return words;
    }
    return NULL;
}
