#include "daemon/work/failures.h"

#include "daemon/work/confirm.h"
#include "schema/each.h"

enum {
    /* Sound runs of the parent before a commit is blamed, in case it failed now and then too. */
    SOUND_REPEATS = 5
};

/* What is sought: a change to failing, or with `fix`, away from it. */
typedef struct {
    bool is_of_build;
    Range *fix;
} Flip;

bool failure_is_shown(Work *work, const char *hash, const Case *item)
{
    const CaseResult *result = work_result(work, hash, item);
    return result && result->status != CASE_UNMEASURED && !case_result_passes(result);
}

static void add_failure(Work *work, Range range, const CaseResult *result, bool is_certain)
{
    FindingKind kind = result->status == CASE_OK ? FINDING_FAILED_CHECK : FINDING_CRASH;
    range.proven &= is_certain;
    Finding *finding = range_finding(range, kind);
    finding->message = case_result_failure(result);
    finding_add_failure(finding, result);
    work_add_finding(work, finding);
}

void failures_add(Work *work, Range range, const GPtrArray *cases)
{
    FOR_EACH (const Case, item, cases)
        add_failure(work, range, work_result(work, range.bad, item), true);
}

static bool narrow(const Question *question, Work *work, Range range, const GPtrArray *cases,
                   GPtrArray *open, GError **error G_GNUC_UNUSED)
{
    const Flip *flip = question->data;
    const char *sound = flip->fix ? range.bad : range.good;
    const char *failing = flip->fix ? range.good : range.bad;
    FOR_EACH (Case, item, cases) {
        bool flips =
            flip->is_of_build
                ? !work_build_failure(work, sound) && work_build_failure(work, failing)
                : !failure_is_shown(work, sound, item) && failure_is_shown(work, failing, item);
        if (flips)
            g_ptr_array_add(open, item);
    }
    return true;
}

static bool case_is_usable(Work *work, const char *hash, const Case *item)
{
    const CaseResult *result = work_result(work, hash, item);
    return !work_build_failure(work, hash) && (!result || result->status != CASE_UNMEASURED);
}

static char *failed_pass(Work *work, Range range, const Case *item)
{
    return g_strdup(work_result(work, range.bad, item)->failed_pass);
}

static bool conclude_cases(const Question *question G_GNUC_UNUSED, Work *work, Range range,
                           const GPtrArray *cases, GError **error)
{
    if (!confirm_builds(work, range.good, range.bad, error) ||
        !work_repeat(work, range.good, cases, SOUND_REPEATS, error) ||
        !work_repeat(work, range.bad, cases, 1, error))
        return false;
    FOR_EACH (Case, item, cases) {
        const CaseResult *before = work_repeats(work, range.good, item);
        const CaseResult *after = work_repeats(work, range.bad, item);
        if (case_result_passes(before)) {
            /* One that fails only now and then may have misled the bisection. */
            add_failure(work, range, work_result(work, range.bad, item),
                        !case_result_passes(after));
            continue;
        }
        g_autofree char *cause = g_strconcat(
            "it ran before, but now ", before->message ? before->message : "a check fails", NULL);
        work_give_up(work, item, range.good, cause);
    }
    return true;
}

bool failures_find_cause(Work *work, Span span, const GPtrArray *cases, GError **error)
{
    Question question = {work_look,   case_is_usable, narrow,
                         failed_pass, conclude_cases, &(Flip){0}};
    return search_span(work, &question, span, cases, error);
}

static bool visit_build(Work *work, const char *hash, const GPtrArray *cases G_GNUC_UNUSED,
                        GError **error)
{
    return work_build(work, hash, error);
}

static bool build_is_usable(Work *work G_GNUC_UNUSED, const char *hash G_GNUC_UNUSED,
                            const Case *item G_GNUC_UNUSED)
{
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
static bool conclude_build(const Question *question G_GNUC_UNUSED, Work *work, Range range,
                           const GPtrArray *cases G_GNUC_UNUSED, GError **error)
{
    const Build *build =
        still_builds(work, range.good, error) ? work_rebuild(work, range.bad, error) : NULL;
    if (!build)
        return false;
    if (!build->failure)
        return fail(error, ERROR_INFRASTRUCTURE, "the build of " SHORT_HASH " fails only at times",
                    range.bad);
    Finding *finding = range_finding(range, FINDING_BROKEN_BUILD);
    finding->message = g_strdup(build->failure);
    work_add_finding(work, finding);
    return true;
}

static bool search_once(Work *work, const Question *question, Span span, Case *item, GError **error)
{
    g_autoptr(GPtrArray) only = g_ptr_array_new();
    g_ptr_array_add(only, item);
    return question->visit(work, span.hashes[0], only, error) &&
           question->visit(work, span.hashes[span.length], only, error) &&
           search_span(work, question, span, only, error);
}

bool failures_find_broken_build(Work *work, Span span, GError **error)
{
    Question question = {visit_build, build_is_usable, narrow,
                         NULL,        conclude_build,  &(Flip){.is_of_build = true}};
    /* Without a start that builds today, bisection would find nothing but failures. */
    const Build *start = work_build(work, span.hashes[0], error);
    if (!start ||
        ((start->failure || span.length > 1) && !still_builds(work, span.hashes[0], error)))
        return false;
    return search_once(work, &question, span, work->cases->pdata[0], error);
}

static bool conclude_fix(const Question *question, Work *work G_GNUC_UNUSED, Range range,
                         const GPtrArray *cases G_GNUC_UNUSED, GError **error G_GNUC_UNUSED)
{
    *((Flip *)question->data)->fix = range;
    return true;
}

bool failures_find_fix(Work *work, Span span, const Finding *finding, Case *item, Range *fix,
                       GError **error)
{
    /* This stands when the start no longer fails: then no commit was the fix. */
    *fix = (Range){.good = span.hashes[0], .bad = span.hashes[span.length]};
    Flip flip = {finding->kind == FINDING_BROKEN_BUILD, fix};
    Question question = {flip.is_of_build ? visit_build : work_look,
                         flip.is_of_build ? build_is_usable : case_is_usable,
                         narrow,
                         NULL,
                         conclude_fix,
                         &flip};
    return span.length == 0 || search_once(work, &question, span, item, error);
}
