#include "reports/profiles/spans.h"

#include "schema/base/each.h"

/* Of the pass's gain. */
#define LEAST_PART 0.1

/* By name: a function's cost, with what it calls. The root's is under "". */
static GHashTable *add_up(const Profile *profile)
{
    GHashTable *costs = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    g_autofree double *inclusive = profile_inclusive(profile);
    for (guint frame = 0; frame < profile->frames->len; frame++) {
        char *name = frame > 0 ? profile_function_of(profile, frame)->name : "";
        double *cost = g_hash_table_lookup(costs, name);
        if (!cost)
            g_hash_table_insert(costs, name, cost = g_new0(double, 1));
        *cost += inclusive[frame];
    }
    return costs;
}

static double cost_in(GHashTable *costs, const char *name)
{
    const double *cost = g_hash_table_lookup(costs, name);
    return cost ? *cost : 0;
}

FunctionSpan span_of(const Profile *profile, const ProfileFunction *function, const char *file)
{
    FunctionSpan span = {function->name, file, .first = G_MAXINT};
    FOR_EACH_VALUE (const ProfileLine, line, function->lines) {
        const char *own = line->file == NO_FILE ? NULL : profile->files->pdata[line->file];
        if (own && line->line > 0 && (!span.file || g_str_equal(span.file, own)))
            span = (FunctionSpan){span.name, own, MIN(span.first, line->line),
                                  .last = MAX(span.last, line->line)};
    }
    return span;
}

static int cheapest_first(gconstpointer left, gconstpointer right)
{
    double a = ((const FunctionSpan *)left)->cost;
    double b = ((const FunctionSpan *)right)->cost;
    return (a > b) - (a < b);
}

GArray *spans_that_gained(const Profile *before, const Profile *after)
{
    g_autoptr(GHashTable) old = add_up(before);
    g_autoptr(GHashTable) fresh = add_up(after);
    double least = LEAST_PART * (cost_in(fresh, "") - cost_in(old, ""));
    GArray *spans = g_array_new(FALSE, FALSE, sizeof(FunctionSpan));
    FOR_EACH (const ProfileFunction, function, after->functions) {
        FunctionSpan span = span_of(after, function, NULL);
        span.cost = cost_in(fresh, function->name);
        if (least > 0 && !function->is_library && span.cost - cost_in(old, function->name) >= least)
            g_array_append_val(spans, span);
    }
    g_array_sort(spans, cheapest_first);
    return spans;
}
