#include "daemon/jobs/resume.h"

#include "daemon/bisect/broken.h"
#include "daemon/bisect/builds.h"
#include "daemon/bisect/costs.h"
#include "daemon/bisect/evidence.h"
#include "daemon/bisect/results.h"
#include "daemon/bisect/starts.h"
#include "daemon/jobs/record.h"
#include "daemon/jobs/revision.h"
#include "schema/each.h"
#include "schema/store/evidence.h"

/* The cases whose evidence of this kind and range is unfinished. Failures are retired, so that
 * they are sought anew; costs are replaced by their search. */
static GPtrArray *take_unfinished(Work *work, const Evidence *like)
{
    GPtrArray *cases = g_ptr_array_new();
    FOR_EACH (Case, item, work->cases) {
        g_autoptr(GPtrArray) own = work_evidence(work, item, like->position);
        FOR_EACH (Evidence, evidence, own) {
            if (!evidence->unfinished || !evidence_has_range(evidence, like->good, like->bad) ||
                evidence_is_step(evidence) != evidence_is_step(like))
                continue;
            if (!evidence_is_step(evidence))
                work_retire(work, evidence);
            if (!g_ptr_array_find(cases, item, NULL))
                g_ptr_array_add(cases, item);
        }
    }
    return cases;
}

/* Under today's terms its ends may fail to build or to compile a model. If they do in two
 * jobs, the range is final. */
static void finish_incomparable(Work *work, Range range, const GPtrArray *cases)
{
    FOR_EACH (const Case, item, cases) {
        if (costs_are_comparable(work, range_good(range), range_bad(range), item))
            continue;
        if (work_is_first_try(work, item, range_bad(range))) {
            work_give_up(work, item, range_bad(range),
                         "its bisection cannot go on, since an end of the range has no figures");
            continue;
        }
        g_autoptr(GPtrArray) own = work_evidence(work, item, range.high);
        FOR_EACH (const Evidence, evidence, own)
            if (evidence_is_step(evidence) &&
                evidence_has_range(evidence, range_good(range), range_bad(range)))
                store_finish_evidence(work->store, evidence);
    }
}

static bool resume(Work *work, Evidence *unfinished, GError **error)
{
    Range range = {work->branch, branch_position(work->branch, unfinished->good),
                   unfinished->position};
    if (unfinished->kind == FINDING_BROKEN_BUILD) {
        work_retire(work, unfinished);
        return work_build(work, range_bad(range), error) && broken_judge(work, range.high, error);
    }
    g_autoptr(GPtrArray) cases = take_unfinished(work, unfinished);
    if (!results_take_first(work, range_bad(range), cases, error))
        return false;
    if (!evidence_is_step(unfinished))
        return starts_find(work, range.high, cases, error);
    work->series_count = MAX(work->series_count, cases->len * unfinished->changes->len);
    if (!revision_compare(work, range, cases, NULL, error))
        return false;
    finish_incomparable(work, range, cases);
    return true;
}

static bool holds_a_bound(const Work *work, const Evidence *evidence)
{
    for (int position = branch_position(work->branch, evidence->good) + 1;
         position < evidence->position; position++) {
        const char *hash = branch_hash(work->branch, position);
        if (hash && work_bounds_a_culprit(work, hash))
            return true;
    }
    return false;
}

/* The next range that is unfinished and not in `tried`, which it joins. */
static Evidence *next_unfinished(const Work *work, bool only_overlapping, GHashTable *tried)
{
    FOR_EACH (Evidence, evidence, work->known) {
        if (!evidence->unfinished || evidence->is_dormant || evidence->position == NOWHERE ||
            !work_concerns(work, evidence))
            continue;
        g_autofree char *name = g_strdup_printf(
            "%s %s %s", evidence_is_step(evidence) ? "step" : FINDING_KINDS[evidence->kind],
            evidence->good, evidence->bad);
        if (g_hash_table_contains(tried, name) ||
            (only_overlapping && !holds_a_bound(work, evidence)))
            continue;
        g_hash_table_add(tried, g_steal_pointer(&name));
        return evidence;
    }
    return NULL;
}

static bool resume_each(Work *work, bool only_overlapping, GError **error)
{
    g_autoptr(GHashTable) tried = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (Evidence *unfinished; (unfinished = next_unfinished(work, only_overlapping, tried));)
        if (!resume(work, unfinished, error) || !record_evidence(work, NULL, error))
            return false;
    return true;
}

bool resume_all(Work *work, GError **error)
{
    work_start_head(work, branch_tip(work->branch));
    return resume_each(work, false, error) && resume_overlapping(work, error);
}

bool resume_overlapping(Work *work, GError **error)
{
    return resume_each(work, true, error);
}
