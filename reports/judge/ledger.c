#include "reports/judge/ledger.h"

#include "reports/judge/failure.h"
#include "reports/judge/wrong_output.h"
#include "schema/each.h"
#include "schema/metric.h"
#include "schema/patch.h"

#include <math.h>

/* A fix seldom lands on the old level exactly, and even less so in time or under other terms. */
#define FORGIVEN_PART 0.05
#define FORGIVEN_ROUGHLY 0.2
#define FORGIVEN_AT_MOST 0.5
/* A cost that only just crossed the threshold may not cross it on the way back. */
#define CLEAR_THRESHOLDS 2
/* What is left of a gain below this many thresholds is noise, and pays nothing. */
#define LEAST_PAYMENT 0.5

/* One piece of evidence on its way into the books. */
typedef struct {
    const Evidence *evidence;
    GHashTable *patches;
    GPtrArray *all;    /* every Debt so far */
    GPtrArray *own;    /* those of its case */
    GPtrArray *unpaid; /* of those */
    bool may_owe_more; /* its range, or an earlier one of its case, is not bisected to the end */
} Entry;

/* One metric of it. Passes that moved the other way are netted off those that moved most. */
typedef struct {
    const char *metric;
    const Change *total; /* may be NULL */
    double scale;        /* the part of each pass's change that the case as a whole bears */
    double rest;         /* of the total's change, what no pass explains */
} Netting;

static double loss_of(const Change *row)
{
    return metric_loss(row->metric, change_delta(row));
}

static bool is_pass_in(const Change *row, const char *metric)
{
    return *row->pass && row->threshold != NAMES_ONLY && g_str_equal(row->metric, metric);
}

/* `sign` is 1 for a slowdown and -1 for an improvement. */
static Netting net_off(const Evidence *evidence, const char *metric, double sign)
{
    Netting netting = {metric, evidence_row(evidence, TOTAL, metric), 1, 0};
    double along = 0;
    double net = 0;
    FOR_EACH (const Change, row, evidence->changes) {
        along += is_pass_in(row, metric) ? MAX(sign * loss_of(row), 0) : 0;
        net += is_pass_in(row, metric) ? sign * loss_of(row) : 0;
    }
    double whole = netting.total ? sign * loss_of(netting.total) : 0;
    if (g_str_equal(metric, GROWTH)) { /* exponents do not add up */
        netting.rest = along > 0 ? 0 : whole;
        return netting;
    }
    if (netting.total && whole >= netting.total->threshold)
        net = whole;
    netting.scale = along > 0 ? CLAMP(net / along, 0, 1) : 1;
    netting.rest = MAX(net - along, 0);
    return netting;
}

static void debt_free(gpointer data)
{
    Debt *debt = data;
    g_ptr_array_unref(debt->passes);
    g_ptr_array_unref(debt->payers);
    g_free(debt);
}

static void open_debt(const Entry *entry, const Change *row, double size)
{
    Debt *debt = g_new(Debt, 1);
    *debt = (Debt){.cause = entry->evidence,
                   .row = row,
                   .passes = g_ptr_array_new(),
                   .payers = g_ptr_array_new(),
                   .terms = entry->evidence->terms,
                   .size = size,
                   .owed = size};
    if (row) {
        g_ptr_array_add(debt->passes, row->pass);
        debt->stretch = *row->pass ? loss_of(row) / size : 1;
        debt->base = row->before;
        debt->level = row->after;
        debt->threshold = row->threshold;
    }
    g_ptr_array_add(entry->all, debt);
    g_ptr_array_add(entry->own, debt);
    g_ptr_array_add(entry->unpaid, debt);
}

static void settle(Debt *debt, const Evidence *payer, const char *revision)
{
    debt->owed = 0;
    debt->paid_by = payer;
    debt->paid_at = revision;
    g_ptr_array_add(debt->payers, (gpointer)payer);
}

static bool runs_in(const Debt *debt, const char *pass, const char *metric)
{
    return debt->row && !debt->paid_by && pass && g_str_equal(debt->row->metric, metric) &&
           g_ptr_array_find_with_equal_func(debt->passes, pass, g_str_equal, NULL);
}

/* Nothing confirmed happened to the series since its last evidence. So if its level has jumped,
 * the terms have changed its scale, and the debt's with it. */
static void follow_level(Debt *debt, const Evidence *evidence, const Change *row)
{
    if (g_strcmp0(debt->terms, evidence->terms) != 0 && debt->level > 0 && row->before > 0) {
        double factor = row->before / debt->level;
        debt->size *= factor;
        debt->owed *= factor;
        debt->base *= factor;
        debt->threshold = row->threshold;
        debt->terms = evidence->terms;
        debt->is_rescaled = g_strcmp0(debt->terms, debt->cause->terms) != 0;
    }
    debt->level = row->after;
    g_ptr_array_add(debt->payers, (gpointer)evidence);
}

/* Work that left a debt's pass may have gone to those that grew, and the debt goes along. In an
 * unfinished range those may be other commits. */
static void follow_work(const Entry *entry, Debt *debt)
{
    const Evidence *evidence = entry->evidence;
    bool has_shrunk = false;
    FOR_EACH (const Change, row, evidence->changes) {
        if (row->threshold == NAMES_ONLY)
            continue;
        if (runs_in(debt, row->former_pass, row->metric))
            g_ptr_array_add(debt->passes, row->pass);
        if (!runs_in(debt, row->pass, row->metric))
            continue;
        follow_level(debt, evidence, row);
        has_shrunk |= *row->pass && loss_of(row) < 0 && !evidence->unfinished;
    }
    FOR_EACH (const Change, row, evidence->changes)
        if (has_shrunk && is_pass_in(row, debt->row->metric) && loss_of(row) > 0)
            g_ptr_array_add(debt->passes, row->pass);
}

enum {
    TOUCHES_LINES = 1,
    SAYS_REVERT,
};

/* How surely the gain's commit takes back the debt's; 0 for not at all. */
static int undoes(const Entry *entry, const Debt *debt)
{
    if (!entry->patches)
        return 0;
    const Patch *gain =
        patch_table_get(entry->patches, entry->evidence->good, entry->evidence->bad);
    const Patch *cause = patch_table_get(entry->patches, debt->cause->good, debt->cause->bad);
    return patch_says_revert(gain, cause) ? SAYS_REVERT
                                          : patch_touches(gain, cause) * TOUCHES_LINES;
}

static bool lowers(const Evidence *gain, const Debt *debt)
{
    FOR_EACH (const Change, row, gain->changes)
        if (loss_of(row) < 0 &&
            g_ptr_array_find_with_equal_func(debt->passes, row->pass, g_str_equal, NULL))
            return true;
    return false;
}

static bool gives_back_exactly(const Evidence *gain, const Debt *debt)
{
    const Change *row =
        evidence_row(gain, debt->passes->pdata[debt->passes->len - 1], debt->row->metric);
    return row && fabs(debt->owed * debt->stretch + loss_of(row)) <=
                      ledger_forgiven(row->metric, debt->size, debt->threshold);
}

/* Whether the gain undoes a slowdown that only other cases saw, and so is no fix for this one's. */
static bool is_spoken_for(const Entry *entry)
{
    const Evidence *gain = entry->evidence;
    if (gain->origin == ORIGIN_IMPORT) /* it has no patches */
        return false;
    FOR_EACH (const Debt, debt, entry->unpaid)
        if (debt->row && undoes(entry, debt))
            return false;
    bool is_likely = false;
    FOR_EACH (const Debt, debt, entry->all) {
        bool is_owed = debt->row && (!debt->paid_by || debt->paid_by->position == gain->position);
        int own = is_owed ? undoes(entry, debt) : 0;
        if (own == SAYS_REVERT)
            return true;
        is_likely |= own == TOUCHES_LINES && lowers(gain, debt);
    }
    FOR_EACH (const Debt, debt, entry->unpaid)
        if (debt->row && gives_back_exactly(gain, debt))
            return false;
    return is_likely;
}

/* How much of a gain it takes to undo the debt, when `scale` of that gain is net. */
static double claim_of(const Debt *debt, double scale)
{
    return debt->owed * MAX(debt->stretch * scale, 1);
}

/* A gain goes to a change that it undoes, and otherwise to the debt nearest in size. While more
 * debts may yet be found, near is not enough. */
static Debt *next_claimant(const Entry *entry, const Change *gain, double amount, double scale)
{
    Debt *best = NULL;
    double nearest = INFINITY;
    FOR_EACH (Debt, debt, entry->unpaid) {
        if (!runs_in(debt, gain->pass, gain->metric) ||
            (entry->may_owe_more && !undoes(entry, debt) &&
             !gives_back_exactly(entry->evidence, debt)))
            continue;
        double distance = fabs(claim_of(debt, scale) - amount);
        if (undoes(entry, debt))
            distance = -undoes(entry, debt) - 1 / (1 + distance);
        if (distance <= nearest) {
            nearest = distance;
            best = debt;
        }
    }
    return best;
}

double debt_thresholds(const Debt *debt)
{
    return debt->row && debt->threshold > 0 ? debt->size / debt->threshold : CLEAR_THRESHOLDS;
}

bool debt_is_clear(const Debt *debt)
{
    return debt_thresholds(debt) >= CLEAR_THRESHOLDS;
}

double ledger_forgiven(const char *metric, double size, double threshold)
{
    double part = metric_find(metric)->is_steady ? FORGIVEN_PART : FORGIVEN_ROUGHLY;
    return MIN(MAX(threshold, part * size), FORGIVEN_AT_MOST * size);
}

static bool takes_back_all(const Entry *entry, const Debt *debt)
{
    return entry->patches &&
           patch_takes_back(
               patch_table_get(entry->patches, entry->evidence->good, entry->evidence->bad),
               patch_table_get(entry->patches, debt->cause->good, debt->cause->bad));
}

/* Yields what is left of `amount`. */
static double pay(const Entry *entry, const Change *gain, double amount, double scale)
{
    for (Debt *debt; amount >= LEAST_PAYMENT * gain->threshold && amount > 0 &&
                     (debt = next_claimant(entry, gain, amount, scale));) {
        double taken = MIN(amount, claim_of(debt, scale));
        debt->owed -= MIN(amount, debt->owed);
        amount -= taken;
        g_ptr_array_add(debt->payers, (gpointer)entry->evidence);
        if (debt->owed <= ledger_forgiven(gain->metric, debt->size, debt->threshold) ||
            (debt->is_rescaled &&
             debt->owed <=
                 (takes_back_all(entry, debt) ? FORGIVEN_AT_MOST : FORGIVEN_ROUGHLY) * debt->size))
            settle(debt, entry->evidence, entry->evidence->bad);
    }
    return amount;
}

/* An import has evidence for each series by itself, so a total's repeats what its passes' says. */
static bool is_imported_total(const Evidence *evidence)
{
    return evidence->origin == ORIGIN_IMPORT && evidence_is_step(evidence) &&
           evidence->changes->len == 1 && !*((Change *)evidence->changes->pdata[0])->pass;
}

/* Of such a total, what the debts of passes that came or went at the same revision account for. */
static double entered_by_passes(const Entry *entry, const char *metric)
{
    const Evidence *total = entry->evidence;
    double sum = 0;
    for (guint i = 0; is_imported_total(total) && i < entry->own->len; i++) {
        const Debt *debt = entry->own->pdata[i];
        const Evidence *event = total->kind == FINDING_SLOWDOWN ? debt->cause : debt->paid_by;
        if (event && event->position == total->position && debt->row &&
            is_pass_in(debt->row, metric))
            sum += debt->size;
    }
    return sum;
}

/* What a pass's own debts leave of its gain goes to those that no pass explains. */
static void enter_gain(const Entry *entry, const char *metric)
{
    Netting netting = net_off(entry->evidence, metric, -1);
    double rest = netting.rest - entered_by_passes(entry, metric);
    FOR_EACH (const Change, row, entry->evidence->changes)
        if (is_pass_in(row, metric) && loss_of(row) < 0)
            rest += pay(entry, row, -loss_of(row) * netting.scale, netting.scale);
    if (netting.total)
        pay(entry, netting.total, g_str_equal(metric, GROWTH) ? -loss_of(netting.total) : rest, 1);
}

static void enter_loss(const Entry *entry, const char *metric)
{
    const Evidence *evidence = entry->evidence;
    Netting netting = net_off(evidence, metric, 1);
    if (evidence->kind == FINDING_DRIFT)
        netting = (Netting){metric, netting.total, 0, loss_of(netting.total)};
    double entered = entered_by_passes(entry, metric);
    bool has_a_pass = entered > 0;
    netting.rest -= entered;
    FOR_EACH (const Change, row, evidence->changes) {
        bool is_only_renamed = row->former_pass && loss_of(row) < row->threshold;
        if (is_pass_in(row, metric) && loss_of(row) * netting.scale > 0 && !is_only_renamed) {
            open_debt(entry, row, loss_of(row) * netting.scale);
            has_a_pass = true;
        }
    }
    if (netting.total && netting.rest > 0 &&
        (!has_a_pass || netting.rest >= netting.total->threshold))
        open_debt(entry, netting.total, netting.rest);
}

static void enter_costs(const Entry *entry)
{
    const Evidence *evidence = entry->evidence;
    FOR_EACH (Debt, debt, entry->unpaid) {
        if (evidence->is_end && debt->cause->kind == evidence->kind &&
            g_str_equal(debt->cause->bad, evidence->good) &&
            evidence_row(evidence, debt->row->pass, debt->row->metric))
            settle(debt, evidence, evidence->bad);
        else if (evidence_is_step(evidence) && debt->row)
            follow_work(entry, debt);
    }
    if (evidence->kind == FINDING_IMPROVEMENT && entry->unpaid->len > 0 && is_spoken_for(entry))
        return;
    /* Each metric has one row that leads, but for an imported time that merely joins a count. */
    FOR_EACH (const Change, row, evidence->changes) {
        if (evidence->is_end || !row->leads || row->threshold == NAMES_ONLY)
            continue;
        if (evidence->kind == FINDING_IMPROVEMENT)
            enter_gain(entry, row->metric);
        else if (evidence->kind == FINDING_SLOWDOWN || evidence->kind == FINDING_DRIFT)
            enter_loss(entry, row->metric);
    }
}

/* A failure that starts after a revision without it shows that an earlier one had ended. */
static void enter_failure(const Entry *entry)
{
    const Evidence *evidence = entry->evidence;
    FOR_EACH (Debt, debt, entry->unpaid) {
        if (!failure_is_of(failure_of(evidence), debt->cause))
            continue;
        if (evidence->is_end || evidence->good)
            settle(debt, evidence, evidence->is_end ? evidence->bad : evidence->good);
    }
    if (!evidence->is_end)
        open_debt(entry, NULL, 1);
}

static int passes_first(gconstpointer left, gconstpointer right)
{
    const Evidence *a = *(Evidence *const *)left;
    const Evidence *b = *(Evidence *const *)right;
    return a->position != b->position ? a->position - b->position
                                      : is_imported_total(a) - is_imported_total(b);
}

GPtrArray *ledger_debts(const GPtrArray *evidence, GHashTable *patches)
{
    GPtrArray *all = g_ptr_array_new_with_free_func(debt_free);
    g_autoptr(GHashTable) by_case = series_table_of_lists();
    g_autoptr(GHashTable) unpaid = series_table_of_lists();
    g_autoptr(GHashTable) unfinished = series_table_new(NULL);
    g_autoptr(GPtrArray) ordered = list_borrow(evidence);
    g_ptr_array_sort(ordered, passes_first);
    g_autoptr(GHashTable) of_wrong_output = wrong_output_explains(ordered);
    FOR_EACH (const Evidence, item, ordered) {
        if (g_hash_table_contains(of_wrong_output, item))
            continue;
        if (item->unfinished && evidence_is_step(item))
            series_table_put(unfinished, evidence_key(item), NULL);
        Entry entry = {item,
                       patches,
                       all,
                       series_table_list(by_case, evidence_key(item)),
                       series_table_list(unpaid, evidence_key(item)),
                       series_table_has(unfinished, evidence_key(item))};
        if (evidence_is_failure(item))
            enter_failure(&entry);
        else
            enter_costs(&entry);
        for (guint i = entry.unpaid->len; i-- > 0;)
            if (((Debt *)entry.unpaid->pdata[i])->paid_by)
                g_ptr_array_remove_index(entry.unpaid, i);
    }
    return all;
}
