#include "schema/finding.h"

#include "schema/base/each.h"
#include "schema/metric.h"
#include "schema/result.h"
#include "schema/series_key.h"

#include <math.h>

#define DWARFING 10

const char *const FINDING_KINDS[] = {"broken_build",
                                     "crash",
                                     "failed_check",
                                     "slowdown",
                                     "drift",
                                     "small_slowdown",
                                     "moved",
                                     "improvement",
                                     "changed_output",
                                     "restored",
                                     "machine_change",
                                     "unstable",
                                     NULL};
const char *const FINDING_STATES[] = {"open", "accepted", "fixed", "withdrawn", "noted", NULL};
const char *const FINDING_ORIGINS[] = {"branch", "import", "side", "comparison", NULL};

int name_index(const char *const *names, const char *name)
{
    for (int i = 0; names[i]; i++)
        if (g_strcmp0(names[i], name) == 0)
            return i;
    return -1;
}

bool model_is_mean(const char *model)
{
    return g_str_equal(model, MEAN) || g_pattern_match_simple("(mean of *)", model);
}

Change *change_copy(const Change *change)
{
    Change *copy = g_memdup2(change, sizeof *change);
    copy->pipeline = g_strdup(change->pipeline);
    copy->model = g_strdup(change->model);
    copy->pass = g_strdup(change->pass);
    copy->former_pass = g_strdup(change->former_pass);
    copy->metric = g_strdup(change->metric);
    copy->machine = g_strdup(change->machine);
    return copy;
}

void change_free(Change *change)
{
    g_free(change->pipeline);
    g_free(change->model);
    g_free(change->pass);
    g_free(change->former_pass);
    g_free(change->metric);
    g_free(change->machine);
    g_free(change);
}

GPtrArray *change_list_new(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)change_free);
}

double change_delta(const Change *change)
{
    return change->after - change->before;
}

static double fraction(double part, double whole)
{
    if (part == 0)
        return 0;
    return whole == 0 ? copysign(INFINITY, part) : part / whole;
}

double change_fraction(const Change *change)
{
    return fraction(change_delta(change), change->before);
}

double change_share(const Change *change)
{
    return fraction(change_delta(change), change->total);
}

bool change_is_confirmed(const Change *change)
{
    return change->direction == DIRECTION_SLOWER || change->direction == DIRECTION_FASTER;
}

bool change_is_of(const Change *change, const char *pipeline, const char *model)
{
    return g_str_equal(change->pipeline, pipeline) && g_str_equal(change->model, model);
}

static void contributor_free(gpointer data)
{
    Contributor *contributor = data;
    g_free(contributor->good);
    g_free(contributor->bad);
    g_free(contributor->subject);
    g_free(contributor);
}

static void step_clear(gpointer step)
{
    g_free(((BisectionStep *)step)->hash);
}

Finding *finding_new(FindingKind kind, const char *good, const char *bad)
{
    Finding *finding = g_new0(Finding, 1);
    finding->kind = kind;
    finding->state = finding_is_regression(finding) ? FINDING_OPEN : FINDING_NOTED;
    finding->good = g_strdup(good);
    finding->bad = g_strdup(bad);
    finding->series = change_list_new();
    finding->contributors = g_ptr_array_new_with_free_func(contributor_free);
    finding->steps = g_array_new(FALSE, FALSE, sizeof(BisectionStep));
    g_array_set_clear_func(finding->steps, step_clear);
    return finding;
}

Finding *finding_copy(const Finding *finding)
{
    Finding *copy = finding_new(finding->kind, finding->good, finding->bad);
    copy->id = finding->id;
    copy->state = finding->state;
    copy->origin = finding->origin;
    copy->proven = finding->proven;
    copy->unfinished = finding->unfinished;
    copy->message = g_strdup(finding->message);
    copy->reason = g_strdup(finding->reason);
    copy->fixed_at = g_strdup(finding->fixed_at);
    copy->fix_proven = finding->fix_proven;
    FOR_EACH (const Change, row, finding->series)
        g_ptr_array_add(copy->series, change_copy(row));
    return copy;
}

void finding_free(Finding *finding)
{
    g_free(finding->good);
    g_free(finding->bad);
    g_free(finding->subject);
    g_free(finding->author);
    g_free(finding->message);
    g_free(finding->reason);
    g_free(finding->fixed_at);
    g_free(finding->announced);
    g_ptr_array_unref(finding->series);
    g_ptr_array_unref(finding->contributors);
    g_clear_pointer(&finding->profile, profile_difference_free);
    g_clear_pointer(&finding->explanation, explanation_free);
    g_array_unref(finding->steps);
    g_free(finding);
}

GPtrArray *findings_new(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)finding_free);
}

bool finding_is_regression(const Finding *finding)
{
    return finding->kind <= FINDING_DRIFT;
}

bool finding_is_failure(const Finding *finding)
{
    return finding->kind <= FINDING_FAILED_CHECK;
}

bool finding_has_case(const Finding *finding, const char *pipeline, const char *model)
{
    FOR_EACH (const Change, row, finding->series)
        if (change_is_of(row, pipeline, model))
            return true;
    return false;
}

guint finding_count_cases(const Finding *finding)
{
    g_autoptr(GHashTable) cases = series_table_new(NULL);
    FOR_EACH (const Change, row, finding->series)
        if (!model_is_mean(row->model))
            series_table_put(cases, CASE_KEY(row), NULL);
    return g_hash_table_size(cases);
}

const Change *finding_lead(const Finding *finding)
{
    return finding->series->len ? finding->series->pdata[0] : NULL;
}

const Change *finding_judged_lead(const Finding *finding)
{
    const Change *lead = finding_lead(finding);
    FOR_EACH (const Change, row, finding->series)
        if (row->threshold != NAMES_ONLY && change_is_of(row, lead->pipeline, lead->model))
            return row;
    return lead;
}

const Change *finding_leading_mean(const Finding *finding)
{
    const Change *mean = NULL;
    FOR_EACH (const Change, row, finding->series) {
        if (!model_is_mean(row->model) && !(fabs(change_delta(row)) < row->threshold))
            return NULL;
        mean = !mean && model_is_mean(row->model) ? row : mean;
    }
    return mean;
}

/* Cost comes before memory and size, as in the table of metrics; then the larger share. */
static int worse_change_first(const Change *a, const Change *b)
{
    if (a->leads != b->leads)
        return a->leads ? -1 : 1;
    const Metric *metric_a = metric_find(a->metric);
    const Metric *metric_b = metric_find(b->metric);
    if (metric_a != metric_b)
        return metric_a < metric_b ? -1 : 1;
    double share_a = fabs(change_share(a));
    double share_b = fabs(change_share(b));
    return (share_a < share_b) - (share_a > share_b);
}

static int compare_changes(gconstpointer left, gconstpointer right)
{
    const Change *a = *(Change *const *)left;
    const Change *b = *(Change *const *)right;
    int by_naming = (b->threshold == NAMES_ONLY) - (a->threshold == NAMES_ONLY);
    int by_model = model_is_mean(a->model) - model_is_mean(b->model);
    return by_naming ? by_naming : by_model ? by_model : worse_change_first(a, b);
}

/* Whether time or memory changed so much that the instructions are beside the point. Python's
 * collector only pays for what a pass did. */
static bool dwarfs(const Change *row, const Change *first)
{
    return row->leads && g_str_has_suffix(first->metric, INSTRUCTIONS) &&
           metric_is_sampled(row->metric) && !row_is_apart(row->pass) &&
           fabs(change_share(row)) >= DWARFING * fabs(change_share(first));
}

void finding_sort_series(Finding *finding)
{
    g_ptr_array_sort(finding->series, compare_changes);
    const Change *first = finding_lead(finding);
    for (guint i = 1; first && i < finding->series->len; i++) {
        if (!dwarfs(finding->series->pdata[i], first))
            continue;
        g_ptr_array_insert(finding->series, 0, g_ptr_array_steal_index(finding->series, i));
        break;
    }
}

void finding_add_contributor(Finding *finding, const char *good, const char *bad,
                             const char *subject, double change)
{
    Contributor *contributor = g_new(Contributor, 1);
    *contributor = (Contributor){g_strdup(good), g_strdup(bad), g_strdup(subject), change};
    g_ptr_array_add(finding->contributors, contributor);
}

static int compare_findings(gconstpointer left, gconstpointer right)
{
    const Finding *a = *(Finding *const *)left;
    const Finding *b = *(Finding *const *)right;
    if (a->state != b->state)
        return (int)a->state - (int)b->state;
    if (a->kind != b->kind)
        return (int)a->kind - (int)b->kind;
    return finding_lead(a) && finding_lead(b) ? worse_change_first(finding_lead(a), finding_lead(b))
                                              : 0;
}

void findings_sort(GPtrArray *findings)
{
    g_ptr_array_sort(findings, compare_findings);
}

bool findings_any_open(const GPtrArray *findings)
{
    FOR_EACH (const Finding, finding, findings)
        if (finding->state == FINDING_OPEN)
            return true;
    return false;
}
