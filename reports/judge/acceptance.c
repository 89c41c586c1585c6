#include "reports/judge/acceptance.h"

#include "reports/judge/identity.h"
#include "schema/each.h"
#include "schema/patch.h"

#include <math.h>

/* An acceptance that a finding of the branch has taken. */
typedef struct {
    const Decision *decision;
    const Finding *finding;
} Use;

struct Acceptances {
    const Facts *facts;
    GArray *uses;
    GHashTable *by_cause; /* Evidence -> the Decisions that accept its change, once asked for */
};

static bool is_among(const GPtrArray *findings, gint64 id)
{
    FOR_EACH (const Finding, finding, findings)
        if (finding->id == id)
            return true;
    return false;
}

/* A finding that is being concluded anew takes its acceptance anew. */
Acceptances *acceptances_new(const Facts *facts)
{
    Acceptances acceptances = {
        facts, g_array_new(FALSE, FALSE, sizeof(Use)),
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref)};
    FOR_EACH (const Decision, decision, facts->decisions)
        FOR_EACH (const Finding, user, decision->uses)
            if (!is_among(facts->findings, user->id))
                g_array_append_vals(acceptances.uses, &(Use){decision, user}, 1);
    return g_memdup2(&acceptances, sizeof acceptances);
}

void acceptances_free(Acceptances *acceptances)
{
    g_array_unref(acceptances->uses);
    g_hash_table_unref(acceptances->by_cause);
    g_free(acceptances);
}

static const Patch *patch_of(const Acceptances *acceptances, const Finding *finding)
{
    return patch_table_get(acceptances->facts->patches, finding->good, finding->bad);
}

/* A change that lands a second time has to be accepted a second time. */
static bool is_spent(const Acceptances *acceptances, const Decision *decision, const Patch *patch)
{
    for (guint i = 0; i < acceptances->uses->len; i++) {
        const Use *use = &g_array_index(acceptances->uses, Use, i);
        const Patch *used = patch_of(acceptances, use->finding);
        if (use->decision == decision && patches_are_alike(used, patch) &&
            !patches_share_a_commit(used, patch))
            return true;
    }
    return false;
}

static bool is_of_change(const Acceptances *acceptances, const Decision *decision,
                         const Finding *finding)
{
    const Finding *accepted = decision->finding;
    if (!decision->reason || accepted->kind != finding->kind)
        return false;
    if (accepted->id == finding->id ||
        identity_has_cause(accepted, finding->kind, finding->good, finding->bad))
        return true;
    const Patch *then = patch_of(acceptances, accepted);
    const Patch *now = patch_of(acceptances, finding);
    return finding->kind != FINDING_DRIFT &&
           (patches_share_a_commit(then, now) || patches_are_alike(then, now)) &&
           !is_spent(acceptances, decision, now);
}

static bool is_within(double cost, double base, const Change *accepted)
{
    double allowed = fabs(change_delta(accepted));
    /* Under other terms, only the ratio says how much was accepted. */
    if (accepted->before > 0)
        allowed = MAX(allowed, allowed / accepted->before * base);
    return cost <= SAME_CHANGE_GROWTH * allowed;
}

/* Where the pass's own level has moved too, the part of its case says it. */
static bool is_within_share(double cost, double total, const Finding *accepted, const Change *row)
{
    const Change *whole = finding_row(accepted, row, TOTAL);
    return whole &&
           fabs(cost) * whole->before <= SAME_CHANGE_GROWTH * fabs(change_delta(row)) * total;
}

/* The pass may have been renamed since, and then the case's total decides. In a case that the
 * acceptance did not see, any cost of the same pass will do, and any at all in such a pipeline. But
 * where more has changed than was accepted, only that pass may have grown, and by no more. */
static bool covers_cost(const Finding *accepted, const Debt *debt, bool is_same_change)
{
    const Change *row = debt->row;
    const Change *total = evidence_row(debt->cause, TOTAL, row->metric);
    bool saw_pipeline = false;
    bool saw_case = false;
    bool saw_pass = false;
    bool is_like_a_total = false;
    bool is_like_a_pass = is_same_change;
    FOR_EACH (const Change, old, accepted->series) {
        bool is_of_case =
            change_is_of(old, row->pipeline, row->model) && g_str_equal(old->metric, row->metric);
        bool is_of_pass =
            g_str_equal(old->pass, row->pass) && g_str_equal(old->metric, row->metric);
        if (is_of_case && is_of_pass)
            return is_within(debt->owed, debt->base, old) ||
                   is_within_share(debt->owed / debt->size * change_delta(row), row->total,
                                   accepted, old);
        saw_pipeline |= g_str_equal(old->pipeline, row->pipeline);
        saw_case |= is_of_case;
        saw_pass |= is_of_pass;
        is_like_a_total |= is_of_case && !*old->pass && total &&
                           is_within(fabs(change_delta(total)), total->before, old);
        is_like_a_pass |=
            is_of_pass && old->before > 0 &&
            debt->owed <= SAME_CHANGE_GROWTH * fabs(change_delta(old)) / old->before * debt->base;
    }
    if (saw_case)
        return debt->cause->proven && is_like_a_total;
    return saw_pass ? is_like_a_pass : !saw_pipeline && is_same_change;
}

/* Whether the acceptance names the failure's check; with `in_its_case`, there. */
static bool saw_failure(const Finding *accepted, const Evidence *failure, bool in_its_case)
{
    FOR_EACH (const Change, old, accepted->series)
        if ((!*old->metric || g_strcmp0(old->metric, failure->check) == 0) &&
            (!in_its_case || change_is_of(old, failure->pipeline, failure->model)))
            return true;
    return failure->kind == FINDING_BROKEN_BUILD;
}

static bool covers(const Acceptances *acceptances, const Decision *decision, const Debt *debt)
{
    const Evidence *cause = debt->cause;
    const Finding *accepted = decision->finding;
    bool is_same_change =
        patch_is_within(patch_table_get(acceptances->facts->patches, cause->good, cause->bad),
                        patch_of(acceptances, accepted));
    return debt->row ? covers_cost(accepted, debt, is_same_change)
                     : saw_failure(accepted, cause, !is_same_change);
}

static const Decision *find_cover(const Acceptances *acceptances, const GPtrArray *candidates,
                                  const Debt *debt)
{
    FOR_EACH (const Decision, decision, candidates)
        if (covers(acceptances, decision, debt))
            return decision;
    return NULL;
}

static bool saw_every_check(const Finding *accepted, const GPtrArray *debts)
{
    FOR_EACH (const Debt, debt, debts)
        if (!debt->row && !saw_failure(accepted, debt->cause, false))
            return false;
    return true;
}

static const Decision *find_acceptance(const Acceptances *acceptances, const Finding *finding,
                                       const GPtrArray *debts)
{
    g_autoptr(GPtrArray) candidates = g_ptr_array_new();
    FOR_EACH (Decision, decision, acceptances->facts->decisions) {
        const Finding *decided = decision->finding;
        /* The last word on this very finding stands, whatever it has come to cost. */
        if (decided->id == finding->id && !decision->reason)
            return NULL;
        if (decided->id == finding->id && saw_every_check(decided, debts) &&
            identity_has_cause(decided, finding->kind, finding->good, finding->bad))
            return decision;
        if (is_of_change(acceptances, decision, finding))
            g_ptr_array_insert(candidates, 0, decision);
    }
    const Decision *cover = NULL;
    FOR_EACH (const Debt, debt, debts)
        if (!(cover = find_cover(acceptances, candidates, debt)))
            break;
    return cover;
}

static const GPtrArray *decisions_on(const Acceptances *acceptances, const Evidence *cause)
{
    GPtrArray *own = g_hash_table_lookup(acceptances->by_cause, cause);
    if (own)
        return own;
    own = g_ptr_array_new();
    Finding change = {.kind = cause->kind, .good = cause->good, .bad = cause->bad};
    FOR_EACH (Decision, decision, acceptances->facts->decisions)
        if (is_of_change(acceptances, decision, &change))
            g_ptr_array_add(own, decision);
    g_hash_table_insert(acceptances->by_cause, (gpointer)cause, own);
    return own;
}

Cover acceptances_cover(const Acceptances *acceptances, const Debt *host, const Debt *debt)
{
    Cover best = COVER_NONE;
    const GPtrArray *decisions = decisions_on(acceptances, host->cause);
    FOR_EACH (const Decision, decision, decisions) {
        if (!covers(acceptances, decision, host))
            continue;
        Cover own = !finding_has_case(decision->finding, debt->cause->pipeline, debt->cause->model)
                        ? COVER_UNSEEN
                    : covers(acceptances, decision, debt) ? COVER_WHOLE
                                                          : COVER_EXCEEDED;
        best = MAX(best, own);
    }
    return best;
}

const Decision *acceptances_apply(Acceptances *acceptances, const Finding *finding,
                                  const GPtrArray *debts)
{
    const Decision *decision = find_acceptance(acceptances, finding, debts);
    if (decision && finding->origin == ORIGIN_BRANCH)
        g_array_append_vals(acceptances->uses, &(Use){decision, finding}, 1);
    return decision;
}
