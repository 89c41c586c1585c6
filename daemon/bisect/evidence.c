#include "daemon/bisect/evidence.h"

#include "reports/judge/ledger.h"
#include "schema/each.h"
#include "schema/store/judgements.h"
#include "schema/store/patches.h"

/* New evidence sorts after all that is stored. */
#define FIRST_PROVISIONAL_ID (G_MAXINT64 / 2)

static GPtrArray *list_of(const Work *work, const Case *item)
{
    return series_table_list(work->by_case,
                             item ? CASE_KEY(item) : (SeriesKey){.pipeline = "", .model = ""});
}

void work_know(Work *work, GPtrArray *known)
{
    g_hash_table_remove_all(work->by_case);
    g_ptr_array_set_size(work->retired, 0);
    g_ptr_array_set_size(work->found, 0);
    g_ptr_array_set_size(work->details, 0);
    g_ptr_array_unref(work->known);
    work->known = known;
    FOR_EACH (Evidence, evidence, known) {
        evidence->position = branch_position(work->branch, evidence->bad);
        g_ptr_array_add(series_table_list(work->by_case, CASE_KEY(evidence)), evidence);
    }
}

void work_add_evidence(Work *work, const Case *item, Evidence *evidence)
{
    evidence->id = FIRST_PROVISIONAL_ID + work->found->len;
    evidence->origin = work->origin;
    evidence->position = branch_position(work->branch, evidence->bad);
    const CaseState *state = work_state(work, item);
    evidence->terms = state ? g_strdup(state->terms) : NULL;
    g_ptr_array_add(work->found, evidence);
    g_ptr_array_add(list_of(work, item), evidence);
}

void work_retire(Work *work, Evidence *evidence)
{
    g_ptr_array_remove(series_table_list(work->by_case, CASE_KEY(evidence)), evidence);
    g_ptr_array_add(work->retired, evidence);
}

bool work_concerns(const Work *work, const Evidence *evidence)
{
    return !*evidence->pipeline || pipeline_is_chosen(work->job->pipelines, evidence->pipeline);
}

GPtrArray *work_evidence(const Work *work, const Case *item, int position)
{
    GPtrArray *list = g_ptr_array_new();
    const GPtrArray *own = list_of(work, item);
    FOR_EACH (Evidence, evidence, own)
        if (evidence->position != NOWHERE && evidence->position <= position)
            g_ptr_array_add(list, evidence);
    evidence_sort(list);
    return list;
}

GPtrArray *work_debts_of(const Work *work, const GPtrArray *evidence)
{
    g_autoptr(GHashTable) patches = patch_table_new();
    FOR_EACH (const Evidence, step, evidence)
        if (evidence_is_step(step))
            store_read_patch(work->store, step->good, step->bad, patches);
    GPtrArray *debts = ledger_debts(evidence, patches);
    for (guint i = debts->len; i-- > 0;)
        if (((Debt *)debts->pdata[i])->paid_by)
            g_ptr_array_remove_index(debts, i);
    return debts;
}

GPtrArray *work_debts(const Work *work, const Case *item, int position)
{
    g_autoptr(GPtrArray) evidence = work_evidence(work, item, position);
    return work_debts_of(work, evidence);
}

bool work_is_unpaid(const Work *work, const Evidence *cause)
{
    Case item = {.pipeline = cause->pipeline, .model = cause->model};
    g_autoptr(GPtrArray) debts = work_debts(work, &item, G_MAXINT);
    FOR_EACH (const Debt, debt, debts)
        if (debt->cause == cause)
            return true;
    return false;
}

Finding *work_details(Work *work, FindingKind kind, const char *good, const char *bad)
{
    FOR_EACH (Finding, details, work->details)
        if (details->kind == kind && g_strcmp0(details->good, good) == 0 &&
            g_str_equal(details->bad, bad))
            return details;
    g_ptr_array_add(work->details, finding_new(kind, good, bad));
    return work->details->pdata[work->details->len - 1];
}

/* Both ends of a step were measured, and no evidence lies between them. */
static int nearest_end(const Work *work, const Case *item, int position, int direction, int nearest)
{
    const GPtrArray *own = list_of(work, item);
    FOR_EACH (const Evidence, evidence, own) {
        if (!evidence_is_step(evidence) || evidence->position == NOWHERE)
            continue;
        int ends[] = {branch_position(work->branch, evidence->good), evidence->position};
        for (guint i = 0; i < G_N_ELEMENTS(ends); i++)
            if (ends[i] != NOWHERE && (ends[i] - position) * direction > 0 &&
                (nearest == NOWHERE || (ends[i] - nearest) * direction < 0))
                nearest = ends[i];
    }
    return nearest;
}

int work_judged_before(const Work *work, const Case *item, int position)
{
    if (work->origin != ORIGIN_BRANCH)
        return nearest_end(work, item, position, -1,
                           position > work->floor ? work->floor : NOWHERE);
    g_auto(Judgement) last = store_judgement_until(work->store, CASE_KEY(item), position - 1);
    return nearest_end(work, item, position, -1, last.position);
}

int work_judged_after(const Work *work, const Case *item, int position)
{
    if (work->origin != ORIGIN_BRANCH)
        return nearest_end(work, item, position, 1, position < work->head ? work->head : NOWHERE);
    g_auto(Judgement) next = store_judgement_from(work->store, CASE_KEY(item), position + 1, 0);
    return nearest_end(work, item, position, 1, next.position);
}

bool work_bounds_a_culprit(const Work *work, const char *hash)
{
    FOR_EACH (const Evidence, evidence, work->known)
        if (evidence_has_culprit(evidence) &&
            (g_strcmp0(evidence->good, hash) == 0 || g_str_equal(evidence->bad, hash)))
            return true;
    return false;
}

bool work_has_unfinished(const Work *work, const Case *item)
{
    const GPtrArray *own = list_of(work, item);
    FOR_EACH (const Evidence, evidence, own)
        if (evidence->unfinished && evidence->position != NOWHERE)
            return true;
    return false;
}

bool work_is_new(const Work *work, const Case *item)
{
    g_auto(Judgement) last = store_judgement_until(work->store, CASE_KEY(item), G_MAXINT);
    return last.position == NOWHERE;
}

int work_earlier(const Work *work, const Case *item, int position)
{
    int own = item ? work_judged_before(work, item, position) : NOWHERE;
    if (own != NOWHERE)
        return own;
    /* A case that has had no figures since it came did run before its crash. */
    g_autoptr(GPtrArray) past = item ? work_evidence(work, item, position - 1) : NULL;
    for (guint i = 0; past && i < past->len; i++) {
        const Evidence *start = past->pdata[i];
        if (!start->is_end && branch_position(work->branch, start->good) != NOWHERE)
            return branch_position(work->branch, start->good);
    }
    if (work->origin != ORIGIN_BRANCH)
        return position > work->floor ? work->floor : NOWHERE;
    int any = store_judged_before(work->store, position);
    int rewritten = branch_rewritten_at(work->branch, work->store);
    if (rewritten == NOWHERE || rewritten >= position)
        return any;
    /* A case that has lost its past to the rewriting is not new, whatever others have done since.
     */
    return any == NOWHERE || (item && store_has_departed(work->store, CASE_KEY(item))) ? rewritten
                                                                                       : any;
}
