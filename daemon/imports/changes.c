#include "daemon/imports/changes.h"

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
    const Point *points;
    guint count;
    GPtrArray *known;
    GPtrArray *unconfirmed; /* the series' evidence that this search has not found again */
    char *terms;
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
    return evidence_is_step(evidence) &&
                   g_strcmp0(evidence->machine, search->series->machine) == 0 &&
                   (!evidence->terms || g_str_equal(evidence->terms, search->terms))
               ? evidence_row(evidence, pass, metric)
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
    return old->kind == fresh->kind && evidence_has_range(old, fresh->good, fresh->bad) &&
           a->leads == b->leads && fabs(a->before - b->before) <= slack &&
           fabs(a->after - b->after) <= slack;
}

static void retire(const Search *search, Evidence *evidence)
{
    store_retire_evidence(search->runs->store, evidence);
    g_ptr_array_remove(search->unconfirmed, evidence);
    g_ptr_array_remove(search->known, evidence);
}

static void add_change(const Search *search, guint at, Change row)
{
    FindingKind kind =
        metric_loss(row.metric, change_delta(&row)) > 0 ? FINDING_SLOWDOWN : FINDING_IMPROVEMENT;
    const Evidence *cause = find_cause(search, at, kind);
    g_autoptr(Evidence) fresh = evidence_new(kind, row.pipeline, row.model);
    evidence_set_range(fresh, cause ? cause->good : search->points[at - 1].hash,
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
            add_change(search, back, row);
        i = 0;
    }
    while (search->unconfirmed->len > 0)
        retire(search, search->unconfirmed->pdata[0]);
}

/* The case's total at a point, by which a pass's change is weighed. */
static double total_at(const SeriesHistory *total, const Point *point, double otherwise)
{
    const Point *found =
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

static void add_changes(const Search *search, const GArray *found, const SeriesHistory *total,
                        guint blind)
{
    const SeriesHistory *series = search->series;
    /* These rise when a pass's linear part gets cheaper, and mean nothing by themselves. */
    Unit unit = metric_find(series->metric)->unit;
    for (guint i = 0; i < found->len && unit != UNIT_EXPONENT && unit != UNIT_FRACTION; i++) {
        const ChangePoint *change = &g_array_index(found, ChangePoint, i);
        Change row = {.pipeline = series->pipeline,
                      .model = series->model,
                      .pass = series->pass,
                      .metric = series->metric,
                      .before = change->before,
                      .after = change->after,
                      .margin = NAN,
                      .total = total_at(total, &search->points[change->at - 1], change->before)};
        row.threshold = threshold_of(row.total);
        if (fabs(change_delta(&row)) >= row.threshold && change->at >= blind)
            add_change(search, change->at, row);
    }
}

Watch changes_search(const Runs *runs, const SeriesHistory *series, const SeriesHistory *total,
                     bool is_cut_off, GPtrArray *known)
{
    guint count = series->points->len;
    if (count == 0)
        return (Watch){0};
    const Point *points = (const Point *)series->points->data;
    g_autofree double *values = g_new(double, count);
    for (guint i = 0; i < count; i++)
        values[i] = points[i].value;
    g_autofree char *terms = g_strdup_printf("track %" G_GINT64_FORMAT, series->track);
    g_autoptr(GPtrArray) unconfirmed = g_ptr_array_new();
    Search search = {runs, series, points, count, known, unconfirmed, terms, false};
    guint blind = is_cut_off ? BLIND_POINTS : 0;
    FOR_EACH (Evidence, evidence, known)
        if (row_of(&search, evidence, series->pass, series->metric) &&
            point_of(&search, evidence) >= blind)
            g_ptr_array_add(unconfirmed, evidence);

    double threshold = threshold_of(total_at(total, &points[count - 1], values[count - 1]));
    double first_threshold = threshold_of(total_at(total, points, values[0]));
    g_autoptr(GArray) found = watch_is_flat(values, count, MIN(threshold, first_threshold))
                                  ? g_array_new(FALSE, FALSE, sizeof(ChangePoint))
                                  : changepoints_find(values, count);
    add_changes(&search, found, total, blind);
    judge_unconfirmed(&search);
    Watch watch = watch_start(
        values, count, found->len > 0 ? &g_array_index(found, ChangePoint, found->len - 1) : NULL,
        threshold);
    watch.is_due |= search.is_in_doubt;
    return watch;
}
