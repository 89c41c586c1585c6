#include "daemon/work/record.h"

#include "daemon/config/models.h"
#include "reports/judge/ledger.h"
#include "schema/each.h"
#include "schema/store/findings.h"
#include "schema/store/revisions.h"
#include "schema/store/steps.h"

#define CASES_ARE_GONE "its cases are no longer in the config"

bool record_concerns_job(const Work *work, const Finding *finding)
{
    FOR_EACH (const Change, row, finding->series)
        if (!*work->job->pipelines ||
            g_strv_contains((const char *const *)work->job->pipelines, row->pipeline))
            return true;
    return finding->series->len == 0;
}

static bool has_same_range(const Finding *a, const Finding *b)
{
    return a->kind == b->kind && g_strcmp0(a->good, b->good) == 0 && g_str_equal(a->bad, b->bad);
}

static bool shares_a_case(const Finding *a, const Finding *b)
{
    FOR_EACH (const Change, row, a->series)
        if (finding_has_case(b, row->pipeline, row->model))
            return true;
    return a->series->len == 0;
}

/* Whether `fresh` is the cause of `known` seen anew: in a narrower range, as a drift that has
 * grown, or on a commit that was rebased. */
static bool supersedes(const Line *line, const Finding *fresh, const Finding *known)
{
    if (!line || fresh->kind != known->kind)
        return false;
    if (known->kind == FINDING_DRIFT)
        return known->state == FINDING_OPEN;
    if (!shares_a_case(fresh, known))
        return false;
    int known_bad = line_position(line, known->bad);
    if (known->kind == FINDING_UNSTABLE)
        return true;
    if (known_bad < 0)
        return fresh->proven && known->proven && g_strcmp0(fresh->subject, known->subject) == 0 &&
               g_strcmp0(fresh->author, known->author) == 0;
    return !known->proven && known->state != FINDING_WITHDRAWN &&
           line_position(line, fresh->good) >= line_position(line, known->good) &&
           line_position(line, fresh->bad) <= known_bad;
}

static void reopen(Store *store, Finding *finding)
{
    store_move_finding(store, finding,
                       finding_is_regression(finding) ? FINDING_OPEN : FINDING_NOTED, NULL, NULL,
                       false);
}

/* Gives `fresh` the identity of the stored finding for its cause, if there is one. */
static void identify(Work *work, const Line *line, Finding *fresh, GPtrArray *stored)
{
    Finding *known = NULL;
    FOR_EACH (Finding, other, stored)
        if (other->origin == fresh->origin &&
            (has_same_range(fresh, other) || (!known && supersedes(line, fresh, other))))
            known = other;
    if (!known)
        return;
    bool has_new_cases = !shares_a_case(fresh, known);
    if (known->state == FINDING_WITHDRAWN ||
        (known->state == FINDING_FIXED && (has_new_cases || finding_is_failure(known))))
        reopen(work->store, known);
    if (has_same_range(fresh, known) || known->kind >= FINDING_DRIFT)
        finding_absorb(fresh, known);
    fresh->id = known->id;
    fresh->state = known->state;
    g_ptr_array_remove(stored, known);
}

/* A slowdown that was accepted in a comparison stays accepted on the branch, and the other way. */
static void inherit_acceptance(Store *store, Finding *fresh, const GPtrArray *stored)
{
    FOR_EACH (const Finding, twin, stored)
        if (twin->state == FINDING_ACCEPTED && has_same_range(fresh, twin))
            store_move_finding(store, fresh, FINDING_ACCEPTED, twin->reason, NULL, false);
}

bool record_findings(Work *work, const Line *line, GError **error)
{
    if (work->found->len == 0)
        return true;
    Store *store = work->store;
    FindingFilter any_origin = {.last_origin = ORIGIN_COMPARISON};
    g_autoptr(GPtrArray) stored = store_findings(store, &any_origin, WHOLE_LIST);
    FOR_EACH (Finding, fresh, work->found) {
        g_autoptr(GPtrArray) held =
            repository_between(work->repository, fresh->good, fresh->bad, error);
        if (!held)
            return false;
        FOR_EACH (const Revision, revision, held) {
            if (g_str_equal(revision->hash, fresh->bad)) {
                fresh->subject = g_strdup(revision->subject);
                fresh->author = g_strdup(revision->author);
            }
        }
        identify(work, line, fresh, stored);
        store_save_finding(store, fresh);
        store_set_finding_revisions(store, fresh, held);
        store_add_steps(store, fresh);
        inherit_acceptance(store, fresh, stored);
        store_add_job_finding(store, work->job->id, fresh);
    }
    g_ptr_array_set_size(work->found, 0);
    return true;
}

static bool has_a_case_in(const Finding *finding, GHashTable *cases)
{
    FOR_EACH (const Change, row, finding->series) {
        g_autofree char *key = g_strjoin("\n", row->pipeline, row->model, NULL);
        if (g_hash_table_contains(cases, key))
            return true;
    }
    return finding->series->len == 0;
}

/* Without a case a finding can never be seen fixed, and would keep every run red. */
static void follow_config(Work *work, const GPtrArray *findings)
{
    g_autoptr(GHashTable) cases = NULL;
    FOR_EACH (Finding, finding, findings) {
        bool was_gone =
            finding->state == FINDING_WITHDRAWN && g_strcmp0(finding->reason, CASES_ARE_GONE) == 0;
        if (!was_gone && finding->state != FINDING_OPEN)
            continue;
        if (!cases && !(cases = models_of_all_pipelines(work->config, NULL)))
            return;
        bool is_gone = !has_a_case_in(finding, cases);
        if (is_gone && !was_gone)
            store_move_finding(work->store, finding, FINDING_WITHDRAWN, CASES_ARE_GONE, NULL,
                               false);
        else if (was_gone && !is_gone)
            reopen(work->store, finding);
    }
}

void record_lifecycle(Work *work, const Line *line)
{
    Store *store = work->store;
    g_autoptr(GPtrArray) all = store_findings(store, &(FindingFilter){0}, WHOLE_LIST);
    follow_config(work, all);
    FOR_EACH (Finding, finding, all) {
        bool is_on_line = line_position(line, finding->bad) >= 0;
        if (!is_on_line && record_concerns_job(work, finding))
            store_move_finding(store, finding, FINDING_WITHDRAWN, "its commit left the branch",
                               NULL, false);
        else if (is_on_line && finding->fixed_at && line_position(line, finding->fixed_at) < 0)
            reopen(store, finding);
    }

    g_autoptr(GPtrArray) findings = line_findings(line, store);
    g_autoptr(GHashTable) fixes = ledger_settle(findings);
    FOR_EACH (Finding, finding, findings) {
        const Finding *fix = g_hash_table_lookup(fixes, finding);
        if (!fix ||
            (g_strcmp0(finding->fixed_at, fix->bad) == 0 && finding->fix_proven == fix->proven))
            continue;
        /* A fix that was only known by its range is named once bisection gets there. */
        if (finding->state == FINDING_FIXED)
            reopen(store, finding);
        store_move_finding(store, finding, FINDING_FIXED, NULL, fix->bad, fix->proven);
        store_add_job_finding(store, work->job->id, finding);
    }

    g_autoptr(GPtrArray) measured = store_measured_revisions(store);
    FOR_EACH (const char, hash, measured)
        store_place_revision(store, hash, line_position(line, hash));
}

bool record_coverage(Work *work, const char *good, const char *bad, GError **error)
{
    g_autoptr(GPtrArray) held = repository_between(work->repository, good, bad, error);
    if (!held)
        return false;
    FOR_EACH (const Revision, revision, held) {
        store_describe_revision(work->store, revision);
        store_cover_revision(work->store, revision->hash);
    }
    return true;
}
