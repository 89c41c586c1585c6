#include "daemon/jobs/fix.h"

#include "daemon/bisect/builds.h"
#include "daemon/bisect/confirm.h"
#include "daemon/bisect/evidence.h"
#include "daemon/bisect/hunt.h"
#include "daemon/bisect/repeats.h"
#include "daemon/bisect/results.h"
#include "reports/judge/ledger.h"
#include "schema/each.h"
#include "schema/metric.h"
#include "schema/store/evidence.h"

#include <math.h>

/* What the head shows of the finding, in the case where most of it is left. */
typedef struct {
    bool remains;
    bool is_unknown;
    double part; /* of a cost; NAN for a failure */
    const Case *item;
} Remainder;

static bool is_about(const Evidence *evidence, const Case *item)
{
    return !evidence->is_end && evidence_is_of(evidence, CASE_KEY(item));
}

bool fix_narrow_cases(Work *work, GError **error)
{
    const GPtrArray *sought = work->job->sought;
    for (guint i = work->cases->len; i-- > 0;) {
        bool is_needed = false;
        FOR_EACH (const Evidence, evidence, sought)
            is_needed |= !*evidence->pipeline || is_about(evidence, work->cases->pdata[i]);
        if (!is_needed)
            g_ptr_array_remove_index(work->cases, i);
    }
    return work->cases->len > 0 ||
           fail(error, ERROR_INPUT, "finding %" G_GINT64_FORMAT " is about none of these cases",
                work->job->finding);
}

static void note(Remainder *worst, Remainder own)
{
    if (!worst->item || own.remains > worst->remains ||
        (own.remains == worst->remains &&
         (own.is_unknown > worst->is_unknown || (!worst->is_unknown && own.part > worst->part))))
        *worst = own;
}

static bool judge_failure(Work *work, const Evidence *evidence, Case *item, Remainder *worst,
                          GError **error)
{
    Hunt hunt = {.work = work, .failure = failure_of(evidence)};
    g_autoptr(GPtrArray) only = only_case(item);
    work_state(work, item)->tries = evidence->tries;
    if (!hunt_clear(&hunt, work->job->head, only, error))
        return false;
    Presence presence = hunt_presence(&hunt, work->job->head, item);
    note(worst, (Remainder){presence == PRESENCE_SHOWN, presence == PRESENCE_UNKNOWN, NAN, item});
    return true;
}

static bool base_has(const Work *work, const Evidence *evidence)
{
    g_autofree char *fork =
        work->history->merge_base(work->history, evidence->bad, work->job->base);
    return g_strcmp0(fork, evidence->bad) == 0;
}

/* The part of the cost that the branch has not given back by the base. */
static double owed_at_base(const Work *work, const Evidence *cause, const char *metric)
{
    g_autoptr(GPtrArray) all = store_case_evidence(work->store, ORIGIN_BRANCH, CASE_KEY(cause));
    g_autoptr(GPtrArray) own = g_ptr_array_new();
    FOR_EACH (Evidence, evidence, all)
        if (evidence->position != NOWHERE &&
            (evidence->position <= cause->position || base_has(work, evidence)))
            g_ptr_array_add(own, evidence);
    double owed = 0;
    double size = 0;
    g_autoptr(GPtrArray) debts = work_debts_of(work, own);
    FOR_EACH (const Debt, debt, debts)
        if (debt->cause->id == cause->id && g_str_equal(debt->row->metric, metric)) {
            owed += debt->owed;
            size += debt->size;
        }
    return size > 0 ? owed / size : cause->origin != ORIGIN_BRANCH;
}

/* How much of the cost the base has, as a part: by the history, and for folders by its `level`. */
static double part_in_base(const Work *work, const Evidence *evidence, const Change *then,
                           double level)
{
    if (!revision_is_hash(work->job->base) || !revision_is_hash(evidence->bad) ||
        evidence->state == FINDING_FIXED)
        return fabs(level - then->after) < fabs(level - then->before);
    return base_has(work, evidence) ? owed_at_base(work, evidence, then->metric) : 0;
}

static double level_of(const Work *work, const char *hash, const Case *item, const Change *row)
{
    const CaseResult *result = metric_find(row->metric)->is_steady
                                   ? results_figures(work, hash, item)
                                   : repeats_at(work, hash, item);
    const Series *series = result ? case_result_find(result, row->pass, row->metric) : NULL;
    return series ? series_mean(series) : NAN;
}

/* The pass that leads and the total both have to come back, or work has only moved. */
static bool judge_cost(Work *work, const Evidence *evidence, Case *item, Remainder *worst,
                       GError **error)
{
    Pair pair = {.good = work->job->base, .bad = work->job->head, .rigour = RIGOUR_GUIDE};
    g_autoptr(GPtrArray) only = only_case(item);
    FOR_EACH (const Change, row, evidence->changes) {
        double size = metric_loss(row->metric, change_delta(row));
        if (!row->leads && (*row->pass || size < row->threshold))
            continue;
        confirm_doubt_only(work, item, row->metric);
        if (!metric_find(row->metric)->is_steady && results_figures(work, pair.good, item) &&
            results_figures(work, pair.bad, item) && !confirm_settle(work, pair, only, error))
            return false;
        double base = level_of(work, pair.good, item, row);
        double left = metric_loss(row->metric, level_of(work, pair.bad, item, row) - base) +
                      size * part_in_base(work, evidence, row, base);
        /* A pass that is gone leaves the word to the total. */
        if (!isnan(left) || !*row->pass || !results_figures(work, pair.bad, item))
            note(worst, (Remainder){left > ledger_forgiven(row->metric, size, row->threshold),
                                    isnan(left), left / size, item});
    }
    return true;
}

static char *describe(const Work *work, const Remainder *worst)
{
    if (work_build_failure(work, work->job->head))
        return g_strdup("it does not build");
    if (!worst->item || worst->is_unknown)
        return g_strdup("its cases could not all be measured");
    const char *pipeline = worst->item->pipeline;
    if (!worst->remains)
        return NULL;
    return isnan(worst->part)
               ? g_strdup_printf("%s on %s still fails", pipeline, worst->item->model)
               : g_strdup_printf("%.0f%% of its cost is left in %s on %s", 100 * worst->part,
                                 pipeline, worst->item->model);
}

bool fix_judge(Work *work, GError **error)
{
    Remainder worst = {0};
    bool is_built = !work_build_failure(work, work->job->head);
    FOR_EACH (Case, item, work->cases) {
        FOR_EACH (const Evidence, evidence, work->job->sought) {
            if (!*evidence->pipeline)
                note(&worst, (Remainder){.item = item});
            else if (is_built && is_about(evidence, item) &&
                     !(evidence_is_failure(evidence) ? judge_failure : judge_cost)(
                         work, evidence, item, &worst, error))
                return false;
        }
    }
    g_free(work->fix.remainder);
    work->fix = (Fix){work->job->finding, describe(work, &worst)};
    return true;
}
