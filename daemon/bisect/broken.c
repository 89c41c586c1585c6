#include "daemon/bisect/broken.h"

#include "daemon/bisect/builds.h"
#include "daemon/bisect/evidence.h"
#include "daemon/bisect/search.h"
#include "reports/judge/failure.h"
#include "reports/judge/ledger.h"
#include "schema/each.h"

static const Failure BROKEN = {FINDING_BROKEN_BUILD, NULL};

static bool visit(const Question *question, const char *hash, const GPtrArray *cases G_GNUC_UNUSED,
                  GError **error)
{
    return work_build(question->work, hash, error);
}

static bool is_usable(const Question *question G_GNUC_UNUSED, Range range G_GNUC_UNUSED,
                      const char *hash G_GNUC_UNUSED, const Case *item G_GNUC_UNUSED)
{
    return true;
}

static bool narrow(const Question *question, Range range, const GPtrArray *cases, GPtrArray *open,
                   GError **error G_GNUC_UNUSED)
{
    if (!work_build_failure(question->work, range_good(range)) !=
        !work_build_failure(question->work, range_bad(range)))
        g_ptr_array_add(open, cases->pdata[0]);
    return true;
}

static bool still_builds(Work *work, const char *hash, GError **error)
{
    const Build *build = work_rebuild(work, hash, error);
    return build && (!build->failure ||
                     fail(error, ERROR_INFRASTRUCTURE,
                          SHORT_HASH " does not build either, so no commit is to blame: %s", hash,
                          build->failure));
}

/* The good one is built between two failures of the bad one, which rules out a passing outage. */
static bool conclude_start(const Question *question, Range range, bool unfinished,
                           const GPtrArray *cases G_GNUC_UNUSED, GError **error)
{
    Work *work = question->work;
    const Build *build = still_builds(work, range_good(range), error)
                             ? work_rebuild(work, range_bad(range), error)
                             : NULL;
    if (!build)
        return false;
    if (!build->failure)
        return fail(error, ERROR_INFRASTRUCTURE, "the build of " SHORT_HASH " fails only at times",
                    range_bad(range));
    Evidence *evidence = evidence_new(FINDING_BROKEN_BUILD, "", "");
    evidence->message = g_strdup(build->failure);
    search_conclude(question, range, unfinished, evidence);
    return true;
}

static bool conclude_end(const Question *question, Range range, bool unfinished G_GNUC_UNUSED,
                         const GPtrArray *cases G_GNUC_UNUSED, GError **error G_GNUC_UNUSED)
{
    search_conclude(question, range, false, failure_end(BROKEN, "", ""));
    return true;
}

static bool search(Work *work, Range range, bool seeks_end, GError **error)
{
    g_autoptr(GPtrArray) found = evidence_list_new();
    g_autoptr(GPtrArray) any = only_case(work->cases->pdata[0]);
    Question question = {visit, is_usable, narrow, NULL, seeks_end ? conclude_end : conclude_start,
                         work,  found,     NULL};
    if (!work_build(work, range_good(range), error) || !search_range(&question, range, any, error))
        return false;
    /* Where its start builds by now, no commit was the fix. */
    if (seeks_end && found->len == 0) {
        conclude_end(&question, range, false, any, NULL);
        ((Evidence *)found->pdata[0])->proven = false;
    }
    while (found->len > 0)
        work_add_evidence(work, NULL, g_ptr_array_steal_index(found, 0));
    return true;
}

static int last_built(const Work *work, int position)
{
    int built = work_earlier(work, NULL, position);
    g_autoptr(GPtrArray) evidence = work_evidence(work, NULL, position - 1);
    FOR_EACH (const Evidence, end, evidence)
        if (end->is_end)
            built = MAX(built, end->position);
    FOR_EACH (const Evidence, retired, work->retired)
        if (retired->kind == FINDING_BROKEN_BUILD && retired->position == position)
            built = MAX(built, branch_position(work->branch, retired->good));
    return built;
}

bool broken_judge(Work *work, int position, GError **error)
{
    const char *hash = branch_hash(work->branch, position);
    const char *failure = work_build_failure(work, hash);
    g_autoptr(GPtrArray) debts = work_debts(work, NULL, position);
    if ((debts->len > 0) == (failure != NULL))
        return true;
    if (!failure)
        return search(work,
                      (Range){work->branch, ((Debt *)debts->pdata[0])->cause->position, position},
                      true, error);
    Range range = {work->branch, last_built(work, position), position};
    if (range.low == NOWHERE)
        return fail(error, ERROR_INFRASTRUCTURE,
                    "cannot build " SHORT_HASH ", and no earlier revision is known to build: %s",
                    hash, failure);
    /* Without a start that builds today, bisection would find nothing but failures. */
    const Build *start = work_build(work, range_good(range), error);
    if (!start || ((start->failure || range.high > range.low + 1) &&
                   !still_builds(work, range_good(range), error)))
        return false;
    return search(work, range, false, error);
}
