#include "reports/judge/books.h"

#include "schema/base/each.h"
#include "schema/metric.h"

#include <math.h>

typedef struct {
    Step *slowdown;
    double amount;
    bool is_by_lines;
} Payment;

/* Which slowdown a gain pays first. It stays a guess below CLAIM_LINES. */
typedef enum {
    CLAIM_ROWS,
    CLAIM_OPEN, /* people wait for it */
    CLAIM_SIZE, /* it gives back about what is left */
    CLAIM_EXACT_SIZE,
    CLAIM_COMPANY, /* it has fixed the same slowdown elsewhere */
    CLAIM_LINES,   /* it takes back some of them */
    CLAIM_ALL_LINES,
    CLAIM_SUBJECT, /* it says that it reverts it */
    CLAIM_TOLD,
} Claim;

static double sum_of(const Step *step, const double *rows, double sign)
{
    double sum = 0;
    for (guint row = 0; row < step->width; row++)
        sum += MAX(sign * rows[row], 0);
    return sum;
}

double books_scale(const Step *slowdown, double amount)
{
    double open = sum_of(slowdown, slowdown->open, 1);
    return open > 0 ? amount / open : 0;
}

double books_forgiven(const Step *slowdown)
{
    double unsteadiness =
        metric_find(slowdown->aspect)->is_steady || slowdown->track->machine ? 0 : TOLERANCE - 1;
    return fmax(slowdown->threshold, fmax(slowdown->margin, unsteadiness * slowdown->size));
}

void books_close(Step *slowdown, int position, bool is_proven)
{
    double scale = books_scale(slowdown, slowdown->left);
    for (guint row = 0; row < slowdown->width; row++)
        slowdown->released[row] += scale * MAX(slowdown->open[row], 0);
    slowdown->left = 0;
    slowdown->fixed = position;
    slowdown->fix_proven = is_proven;
}

static const Patch *patch_of(const Setting *setting, const Step *step)
{
    return line_patch(setting->line, step->low, step->high);
}

static bool is_accepted(const Step *step)
{
    return step->told && step->told->told->finding->state == FINDING_ACCEPTED;
}

static void note_touch(Step *earlier, const Step *later, bool is_by_lines)
{
    earlier->is_touched |= !later->is_remembered;
    earlier->is_linked |= !later->is_remembered && is_by_lines;
}

/* The failed check that began with the gain, or NULL. */
static const Step *failure_beside(const Setting *setting, const Step *gain)
{
    if (setting->others)
        FOR_EACH (const Step, failure, setting->others)
            if (failure->kind == FINDING_FAILED_CHECK && !failure->is_end &&
                failure->low != NOWHERE && step_overlaps(gain, failure->low, failure->high))
                return failure;
    return NULL;
}

static bool restores_output(const Setting *setting, const Step *rise, const Step *gain)
{
    const Step *failure = failure_beside(setting, gain);
    const Point *before = track_find(gain->track, gain->low);
    const Point *after = track_find(rise->track, rise->high);
    return (failure && rise->low < failure->fixed && failure->fixed <= rise->high) ||
           (gain->changes_output && rise->changes_output && before && after && before->output &&
            before->output == after->output);
}

/* What a gain paid by taking back a culprit's lines comes back only if that very fix is reverted.
 */
static void take_back_payments(const Setting *setting, Step *rise, Step *gain)
{
    const Patch *patch = patch_of(setting, rise);
    FOR_EACH_VALUE (Payment, payment, gain->payments) {
        Step *slowdown = payment->slowdown;
        double amount = MIN(payment->amount, rise->left);
        if (amount < rise->threshold || slowdown->high <= setting->line->floor ||
            (payment->is_by_lines && !patch_takes_back(patch, patch_of(setting, gain))))
            continue;
        double scale = books_scale(rise, amount);
        for (guint row = 0; row < rise->width; row++) {
            double part = scale * MAX(rise->open[row], 0);
            slowdown->open[row] = (slowdown->left > 0 ? slowdown->open[row] : 0) + part;
            rise->open[row] -= part;
        }
        payment->amount -= amount;
        rise->left -= amount;
        slowdown->left += amount;
        slowdown->fixed = NOWHERE;
        note_touch(slowdown, rise, true);
    }
}

/* Takes from each row what the one has risen and the other fallen there. Yields the sum. */
static double offset_rows(Step *risen, Step *fallen)
{
    double sum = 0;
    for (guint row = 0; row < risen->width; row++) {
        double part = MAX(MIN(risen->open[row], -fallen->open[row]), 0);
        risen->open[row] -= part;
        fallen->open[row] += part;
        sum += part;
    }
    return sum;
}

/* Giving up a gain is no slowdown if that came with a regression, or with another output. */
static void undo_gain(const Setting *setting, Step *rise, Step *gain)
{
    const char *hash = branch_hash(setting->line->branch, gain->high);
    bool is_culprit = setting->culprits && g_hash_table_contains(setting->culprits, hash);
    bool is_suspect = is_culprit || gain->kind == FINDING_CHANGED_OUTPUT;
    if (!is_suspect && gain->payments->len == 0)
        return;
    bool restores = restores_output(setting, rise, gain);
    if (!restores && !patch_touches(patch_of(setting, rise), patch_of(setting, gain)))
        return;
    note_touch(gain, rise, true);
    take_back_payments(setting, rise, gain);
    if (restores || is_culprit || (is_suspect && rise->changes_output)) {
        double given = fmin(offset_rows(rise, gain), -gain->left);
        rise->left -= given;
        gain->left += given;
    }
}

/* In another case of its finding, or in another series of its case. */
static bool is_fixed_elsewhere(const Setting *setting, const Step *slowdown, int position)
{
    if (slowdown->told)
        FOR_EACH (const ToldStep, other, slowdown->told->told->steps)
            if (other->fixed == position)
                return true;
    if (setting->others)
        FOR_EACH (const Step, other, setting->others)
            if (other->kind == slowdown->kind && other->high == slowdown->high &&
                other->fixed == position)
                return true;
    return false;
}

static Claim claim_of(const Setting *setting, const Step *slowdown, const Step *gain)
{
    const Patch *later = patch_of(setting, gain);
    const Patch *earlier = patch_of(setting, slowdown);
    if (slowdown->told && slowdown->told->fixed == gain->high)
        return CLAIM_TOLD;
    if (patch_says_revert(later, earlier))
        return CLAIM_SUBJECT;
    if (patch_touches(later, earlier))
        return patch_takes_back(later, earlier) ? CLAIM_ALL_LINES : CLAIM_LINES;
    double off = fabs(slowdown->left + gain->size);
    if (off < books_forgiven(slowdown))
        return is_fixed_elsewhere(setting, slowdown, gain->high) ? CLAIM_COMPANY
               : off < NEGLIGIBLE * slowdown->threshold          ? CLAIM_EXACT_SIZE
                                                                 : CLAIM_SIZE;
    return is_accepted(slowdown) ? CLAIM_ROWS : CLAIM_OPEN;
}

/* A slowdown that takes back all the lines of an earlier one owes the rest by itself. */
static void pay(const Setting *setting, Step *gain, Step *slowdown, Claim claim)
{
    const Patch *later = claim >= CLAIM_LINES ? patch_of(setting, gain) : NULL;
    const Patch *earlier = later ? patch_of(setting, slowdown) : NULL;
    bool is_by_lines = patch_touches(later, earlier);
    bool replaces = gain->kind == FINDING_SLOWDOWN && patch_takes_back(later, earlier);
    double taken = offset_rows(slowdown, gain);
    double paid = MAX(MIN(taken, MIN(replaces ? taken : -gain->left, slowdown->left)), 0);
    double risen = sum_of(gain, gain->open, 1);
    for (guint row = 0; row < gain->width && risen > 0; row++)
        slowdown->open[row] += (taken - paid) * MAX(gain->open[row], 0) / risen;
    if (paid <= 0)
        return;
    gain->left += paid;
    slowdown->left -= paid;
    if (paid < slowdown->threshold / 2)
        return;
    slowdown->margin = hypot(slowdown->margin, gain->margin);
    g_array_append_vals(gain->payments, &(Payment){slowdown, paid, is_by_lines}, 1);
    note_touch(slowdown, gain, is_by_lines);
    if (slowdown->left < books_forgiven(slowdown))
        books_close(slowdown, gain->high, step_is_proven(setting->line, gain));
}

static bool share_a_row(const Step *slowdown, const Step *gain)
{
    double shared = 0;
    for (guint row = 0; row < gain->width; row++)
        shared += MAX(MIN(slowdown->open[row], -gain->open[row]), 0);
    return shared >= NEGLIGIBLE * slowdown->threshold;
}

/* A gain that comes with a failed check pays nothing while that stands. */
static void pay_slowdowns(const Setting *setting, const GPtrArray *steps, guint at)
{
    Step *gain = steps->pdata[at];
    const Step *failure = failure_beside(setting, gain);
    if (failure && failure->left > 0 && !is_accepted(failure))
        return;
    g_autofree int *claims = g_new(int, at + 1);
    for (guint i = 0; i < at; i++) {
        const Step *slowdown = steps->pdata[i];
        bool is_owed = slowdown->left > 0 && slowdown->high <= gain->low;
        claims[i] =
            is_owed && share_a_row(slowdown, gain) ? (int)claim_of(setting, slowdown, gain) : -1;
    }
    for (int claim = CLAIM_TOLD; claim >= CLAIM_ROWS; claim--)
        for (guint i = at; i-- > 0;)
            if (claims[i] == claim)
                pay(setting, gain, steps->pdata[i], claim);
}

/* What people were told is fixed stays so, until its fix is undone. */
static void close_as_told(const GPtrArray *steps, guint count, int position)
{
    for (guint i = 0; i < count; i++) {
        Step *step = steps->pdata[i];
        const ToldStep *told = step->told;
        if (!told || told->fixed == NOWHERE || told->fixed > position || step->is_closed_as_told)
            continue;
        books_close(step, told->fixed, told->fix_proven);
        step->is_closed_as_told = true;
    }
}

/* A culprit that lands again is a new one, whatever it undoes. */
static bool lands_again(const Setting *setting, const GPtrArray *steps, guint at)
{
    for (guint i = 0; i < at; i++) {
        const Step *earlier = steps->pdata[i];
        if (earlier->kind == FINDING_SLOWDOWN &&
            patches_are_alike(patch_of(setting, steps->pdata[at]), patch_of(setting, earlier)))
            return true;
    }
    return false;
}

static void enter(const Setting *setting, const GPtrArray *steps, guint at)
{
    Step *step = steps->pdata[at];
    bool is_rise = step->size > 0;
    bool was_restored = step->told && step->told->told->finding->kind == FINDING_RESTORED;
    memcpy(step->open, step->delta, step->width * sizeof *step->open);
    step->left = step->size;
    step->margin = isnan(step->margin) ? 0 : step->margin;
    step->own_margin = step->margin;
    step->payments = g_array_new(FALSE, FALSE, sizeof(Payment));
    for (guint i = 0; i <= at; i++)
        step_rename_rows(step, ((Step *)steps->pdata[i])->open);
    if (step->kind == FINDING_IMPROVEMENT &&
        (failure_beside(setting, step) ||
         (step->changes_output && step->aspect != g_intern_static_string(OUTPUT_SIZE) &&
          !g_str_has_prefix(step->aspect, RUN_PREFIX))))
        step->kind = FINDING_CHANGED_OUTPUT;
    if (!step->is_final)
        return;
    bool may_undo = is_rise && !lands_again(setting, steps, at);
    for (guint i = at; may_undo && i-- > 0;)
        if (((Step *)steps->pdata[i])->size < 0)
            undo_gain(setting, step, steps->pdata[i]);
    if (is_rise &&
        (was_restored || (may_undo && step->reverts_culprit && step->left > 0) ||
         (step->left < step->size - step->threshold / 2 && step->left < books_forgiven(step)))) {
        step->kind = FINDING_RESTORED;
        step->left = MIN(step->left, 0);
    }
    pay_slowdowns(setting, steps, at);
}

void books_balance(const Setting *setting, const GPtrArray *steps)
{
    for (guint at = 0; at < steps->len; at++) {
        close_as_told(steps, at, ((Step *)steps->pdata[at])->low);
        enter(setting, steps, at);
    }
    close_as_told(steps, steps->len, G_MAXINT);
}
