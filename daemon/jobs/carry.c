#include "daemon/jobs/carry.h"

#include "daemon/bisect/evidence.h"
#include "daemon/bisect/results.h"
#include "daemon/jobs/revision.h"
#include "reports/judge/ledger.h"
#include "schema/each.h"
#include "schema/store/evidence.h"
#include "schema/store/judgements.h"
#include "schema/store/revisions.h"

static bool is_new(const Work *work, const Case *item)
{
    g_auto(Judgement) last = store_judgement_until(work->store, CASE_KEY(item), G_MAXINT);
    return last.position == NOWHERE;
}

static void take_over_namesake(Work *work, const Case *item, GHashTable *configured)
{
    g_auto(GStrv) names = store_namesakes(work->store, CASE_KEY(item), item->definition);
    for (char **name = names; *name; name += 2) {
        SeriesKey former = {.pipeline = name[0], .model = name[1]};
        if (!series_table_has(configured, former)) {
            store_rename_case(work->store, former, CASE_KEY(item));
            return;
        }
    }
}

bool carry_names(Work *work, GError **error)
{
    Store *store = work->store;
    g_autoptr(GHashTable) configured = work->executor->configured_cases(work->executor);
    if (!configured)
        return true;
    store_begin(store);

    FOR_EACH (const Case, item, work->cases)
        if (is_new(work, item))
            take_over_namesake(work, item, configured);
    work_know(work, store_branch_evidence(store));
    FOR_EACH (const Evidence, evidence, work->known)
        if (*evidence->pipeline &&
            evidence->is_dormant == series_table_has(configured, CASE_KEY(evidence)))
            store_set_dormant(store, evidence->pipeline, evidence->model, !evidence->is_dormant);
    return store_commit(store, error);
}

/* One that has yet to come to `position` will meet the change by itself. */
static bool passed_under_other_terms(const Work *work, const Case *item, int position)
{
    g_auto(Judgement) last = store_judgement_until(work->store, CASE_KEY(item), G_MAXINT);
    return (last.position == NOWHERE || last.position >= position) &&
           last.terms != patch_mark(work_state(work, item)->terms);
}

static bool has_overlap(const Work *work, const Case *item, const Evidence *like)
{
    g_autoptr(GPtrArray) own = work_evidence(work, item, G_MAXINT);
    FOR_EACH (const Evidence, step, own)
        if (evidence_is_step(step) && branch_position(work->branch, step->good) < like->position &&
            branch_position(work->branch, like->good) < step->position)
            return true;
    return false;
}

static bool is_unpaid(const Work *work, const Case *item, const Evidence *step)
{
    g_autoptr(GPtrArray) debts = work_debts(work, item, G_MAXINT);
    FOR_EACH (const Debt, debt, debts)
        if (debt->cause == step)
            return true;
    return false;
}

static bool has_lost_a_case(const Work *work, gint64 finding)
{
    FOR_EACH (const Evidence, evidence, work->known)
        if (evidence->finding == finding && evidence->is_dormant)
            return true;
    return false;
}

/* Its own cases under new terms. If it has lost a case, or has no evidence under today's terms,
 * also every case that is new or changed, since one that was renamed and edited at once is among
 * those. */
static GPtrArray *cases_to_measure(const Work *work, const Evidence *like)
{
    const char *head = branch_hash(work->branch, work->head);
    GPtrArray *cases = g_ptr_array_new();
    g_autoptr(GPtrArray) others = g_ptr_array_new();
    bool is_current = false;
    FOR_EACH (Case, item, work->cases) {
        g_autoptr(GPtrArray) own = work_evidence(work, item, G_MAXINT);
        const Evidence *step = NULL;
        FOR_EACH (const Evidence, evidence, own)
            if (evidence_is_step(evidence) && evidence_has_range(evidence, like->good, like->bad))
                step = evidence;
        if (step && g_strcmp0(step->terms, work_state(work, item)->terms) == 0)
            is_current = true;
        else if (results_figures(work, head, item) &&
                 (step ? is_unpaid(work, item, step) : !has_overlap(work, item, like)))
            g_ptr_array_add(step ? cases : others, item);
    }
    if ((!is_current && cases->len > 0) || has_lost_a_case(work, like->finding))
        FOR_EACH (Case, item, others)
            if (passed_under_other_terms(work, item, like->position))
                g_ptr_array_add(cases, item);
    return cases;
}

static bool is_to_carry(const Work *work, const Evidence *evidence)
{
    bool is_open = evidence->state == FINDING_OPEN ||
                   (evidence->state == FINDING_WITHDRAWN && evidence->is_dormant);
    return is_open && evidence_is_step(evidence) && evidence->kind == FINDING_SLOWDOWN &&
           evidence->position != NOWHERE && evidence->position <= work->head &&
           !store_build_is_broken(work->store, evidence->good, work->executor->recipe) &&
           !store_build_is_broken(work->store, evidence->bad, work->executor->recipe);
}

static bool measure_again(Work *work, const Evidence *like, const GPtrArray *cases, GError **error)
{
    Range range = {work->branch, branch_position(work->branch, like->good), like->position};
    return range.low == NOWHERE || cases->len == 0 ||
           revision_compare(work, range, cases, NULL, error);
}

/* A case that takes over a debt has to learn what has happened to it since, such as a rename. */
static bool measure_sequels(Work *work, const Evidence *cause, const GPtrArray *cases,
                            GError **error)
{
    Case former = {.pipeline = cause->pipeline, .model = cause->model};
    g_autoptr(GPtrArray) debts = work_debts(work, &former, work->head);
    g_autoptr(GPtrArray) sequels = g_ptr_array_new();
    FOR_EACH (const Debt, debt, debts)
        if (debt->cause->position == cause->position)
            g_ptr_array_extend(sequels, debt->payers, NULL, NULL);
    FOR_EACH (const Evidence, sequel, sequels) {
        g_autoptr(GPtrArray) unaware = g_ptr_array_new();
        FOR_EACH (Case, item, cases)
            if (!has_overlap(work, item, sequel) &&
                passed_under_other_terms(work, item, sequel->position))
                g_ptr_array_add(unaware, item);
        if (!measure_again(work, sequel, unaware, error))
            return false;
    }
    return true;
}

bool carry_findings(Work *work, GError **error)
{
    g_autoptr(GHashTable) done = g_hash_table_new(g_int64_hash, g_int64_equal);
    FOR_EACH (Evidence, evidence, work->known) {
        if (!is_to_carry(work, evidence) || !g_hash_table_add(done, &evidence->finding))
            continue;
        g_autoptr(GPtrArray) cases = cases_to_measure(work, evidence);
        if (cases->len == 0)
            continue;
        work_say(work, "Measuring finding %" G_GINT64_FORMAT " again under today's terms",
                 evidence->finding);
        if (!measure_again(work, evidence, cases, error) ||
            !measure_sequels(work, evidence, cases, error))
            return false;
    }
    return true;
}
