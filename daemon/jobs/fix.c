#include "daemon/jobs/fix.h"

#include "daemon/bisect/builds.h"
#include "daemon/bisect/confirm.h"
#include "daemon/bisect/results.h"
#include "reports/judge/ledger.h"
#include "schema/each.h"
#include "schema/metric.h"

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
    return !evidence->is_end && series_key_equal(&CASE_KEY(evidence), &CASE_KEY(item));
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

/* One that comes and goes needs twice the clean runs that its rate calls for. */
static bool judge_failure(Work *work, const Evidence *evidence, Case *item, Remainder *worst,
                          GError **error)
{
    Failure failure = {evidence->kind, evidence->check};
    g_autoptr(GPtrArray) only = only_case(item);
    Tally tally = results_tally(work, work->job->head, item, failure);
    for (guint tries = 1; tries < 2 * evidence->tries && evidence->tries > 1 && !tally.shown;
         tries++) {
        if (!results_try(work, work->job->head, only, failure.check, 1, error))
            return false;
        tally = results_tally(work, work->job->head, item, failure);
    }
    note(worst, (Remainder){tally.shown > 0, !tally.shown && !tally.absent, NAN, item});
    return true;
}

/* By the history, and for folders by the level that the base is nearer to. */
static bool base_has_cost(const Work *work, const Evidence *evidence, const Change *then,
                          double level)
{
    if (!revision_is_hash(work->job->base) || !revision_is_hash(evidence->bad) ||
        evidence->state == FINDING_FIXED)
        return fabs(level - then->after) < fabs(level - then->before);
    g_autofree char *fork =
        work->history->merge_base(work->history, evidence->bad, work->job->base);
    return g_strcmp0(fork, evidence->bad) == 0;
}

static double level_of(const Work *work, const char *hash, const Case *item, const Change *row)
{
    const CaseResult *result = metric_find(row->metric)->is_steady
                                   ? results_figures(work, hash, item)
                                   : results_repeats(work, hash, item);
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
        confirm_doubt(work, item, NULL);
        confirm_doubt(work, item, row->metric);
        if (!metric_find(row->metric)->is_steady && results_figures(work, pair.good, item) &&
            results_figures(work, pair.bad, item) && !confirm_settle(work, pair, only, error))
            return false;
        double base = level_of(work, pair.good, item, row);
        double left = metric_loss(row->metric, level_of(work, pair.bad, item, row) - base) +
                      (base_has_cost(work, evidence, row, base) ? size : 0);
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
