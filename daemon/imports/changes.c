#include "daemon/imports/changes.h"

#include "daemon/imports/balance.h"
#include "reports/judge/changepoints.h"
#include "schema/each.h"
#include "schema/metric.h"
#include "schema/store/evidence.h"

#include <math.h>

/* Levels that a search gives again within this part of the change are not worth storing. */
#define SAME_LEVEL_WITHIN 0.01

enum {
    SAME_CHANGE_POINTS = 12, /* more points can move a change, but not past the next one */
    RETURN_POINTS = 3,       /* the fewest that make a level */
    BLIND_POINTS = 100,      /* a change this near the cut lacks some of the points that judge it */
};

typedef struct {
    const Runs *runs;
    const SeriesHistory *series;
    const SeriesHistory *total;
    const HistoryPoint *points;
    const double *values;
    guint count;
    GPtrArray *known;
    GPtrArray *unconfirmed; /* the series' evidence that this search has not found again */
    char *terms;
    guint blind; /* the points before this one are not judged */
    bool is_in_doubt;
} Search;

/* The first point at or after the evidence's revision. */
static guint point_of(const Search *search, const Evidence *evidence)
{
    guint low = 0;
    for (guint high = search->count; low < high;) {
        guint middle = (low + high) / 2;
        if (search->points[middle].position < evidence->position)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool is_near(const Search *search, const Evidence *evidence, guint at)
{
    return ABS((int)point_of(search, evidence) - (int)at) < SAME_CHANGE_POINTS;
}

/* Evidence from before there were terms is taken for this series'. */
static const Change *row_of(const Search *search, const Evidence *evidence, const char *pass,
                            const char *metric)
{
    return (evidence_is_step(evidence) || evidence->kind == FINDING_DRIFT) &&
                   g_strcmp0(evidence->machine, search->series->machine) == 0 &&
                   (!evidence->terms || g_str_equal(evidence->terms, search->terms))
               ? evidence_row(evidence, pass, metric)
               : NULL;
}

/* Of whichever pass, in this series' metric. */
static const Change *pass_row_of(const Search *search, const Evidence *evidence)
{
    const Change *first = evidence->changes->len > 0 ? evidence->changes->pdata[0] : NULL;
    return first && *first->pass ? row_of(search, evidence, first->pass, search->series->metric)
                                 : NULL;
}

/* Noise blurs the place of a change in time, so one near a change in instructions is that one. */
static const Evidence *find_cause(const Search *search, guint at, FindingKind kind)
{
    if (metric_find(search->series->metric)->is_steady)
        return NULL;
    FOR_EACH (const Evidence, evidence, search->known)
        if (evidence->kind == kind && row_of(search, evidence, TOTAL, INSTRUCTIONS) &&
            is_near(search, evidence, at))
            return evidence;
    return NULL;
}

static bool says_the_same(const Evidence *old, const Evidence *fresh)
{
    const Change *a = old->changes->pdata[0];
    const Change *b = fresh->changes->pdata[0];
    double slack = SAME_LEVEL_WITHIN * fabs(change_delta(b));
    return old->kind == fresh->kind && old->changes->len == 1 &&
           evidence_has_range(old, fresh->good, fresh->bad) && a->leads == b->leads &&
           fabs(a->before - b->before) <= slack && fabs(a->after - b->after) <= slack;
}

static void retire(const Search *search, Evidence *evidence)
{
    store_retire_evidence(search->runs->store, evidence);
    g_ptr_array_remove(search->unconfirmed, evidence);
    g_ptr_array_remove(search->known, evidence);
}

/* `since` is where drift began, and NULL for a step. Only a total has findings of the kind drift.
 */
static void add_change(const Search *search, guint at, Change row, const char *since)
{
    FindingKind kind = metric_loss(row.metric, change_delta(&row)) <= 0 ? FINDING_IMPROVEMENT
                       : since && !*row.pass                            ? FINDING_DRIFT
                                                                        : FINDING_SLOWDOWN;
    const Evidence *cause = find_cause(search, at, kind);
    g_autoptr(Evidence) fresh = evidence_new(kind, row.pipeline, row.model);
    evidence_set_range(fresh,
                       cause   ? cause->good
                       : since ? since
                               : search->points[at - 1].hash,
                       cause ? cause->bad : search->points[at].hash);
    fresh->origin = ORIGIN_IMPORT;
    fresh->position = cause ? cause->position : search->points[at].position;
    fresh->machine = g_strdup(search->series->machine);
    fresh->terms = g_strdup(search->terms);
    row.leads = !cause;
    g_ptr_array_add(fresh->changes, change_copy(&row));
    for (guint i = search->unconfirmed->len; i-- > 0;) {
        Evidence *old = search->unconfirmed->pdata[i];
        if (says_the_same(old, fresh)) {
            g_ptr_array_remove_index(search->unconfirmed, i);
            return;
        }
        if (old->kind == kind && is_near(search, old, at))
            retire(search, old);
    }
    store_add_evidence(search->runs->store, fresh);
    g_ptr_array_add(search->known, g_steal_pointer(&fresh));
}

/* Where the points have gone back to the level before `rise` for good; or 0. */
static guint find_return(const Search *search, const Evidence *rise)
{
    const Change *row = rise->changes->pdata[0];
    guint at = search->count;
    while (at > 0 && fabs(search->points[at - 1].value - row->before) < fabs(change_delta(row)) / 2)
        at--;
    guint start = point_of(search, rise);
    return at > start && at <= start + SAME_CHANGE_POINTS && search->count - at >= RETURN_POINTS
               ? at
               : 0;
}

/* A slowdown that is undone within a few points becomes a burst to the detector, which then shows
 * neither change. Its finding is out already, so the way back is added here. One that is too young
 * for the detector to be sure of stays for now. */
static void judge_unconfirmed(Search *search)
{
    for (guint i = 0; i < search->unconfirmed->len;) {
        const Evidence *rise = search->unconfirmed->pdata[i];
        guint back = rise->kind == FINDING_SLOWDOWN ? find_return(search, rise) : 0;
        bool is_young = rise->kind == FINDING_SLOWDOWN &&
                        search->count - point_of(search, rise) < SETTLING_POINTS;
        if (!back && !is_young) {
            i++;
            continue;
        }
        g_ptr_array_remove_index(search->unconfirmed, i);
        search->is_in_doubt |= is_young;
        Change row = *(Change *)rise->changes->pdata[0];
        double high = row.after;
        row.after = row.before;
        row.before = high;
        if (back)
            add_change(search, back, row, NULL);
        i = 0;
    }
    while (search->unconfirmed->len > 0)
        retire(search, search->unconfirmed->pdata[0]);
}

/* The case's total at a point, by which a pass's change is weighed. */
static double total_at(const SeriesHistory *total, const HistoryPoint *point, double otherwise)
{
    const HistoryPoint *found =
        total && total->points->len > 0
            ? bsearch(point, total->points->data, total->points->len, sizeof *point, point_compare)
            : NULL;
    return found ? found->value : otherwise;
}

/* The detector has allowed for the noise, so the finest default threshold serves all. */
static double threshold_of(double total)
{
    return metric_find(INSTRUCTIONS)->threshold * total;
}

static Change row_at(const Search *search, guint at, double before, double after)
{
    const SeriesHistory *series = search->series;
    double total = total_at(search->total, &search->points[at - 1], before);
    return (Change){.pipeline = series->pipeline,
                    .model = series->model,
                    .pass = series->pass,
                    .metric = series->metric,
                    .before = before,
                    .after = after,
                    .margin = NAN,
                    .total = total,
                    .threshold = threshold_of(total)};
}

/* The level of the points beside a step. The detector's reaches further, and so takes in
 * the drift on that side. It stands unless it is off by a quarter of what would count. */
static double level_beside(const double *values, double detected)
{
    double near = changepoints_median(values, LEVEL_POINTS);
    double off = 4 * fabs(near - detected);
    return off > threshold_of(near) && off > changepoints_least_ramp(values, LEVEL_POINTS)
               ? near
               : detected;
}

static void add_steps(const Search *search, const GArray *steps)
{
    for (guint i = 0; i < steps->len; i++) {
        const ChangePoint *step = &g_array_index(steps, ChangePoint, i);
        Change row = row_at(search, step->at, step->before, step->after);
        if (step->at < search->blind || fabs(change_delta(&row)) < row.threshold)
            continue;
        const double *there = search->values + step->at;
        if (step->at >= (i > 0 ? step[-1].at : 0) + LEVEL_POINTS)
            row.before = level_beside(there - LEVEL_POINTS, row.before);
        if (step->at + LEVEL_POINTS <= (i + 1 < steps->len ? step[1].at : search->count))
            row.after = level_beside(there, row.after);
        if (fabs(change_delta(&row)) >= row.threshold)
            add_change(search, step->at, row, NULL);
    }
}

/* In the points from `start` up to `end`, between which no other evidence lies. `since` is the
 * revision of the series' last evidence. */
static void add_drift_between(const Search *search, Balance *balance, guint start, guint end,
                              const char **since)
{
    double level = 0;
    for (guint at = MAX(start, search->blind); at < end; at++) {
        at = start +
             balance_find_drift(balance, search->values + start, at - start, end - start, &level);
        if (at == end)
            return;
        Change row = row_at(search, at, balance->explained, level);
        add_change(search, at, row, *since);
        balance_enter(balance, &row);
        *since = search->points[at].hash;
    }
}

/* Whether one of the total's `own` evidence holds the change of a pass already. Noise can place the
 * two apart, and a gain that is entered twice would leave drift behind. */
static bool is_in_total(const GPtrArray *own, const Evidence *of_pass)
{
    int reach = of_pass->kind == FINDING_IMPROVEMENT ? SAME_CHANGE_POINTS : 1;
    FOR_EACH (const Evidence, evidence, own)
        if (ABS(evidence->position - of_pass->position) < reach)
            return true;
    return false;
}

/* Goes through the evidence that stands, however far back. A total's includes its passes'. */
static void add_drift(const Search *search, Balance *balance)
{
    const SeriesHistory *series = search->series;
    g_autoptr(GPtrArray) own = g_ptr_array_new();
    FOR_EACH (Evidence, evidence, search->known)
        if (row_of(search, evidence, series->pass, series->metric) &&
            !g_ptr_array_find(search->unconfirmed, evidence, NULL))
            g_ptr_array_add(own, evidence);
    g_autoptr(GPtrArray) standing = list_borrow(own);
    FOR_EACH (Evidence, evidence, search->known)
        if (!*series->pass && pass_row_of(search, evidence) && !is_in_total(own, evidence))
            g_ptr_array_add(standing, evidence);
    evidence_sort(standing);
    const char *since =
        search->blind ? ((ImportedRun *)search->runs->runs->pdata[0])->hash : search->points->hash;
    guint start = 0;
    FOR_EACH (const Evidence, evidence, standing) {
        const Change *row = row_of(search, evidence, series->pass, series->metric);
        guint at = point_of(search, evidence);
        add_drift_between(search, balance, start, at, &since);
        if (row) {
            balance_enter(balance, row);
            since = evidence->bad;
        } else {
            balance_shift(balance, change_delta(pass_row_of(search, evidence)));
        }
        start = at;
    }
    add_drift_between(search, balance, start, search->count, &since);
}

void changes_search(const Runs *runs, const SeriesHistory *series, const SeriesHistory *total,
                    bool is_cut_off, GPtrArray *known, Watch *watch)
{
    guint count = series->points->len;
    if (count == 0) {
        *watch = (Watch){0};
        return;
    }
    const HistoryPoint *points = (const HistoryPoint *)series->points->data;
    g_autofree double *values = g_new(double, count);
    for (guint i = 0; i < count; i++)
        values[i] = points[i].value;
    g_autofree char *terms = g_strdup_printf("track %" G_GINT64_FORMAT, series->track);
    g_autoptr(GPtrArray) unconfirmed = g_ptr_array_new();
    Search search = {runs,  series, total,       points, values,
                     count, known,  unconfirmed, terms,  .blind = is_cut_off ? BLIND_POINTS : 0};
    FOR_EACH (Evidence, evidence, known)
        if (row_of(&search, evidence, series->pass, series->metric) &&
            point_of(&search, evidence) >= search.blind)
            g_ptr_array_add(unconfirmed, evidence);

    double threshold = threshold_of(total_at(total, &points[count - 1], values[count - 1]));
    double first_threshold = threshold_of(total_at(total, points, values[0]));
    g_autoptr(GArray) steps = watch_is_flat(values, count, MIN(threshold, first_threshold))
                                  ? g_array_new(FALSE, FALSE, sizeof(ChangePoint))
                                  : changepoints_steps(values, count);
    guint first_points =
        MIN(steps->len > 0 ? g_array_index(steps, ChangePoint, 0).at : count, LEVEL_POINTS);
    double first_level =
        is_cut_off ? watch->first_level : changepoints_median(values, first_points);
    g_auto(Balance) balance = balance_start(series->metric, first_level, !total);
    /* These rise when a pass's linear part gets cheaper, and mean nothing by themselves. */
    Unit unit = metric_find(series->metric)->unit;
    if (unit != UNIT_EXPONENT && unit != UNIT_FRACTION) {
        add_steps(&search, steps);
        add_drift(&search, &balance);
    }
    judge_unconfirmed(&search);
    *watch = watch_start(values, count,
                         steps->len > 0 ? &g_array_index(steps, ChangePoint, steps->len - 1) : NULL,
                         threshold);
    watch->first_level = first_level;
    if (first_points == count && count < LEVEL_POINTS) /* more points are needed for it */
        watch->recheck = LEVEL_POINTS - count;
    /* Drift may need less than a threshold more to count. */
    watch->threshold = (float)CLAMP(balance_room(&balance, watch->level), 0, threshold);
    watch->is_due |= search.is_in_doubt;
}
