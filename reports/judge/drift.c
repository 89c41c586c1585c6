#include "reports/judge/drift.h"

#include "schema/each.h"

#include <math.h>

/* A drift lists at most this many passes, each of which holds at least this part of it. */
#define LISTED_PASSES 5
#define LISTED_PART 0.01

/* A copy of `change` whose level before includes what `evidence` explains. */
static Change *discounted(const GPtrArray *evidence, const Change *change)
{
    Change *row = change_copy(change);
    double error = row->margin / MIN(row->before, row->after);
    FOR_EACH (const Evidence, known, evidence) {
        /* By ratio, since a new toolchain or machine changes the scale in between. */
        const Change *total =
            evidence_is_step(known) ? evidence_row(known, TOTAL, row->metric) : NULL;
        if (!total || total->before <= 0)
            continue;
        const Change *step = evidence_row(known, row->pass, row->metric);
        if (step)
            row->before += change_delta(step) / total->before * row->total;
        row->total *= total->after / total->before;
        /* Each step is known only so well, and its error scales all that follows. */
        if (!*row->pass)
            error = hypot(error, total->margin / MIN(total->before, total->after));
    }
    if (!*row->pass)
        row->margin = error * MAX(row->before, row->after);
    row->threshold *= MAX(row->total / change->total, 1);
    return row;
}

static int largest_first(gconstpointer left, gconstpointer right)
{
    double a = change_delta(*(Change *const *)left);
    double b = change_delta(*(Change *const *)right);
    return (a < b) - (a > b);
}

static void add_largest_passes(GPtrArray *rows, const GPtrArray *evidence, const GPtrArray *changes)
{
    const Change *total = rows->pdata[0];
    g_autoptr(GPtrArray) passes = change_list_new();
    FOR_EACH (const Change, row, changes)
        if (*row->pass && g_str_equal(row->metric, total->metric))
            g_ptr_array_add(passes, discounted(evidence, row));
    g_ptr_array_sort(passes, largest_first);
    FOR_EACH (const Change, row, passes)
        if (rows->len <= LISTED_PASSES && change_delta(row) >= LISTED_PART * change_delta(total))
            g_ptr_array_add(rows, change_copy(row));
}

static bool is_of(Drifted drifted, const GPtrArray *changes, const Change *total)
{
    return drifted.metric ? g_str_equal(drifted.metric, total->metric) : total == changes->pdata[0];
}

static Change *discounted_total(const GPtrArray *evidence, const GPtrArray *changes,
                                const Change *change, Drifted carried)
{
    Change *total = discounted(evidence, change);
    if (is_of(carried, changes, change))
        total->total = total->before /= 1 + carried.fraction;
    total->leads = true;
    return total;
}

GPtrArray *drift_rows(const GPtrArray *evidence, const GPtrArray *changes, Drifted carried,
                      double thresholds)
{
    GPtrArray *rows = change_list_new();
    FOR_EACH (const Change, change, changes) {
        if (*change->pass)
            continue;
        Change *total = discounted_total(evidence, changes, change, carried);
        g_ptr_array_add(rows, total);
        /* Where repeats give an interval, most of the change has to lie beyond it. */
        double delta = change_delta(total);
        if (delta > thresholds * total->threshold && !(total->margin > delta / 2)) {
            add_largest_passes(rows, evidence, changes);
            break;
        }
        g_ptr_array_set_size(rows, 0);
    }
    return rows;
}

double drift_share(const GPtrArray *evidence, const GPtrArray *changes, Drifted carried)
{
    FOR_EACH (const Change, change, changes) {
        if (*change->pass || !is_of(carried, changes, change))
            continue;
        Change *total = discounted_total(evidence, changes, change, carried);
        double share = total->before > 0 ? change_fraction(total) : 0;
        change_free(total);
        return share;
    }
    return carried.fraction;
}
