#include "reports/judge/bisection.h"

enum {
    SPARE_BUILDS = 4,
    /* Past this many stretches in one range, the commits between them are most likely broken too.
     */
    MOST_UNUSABLE = 16,
};

guint bisection_allowance(guint length)
{
    return g_bit_storage(length - 1) + SPARE_BUILDS;
}

static guint count_marked(const guint8 *marks, guint length, RevisionMark mark)
{
    guint count = 0;
    for (guint i = 1; i <= length; i++)
        count += (marks[i] & mark) != 0;
    return count;
}

/* Halves the likely revisions. The last one is proven by building it and then its parent. */
static guint choose_likely(const guint8 *marks, guint length, guint likely)
{
    guint position = 0;
    for (guint wanted = MAX(likely / 2, 1); wanted > 0; wanted -= marks[position] & REVISION_LIKELY)
        position++;
    return MIN(position, length - 1);
}

/* Breakage comes in runs, so the gaps at the two ends are halved before any inner one. */
static guint step_around(const guint8 *marks, guint length)
{
    guint best = 0;
    guint best_score = 0;
    guint start = 0;
    for (guint end = 1; end <= length; end++) {
        if (end < length && !(marks[end] & REVISION_UNUSABLE))
            continue;
        guint score = end - start + (start == 0 || end == length ? length : 0);
        if (end - start > 1 && score > best_score) {
            best_score = score;
            best = (start + end) / 2;
        }
        start = end;
    }
    return best;
}

guint bisection_choose(const guint8 *marks, guint length, guint allowance)
{
    if (length < 2)
        return 0;
    guint unusable = 0;
    for (guint i = 1; i < length; i++)
        unusable += (marks[i] & ~marks[i - 1] & REVISION_UNUSABLE) != 0;
    if (unusable > 0)
        return unusable < MOST_UNUSABLE ? step_around(marks, length) : 0;
    guint likely = count_marked(marks, length, REVISION_LIKELY);
    guint widest = allowance > 0 ? 1U << MIN(allowance - 1, 31) : 0;
    if (likely == 0 || widest < (length + 1) / 2)
        return length / 2;
    guint position = choose_likely(marks, length, likely);
    return CLAMP(position, length - MIN(widest, length), widest);
}
