#include "reports/judge/conclude.h"

#include "reports/judge/compare.h"
#include "schema/base/each.h"
#include "schema/metric.h"

#include <math.h>

/* `rows` are one metric's, the total first. */
static FindingKind kind_of(Change *const *rows, guint count)
{
    const Change *total = rows[0];
    if (change_is_confirmed(total))
        return total->direction == DIRECTION_SLOWER ? FINDING_SLOWDOWN : FINDING_IMPROVEMENT;
    double net = 0;
    bool any_moved = false;
    bool any_renamed = false;
    bool any_undecided = total->direction == DIRECTION_UNDECIDED;
    for (guint i = 1; i < count; i++) {
        net += change_is_confirmed(rows[i]) ? change_delta(rows[i]) : 0;
        any_moved |= change_is_confirmed(rows[i]);
        any_renamed |= change_is_notable_rename(rows[i]);
        any_undecided |= rows[i]->direction == DIRECTION_UNDECIDED;
    }
    /* A total that is noisy, or just short of the threshold, does not clear a pass that moved:
     * it only has to allow for most of what the passes add up to. */
    double allowed = change_delta(total) * copysign(1, net) + total->margin;
    if (fabs(net) >= total->threshold && allowed >= 0.75 * fabs(net))
        return net > 0 ? FINDING_SLOWDOWN : FINDING_IMPROVEMENT;
    if (any_moved || any_renamed)
        return FINDING_MOVED;
    return any_undecided ? FINDING_UNSTABLE : FINDING_NONE;
}

static const Change *leader_of(Change *const *rows, guint count, FindingKind kind)
{
    double sign = kind == FINDING_IMPROVEMENT ? -1 : 1;
    double least =
        change_is_confirmed(rows[0]) ? LEADING_PART * fabs(change_delta(rows[0])) : -INFINITY;
    const Change *leader = rows[0];
    for (guint i = 1; i < count; i++) {
        bool may_lead = change_is_confirmed(rows[i]) ||
                        (kind == FINDING_MOVED && change_is_notable_rename(rows[i]));
        if (may_lead && sign * change_delta(rows[i]) >= least) {
            least = sign * change_delta(rows[i]);
            leader = rows[i];
        }
    }
    return leader;
}

static void add_row(GPtrArray *list, FindingKind kind, const Change *row, const Change *leader)
{
    Finding *last = list->len > 0 ? list->pdata[list->len - 1] : NULL;
    if (!last || last->kind != kind)
        g_ptr_array_add(list, last = finding_new(kind, NULL, NULL));
    Change *copy = change_copy(row);
    copy->leads = row == leader;
    g_ptr_array_add(last->series, copy);
}

/* Exponents do not add up, so a pass's stands whatever the total's does. */
static void conclude_growth(Change *const *rows, guint count, GPtrArray *list)
{
    static const FindingKind KINDS[] = {[DIRECTION_UNDECIDED] = FINDING_UNSTABLE,
                                        [DIRECTION_SLOWER] = FINDING_SLOWDOWN,
                                        [DIRECTION_FASTER] = FINDING_IMPROVEMENT};
    for (Direction direction = DIRECTION_UNDECIDED; direction <= DIRECTION_FASTER; direction++) {
        const Change *leader = NULL;
        for (guint i = 0; i < count; i++)
            if (rows[i]->direction == direction &&
                (!leader || leader == rows[0] ||
                 fabs(change_delta(rows[i])) > fabs(change_delta(leader))))
                leader = rows[i];
        for (guint i = 0; leader && i < count; i++)
            if (i == 0 || rows[i]->direction == direction)
                add_row(list, KINDS[direction], rows[i], leader);
    }
}

/* A total that leads is still shown with the passes that hold most of its change. */
static bool is_among_largest(Change *const *rows, guint count, const Change *row)
{
    double sign = copysign(1, change_delta(rows[0]));
    guint larger = 0;
    for (guint i = 1; i < count; i++)
        larger += sign * change_delta(rows[i]) > sign * change_delta(row);
    return sign * change_delta(row) > 0 && larger < LISTED_PASSES;
}

static void conclude_metric(Change *const *rows, guint count, GPtrArray *list)
{
    FindingKind kind = kind_of(rows, count);
    /* A time that has no threshold of its own and stays in doubt is just a busy machine. */
    if (kind == FINDING_NONE || (kind == FINDING_UNSTABLE && rows[0]->is_stall))
        return;
    const Change *leader = leader_of(rows, count, kind);
    for (guint i = 0; i < count; i++) {
        bool is_telling = kind == FINDING_UNSTABLE
                              ? rows[i]->direction == DIRECTION_UNDECIDED
                              : leader == rows[0] && is_among_largest(rows, count, rows[i]);
        if (i == 0 || change_is_confirmed(rows[i]) || change_is_notable_rename(rows[i]) ||
            is_telling)
            add_row(list, kind, rows[i], leader);
    }
}

GPtrArray *changes_conclude(const GPtrArray *changes)
{
    GPtrArray *list = findings_new();
    Change *const *rows = (Change *const *)changes->pdata;
    if (changes->len > 0)
        (g_str_equal(rows[0]->metric, GROWTH) ? conclude_growth
                                              : conclude_metric)(rows, changes->len, list);
    FOR_EACH (const Change, row, changes)
        if (change_is_small_slowdown(row) && change_delta(row) > 2 * row->margin)
            add_row(list, FINDING_SMALL_SLOWDOWN, row, row);
    return list;
}
