#include "reports/judge/identity.h"

#include "schema/each.h"
#include "schema/patch.h"

#include <math.h>

/* Two measurements of one change differ by less than this part of it. */
#define SAME_SIZE_WITHIN 0.1

/* What shows that two findings are about one change, weakest first. */
typedef enum {
    LIKENESS_NONE,
    LIKENESS_EFFECT,
    LIKENESS_AUTHORSHIP,
    LIKENESS_LINES,
    LIKENESS_COMMIT,
    LIKENESS_COMMIT_AND_LEAD,
    LIKENESS_COMMIT_AND_EFFECT,
} Likeness;

/* Machines import at different revisions, so their ranges for one cause start apart. */
bool identity_has_cause(const Finding *finding, FindingKind kind, const char *good, const char *bad)
{
    return finding->kind == kind && g_str_equal(finding->bad, bad) &&
           (finding->origin == ORIGIN_IMPORT || g_strcmp0(finding->good, good) == 0);
}

static const Change *row_like_lead(const Finding *finding, const Finding *other)
{
    const Change *lead = finding_judged_lead(other);
    return lead ? finding_row(finding, lead, lead->pass) : NULL;
}

static bool share_a_series(const Finding *a, const Finding *b)
{
    return !finding_lead(a) || row_like_lead(a, b) || row_like_lead(b, a);
}

static bool have_one_lead(const Finding *a, const Finding *b)
{
    return finding_lead(a) && finding_lead(b) &&
           g_str_equal(finding_lead(a)->pass, finding_lead(b)->pass);
}

static bool have_one_effect(const Finding *fresh, const Finding *known)
{
    const Change *row = row_like_lead(fresh, known);
    if (!row || finding_is_failure(known))
        return share_a_series(fresh, known);
    double size = change_delta(finding_judged_lead(known));
    return fabs(change_delta(row) - size) <= SAME_SIZE_WITHIN * fabs(size);
}

/* People still take it for standing, so a likeness in effect is enough to go on with it. */
static bool was_standing(const Finding *known)
{
    return known->state == FINDING_OPEN || known->state == FINDING_ACCEPTED ||
           known->state == FINDING_NOTED;
}

/* A range may have held several culprits, and goes on as the one that people were told of. */
static Likeness likeness_beside_commit(const Finding *fresh, const Finding *known)
{
    if (have_one_lead(fresh, known))
        return row_like_lead(fresh, known) && have_one_effect(fresh, known)
                   ? LIKENESS_COMMIT_AND_EFFECT
                   : LIKENESS_COMMIT_AND_LEAD;
    return share_a_series(fresh, known) ? LIKENESS_COMMIT : LIKENESS_LINES;
}

static Likeness likeness(const Facts *facts, const Finding *fresh, const Finding *known)
{
    if (fresh->kind != known->kind)
        return LIKENESS_NONE;
    /* These have no commit of their own, and move with each new result. */
    if (known->kind == FINDING_DRIFT || known->kind == FINDING_UNSTABLE ||
        known->origin == ORIGIN_IMPORT || !known->good)
        return was_standing(known) && (known->kind == FINDING_DRIFT || share_a_series(fresh, known))
                   ? LIKENESS_EFFECT
                   : LIKENESS_NONE;
    const Patch *now = patch_table_get(facts->patches, fresh->good, fresh->bad);
    const Patch *then = patch_table_get(facts->patches, known->good, known->bad);
    if (patches_share_a_commit(now, then))
        return likeness_beside_commit(fresh, known);
    if (!g_hash_table_contains(facts->departed, known->bad))
        return LIKENESS_NONE;
    if (patches_are_alike(now, then))
        return LIKENESS_LINES;
    if (now && then && now->authorship == then->authorship && share_a_series(fresh, known))
        return LIKENESS_AUTHORSHIP;
    bool has_lines = now && then && now->lines->len > 0 && then->lines->len > 0;
    return !has_lines && was_standing(known) && have_one_effect(fresh, known) ? LIKENESS_EFFECT
                                                                              : LIKENESS_NONE;
}

static void adopt(Conclusion *conclusion, const Finding *known, GHashTable *taken)
{
    conclusion->known = known;
    conclusion->finding->id = known->id;
    g_hash_table_add(taken, (gpointer)known);
}

static void adopt_same_causes(const Facts *facts, const GPtrArray *conclusions, GHashTable *taken)
{
    g_autoptr(GHashTable) by_commit =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_ptr_array_unref);
    FOR_EACH (Finding, known, facts->findings) {
        if (!g_hash_table_contains(by_commit, known->bad))
            g_hash_table_insert(by_commit, known->bad, g_ptr_array_new());
        g_ptr_array_add(g_hash_table_lookup(by_commit, known->bad), known);
    }
    FOR_EACH (Conclusion, conclusion, conclusions) {
        const Finding *fresh = conclusion->finding;
        const GPtrArray *near = g_hash_table_lookup(by_commit, fresh->bad);
        if (near)
            FOR_EACH (const Finding, known, near)
                if (!conclusion->known &&
                    identity_has_cause(known, fresh->kind, fresh->good, fresh->bad))
                    adopt(conclusion, known, taken);
    }
}

/* Of several that fit, one that is open goes first, since people wait to hear of it. */
static const Finding *find_orphan(const Facts *facts, const Finding *fresh, Likeness least,
                                  GHashTable *taken)
{
    const Finding *best = NULL;
    FOR_EACH (const Finding, known, facts->findings)
        if (!g_hash_table_contains(taken, known) && (!best || known->state < best->state) &&
            likeness(facts, fresh, known) >= least)
            best = known;
    return best;
}

/* A job may conclude a finding on its way that turns out to be one which people know of. */
static void prefer_announced(const Facts *facts, Conclusion *conclusion, GHashTable *taken)
{
    const Finding *own = conclusion->known;
    if (!own || (own->announced && !g_str_equal(own->announced, FINDING_STATES[FINDING_WITHDRAWN])))
        return;
    const Finding *orphan = find_orphan(facts, conclusion->finding, LIKENESS_EFFECT, taken);
    if (!orphan || !orphan->announced ||
        !g_str_has_prefix(orphan->announced, FINDING_STATES[FINDING_OPEN]))
        return;
    g_hash_table_remove(taken, own);
    adopt(conclusion, orphan, taken);
}

GPtrArray *identity_assign(const Facts *facts, const GPtrArray *conclusions)
{
    g_autoptr(GHashTable) taken = g_hash_table_new(NULL, NULL);
    adopt_same_causes(facts, conclusions, taken);
    for (Likeness least = LIKENESS_COMMIT_AND_EFFECT; least > LIKENESS_NONE; least--) {
        FOR_EACH (Conclusion, conclusion, conclusions) {
            const Finding *orphan =
                conclusion->known ? NULL : find_orphan(facts, conclusion->finding, least, taken);
            if (orphan)
                adopt(conclusion, orphan, taken);
        }
    }
    FOR_EACH (Conclusion, conclusion, conclusions)
        prefer_announced(facts, conclusion, taken);
    GPtrArray *orphans = g_ptr_array_new();
    FOR_EACH (Finding, known, facts->findings)
        if (!g_hash_table_contains(taken, known))
            g_ptr_array_add(orphans, known);
    return orphans;
}
