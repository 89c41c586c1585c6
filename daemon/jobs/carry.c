#include "daemon/jobs/carry.h"

#include "daemon/bisect/evidence.h"
#include "daemon/bisect/results.h"
#include "daemon/jobs/revision.h"
#include "reports/judge/ledger.h"
#include "schema/each.h"
#include "schema/store/evidence.h"
#include "schema/store/judgements.h"
#include "schema/store/revisions.h"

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
        if (work_is_new(work, item))
            take_over_namesake(work, item, configured);
    work_know(work, store_branch_evidence(store));
    FOR_EACH (const Evidence, evidence, work->known)
        if (*evidence->pipeline &&
            evidence->is_dormant == series_table_has(configured, CASE_KEY(evidence)))
            store_set_dormant(store, evidence->pipeline, evidence->model, !evidence->is_dormant);
    return store_commit(store, error);
}

/* The cases that are new, or were last judged under other terms, each with the last position at
 * which it was; G_MAXINT for a new one. */
static GHashTable *find_changed_cases(const Work *work)
{
    GHashTable *changed = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    FOR_EACH (Case, item, work->cases) {
        g_auto(Judgement) last = store_judgement_until(work->store, CASE_KEY(item), G_MAXINT);
        int position = last.position == NOWHERE ? G_MAXINT : last.position;
        if (last.terms != patch_mark(work_state(work, item)->terms))
            g_hash_table_insert(changed, item, g_memdup2(&position, sizeof position));
    }
    return changed;
}

typedef struct {
    Work *work;
    GHashTable *changed;
} Carry;

static Range range_of(const Work *work, const Evidence *step)
{
    return (Range){work->branch, branch_position(work->branch, step->good), step->position};
}

/* A step of the case that overlaps the range, or NULL. Where one metric rose as another fell, the
 * slowdown. */
static const Evidence *step_in(const Work *work, const Case *item, Range range)
{
    const Evidence *found = NULL;
    g_autoptr(GPtrArray) own = work_evidence(work, item, G_MAXINT);
    FOR_EACH (const Evidence, step, own)
        if (evidence_is_step(step) && range_of(work, step).low < range.high &&
            range.low < step->position && (!found || step->kind == FINDING_SLOWDOWN))
            found = step;
    return found;
}

/* Whether the case may show a step in the range today, though it has none. One that has yet to
 * come to the range will meet it by itself. */
static bool may_inherit(const Carry *carry, const Case *item, Range range)
{
    const Work *work = carry->work;
    const int *judged = g_hash_table_lookup(carry->changed, item);
    return judged && *judged >= range.high && !step_in(work, item, range) &&
           results_figures(work, branch_hash(work->branch, work->head), item);
}

/* Measures the range for each of `cases` that may inherit its step, and yields those. A case that
 * was judged across a longer range may have the step's undoing beside it, so it gets the rest of
 * that range compared too. */
static GPtrArray *measure_heirs(const Carry *carry, Range range, const GPtrArray *cases,
                                GError **error)
{
    Work *work = carry->work;
    g_autoptr(GPtrArray) heirs = g_ptr_array_new();
    g_autoptr(GArray) around = g_array_new(FALSE, FALSE, sizeof(Range));
    FOR_EACH (Case, item, cases) {
        if (range.low == NOWHERE || !may_inherit(carry, item, range))
            continue;
        Range judged = {work->branch, work_judged_before(work, item, range.low + 1),
                        work_judged_after(work, item, range.high - 1)};
        g_ptr_array_add(heirs, item);
        g_array_append_val(around, judged);
    }
    if (heirs->len > 0 && !revision_compare(work, range, heirs, NULL, error))
        return NULL;
    for (guint i = 0; i < heirs->len; i++) {
        Range judged = g_array_index(around, Range, i);
        Range before = {work->branch, judged.low, range.low};
        Range after = {work->branch, range.high, judged.high};
        g_autoptr(GPtrArray) only = only_case(heirs->pdata[i]);
        if (judged.low == NOWHERE || !step_in(work, heirs->pdata[i], range))
            continue;
        if ((before.low < before.high && !revision_compare(work, before, only, NULL, error)) ||
            (after.low < after.high && !revision_compare(work, after, only, NULL, error)))
            return NULL;
    }
    return g_steal_pointer(&heirs);
}

/* The later Evidence that has borne on what the case owes for the range of `cause`. */
static GPtrArray *payers_of(const Work *work, const Case *item, const Evidence *cause)
{
    GPtrArray *payers = g_ptr_array_new();
    g_autoptr(GPtrArray) debts = work_debts(work, item, work->head);
    FOR_EACH (const Debt, debt, debts)
        FOR_EACH (Evidence, payer, debt->payers)
            if (debt->cause->position == cause->position && !g_ptr_array_find(payers, payer, NULL))
                g_ptr_array_add(payers, payer);
    return payers;
}

/* A case that takes over a debt has to learn what has happened to it since, such as a rename. */
static bool measure_payers(const Carry *carry, const Evidence *cause, const GPtrArray *heirs,
                           GError **error)
{
    Work *work = carry->work;
    Case former = {.pipeline = cause->pipeline, .model = cause->model};
    g_autoptr(GPtrArray) payers = payers_of(work, &former, cause);
    FOR_EACH (const Evidence, payer, payers) {
        g_autoptr(GPtrArray) measured = measure_heirs(carry, range_of(work, payer), heirs, error);
        if (!measured)
            return false;
    }
    return true;
}

/* So that what a partial fix has left is known exactly. */
static bool measure_fixes_again(Work *work, const Evidence *cause, Case *item, GError **error)
{
    g_autoptr(GPtrArray) payers = payers_of(work, item, cause);
    g_autoptr(GPtrArray) only = only_case(item);
    FOR_EACH (const Evidence, payer, payers) {
        Range range = range_of(work, payer);
        if (payer->kind == FINDING_IMPROVEMENT && range.low != NOWHERE &&
            g_strcmp0(payer->terms, work_state(work, item)->terms) != 0 &&
            !revision_compare(work, range, only, NULL, error))
            return false;
    }
    return true;
}

/* What the job's cases have of one slowdown. */
typedef struct {
    GPtrArray *outdated; /* the cases that owe it under other terms */
    bool is_current;     /* some case has it under today's */
    bool has_lost_a_case;
} Witnesses;

static Witnesses find_witnesses(const Work *work, const Evidence *like)
{
    Witnesses witnesses = {.outdated = g_ptr_array_new()};
    FOR_EACH (Case, item, work->cases) {
        const Evidence *step = step_in(work, item, range_of(work, like));
        if (!step || !evidence_has_range(step, like->good, like->bad))
            continue;
        if (g_strcmp0(step->terms, work_state(work, item)->terms) == 0)
            witnesses.is_current = true;
        else if (work_is_unpaid(work, step))
            g_ptr_array_add(witnesses.outdated, item);
    }
    FOR_EACH (const Evidence, evidence, work->known)
        witnesses.has_lost_a_case |= evidence->finding == like->finding && evidence->is_dormant;
    return witnesses;
}

/* Its own cases are measured again. Where that may leave it without any, so is each that is new or
 * changed, since a case that was renamed and edited at once is among those. */
static bool carry_slowdown(const Carry *carry, const Evidence *like, GError **error)
{
    Work *work = carry->work;
    Range range = range_of(work, like);
    Witnesses witnesses = find_witnesses(work, like);
    g_autoptr(GPtrArray) outdated = witnesses.outdated;
    if (outdated->len > 0)
        work_say(work, "Measuring finding %" G_GINT64_FORMAT " again under today's terms",
                 like->finding);
    if (witnesses.has_lost_a_case || (outdated->len > 0 && !witnesses.is_current)) {
        g_autoptr(GPtrArray) heirs = measure_heirs(carry, range, work->cases, error);
        if (!heirs || !measure_payers(carry, like, heirs, error))
            return false;
    }
    FOR_EACH (Case, item, outdated)
        if (!measure_fixes_again(work, like, item, error))
            return false;
    return outdated->len == 0 || revision_compare(work, range, outdated, NULL, error);
}

static bool is_to_carry(const Work *work, const Evidence *evidence)
{
    bool is_open = evidence->state == FINDING_OPEN ||
                   (evidence->state == FINDING_WITHDRAWN && evidence->is_dormant);
    return is_open && evidence_is_step(evidence) && evidence->kind == FINDING_SLOWDOWN &&
           range_of(work, evidence).low != NOWHERE && evidence->position != NOWHERE &&
           evidence->position <= work->head &&
           !store_build_is_broken(work->store, evidence->good, work->executor->recipe) &&
           !store_build_is_broken(work->store, evidence->bad, work->executor->recipe);
}

bool carry_findings(Work *work, GError **error)
{
    g_autoptr(GHashTable) changed = find_changed_cases(work);
    g_autoptr(GHashTable) done = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Carry carry = {work, changed};
    FOR_EACH (const Evidence, evidence, work->known)
        if (is_to_carry(work, evidence) &&
            g_hash_table_add(done, g_strconcat(evidence->good, evidence->bad, NULL)) &&
            !carry_slowdown(&carry, evidence, error))
            return false;
    return true;
}
