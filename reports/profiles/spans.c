#include "reports/profiles/spans.h"

#include "reports/profiles/matching.h"
#include "schema/base/each.h"

/* Of the pass's gain. */
#define LEAST_PART 0.1

/* For each Match, a double for each side: its cost with what it calls. The root's is under NULL. */
static GHashTable *add_up(const Matching *matching)
{
    GHashTable *costs = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    for (int side = BEFORE; side < SIDES; side++) {
        g_autofree double *inclusive = profile_inclusive(matching->profiles[side]);
        for (guint frame = 0; frame < matching->profiles[side]->frames->len; frame++) {
            Match *match = matching_at(matching, side, frame);
            double *cost = g_hash_table_lookup(costs, match);
            if (!cost)
                g_hash_table_insert(costs, match, cost = g_new0(double, SIDES));
            cost[side] += inclusive[frame];
        }
    }
    return costs;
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
    g_autoptr(Matching) matching = matching_new(before, after);
    g_autoptr(GHashTable) costs = add_up(matching);
    const double *whole = g_hash_table_lookup(costs, NULL);
    double least = LEAST_PART * (whole[AFTER] - whole[BEFORE]);
    GArray *spans = g_array_new(FALSE, FALSE, sizeof(FunctionSpan));
    FOR_EACH (const Match, match, matching->matches) {
        const ProfileFunction *function = match->functions[AFTER];
        const double *cost = g_hash_table_lookup(costs, match);
        if (least <= 0 || !function || function->is_library || !cost ||
            cost[AFTER] - cost[BEFORE] < least)
            continue;
        FunctionSpan span = span_of(after, function, NULL);
        span.cost = cost[AFTER];
        g_array_append_val(spans, span);
    }
    g_array_sort(spans, cheapest_first);
    return spans;
}
