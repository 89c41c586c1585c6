#include "reports/judge/remainder.h"

#include "reports/judge/books.h"
#include "reports/judge/cost_steps.h"
#include "reports/judge/pair.h"
#include "schema/base/each.h"

#include <math.h>

/* In margins: what an alarm needs. */
#define ALARM_MARGINS 2

/* One metric of one case, up to its last point. */
typedef struct {
    const Line *line;
    Books *books;
    const Rows *rows;
    const GPtrArray *steps;
    GPtrArray *points;
    const Point *last;
    guint width;
} Account;

static Pair pair_between(const Account *account, const Point *low, const Point *high)
{
    return pair_of(account->line, account->books->track, account->rows, low, high);
}

static const Point *first_from(const Account *account, int position)
{
    FOR_EACH (const Point, point, account->points)
        if (point->position >= position)
            return point;
    return account->last;
}

static Pair pair_across(const Account *account, const Step *step)
{
    return pair_between(account, first_from(account, step->low), first_from(account, step->high));
}

/* Of the pair's change, less the steps within it. */
static double margin_of(const Account *account, const Pair *pair)
{
    double margin = MARGIN_ERRORS * pair_error(pair);
    FOR_EACH (const Step, step, account->steps) {
        if (step->low < pair->low->position)
            continue;
        Pair own = step->is_rough ? pair_across(account, step) : (Pair){0};
        margin =
            hypot(margin, step->is_rough ? MARGIN_ERRORS * pair_error(&own) : step->own_margin);
    }
    return margin;
}

/* A remainder changes a finding's state only once this job's repeats bear out `amount`. */
static bool confirm(const Account *account, const Pair *pair, double amount, double margins)
{
    int low = pair->low->position;
    int high = pair->high->position;
    bool has_enough =
        pair->is_own && pair->runs >= MIN(REPEATS_FOR_ALARM, pair->track->max_repeats);
    bool is_sure = has_enough && amount > margins * margin_of(account, pair);
    if (!is_sure && pair_may_repeat(pair))
        books_doubt(account->books, pair_next_round(pair), NULL);
    if (!is_sure || pair_is_built_alike(account->line, low, high))
        return is_sure;
    books_doubt(account->books, (Want){.kind = WANT_REBUILD, .low = low, .high = high}, NULL);
    return false;
}

/* Where single runs leave it open whether a gain has paid all, they are not enough. */
static void repeat_rough_steps(const Account *account, const Step *slowdown)
{
    FOR_EACH (const Step, step, account->steps) {
        bool bears_on_it = step == slowdown || (step->low >= slowdown->high && step->size < 0);
        Pair pair = step->is_rough && bears_on_it ? pair_across(account, step) : (Pair){0};
        if (pair.track && pair_may_repeat(&pair))
            books_doubt(account->books, pair_next_round(&pair), NULL);
    }
}

/* `rest` is what each row has moved since the slowdown, beyond the later steps and what they have
 * got back. A row counts with no more than the slowdown added there, either way. */
static void pay_by_small_steps(const Account *account, Step *slowdown, const Pair *pair,
                               const double *rest)
{
    g_autofree double *parts = g_new(double, account->width);
    double given = 0;
    for (guint row = 0; row < account->width; row++) {
        double open = fmax(slowdown->open[row], 0);
        given += parts[row] = CLAMP(-rest[row], -open, open);
    }
    if (given < slowdown->threshold / 2)
        return;
    if (slowdown->left - given >= books_forgiven(slowdown)) {
        slowdown->left -= given;
        for (guint row = 0; row < account->width; row++) {
            slowdown->open[row] -= parts[row];
            slowdown->released[row] += parts[row];
        }
    } else if (confirm(account, pair, given, 1)) {
        books_close(slowdown, account->last->position, false);
    }
}

/* The latest slowdown is paid first. */
static void pay_slowdowns(const Account *account)
{
    g_autofree double *later = g_new0(double, account->width);
    g_autofree double *rest = g_new(double, account->width);
    for (guint i = account->steps->len; i-- > 0;) {
        Step *step = account->steps->pdata[i];
        if (step->left > 0 && !step->is_remembered && step->high < account->last->position) {
            Pair pair = pair_between(account, first_from(account, step->high), account->last);
            pair_deltas(&pair, rest, account->width);
            for (guint row = 0; row < account->width; row++)
                rest[row] -= later[row];
            for (guint next = i + 1; next < account->steps->len; next++)
                step_rename_rows(account->steps->pdata[next], rest);
            if (step->is_touched)
                repeat_rough_steps(account, step);
            pay_by_small_steps(account, step, &pair, rest);
        }
        for (guint row = 0; row < account->width; row++)
            later[row] += step->delta[row] - step->released[row];
    }
}

/* A gain that paid no slowdown pays the drift before it, in its own rows. */
static void explain(const Account *account, const Point *baseline, const Step *step,
                    double *explained)
{
    g_autofree double *drifted = NULL;
    if (step->left < 0 && !step->is_remembered) {
        Pair pair = pair_between(account, baseline, first_from(account, step->low));
        pair_deltas(&pair, drifted = g_new(double, account->width), account->width);
    }
    double unspent = -step->left;
    for (guint row = 0; row < account->width; row++) {
        double paid = drifted ? MIN(drifted[row] - explained[row], -step->open[row]) : 0;
        paid = MAX(MIN(paid, unspent), 0);
        unspent -= paid;
        explained[row] += step->delta[row] + paid - step->released[row];
    }
}

/* The steps of its pipeline's mean within the pair, where the case has none of its own. Its part in
 * those has a finding too. */
static GPtrArray *find_shared(const Account *account, const Pair *pair)
{
    GPtrArray *shared = g_ptr_array_new();
    const Books *mean = account->books->mean;
    if (mean)
        FOR_EACH (Step, step, mean->steps) {
            bool counts = step->aspect == account->rows->metric && kind_moves_cost(step->kind) &&
                          step->low >= pair->low->position && step->high <= pair->high->position;
            FOR_EACH (const Step, own, account->steps)
                counts &= !step_overlaps(own, step->low, step->high);
            if (counts)
                g_ptr_array_add(shared, step);
        }
    return shared;
}

/* Yields whether it has asked for any. */
static bool ask_for_ends(const Account *account, const GPtrArray *steps)
{
    Books *books = account->books;
    guint doubts = books->doubts->len;
    FOR_EACH (const Step, step, steps) {
        const int ends[] = {step->low, step->high};
        for (guint i = 0; i < G_N_ELEMENTS(ends); i++)
            if (!track_has_tried(account->line, books->track, ends[i]))
                books_doubt(books, (Want){WANT_RESULT, .at = ends[i]}, NULL);
    }
    return books->doubts->len > doubts;
}

static Step *measure_drift(const Account *account, const Pair *pair, const GPtrArray *shared)
{
    Track *track = account->books->track;
    Step *drift = step_new(track, FINDING_DRIFT, account->rows->metric, pair->low->position,
                           pair->high->position);
    g_autofree double *explained = g_new0(double, account->width);
    FOR_EACH (const Step, step, account->steps)
        if (step->low >= drift->low && step->high <= drift->high)
            explain(account, pair->low, step, explained);
    step_set_names(drift, account->rows);
    FOR_EACH (const Step, step, shared) {
        if (!track_find(track, step->low) || !track_find(track, step->high))
            continue;
        Pair part = pair_across(account, step);
        pair_deltas(&part, drift->delta, drift->width);
        for (guint row = 0; row < drift->width; row++)
            explained[row] += drift->delta[row];
    }
    pair_deltas(pair, drift->delta, drift->width);
    for (guint row = 0; row < drift->width; row++) {
        drift->open[row] = drift->delta[row] -= explained[row];
        drift->size += drift->delta[row];
    }
    /* It is weighed against what the case would cost without it. */
    drift->left = drift->size;
    double total = take_mean(pair->after, 0) - drift->size;
    Pair reversed = *pair;
    reversed.before = pair->after;
    drift->threshold = pair_threshold(&reversed);
    Change row = {.pipeline = (char *)track->pipeline,
                  .model = (char *)track->model,
                  .pass = TOTAL,
                  .metric = (char *)drift->aspect,
                  .before = total,
                  .after = total + drift->size,
                  .margin = drift->own_margin = margin_of(account, pair),
                  .total = total,
                  .threshold = drift->threshold,
                  .leads = true};
    g_ptr_array_add(drift->rows, change_copy(&row));
    return drift;
}

static const ToldStep *find_open_drift(const Account *account)
{
    FOR_EACH (const ToldStep, told, account->books->track->told)
        if (told->told->finding->kind == FINDING_DRIFT && told->aspect == account->rows->metric &&
            told->told->finding->state == FINDING_OPEN && !told->told->is_foreign &&
            (!told->fixed_at || told->fixed == NOWHERE))
            return told;
    return NULL;
}

static void judge_drift(const Account *account)
{
    Books *books = account->books;
    const ToldStep *told = find_open_drift(account);
    Pair pair = pair_between(account, first_from(account, books->track->baseline), account->last);
    if (books->track->baseline == NOWHERE || (told && told->high > account->last->position))
        return;
    g_autoptr(GPtrArray) shared = find_shared(account, &pair);
    g_autoptr(Step) drift = measure_drift(account, &pair, shared);
    bool is_large = drift->size >= (told ? 1 : DRIFT_THRESHOLDS) * drift->threshold;
    books->may_drift |= is_large || told;
    if ((is_large || told) && ask_for_ends(account, shared))
        return;
    if (!told && !(is_large && confirm(account, &pair, drift->size, ALARM_MARGINS)))
        return;
    if (!is_large && pair.low != pair.high && !confirm(account, &pair, told->size - drift->size, 1))
        return;
    if (!is_large)
        books_close(drift, account->last->position, false);
    if (told)
        g_hash_table_add(books->answered, (gpointer)told);
    drift->told = told;
    g_ptr_array_add(books->steps, g_steal_pointer(&drift));
}

void remainder_enter(const Line *line, Books *books, const Rows *rows, const GPtrArray *steps)
{
    g_autoptr(GPtrArray) points = cost_points(books, rows);
    if (points->len == 0)
        return;
    Account account = {
        line, books, rows, steps, points, points->pdata[points->len - 1], rows->passes->len};
    Pair whole = pair_between(&account, points->pdata[0], account.last);
    if (pair_threshold(&whole) <= 0)
        return;
    pay_slowdowns(&account);
    judge_drift(&account);
}
