#include "reports/judge/reconcile.h"

#include "reports/judge/acceptance.h"
#include "reports/judge/failure.h"
#include "reports/judge/guests.h"
#include "reports/judge/identity.h"
#include "reports/judge/ledger.h"
#include "reports/judge/wrong_output.h"
#include "schema/each.h"

#define NEVER G_MAXINT

static void conclusion_free(gpointer data)
{
    Conclusion *conclusion = data;
    finding_free(conclusion->finding);
    g_ptr_array_unref(conclusion->evidence);
    g_free(conclusion);
}

static Conclusion *add_conclusion(GPtrArray *conclusions, Finding *finding)
{
    Conclusion *conclusion = g_new(Conclusion, 1);
    *conclusion = (Conclusion){.finding = finding, .evidence = g_ptr_array_new()};
    g_ptr_array_add(conclusions, conclusion);
    return conclusion;
}

static int position_of(const Conclusion *conclusion)
{
    return ((const Evidence *)conclusion->evidence->pdata[0])->position;
}

/* One cause is one finding: all evidence of one kind for one range. */
static Conclusion *conclusion_for(GPtrArray *conclusions, const Evidence *evidence)
{
    for (guint i = conclusions->len; i-- > 0;) {
        Conclusion *conclusion = conclusions->pdata[i];
        if (position_of(conclusion) != evidence->position)
            break;
        if (identity_has_cause(conclusion->finding, evidence->kind, evidence->good, evidence->bad))
            return conclusion;
    }
    Finding *finding = finding_new(evidence->kind, evidence->good, evidence->bad);
    finding->origin = evidence->origin;
    return add_conclusion(conclusions, finding);
}

static SeriesKey total_of(const Change *row)
{
    return (SeriesKey){row->pipeline, row->model, TOTAL, row->metric, .machine = row->machine};
}

/* Imported series are judged one by one, so only here can a pass lead in place of its total. */
static void choose_leads(Finding *finding)
{
    g_autoptr(GHashTable) led = series_table_new(NULL);
    FOR_EACH (const Change, row, finding->series)
        if (*row->pass)
            series_table_put(led, total_of(row), NULL);
    FOR_EACH (Change, row, finding->series)
        row->leads &= *row->pass || !series_table_has(led, total_of(row));
}

static bool is_dormant(const Conclusion *conclusion)
{
    FOR_EACH (const Evidence, evidence, conclusion->evidence)
        if (!evidence->is_dormant)
            return false;
    return true;
}

static bool shows_failure_of(const Finding *finding, const Evidence *evidence)
{
    const Change *last =
        finding->series->len > 0 ? finding->series->pdata[finding->series->len - 1] : NULL;
    return finding_is_failure(finding) && last &&
           change_is_of(last, evidence->pipeline, evidence->model);
}

static bool is_guest(const Conclusion *conclusion, const Evidence *evidence)
{
    return !identity_has_cause(conclusion->finding, evidence->kind, evidence->good, evidence->bad);
}

/* One message for each check that fails. */
static void add_message(Conclusion *conclusion, const Evidence *evidence)
{
    Finding *finding = conclusion->finding;
    for (guint i = 0; finding->message && conclusion->evidence->pdata[i] != evidence; i++)
        if (g_strcmp0(((Evidence *)conclusion->evidence->pdata[i])->check, evidence->check) == 0)
            return;
    g_autofree char *earlier = finding->message;
    finding->message =
        earlier ? g_strjoin("\n", earlier, evidence->message, NULL) : g_strdup(evidence->message);
}

static void describe(Conclusion *conclusion)
{
    Finding *finding = conclusion->finding;
    bool shows_dormant = is_dormant(conclusion);
    FOR_EACH (const Evidence, evidence, conclusion->evidence) {
        finding->proven |= evidence->proven;
        if (evidence->is_dormant && !shows_dormant)
            continue;
        finding->unfinished |= evidence->unfinished && !evidence->is_dormant && !finding->proven;
        add_message(conclusion, evidence);
        if (shows_failure_of(finding, evidence))
            continue;
        bool may_lead = !is_guest(conclusion, evidence) || finding->series->len == 0;
        FOR_EACH (const Change, row, evidence->changes) {
            Change *copy = change_copy(row);
            copy->leads &= may_lead;
            g_ptr_array_add(finding->series, copy);
        }
    }
    if (finding->origin == ORIGIN_IMPORT)
        choose_leads(finding);
    finding_sort_series(finding);
}

/* The debts that keep a finding open: the clear ones of its watched cases, or else the largest; and
 * its guests', which may have a cause of their own. */
static GPtrArray *binding_debts(const Conclusion *conclusion, const GPtrArray *debts)
{
    GPtrArray *binding = g_ptr_array_new();
    bool counts_dormant = is_dormant(conclusion);
    Debt *largest = NULL;
    FOR_EACH (Debt, debt, debts) {
        if (debt->cause->is_dormant && !counts_dormant)
            continue;
        if (debt_is_clear(debt) || is_guest(conclusion, debt->cause))
            g_ptr_array_add(binding, debt);
        if (!is_guest(conclusion, debt->cause) &&
            (!largest || debt_thresholds(debt) > debt_thresholds(largest)))
            largest = debt;
    }
    if (largest && !debt_is_clear(largest))
        g_ptr_array_add(binding, largest);
    return binding;
}

static void withdraw(Finding *finding, const char *reason)
{
    finding->state = FINDING_WITHDRAWN;
    finding->unfinished = false;
    g_free(finding->reason);
    finding->reason = g_strdup(reason);
}

/* Those that an acceptance has to cover. Its guests' were explained by the others. */
static GPtrArray *debts_to_accept(const Conclusion *conclusion, const GPtrArray *standing,
                                  const GPtrArray *all)
{
    GPtrArray *own = g_ptr_array_new();
    FOR_EACH (Debt, debt, standing)
        if (!is_guest(conclusion, debt->cause))
            g_ptr_array_add(own, debt);
    if (own->len == 0 && all->len > 0)
        g_ptr_array_add(own, all->pdata[0]);
    return own;
}

static bool may_pay(const Evidence *evidence, const Debt *debt)
{
    if (evidence->position != NOWHERE)
        return debt->row && evidence->unfinished && evidence->position > debt->cause->position;
    return evidence->is_end ? failure_is_of(failure_of(evidence), debt->cause)
                            : debt->row && evidence->kind == FINDING_IMPROVEMENT;
}

static bool may_be_paid_by(const Debt *debt, const GPtrArray *pending)
{
    FOR_EACH (const Evidence, evidence, pending)
        if (evidence_is_of(evidence, CASE_KEY(debt->cause)) && may_pay(evidence, debt))
            return true;
    return false;
}

/* It was fixed, and its fix is out of sight for now: that has left the branch and its cases have
 * yet to be judged without it, or it lies in a range that is being bisected. */
static bool awaits_its_fix(const Conclusion *conclusion, const GPtrArray *unpaid,
                           const GPtrArray *pending)
{
    FOR_EACH (const Debt, debt, unpaid)
        if (!may_be_paid_by(debt, pending))
            return false;
    return conclusion->known && conclusion->known->state == FINDING_FIXED;
}

static void set_fixed(Finding *finding, const char *revision, bool is_proven)
{
    finding->state = FINDING_FIXED;
    finding->unfinished = false;
    finding->fixed_at = g_strdup(revision);
    finding->fix_proven = is_proven;
}

static void decide_state(Conclusion *conclusion, const GPtrArray *debts, Acceptances *acceptances,
                         const GPtrArray *pending)
{
    Finding *finding = conclusion->finding;
    g_autoptr(GPtrArray) binding = binding_debts(conclusion, debts);
    g_autoptr(GPtrArray) unpaid = g_ptr_array_new();
    const Debt *last_paid = NULL;
    FOR_EACH (Debt, debt, binding) {
        if (!debt->paid_by)
            g_ptr_array_add(unpaid, debt);
        else if (!last_paid || debt->paid_by->position > last_paid->paid_by->position)
            last_paid = debt;
    }
    bool is_fixed = last_paid && unpaid->len == 0;
    g_autoptr(GPtrArray) to_accept =
        debts_to_accept(conclusion, is_fixed ? binding : unpaid, debts);
    conclusion->acceptance = acceptances_apply(acceptances, finding, to_accept);
    if (is_fixed) {
        set_fixed(finding, last_paid->paid_at,
                  last_paid->paid_by->proven && last_paid->paid_at == last_paid->paid_by->bad);
    } else if (awaits_its_fix(conclusion, unpaid, pending)) {
        set_fixed(finding, conclusion->known->fixed_at, conclusion->known->fix_proven);
    } else if (conclusion->acceptance) {
        finding->state = FINDING_ACCEPTED;
        finding->reason = g_strdup(conclusion->acceptance->reason);
    } else if (is_dormant(conclusion)) {
        withdraw(finding, "its cases are no longer in the config");
    }
}

static bool is_all_in(const Conclusion *conclusion, GHashTable *set)
{
    FOR_EACH (const Evidence, evidence, conclusion->evidence)
        if (!g_hash_table_contains(set, evidence))
            return false;
    return true;
}

/* So that the gain is still at hand when the check is mended. */
static void tie_to_failed_checks(const GPtrArray *debts, GHashTable *explained)
{
    g_autoptr(GHashTable) by_case = series_table_of_lists();
    g_autoptr(GList) all = g_hash_table_get_keys(explained);
    for (const GList *each = all; each; each = each->next)
        g_ptr_array_add(series_table_list(by_case, evidence_key(each->data)), each->data);
    FOR_EACH (Debt, debt, debts)
        if (debt->cause->kind == FINDING_FAILED_CHECK)
            g_ptr_array_extend(debt->payers, series_table_list(by_case, evidence_key(debt->cause)),
                               NULL, NULL);
}

static bool is_being_bisected(const Conclusion *conclusion)
{
    FOR_EACH (const Evidence, evidence, conclusion->evidence)
        if (evidence->unfinished && !evidence->is_dormant)
            return true;
    return false;
}

/* Each finding is settled at the last of all those that its debts tie it to. */
static void find_settlements(const GPtrArray *conclusions, const GPtrArray *debts,
                             GHashTable *owners)
{
    g_autoptr(GHashTable) until = g_hash_table_new(NULL, NULL);
    static const Evidence OPEN = {.position = NEVER};
    FOR_EACH (Conclusion, conclusion, conclusions)
        g_hash_table_insert(until, conclusion,
                            is_being_bisected(conclusion) ? (gpointer)&OPEN
                                                          : conclusion->evidence->pdata[0]);
    for (bool has_moved = true; has_moved;) {
        has_moved = false;
        FOR_EACH (const Debt, debt, debts) {
            g_autoptr(GPtrArray) tied = list_borrow(debt->payers);
            g_ptr_array_add(tied, (gpointer)debt->cause);
            const Evidence *last = debt->paid_by ? debt->paid_by : &OPEN;
            FOR_EACH (const Evidence, evidence, tied) {
                const Evidence *own =
                    g_hash_table_lookup(until, g_hash_table_lookup(owners, evidence));
                last = own->position > last->position ? own : last;
            }
            FOR_EACH (const Evidence, evidence, tied) {
                Conclusion *owner = g_hash_table_lookup(owners, evidence);
                if (((Evidence *)g_hash_table_lookup(until, owner))->position < last->position) {
                    g_hash_table_insert(until, owner, (gpointer)last);
                    has_moved = true;
                }
            }
        }
    }
    FOR_EACH (Conclusion, conclusion, conclusions)
        conclusion->settled_at = ((const Evidence *)g_hash_table_lookup(until, conclusion))->bad;
}

/* Maps each conclusion to its debts. The end of a debt joins the finding that has the debt. */
static GHashTable *deal_out(const GPtrArray *conclusions, const GPtrArray *debts,
                            GHashTable *owners)
{
    GHashTable *dealt = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
    FOR_EACH (Conclusion, conclusion, conclusions)
        g_hash_table_insert(dealt, conclusion, g_ptr_array_new());
    FOR_EACH (Debt, debt, debts) {
        Conclusion *debtor = g_hash_table_lookup(owners, debt->cause);
        g_ptr_array_add(g_hash_table_lookup(dealt, debtor), debt);
        if (debt->paid_by && !g_hash_table_contains(owners, debt->paid_by)) {
            g_hash_table_insert(owners, (gpointer)debt->paid_by, debtor);
            g_ptr_array_add(debtor->evidence, (gpointer)debt->paid_by);
        }
    }
    return dealt;
}

static const char *why_withdrawn(const Facts *facts, const Finding *known, const Evidence *left)
{
    if (left)
        return "the culprit of another finding explains it";
    if (g_hash_table_contains(facts->departed, known->bad))
        return "its commit left the branch";
    if (known->unfinished)
        return "bisection found no single commit that reaches the threshold";
    return known->origin == ORIGIN_IMPORT ? "later results do not bear it out"
                                          : "it does not show when it is measured again";
}

/* A known finding that no evidence leads to. One on a commit that has left stands until its cases
 * are judged on the new history. */
static void conclude_orphan(GPtrArray *conclusions, const Facts *facts, const Finding *known)
{
    Conclusion *conclusion = add_conclusion(conclusions, finding_copy(known));
    conclusion->known = known;
    if (known->state == FINDING_FIXED || known->state == FINDING_WITHDRAWN)
        return;
    const Evidence *left = NULL;
    FOR_EACH (const Evidence, evidence, facts->evidence) {
        if (evidence->finding == known->id && evidence->position == NOWHERE)
            return;
        left = evidence->finding == known->id && !evidence->is_end ? evidence : left;
    }
    withdraw(conclusion->finding, why_withdrawn(facts, known, left));
}

/* Adds a conclusion for each cause, and maps each piece of evidence but the ends to its own. */
static GHashTable *gather(const GPtrArray *placed, GHashTable *guests, GPtrArray *conclusions)
{
    GHashTable *owners = g_hash_table_new(NULL, NULL);
    FOR_EACH (Evidence, evidence, placed)
        if (!evidence->is_end && !g_hash_table_contains(guests, evidence)) {
            Conclusion *conclusion = conclusion_for(conclusions, evidence);
            g_ptr_array_add(conclusion->evidence, evidence);
            g_hash_table_insert(owners, evidence, conclusion);
        }
    FOR_EACH (Evidence, evidence, placed)
        if (g_hash_table_contains(guests, evidence)) {
            Conclusion *host = g_hash_table_lookup(owners, g_hash_table_lookup(guests, evidence));
            g_ptr_array_add(host->evidence, evidence);
            g_hash_table_insert(owners, evidence, host);
        }
    FOR_EACH (Conclusion, conclusion, conclusions)
        describe(conclusion);
    return owners;
}

GPtrArray *reconcile(const Facts *facts)
{
    g_autoptr(GPtrArray) placed = g_ptr_array_new();
    g_autoptr(GPtrArray) pending = g_ptr_array_new();
    FOR_EACH (Evidence, evidence, facts->evidence) {
        if (evidence->position != NOWHERE)
            g_ptr_array_add(placed, evidence);
        if (evidence->position == NOWHERE || evidence->unfinished)
            g_ptr_array_add(pending, evidence);
    }
    g_autoptr(GPtrArray) debts = ledger_debts(placed, facts->patches);
    g_autoptr(Acceptances) acceptances = acceptances_new(facts);
    g_autoptr(GHashTable) guests = guests_find(debts, facts->patches, acceptances);
    GPtrArray *conclusions = g_ptr_array_new_with_free_func(conclusion_free);
    g_autoptr(GHashTable) owners = gather(placed, guests, conclusions);
    g_autoptr(GPtrArray) orphans = identity_assign(facts, conclusions);

    g_autoptr(GHashTable) explained = wrong_output_explains(placed);
    g_autoptr(GHashTable) dealt = deal_out(conclusions, debts, owners);
    FOR_EACH (Conclusion, conclusion, conclusions)
        if (is_all_in(conclusion, explained))
            withdraw(conclusion->finding, "it comes from output that fails a check");
        else if (finding_is_regression(conclusion->finding))
            decide_state(conclusion, g_hash_table_lookup(dealt, conclusion), acceptances, pending);
    tie_to_failed_checks(debts, explained);
    find_settlements(conclusions, debts, owners);

    FOR_EACH (const Finding, orphan, orphans)
        conclude_orphan(conclusions, facts, orphan);
    return conclusions;
}
