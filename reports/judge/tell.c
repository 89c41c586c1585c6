#include "reports/judge/tell.h"

#include "reports/judge/acceptance.h"
#include "reports/judge/books.h"
#include "reports/judge/conclude.h"
#include "reports/judge/group.h"
#include "reports/judge/mean.h"
#include "schema/base/each.h"
#include "schema/metric.h"
#include "schema/revision.h"

#include <math.h>

/* In thresholds: what is left has to move by this much before a finding's figures are renewed. */
#define RENEWED_FROM 0.25

static void telling_free(gpointer data)
{
    told_free(((Telling *)data)->told);
    g_free(data);
}

static const Change *lead_of(const Step *step)
{
    FOR_EACH (const Change, row, step->rows)
        if (g_str_equal(row->pass, step->pass))
            return row;
    return step->rows->pdata[0];
}

static void add_step(const Line *line, Told *told, const Step *step)
{
    const Track *track = step->track;
    const Change *lead = step_is_failure(step) ? NULL : lead_of(step);
    ToldStep own = {.pipeline = (char *)track->pipeline,
                    .model = (char *)track->model,
                    .machine = (char *)track->machine,
                    .series = step->series,
                    .aspect = step->aspect,
                    .good = (char *)branch_hash(line->branch, step->low),
                    .bad = (char *)branch_hash(line->branch, step->high),
                    .unfinished = step->is_unfinished && line->origin == ORIGIN_BRANCH,
                    .tries = step->tries,
                    .pass = step->pass,
                    .before = lead ? lead->before : NAN,
                    .after = lead ? lead->after : NAN,
                    .total = lead ? lead->total : NAN,
                    .size = step->size,
                    .margin = step->is_rough ? NAN : step->own_margin,
                    .threshold = step->threshold};
    if (step->is_remembered)
        own = *step->told;
    own.fixed_at = (char *)branch_hash(line->branch, line_outer(line, step->fixed, 1));
    own.fix_proven = step->fix_proven;
    told_add_step(told, &own);
}

static void add_failure_row(Finding *finding, const Step *step)
{
    Change row = {.pipeline = (char *)step->track->pipeline,
                  .model = (char *)step->track->model,
                  .machine = (char *)step->track->machine,
                  .pass = (char *)step->pass,
                  .metric = "",
                  .before = NAN,
                  .after = NAN,
                  .margin = NAN,
                  .total = NAN,
                  .leads = true};
    bool is_listed = false;
    FOR_EACH (const Change, other, finding->series)
        is_listed |= finding->kind == FINDING_FAILED_CHECK &&
                     change_is_of(other, row.pipeline, row.model) &&
                     g_strcmp0(other->machine, row.machine) == 0;
    if (*row.pipeline && !is_listed)
        g_ptr_array_add(finding->series, change_copy(&row));
}

/* The row that has most left, of those that are not listed yet; or 0. */
static guint next_largest(const Step *step, double below)
{
    guint best = 0;
    for (guint row = 1; row < step->width; row++)
        if (step->open[row] > 0 && step->open[row] < below &&
            (!best || step->open[row] > step->open[best]))
            best = row;
    return best;
}

/* What the pass would cost without it: as before the step, or else as at the last point. */
static double level_without(const Step *step, guint row, double left)
{
    FOR_EACH (const Change, old, step->rows)
        if (g_str_equal(old->pass, step->names->passes->pdata[row]))
            return old->before;
    for (guint i = step->track->points->len; i-- > 0;) {
        const Take *take = point_level(step->track->points->pdata[i], step->names);
        if (take)
            return fmax(take_mean(take, row) - left, 0);
    }
    return 0;
}

/* The total with what is left of the step, and the passes that hold most of that. */
static void add_rows_left(Finding *finding, const Step *step)
{
    Change row = *(const Change *)step->rows->pdata[0];
    row.after = row.before + metric_loss(row.metric, step->left);
    row.margin = step->margin > 0 ? step->margin : row.margin;
    Change *total = change_copy(&row);
    g_ptr_array_add(finding->series, total);
    double scale = books_scale(step, step->left);
    guint at = next_largest(step, INFINITY);
    bool has_lead = at && step->kind != FINDING_DRIFT &&
                    scale * step->open[at] >= MAX(LEADING_PART * step->left, step->threshold);
    total->leads = row.machine ? row.leads : !has_lead;
    for (guint listed = 0; at; at = next_largest(step, step->open[at]), listed++) {
        double left = scale * step->open[at];
        if (left < NEGLIGIBLE * step->threshold ||
            (listed >= LISTED_PASSES && left < step->threshold))
            break;
        row.pass = step->names->passes->pdata[at];
        row.before = level_without(step, at, left);
        row.after = row.before + left;
        row.margin = NAN;
        row.leads = has_lead && listed == 0;
        g_ptr_array_add(finding->series, change_copy(&row));
    }
}

static SeriesKey key_of(const char *pipeline, const char *model, const char *machine,
                        const char *metric, const char *pass)
{
    return (SeriesKey){pipeline, model, machine ? pass : NULL, metric, .machine = machine};
}

/* The rows of a finding for each case and metric. An imported series stands by itself. */
static GHashTable *index_rows(const Told *known)
{
    GHashTable *rows = series_table_of_lists();
    if (known)
        FOR_EACH (Change, row, known->finding->series)
            g_ptr_array_add(
                series_table_list(rows, key_of(row->pipeline, row->model, row->machine, row->metric,
                                               *row->metric ? row->pass : "")),
                row);
    return rows;
}

static GPtrArray *rows_told(GHashTable *index, const ToldStep *step)
{
    bool is_failure = finding_is_failure(step->told->finding);
    return series_table_list(index,
                             key_of(step->pipeline, step->model, step->machine,
                                    is_failure ? "" : step->aspect, is_failure ? "" : step->pass));
}

/* Each is taken only once. */
static void take_rows(Finding *finding, GPtrArray *rows)
{
    FOR_EACH (const Change, row, rows)
        g_ptr_array_add(finding->series, change_copy(row));
    g_ptr_array_set_size(rows, 0);
}

static bool still_hold(const GPtrArray *rows, const Step *step, double amount)
{
    FOR_EACH (const Change, row, rows)
        if (!*row->pass || row->machine)
            return fabs(metric_loss(row->metric, change_delta(row)) - amount) <=
                   (row->machine ? fmax(step->own_margin, step->threshold)
                                 : RENEWED_FROM * step->threshold);
    return false;
}

static void add_rows(Finding *finding, const Step *step, GHashTable *index)
{
    bool is_whole = step->left <= 0 || g_str_equal(step->aspect, GROWTH) ||
                    (step->kind != FINDING_DRIFT &&
                     fabs(step->left - step->size) < RENEWED_FROM * step->threshold &&
                     step->open[rows_find(step->names, step->pass)] > 0);
    GPtrArray *old = step->told ? rows_told(index, step->told) : NULL;
    if (old && is_whole && still_hold(old, step, step->size))
        take_rows(finding, old);
    else if (is_whole)
        FOR_EACH (const Change, row, step->rows)
            g_ptr_array_add(finding->series, change_copy(row));
    else
        add_rows_left(finding, step);
}

/* A case may have several steps inside one merge, and shows their sum. */
static void add_up_rows(Finding *finding)
{
    g_autoptr(GHashTable) first = series_table_new(NULL);
    for (guint i = 0; i < finding->series->len;) {
        Change *row = finding->series->pdata[i];
        SeriesKey key = {row->pipeline, row->model, row->pass, row->metric,
                         .machine = row->machine};
        Change *sum = series_table_get(first, key);
        if (!sum) {
            series_table_put(first, key, finding->series->pdata[i++]);
            continue;
        }
        sum->after += change_delta(row);
        sum->leads |= row->leads;
        g_ptr_array_remove_index(finding->series, i);
    }
}

/* A finding of means alone gets a case that shows it, or keeps the one that it had. */
static void add_example(const Group *group, Finding *finding)
{
    FOR_EACH (const Step, step, group->steps)
        if (step->track->kind == TRACK_MEAN && finding_count_cases(finding) == 0)
            mean_add_example(step, finding->series);
    if (group->known && finding_count_cases(finding) == 0 &&
        finding_leading_mean(group->known->finding))
        FOR_EACH (const Change, row, group->known->finding->series)
            if (!model_is_mean(row->model))
                g_ptr_array_add(finding->series, change_copy(row));
}

/* A regression shows what is left of it, and all that it was once nothing is. */
static void set_rows(const Line *line, const Group *group, Finding *finding, bool stands)
{
    g_autoptr(GHashTable) index = index_rows(group->known);
    FOR_EACH (const Step, step, group->steps) {
        if ((stands && step->left <= 0) || step->is_mixed)
            continue;
        guint listed = finding->series->len;
        if (step_is_failure(step))
            add_failure_row(finding, step);
        else if (step->kind == FINDING_DRIFT && !stands && step->told)
            take_rows(finding, rows_told(index, step->told));
        else
            add_rows(finding, step, index);
        /* The cases that prove the range go first. */
        for (guint i = listed; listed > 0 && step->high - step->low > group->high - group->low &&
                               i < finding->series->len;
             i++)
            ((Change *)finding->series->pdata[i])->leads = false;
    }
    FOR_EACH (const ToldStep, step, group->carried)
        if (!stands || (!step->fixed_at && line_is_configured(line, step)))
            take_rows(finding, rows_told(index, step));
    if (finding->series->len == 0 && group->known)
        FOR_EACH (const Change, row, group->known->finding->series)
            g_ptr_array_add(finding->series, change_copy(row));
    add_example(group, finding);
    if (g_hash_table_size(line->inner) > 0)
        add_up_rows(finding);
    finding_sort_series(finding);
}

/* It is fixed where its last case is. */
static void set_fix(Told *told)
{
    const ToldStep *fix = told->steps->pdata[0];
    FOR_EACH (const ToldStep, step, told->steps)
        if (step->fixed_at && (!fix->fixed_at || step->fixed > fix->fixed ||
                               (step->fixed == fix->fixed && step->fix_proven)))
            fix = step;
    told->finding->state = FINDING_FIXED;
    told->finding->fixed_at = g_strdup(fix->fixed_at);
    told->finding->fix_proven = fix->fix_proven;
}

/* Of the first case that fails each check. */
static char *name_checks(const Group *group)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    GString *text = g_string_new(NULL);
    FOR_EACH (const Step, step, group->steps)
        if (step->message && g_hash_table_add(seen, (gpointer)step->aspect))
            g_string_append_printf(text, "%s%s", text->len ? "; " : "", step->message);
    return g_string_free(text, text->len == 0);
}

static char *message_of(const Line *line, const Group *group)
{
    const Step *first = group->steps->len > 0 ? group->steps->pdata[0] : NULL;
    const char *old = group->known ? group->known->finding->message : NULL;
    char *checks = group->kind == FINDING_FAILED_CHECK ? name_checks(group) : NULL;
    if (checks)
        return checks;
    if (!first || first->told)
        return g_strdup(old || !first ? old : first->message);
    const char *inner = g_hash_table_lookup(line->adds, branch_hash(line->branch, first->high));
    if (inner && first->kind == FINDING_SLOWDOWN)
        return g_strdup_printf(
            "The commit " SHORT_HASH " slows it. A gain in another hides some of that.", inner);
    return g_strdup(first->message ? first->message : old);
}

static Finding *start_finding(const Line *line, const Group *group, const Finding *shown)
{
    const Finding *known = group->known ? group->known->finding : NULL;
    const Step *first = group->steps->len > 0 ? group->steps->pdata[0] : NULL;
    const Finding *range = shown ? shown : first ? NULL : known;
    Finding *finding = range ? finding_new(group->kind, range->good, range->bad)
                             : finding_new(group->kind, branch_hash(line->branch, group->low),
                                           branch_hash(line->branch, group->high));
    bool has_commit = group->kind != FINDING_DRIFT && group->kind != FINDING_UNSTABLE;
    finding->id = known ? known->id : 0;
    finding->origin = line->origin;
    finding->proven =
        has_commit &&
        (range ? range->proven
               : step_is_proven(line, &(Step){.low = group->low, .high = group->high}));
    finding->message = message_of(line, group);
    return finding;
}

/* NULL when there is nothing to say of it. */
static Told *conclude(const Line *line, const Group *group, const Finding *shown)
{
    const Told *known = group->known;
    guint configured = group->steps->len;
    guint standing = 0;
    FOR_EACH (const ToldStep, step, group->carried) {
        configured += line_is_configured(line, step);
        standing += line_is_configured(line, step) && !step->fixed_at;
    }
    bool has_lost_a_case =
        known && known->finding->state == FINDING_OPEN && configured < group->carried->len;
    if (known && group->steps->len == 0 && group->carried->len == known->steps->len &&
        !has_lost_a_case)
        return NULL;

    Told *told = told_new(start_finding(line, group, shown));
    Finding *finding = told->finding;
    told->decision = known ? known->decision : 0;
    FOR_EACH (const Step, step, group->steps) {
        add_step(line, told, step);
        standing += step->left > 0;
    }
    FOR_EACH (const ToldStep, step, group->carried)
        told_add_step(told, step);
    told_place(told, line->branch);
    FOR_EACH (const ToldStep, step, told->steps)
        finding->unfinished |= step->unfinished && g_strcmp0(step->good, finding->good) == 0 &&
                               g_str_equal(step->bad, finding->bad);
    bool is_regression = finding_is_regression(finding);
    set_rows(line, group, finding, is_regression && standing > 0);
    if (configured == 0) {
        finding->state = FINDING_WITHDRAWN;
        finding->reason =
            g_strdup(told->steps->len > 0              ? "its cases are no longer in the config"
                     : told->high == NOWHERE && !shown ? "its change has left the branch"
                                                       : "closer measuring does not bear it out");
    } else if (is_regression && standing == 0) {
        set_fix(told);
    }
    return told;
}

static bool is_news(const Told *told, const Told *known)
{
    return !known || known->finding->state != told->finding->state ||
           known->steps->len < told->steps->len ||
           g_strcmp0(known->finding->good, told->finding->good) != 0 ||
           !g_str_equal(known->finding->bad, told->finding->bad);
}

GPtrArray *tell(const Line *line, const GPtrArray *books, const Finding *shown)
{
    GPtrArray *tellings = g_ptr_array_new_with_free_func(telling_free);
    g_autoptr(GPtrArray) groups = groups_find(line, books);
    g_autoptr(GPtrArray) landed = g_ptr_array_new();
    FOR_EACH (Told, told, line->told)
        if (told->high != NOWHERE && told->decision && told->finding->origin != ORIGIN_COMPARISON)
            g_ptr_array_add(landed, told);
    Acceptances acceptances = {line->decisions, landed, &line->commits};
    FOR_EACH (const Group, group, groups) {
        const Told *known = group->known;
        g_autoptr(Told) told = conclude(line, group, shown);
        /* What was fixed stays so when its commits leave the branch. */
        if (!told ||
            (told->finding->state == FINDING_WITHDRAWN && known->finding->state == FINDING_FIXED))
            continue;
        /* A change that has come and gone has used its acceptance up all the same. */
        FindingState state = told->finding->state;
        if (state == FINDING_OPEN || (state == FINDING_FIXED && !known))
            acceptance_apply(&acceptances, told);
        if (state == FINDING_FIXED) {
            told->finding->state = state;
            g_clear_pointer(&told->finding->reason, g_free);
        }
        if (told->decision)
            g_ptr_array_add(landed, told);
        Telling telling = {told, known, is_news(told, known)};
        told = NULL;
        g_ptr_array_add(tellings, g_memdup2(&telling, sizeof telling));
    }
    return tellings;
}
