#include "reports/judge/ledger.h"

#include "schema/each.h"
#include "schema/metric.h"
#include "schema/result.h"

#include <math.h>

/* A fix seldom lands on the old level exactly. */
#define FORGIVEN_PART 0.05
/* A case that only just crossed the threshold may not cross it on the way back. */
#define CLEAR_THRESHOLDS 2
/* A drift lists at most this many passes, each of which holds at least this part of it. */
#define LISTED_PASSES 5
#define LISTED_PART 0.01

typedef struct {
    const Finding *finding;
    const Change *row;
    double owed;
    double rank; /* for the payment at hand; lowest first */
} Debt;

static double loss_of(const Change *row)
{
    return metric_loss(row->metric, change_delta(row));
}

static bool is_paid(const Debt *debt)
{
    return debt->owed < MAX(debt->row->threshold, FORGIVEN_PART * loss_of(debt->row));
}

static void open_debts(GPtrArray *debts, const Finding *finding)
{
    guint earlier = debts->len;
    FOR_EACH (const Change, row, finding->series) {
        double owed = loss_of(row);
        if (row->threshold == NAMES_ONLY)
            continue;
        if (debts->len == earlier || (row->leads && owed >= CLEAR_THRESHOLDS * row->threshold))
            g_ptr_array_add(debts, g_memdup2(&(Debt){finding, row, owed, 0}, sizeof(Debt)));
    }
}

static int by_rank(gconstpointer left, gconstpointer right)
{
    double a = (*(Debt *const *)left)->rank;
    double b = (*(Debt *const *)right)->rank;
    return (a > b) - (a < b);
}

static bool reverts(const Finding *improvement, const Finding *cause)
{
    return improvement->subject && cause->subject &&
           g_str_has_prefix(improvement->subject, "Revert") &&
           strstr(improvement->subject, cause->subject);
}

/* A gain goes to the commit that it says it reverts, and otherwise to the debt nearest in size. */
static void pay(GPtrArray *debts, const Finding *improvement, const Change *gain, double *left)
{
    g_autoptr(GPtrArray) claims = g_ptr_array_new();
    double available = MIN(-loss_of(gain), *left);
    FOR_EACH (Debt, debt, debts) {
        if (!change_is_of(gain, debt->row->pipeline, debt->row->model) ||
            !g_str_equal(gain->pass, debt->row->pass) ||
            !g_str_equal(gain->metric, debt->row->metric))
            continue;
        debt->rank = reverts(improvement, debt->finding) ? -1 : fabs(debt->owed - available);
        g_ptr_array_add(claims, debt);
    }
    g_ptr_array_sort(claims, by_rank);
    FOR_EACH (Debt, debt, claims) {
        double payment = CLAMP(available, 0, debt->owed);
        debt->owed -= payment;
        available -= payment;
        *left -= payment;
    }
}

/* Passes are paid first, and never more than the total gained: the rest only moved. */
static void pay_with(GPtrArray *debts, const Finding *improvement)
{
    FOR_EACH (const Change, total, improvement->series) {
        if (*total->pass)
            continue;
        double left = -loss_of(total) + (isnan(total->margin) ? 0 : total->margin);
        if (g_str_equal(total->metric, GROWTH)) /* exponents do not add up */
            left = INFINITY;
        FOR_EACH (const Change, row, improvement->series)
            if (*row->pass && change_is_of(row, total->pipeline, total->model) &&
                g_str_equal(row->metric, total->metric))
                pay(debts, improvement, row, &left);
        pay(debts, improvement, total, &left);
    }
}

static void close_paid(GPtrArray *debts, const Finding *improvement, GHashTable *fixes)
{
    FOR_EACH (const Debt, debt, debts)
        g_hash_table_insert(fixes, (gpointer)debt->finding, (gpointer)improvement);
    FOR_EACH (const Debt, debt, debts)
        if (!is_paid(debt) || debt->owed == loss_of(debt->row))
            g_hash_table_remove(fixes, debt->finding);
    for (guint i = debts->len; i-- > 0;)
        if (g_hash_table_contains(fixes, ((Debt *)debts->pdata[i])->finding))
            g_ptr_array_remove_index(debts, i);
}

GHashTable *ledger_settle(const GPtrArray *findings)
{
    GHashTable *fixes = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) debts = g_ptr_array_new_with_free_func(g_free);
    FOR_EACH (const Finding, finding, findings) {
        if (finding->kind == FINDING_SLOWDOWN || finding->kind == FINDING_DRIFT)
            open_debts(debts, finding);
        if (finding->kind == FINDING_IMPROVEMENT) {
            pay_with(debts, finding);
            close_paid(debts, finding, fixes);
        }
    }
    return fixes;
}

/* A copy of `change` whose level before includes what `findings` explain. */
static Change *discounted(const GPtrArray *findings, const Change *change)
{
    Change *row = change_copy(change);
    double error = row->margin / MIN(row->before, row->after);
    FOR_EACH (const Finding, finding, findings) {
        if (finding->kind != FINDING_SLOWDOWN && finding->kind != FINDING_IMPROVEMENT &&
            finding->kind != FINDING_MOVED)
            continue;
        /* By ratio, since a new toolchain or machine changes the scale in between. */
        const Change *total = finding_row(finding, row, TOTAL);
        if (!total || total->before <= 0)
            continue;
        const Change *step = finding_row(finding, row, row->pass);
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

static void add_largest_passes(GPtrArray *rows, const GPtrArray *findings, const GPtrArray *changes)
{
    const Change *total = rows->pdata[0];
    g_autoptr(GPtrArray) passes = change_list_new();
    FOR_EACH (const Change, row, changes)
        if (*row->pass && g_str_equal(row->metric, total->metric))
            g_ptr_array_add(passes, discounted(findings, row));
    g_ptr_array_sort(passes, largest_first);
    FOR_EACH (const Change, row, passes)
        if (rows->len <= LISTED_PASSES && change_delta(row) >= LISTED_PART * change_delta(total))
            g_ptr_array_add(rows, change_copy(row));
}

GPtrArray *ledger_unexplained(const GPtrArray *findings, const GPtrArray *changes,
                              double thresholds)
{
    GPtrArray *rows = change_list_new();
    FOR_EACH (const Change, change, changes) {
        if (*change->pass)
            continue;
        Change *total = discounted(findings, change);
        total->leads = true;
        g_ptr_array_add(rows, total);
        /* Where repeats give an interval, most of the change has to lie beyond it. */
        double delta = change_delta(total);
        if (delta > thresholds * total->threshold &&
            !(thresholds > 0 && total->margin > delta / 2)) {
            add_largest_passes(rows, findings, changes);
            break;
        }
        g_ptr_array_set_size(rows, 0);
    }
    return rows;
}
