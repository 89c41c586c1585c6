#include "reports/judge/group.h"

#include "schema/base/each.h"

#include <math.h>

/* What shows that a cause is a known finding's, weakest first. */
typedef enum {
    LIKENESS_NONE,
    LIKENESS_SERIES, /* it has no commit of its own, and moves with each new result */
    LIKENESS_LINES,  /* it has left the branch, and come back under another hash */
    LIKENESS_RANGE,
    LIKENESS_RANGE_AND_PASS,
} Likeness;

typedef struct {
    const Line *line;
    GHashTable *answered; /* ToldSteps */
    GPtrArray *groups;
    GHashTable *by_range;
} Grouping;

static void group_free(gpointer data)
{
    Group *group = data;
    g_ptr_array_unref(group->steps);
    g_ptr_array_unref(group->carried);
    g_ptr_array_unref(group->lost);
    g_free(group);
}

/* Machines import at different revisions, so their ranges for one cause start apart. A gate has one
 * range for all that it finds, and measured drift is one finding. */
static char *range_name(const Line *line, FindingKind kind, int low, int high)
{
    if (line->origin == ORIGIN_COMPARISON ||
        (kind == FINDING_DRIFT && line->origin != ORIGIN_IMPORT))
        low = high = NOWHERE;
    return g_strdup_printf("%d %d %d", kind, line->origin == ORIGIN_IMPORT ? NOWHERE : low, high);
}

static Group *add_group(Grouping *grouping, FindingKind kind, int low, int high, bool is_named)
{
    Group own = {kind, low, high, NULL, g_ptr_array_new(), g_ptr_array_new(), g_ptr_array_new()};
    Group *group = g_memdup2(&own, sizeof own);
    g_ptr_array_add(grouping->groups, group);
    if (is_named)
        g_hash_table_insert(grouping->by_range, range_name(grouping->line, kind, low, high), group);
    return group;
}

static void add_known(Grouping *grouping, const Told *told)
{
    const Finding *finding = told->finding;
    bool is_placed = told->high != NOWHERE && (!finding->good || told->low != NOWHERE);
    bool is_named = grouping->line->origin == ORIGIN_COMPARISON ||
                    (finding->kind == FINDING_DRIFT && finding->origin != ORIGIN_IMPORT
                         ? finding->state == FINDING_OPEN
                         : is_placed);
    Group *group =
        add_group(grouping, finding->kind, told->low, is_placed ? told->high : NOWHERE, is_named);
    group->known = told;
    FOR_EACH (ToldStep, step, told->steps) {
        bool is_answered = g_hash_table_contains(grouping->answered, step);
        if (!is_answered)
            g_ptr_array_add(group->carried, step);
        if (is_answered || !line_is_configured(grouping->line, step))
            g_ptr_array_add(group->lost, step);
    }
}

/* As a part of its case's total; 1 for a failure. */
static double share_of(const Step *step, double amount)
{
    double total = step_is_failure(step) ? 1 : ((const Change *)step->rows->pdata[0])->total;
    return fabs(amount) / (total > 0 ? total : 1);
}

/* Whether `pass`, which leads in another case, has moved the same way in the step. */
static bool moves_in(const Step *step, const char *pass)
{
    guint row = step_is_failure(step) || !*step->pass ? 0 : rows_find(step->names, pass);
    return step_is_failure(step) || !*pass || !*step->pass || pass == step->pass ||
           (row && step->delta[row] * copysign(1, step->size) >= step->threshold / 2);
}

/* The most that another case of the group has of what the step has, or -1. Where something is left
 * of the step, only what is left counts. */
static double share_like(const Group *group, const Step *step)
{
    bool stands = step->left > 0;
    bool is_failure = step_is_failure(step);
    double most = -1;
    FOR_EACH (const Step, own, group->steps)
        if (own->track != step->track && own->aspect == step->aspect &&
            (!stands || own->left > 0) && own->high - own->low <= group->high - group->low &&
            moves_in(step, own->pass))
            most = fmax(most, share_of(own, stands ? own->left : own->size));
    FOR_EACH (const ToldStep, own, group->carried)
        if (own->aspect == step->aspect && (!stands || !own->fixed_at) && own->low == group->low &&
            own->high == group->high && moves_in(step, own->pass) &&
            !(g_str_equal(own->pipeline, step->track->pipeline) &&
              g_str_equal(own->model, step->track->model)))
            most = fmax(most, is_failure ? 1 : fabs(own->size) / (own->total > 0 ? own->total : 1));
    return most;
}

/* A case may have crashed around a culprit, be newer than it, or not be bisected yet. Its step
 * joins a narrower one that other cases have found in its range, if those explain its size. */
static Group *find_narrower(const Grouping *grouping, Step *step)
{
    Group *best = NULL;
    double largest = -1;
    double explained = 0;
    int width = step->low == NOWHERE ? G_MAXINT : step->high - step->low;
    if (width == 1 || step->kind == FINDING_DRIFT || grouping->line->origin == ORIGIN_COMPARISON)
        return NULL;
    FOR_EACH (Group, group, grouping->groups) {
        if (group->kind != step->kind || group->low == NOWHERE || group->high == NOWHERE ||
            group->high - group->low >= width || !step_overlaps(step, group->low, group->high))
            continue;
        double share = share_like(group, step);
        explained += MAX(share, 0);
        best = share > largest ? group : best;
        largest = MAX(largest, share);
    }
    double own = share_of(step, step->left > 0 ? step->left : step->size);
    step->is_mixed =
        !step_is_failure(step) && own > TOLERANCE * largest && best && own <= TOLERANCE * explained;
    return step_is_failure(step) || own <= TOLERANCE * explained ? best : NULL;
}

static void place_step(Grouping *grouping, Step *step)
{
    const Line *line = grouping->line;
    int low = line_outer(line, step->low, -1);
    int high = line_outer(line, step->high, 1);
    g_autofree char *name = range_name(line, step->kind, low, high);
    Group *group = find_narrower(grouping, step);
    bool is_narrower = group;
    if (!group && !(group = g_hash_table_lookup(grouping->by_range, name)))
        group = add_group(grouping, step->kind, low, high, true);
    if (step->kind == FINDING_DRIFT && line->origin != ORIGIN_IMPORT) {
        group->low = group->steps->len + group->carried->len > 0 ? MIN(group->low, low) : low;
        group->high = MAX(group->high, high);
    } else if (!is_narrower && group->steps->len == 0) {
        group->low = low;
        group->high = high;
    }
    g_ptr_array_add(group->steps, step);
}

static int narrowest_first(gconstpointer left, gconstpointer right)
{
    const Step *a = *(Step *const *)left;
    const Step *b = *(Step *const *)right;
    int by_start = (a->low == NOWHERE) - (b->low == NOWHERE);
    int by_width = (a->high - a->low) - (b->high - b->low);
    return by_start ? by_start : by_width ? by_width : a->high - b->high;
}

/* A remembered step is carried as it was told, unless a later step has changed what is left. */
static GPtrArray *collect_steps(Grouping *grouping, const GPtrArray *all)
{
    GPtrArray *steps = g_ptr_array_new();
    FOR_EACH (const Books, books, all) {
        if (books->trouble)
            continue;
        GHashTableIter each;
        gpointer told;
        g_hash_table_iter_init(&each, books->answered);
        while (g_hash_table_iter_next(&each, &told, NULL))
            g_hash_table_add(grouping->answered, told);
        FOR_EACH (Step, step, books->steps) {
            if (step->is_silent || step->high <= grouping->line->floor ||
                (step->is_remembered && !step->is_touched))
                continue;
            g_ptr_array_add(steps, step);
            if (step->told)
                g_hash_table_add(grouping->answered, (gpointer)step->told);
        }
    }
    g_ptr_array_sort(steps, narrowest_first);
    return steps;
}

static bool is_of_series(const ToldStep *told, const Step *step)
{
    const Track *track = step->track;
    return told->aspect == step->aspect && g_str_equal(told->pipeline, track->pipeline) &&
           g_str_equal(told->model, track->model) && (!told->machine || told->pass == step->pass);
}

static bool has_lost_its_series(const Line *line, const Group *old, const Group *fresh)
{
    FOR_EACH (const ToldStep, lost, old->lost)
        FOR_EACH (const Step, step, fresh->steps)
            if (is_of_series(lost, step) ||
                (!line_is_configured(line, lost) && lost->aspect == step->aspect))
                return true;
    return false;
}

static bool is_same_change(const Line *line, const Finding *known, const Group *fresh)
{
    const Commits *commits = &line->commits;
    if (!commits->patch || !known->good || fresh->low == NOWHERE)
        return false;
    const Patch *then = commits->patch(commits->data, known->good, known->bad);
    const Patch *now = line_patch(line, fresh->low, fresh->high);
    return patches_are_alike(now, then) || patches_share_a_commit(now, then) ||
           (now && then && now->authorship == then->authorship);
}

/* A range may have held several culprits, and goes on as the one that people were told of. */
static Likeness likeness(const Grouping *grouping, const Group *old, const Group *fresh)
{
    const Finding *known = old->known->finding;
    const Step *first = fresh->steps->pdata[0];
    bool is_alive = known->state != FINDING_WITHDRAWN || old->carried->len > 0;
    if (old->kind != fresh->kind || !is_alive)
        return LIKENESS_NONE;
    bool has_one_pass = finding_lead(known) && g_str_equal(finding_lead(known)->pass, first->pass);
    if (old->high != NOWHERE && old->low < fresh->high && fresh->low < old->high) {
        bool is_narrowed = old->low <= fresh->low && fresh->high <= old->high && has_one_pass;
        if (is_narrowed || has_lost_its_series(grouping->line, old, fresh))
            return has_one_pass ? LIKENESS_RANGE_AND_PASS : LIKENESS_RANGE;
    }
    if (old->high == NOWHERE && is_same_change(grouping->line, known, fresh))
        return LIKENESS_LINES;
    bool moves = !known->good || known->kind == FINDING_UNSTABLE ||
                 known->origin == ORIGIN_IMPORT || (old->high == NOWHERE && fresh->low == NOWHERE);
    return moves && known->state != FINDING_FIXED && has_lost_its_series(grouping->line, old, fresh)
               ? LIKENESS_SERIES
               : LIKENESS_NONE;
}

/* Of several that fit, an open one goes first, since people wait to hear of it. */
static void adopt(Grouping *grouping, Group *fresh, GPtrArray *vacant, Likeness least)
{
    Group *best = NULL;
    FOR_EACH (Group, old, vacant)
        if ((!best || old->known->finding->state < best->known->finding->state) &&
            likeness(grouping, old, fresh) >= least)
            best = old;
    if (!best)
        return;
    fresh->known = best->known;
    g_ptr_array_extend(fresh->carried, best->carried, NULL, NULL);
    g_ptr_array_remove(vacant, best);
    best->known = NULL;
}

static int earliest_first(gconstpointer left, gconstpointer right)
{
    return (*(Group *const *)left)->high - (*(Group *const *)right)->high;
}

static bool stands(const Group *group)
{
    FOR_EACH (const Step, step, group->steps)
        if (step->left > 0)
            return true;
    return false;
}

GPtrArray *groups_find(const Line *line, const GPtrArray *books)
{
    g_autoptr(GHashTable) answered = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) by_range = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Grouping grouping = {line, answered, g_ptr_array_new_with_free_func(group_free), by_range};
    g_autoptr(GPtrArray) steps = collect_steps(&grouping, books);
    FOR_EACH (const Told, told, line->told)
        if (!told->is_foreign)
            add_known(&grouping, told);
    FOR_EACH (Step, step, steps)
        place_step(&grouping, step);

    g_autoptr(GPtrArray) vacant = g_ptr_array_new();
    FOR_EACH (Group, group, grouping.groups)
        if (group->known && group->steps->len == 0)
            g_ptr_array_add(vacant, group);
    for (Likeness least = LIKENESS_RANGE_AND_PASS; least > LIKENESS_NONE; least--)
        for (int standing = 1; standing >= 0; standing--)
            FOR_EACH (Group, group, grouping.groups)
                if (!group->known && group->steps->len > 0 && stands(group) == standing)
                    adopt(&grouping, group, vacant, least);
    for (guint i = grouping.groups->len; i-- > 0;) {
        const Group *group = grouping.groups->pdata[i];
        if (!group->known && group->steps->len == 0)
            g_ptr_array_remove_index(grouping.groups, i);
    }
    g_ptr_array_sort(grouping.groups, earliest_first);
    return grouping.groups;
}
