#include "reports/judge/acceptance.h"

#include "reports/judge/identity.h"
#include "reports/judge/ledger.h"
#include "schema/each.h"
#include "schema/patch.h"

#include <math.h>

/* The same change costs a little more or less on another base. */
#define ALLOWED_GROWTH 1.25

/* An acceptance that a finding of the branch has taken. */
typedef struct {
    const Decision *decision;
    const Finding *finding;
} Use;

struct Acceptances {
    const Facts *facts;
    GArray *uses;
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
    Acceptances acceptances = {facts, g_array_new(FALSE, FALSE, sizeof(Use))};
    FOR_EACH (const Decision, decision, facts->decisions)
        FOR_EACH (const Finding, user, decision->uses)
            if (!is_among(facts->findings, user->id))
                g_array_append_vals(acceptances.uses, &(Use){decision, user}, 1);
    return g_memdup2(&acceptances, sizeof acceptances);
}

void acceptances_free(Acceptances *acceptances)
{
    g_array_unref(acceptances->uses);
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
    return cost <= ALLOWED_GROWTH * allowed;
}

/* The pass may have been renamed since, and then the case's total decides. In a case that the
 * acceptance did not see, the same pass will do, and any in such a pipeline. A range may hold
 * other changes too, so there the pass must not have grown by more. */
static bool covers(const Finding *accepted, const Debt *debt)
{
    const Change *row = debt->row;
    if (!row)
        return true;
    const Change *total = evidence_row(debt->cause, TOTAL, row->metric);
    const Change *accepted_total = NULL;
    bool saw_pipeline = false;
    bool saw_case = false;
    bool saw_pass = false;
    bool is_like_a_pass = debt->cause->proven;
    FOR_EACH (const Change, old, accepted->series) {
        bool is_of_case =
            change_is_of(old, row->pipeline, row->model) && g_str_equal(old->metric, row->metric);
        bool is_of_pass =
            g_str_equal(old->pass, row->pass) && g_str_equal(old->metric, row->metric);
        if (is_of_case && is_of_pass)
            return is_within(debt->owed, debt->base, old);
        accepted_total = is_of_case && !*old->pass ? old : accepted_total;
        saw_pipeline |= g_str_equal(old->pipeline, row->pipeline);
        saw_case |= is_of_case;
        saw_pass |= is_of_pass;
        is_like_a_pass |=
            is_of_pass && old->before > 0 &&
            debt->owed <= ALLOWED_GROWTH * fabs(change_delta(old)) / old->before * debt->base;
    }
    if (saw_case)
        return debt->cause->proven && total && accepted_total &&
               is_within(fabs(change_delta(total)), total->before, accepted_total);
    return saw_pass ? is_like_a_pass : !saw_pipeline;
}

static const Decision *find_cover(const GPtrArray *candidates, const Debt *debt)
{
    FOR_EACH (const Decision, decision, candidates)
        if (covers(decision->finding, debt))
            return decision;
    return NULL;
}

static const Decision *find_acceptance(const Acceptances *acceptances, const Finding *finding,
                                       const GPtrArray *debts)
{
    g_autoptr(GPtrArray) candidates = g_ptr_array_new();
    FOR_EACH (Decision, decision, acceptances->facts->decisions) {
        const Finding *decided = decision->finding;
        /* The last word on this very finding stands, whatever it has come to cost. */
        if (decided->id == finding->id &&
            (!decision->reason ||
             identity_has_cause(decided, finding->kind, finding->good, finding->bad)))
            return decision->reason ? decision : NULL;
        if (is_of_change(acceptances, decision, finding))
            g_ptr_array_insert(candidates, 0, decision);
    }
    const Decision *cover = NULL;
    FOR_EACH (const Debt, debt, debts)
        if (!(cover = find_cover(candidates, debt)))
            break;
    return cover;
}

const Decision *acceptances_apply(Acceptances *acceptances, const Finding *finding,
                                  const GPtrArray *debts)
{
    const Decision *decision = find_acceptance(acceptances, finding, debts);
    if (decision && finding->origin == ORIGIN_BRANCH)
        g_array_append_vals(acceptances->uses, &(Use){decision, finding}, 1);
    return decision;
}
