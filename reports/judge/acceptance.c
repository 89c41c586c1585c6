#include "reports/judge/acceptance.h"

#include "reports/judge/step.h"
#include "schema/base/each.h"
#include "schema/metric.h"

#include <math.h>

static const Patch *patch_of(const Acceptances *acceptances, const Finding *finding)
{
    const Commits *commits = acceptances->commits;
    return commits->patch ? commits->patch(commits->data, finding->good, finding->bad) : NULL;
}

/* A change that lands a second time has to be accepted a second time. */
static bool is_spent(const Acceptances *acceptances, const Decision *decision, const Told *told)
{
    const Patch *patch = patch_of(acceptances, told->finding);
    FOR_EACH (const Told, other, acceptances->landed) {
        const Patch *used =
            other->decision == decision->id && told->decision != decision->id &&
                    (!told->finding->id || other->finding->id != told->finding->id) &&
                    other->finding->state != FINDING_WITHDRAWN
                ? patch_of(acceptances, other->finding)
                : NULL;
        if (patches_are_alike(used, patch) && !patches_share_a_commit(used, patch))
            return true;
    }
    return false;
}

static bool is_of_change(const Acceptances *acceptances, const Decision *decision, const Told *told)
{
    const Finding *accepted = decision->finding;
    const Finding *finding = told->finding;
    if (accepted->id == finding->id)
        return true;
    if (accepted->kind != finding->kind || finding->kind == FINDING_DRIFT ||
        finding->origin == ORIGIN_IMPORT || accepted->origin == ORIGIN_IMPORT)
        return false;
    const Patch *then = patch_of(acceptances, accepted);
    const Patch *now = patch_of(acceptances, finding);
    return (patches_share_a_commit(then, now) || patches_are_alike(then, now)) &&
           !is_spent(acceptances, decision, told);
}

/* By the largest part that any case was accepted to lose, or in its own case by the amount. */
static bool covers_cost(const Finding *accepted, const Change *row)
{
    double cost = change_delta(row) - (isnan(row->margin) ? 0 : row->margin);
    FOR_EACH (const Change, old, accepted->series) {
        if (!g_str_equal(old->metric, row->metric) || !g_str_equal(old->pass, row->pass))
            continue;
        double allowed = change_fraction(old) * row->before;
        if (change_is_of(old, row->pipeline, row->model))
            allowed = fmax(allowed, change_delta(old));
        if (cost <= TOLERANCE * allowed)
            return true;
    }
    return false;
}

/* Another case may fail the same check, unless more has changed than was accepted. */
static bool covers_failure(const Finding *accepted, const ToldStep *step, bool is_same_change)
{
    FOR_EACH (const Change, old, accepted->series)
        if ((!*old->metric || g_str_equal(old->metric, step->aspect)) &&
            (is_same_change || change_is_of(old, step->pipeline, step->model)))
            return true;
    return accepted->kind == FINDING_BROKEN_BUILD;
}

/* The figures of an import and of drift keep moving, so there the finding itself is accepted. */
static bool covers(const Acceptances *acceptances, const Finding *accepted, const Told *told)
{
    const Finding *finding = told->finding;
    if (finding->origin == ORIGIN_IMPORT || finding->kind == FINDING_DRIFT)
        return true;
    if (finding_is_failure(finding)) {
        bool is_same_change =
            finding->good && accepted->good &&
            patch_is_within(patch_of(acceptances, finding), patch_of(acceptances, accepted));
        FOR_EACH (const ToldStep, step, told->steps)
            if (!step->fixed_at && !covers_failure(accepted, step, is_same_change))
                return false;
        return true;
    }
    bool has_example = finding_leading_mean(finding);
    FOR_EACH (const Change, row, finding->series) {
        bool is_cost = g_str_equal(row->metric, GROWTH) ? row->leads : !*row->pass;
        if (is_cost && (!has_example || model_is_mean(row->model)) && !covers_cost(accepted, row))
            return false;
    }
    return true;
}

void acceptance_apply(const Acceptances *acceptances, Told *told)
{
    const Decision *found = NULL;
    bool is_reopened = false;
    FOR_EACH (const Decision, decision, acceptances->decisions) {
        is_reopened |= !decision->reason && decision->finding->id == told->finding->id;
        if (decision->reason && is_of_change(acceptances, decision, told) &&
            covers(acceptances, decision->finding, told))
            found = decision;
    }
    found = is_reopened ? NULL : found;
    told->decision = found ? found->id : 0;
    told->finding->state = found ? FINDING_ACCEPTED : FINDING_OPEN;
    g_free(told->finding->reason);
    told->finding->reason = found ? g_strdup(found->reason) : NULL;
}
