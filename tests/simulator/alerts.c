#include "tests/simulator/alerts.h"

#include "schema/base/each.h"
#include "tests/simulator/audit.h"

#include <math.h>

enum {
    DRIFT_THRESHOLDS = 4
};

static bool is_told_open(const Trial *trial, gint64 id)
{
    const char *last = g_hash_table_lookup(trial->alerted, GINT_TO_POINTER(id));
    return last && g_str_has_prefix(last, "open");
}

static void check_opening(Trial *trial, const Truth *truth, const GPtrArray *findings,
                          const Finding *finding)
{
    const World *world = &trial->world;
    guint cases = world_cases(world);
    if (finding->state == FINDING_OPEN)
        audit_cause(trial, truth, finding);
    if (finding->kind != FINDING_DRIFT) {
        Edits causes = audit_causes(world, finding);
        expect(trial,
               !(causes & trial->standing) || finding->unfinished ||
                   truth_allow(truth, causes & ~trial->standing, cases, false),
               FAULT_TWICE, "#%d alerts what has been open all along", (int)finding->id);
        return;
    }
    Edits spoken_for = trial->people.accepted_drift;
    FOR_EACH (const Finding, other, findings)
        if (other != finding && other->kind == FINDING_DRIFT && is_told_open(trial, other->id))
            FOR_BITS (i, audit_causes(world, other))
                if (!isnan(audit_shown(world, other, world->edits[i].cases, world->edits[i].row,
                                       true)))
                    spoken_for |= BIT(i);
    bool comes_back = g_hash_table_contains(trial->alerted, GINT_TO_POINTER(finding->id));
    expect(trial, audit_may_drift(truth, cases, comes_back ? 1 : DRIFT_THRESHOLDS, spoken_for),
           FAULT_DRIFT, "#%d alerts drift that is too small, accepted or told", (int)finding->id);
}

static void check_alert(Trial *trial, const Truth *truth, const GPtrArray *findings,
                        const Finding *finding, const char *event)
{
    int id = (int)finding->id;
    const char *last = g_hash_table_lookup(trial->alerted, GINT_TO_POINTER(id));
    bool opens = g_str_equal(event, "opened");
    bool updates = g_str_equal(event, "updated");
    char *now = opens || updates
                    ? g_strdup_printf("open %.3s..%.3s %d %d", finding->good ? finding->good : "",
                                      finding->bad, finding->proven, finding->unfinished)
                    : g_strdup(event);
    /* Whoever accepted a finding may still hear that it is fixed. */
    bool was_open = is_told_open(trial, id) || (!opens && g_strcmp0(last, "accepted") == 0);
    expect(trial, opens != was_open && g_strcmp0(last, now) != 0, FAULT_ALERT,
           "#%d is alerted as %s, after: %s", id, event, last ? last : "nothing");
    if (opens)
        check_opening(trial, truth, findings, finding);
    g_hash_table_insert(trial->alerted, GINT_TO_POINTER(id), now);
}

/* People's picture, from the alerts alone, has to be that of the findings. Imports in any order may
 * show a change before the results that place it, and only recent ones are alerted. */
static void read_alerts(Trial *trial, const Truth *truth, const GPtrArray *findings)
{
    for (News news; product_next_alert(&trial->world, &news);) {
        trial_tell(trial, "alert: #%d %s", (int)news.finding, news.event);
        bool is_known = false;
        FOR_EACH (const Finding, finding, findings) {
            is_known |= finding->id == news.finding;
            if (finding->id == news.finding && !trial->world.is_imported)
                check_alert(trial, truth, findings, finding, news.event);
        }
        expect(trial, is_known, FAULT_ALERT, "#%d is no finding of the branch", (int)news.finding);
    }
    FOR_EACH (const Finding, finding, findings) {
        if (finding->state == FINDING_ACCEPTED && is_told_open(trial, finding->id))
            g_hash_table_insert(trial->alerted, GINT_TO_POINTER(finding->id), g_strdup("accepted"));
        bool is_open = finding->state == FINDING_OPEN;
        expect(trial,
               is_open == is_told_open(trial, finding->id) || (is_open && trial->world.is_imported),
               FAULT_ALERT, "#%d is %s, and nobody was told", (int)finding->id,
               FINDING_STATES[finding->state]);
        if (finding->proven && finding->kind != FINDING_DRIFT &&
            (is_open || finding->state == FINDING_ACCEPTED))
            trial->people.culprits |= audit_causes(&trial->world, finding) & truth->all;
    }
}

/* A change that is still in the history, and shows on a case that is still watched, is fixed. */
static void check_withdrawal(Trial *trial, const Truth *truth, const Finding *finding)
{
    const World *world = &trial->world;
    FOR_BITS (i, finding->proven ? audit_causes(world, finding) & trial->standing : 0)
        FOR_BITS (item, world_cases(world))
            expect(trial, !truth->entries[i][item].is_sharp, FAULT_FIX,
                   "#%d is withdrawn, though %s was its true cause", (int)finding->id,
                   world->edits[i].name);
}

void alerts_audit(Trial *trial, const Truth *truth, const GPtrArray *findings)
{
    FOR_EACH (const Finding, finding, findings)
        if (finding->state == FINDING_WITHDRAWN && is_told_open(trial, finding->id))
            check_withdrawal(trial, truth, finding);
    trial->standing &= truth_owed(truth, world_cases(&trial->world));
    read_alerts(trial, truth, findings);
}
