#include "reports/judge/growth.h"

#include "schema/base/each.h"
#include "schema/metric.h"

#include <math.h>

/* Heap layout alone moves a pass by up to 4%. */
#define OWN_NOISE 0.05
/* What a staged pass inherits from the totals, in thresholds. */
#define STAGED_NOISE 0.25
/* The square term has to change by this part of its lower level, and by this many floors. */
#define BEND_PART 0.5
#define BEND_FLOORS 4
/* Differences multiply noise, so a square term this large may hide in a pass's cost. */
#define HIDDEN_PART 0.2
/* Work has only moved when other passes changed the other way by this part of it. */
#define MOVED_PART 0.75

/* The series that a pass's growth is taken from, or NULL. */
static const Series *growth_cost(const CaseResult *family, const char *pass)
{
    static const char *const COSTS[] = {INSTRUCTIONS, CPU_TIME, WALL_TIME};
    const Series *cost = NULL;
    for (guint i = 0; !cost && i < G_N_ELEMENTS(COSTS); i++)
        cost = case_result_find(family, pass, COSTS[i]);
    return cost;
}

/* One repeat of one series, over the sizes. */
typedef struct {
    const Member *members;
    guint last;
    const char *pass;
    const char *metric;
    guint repeat;
} Curve;

static double cost_at(const Curve *curve, guint at)
{
    const Series *series = case_result_find(curve->members[at].result, curve->pass, curve->metric);
    bool has_run = series && curve->repeat < series->values->len;
    return has_run ? g_array_index(series->values, double, curve->repeat) : 0;
}

static double rise_to(const Curve *curve, guint at)
{
    return cost_at(curve, at) - cost_at(curve, at - 1);
}

static double slope_to(const Curve *curve, guint at)
{
    return rise_to(curve, at) / (curve->members[at].size - curve->members[at - 1].size);
}

/* Slopes leave out what a pass costs at any size. The least exponent stands, so that a jump at
 * one size, as when a table is rebuilt, is not taken for growth. NAN unless the cost keeps rising.
 */
static double exponent_of(const Curve *curve)
{
    double least = INFINITY;
    for (guint at = 2; at <= curve->last; at++) {
        const Member *member = curve->members + at;
        if (rise_to(curve, at - 1) <= 0 || rise_to(curve, at) <= 0)
            return NAN;
        double step = (member[0].size + member[-1].size) / (member[-1].size + member[-2].size);
        least = fmin(least, 1 + log(slope_to(curve, at) / slope_to(curve, at - 1)) / log(step));
    }
    return least;
}

/* Any three sizes give a square term. A jump makes one too large or too small, but the true one
 * lies between the least and the most. */
static void add_square_terms(CaseResult *family, const Curve *curve)
{
    const Member *members = curve->members;
    double least = 1;
    double most = 0;
    for (guint at = 2; at <= curve->last; at++) {
        double term = (slope_to(curve, at) - slope_to(curve, at - 1)) /
                      (members[at].size - members[at - 2].size) * pow(members[curve->last].size, 2);
        double part = term > 0 ? fmin(term / cost_at(curve, curve->last), 1) : 0;
        least = fmin(least, part);
        most = fmax(most, part);
    }
    case_result_add(family, curve->pass, QUADRATIC_MIN, least);
    case_result_add(family, curve->pass, QUADRATIC_MAX, most);
}

static bool stands_out_of_noise(const Curve *curve, bool is_staged)
{
    const Metric *metric = metric_find(curve->metric);
    Curve total = *curve;
    total.pass = TOTAL;
    double noise = fmax(metric->floor, OWN_NOISE * cost_at(curve, curve->last));
    if (is_staged)
        noise = fmax(noise, STAGED_NOISE * metric->threshold * cost_at(&total, curve->last));
    return rise_to(curve, curve->last) >= noise;
}

static void add_growth(CaseResult *family, const Member *members, guint count, bool is_staged)
{
    const CaseResult *largest = members[count - 1].result;
    FOR_EACH (const Series, cost, largest->series) {
        if (cost != growth_cost(largest, cost->pass))
            continue;
        for (guint repeat = 0; repeat < cost->values->len; repeat++) {
            Curve curve = {members, count - 1, cost->pass, cost->metric, repeat};
            double exponent = exponent_of(&curve);
            if (isfinite(exponent) && stands_out_of_noise(&curve, is_staged))
                case_result_add(family, cost->pass, GROWTH, exponent);
            add_square_terms(family, &curve);
        }
    }
}

static char *naming_member(const CaseResult *member, const char *message)
{
    if (!message)
        return NULL;
    return g_strdup_printf("%s%c" ON_MEMBER, message, strchr(message, '\n') ? '\n' : ' ',
                           member->model);
}

void growth_fold(CaseResult *family, const Member *members, guint count, bool is_staged)
{
    case_result_merge(family, members[count - 1].result);
    g_ptr_array_set_size(family->checks, 0);
    bool all_ran = true;
    for (guint i = 0; i < count; i++) {
        const CaseResult *member = members[i].result;
        /* The smallest member that fails speaks for the family. */
        if (all_ran && (member->status != CASE_OK ||
                        (!case_result_passes(member) && !case_result_failed_check(family)))) {
            g_autofree char *message = naming_member(member, member->message);
            case_result_set_status(family, member->status, message, member->failed_pass);
            all_ran = member->status == CASE_OK;
        }
        FOR_EACH (const Check, check, member->checks) {
            Check *own = case_result_copy_check(family, check);
            g_free(own->message);
            own->message = naming_member(member, check->message);
        }
    }
    if (all_ran)
        add_growth(family, members, count, is_staged);
}

GArray *growth_above_linear(const CaseResult *family, const char *pass)
{
    const Series *growth = case_result_find(family, pass, GROWTH);
    guint repeats = case_result_repeats(family, QUADRATIC_MIN);
    GArray *values = g_array_new(FALSE, TRUE, sizeof(double));
    g_array_set_size(values, repeats);
    for (guint i = 0; growth && i < MIN(repeats, growth->values->len); i++)
        g_array_index(values, double, i) = fmax(g_array_index(growth->values, double, i) - 1, 0);
    return values;
}

/* No less than `least_part` of the cost. */
static double square_cost(const CaseResult *family, const Series *like, const char *bound,
                          double least_part)
{
    const Series *part = case_result_find(family, like->pass, bound);
    const Series *cost = case_result_find(family, like->pass, like->metric);
    return part && cost ? fmax(series_mean(part), least_part) * series_mean(cost) : 0;
}

/* Once for each pass of either revision. */
static GPtrArray *costs_of(const CaseResult *before, const CaseResult *after)
{
    GPtrArray *costs = g_ptr_array_new();
    FOR_EACH (Series, series, after->series)
        if (series == growth_cost(after, series->pass))
            g_ptr_array_add(costs, series);
    FOR_EACH (Series, series, before->series)
        if (series == growth_cost(before, series->pass) && !growth_cost(after, series->pass))
            g_ptr_array_add(costs, series);
    return costs;
}

GArray *growth_bends(const CaseResult *before, const CaseResult *after)
{
    GArray *bends = g_array_new(FALSE, FALSE, sizeof(Bend));
    g_autoptr(GPtrArray) costs = costs_of(before, after);
    double risen = 0;
    double fallen = 0;
    FOR_EACH (const Series, cost, costs) {
        double old = square_cost(before, cost, QUADRATIC_MIN, 0);
        double new = square_cost(after, cost, QUADRATIC_MIN, 0);
        Bend bend = {cost, new - old};
        double lower = square_cost(new > old ? before : after, cost, QUADRATIC_MAX, HIDDEN_PART);
        double least = BEND_FLOORS * metric_find(cost->metric)->floor;
        if (fmax(old, new) - lower >= fmax(least, BEND_PART * lower))
            g_array_append_val(bends, bend);
        if (*cost->pass && fabs(bend.change) >= fmax(least, 2 * OWN_NOISE * fmin(old, new)))
            *(bend.change > 0 ? &risen : &fallen) += fabs(bend.change);
    }
    for (guint i = bends->len; i-- > 0;) {
        const Bend *bend = &g_array_index(bends, Bend, i);
        bool has_moved =
            bend->change > 0 ? fallen >= MOVED_PART * risen : risen >= MOVED_PART * fallen;
        if (*bend->cost->pass && has_moved)
            g_array_remove_index(bends, i);
    }
    return bends;
}
