#include "reports/judge/derive.h"

#include "reports/judge/books.h"
#include "reports/judge/cost_steps.h"
#include "reports/judge/failure_steps.h"
#include "reports/judge/ration.h"
#include "reports/judge/remainder.h"
#include "reports/judge/witnesses.h"
#include "schema/base/each.h"

/* An output that went empty is no level to compare with, unless that was accepted. */
static bool counts_empty(const Line *line, const Books *books)
{
    FOR_EACH (const Step, step, books->steps)
        if (g_str_equal(step->aspect, OUTPUT_CHECK) && step->left > 0 &&
            !(step->told && step->told->told->finding->state == FINDING_ACCEPTED))
            return false;
    for (guint i = books->track->points->len; i-- > 0;) {
        const Point *point = books->track->points->pdata[i];
        if (point->takes->len > 0 && (line->head == NOWHERE || point->position <= line->head))
            return point->is_empty;
    }
    return false;
}

static Books *find_steps(const Line *line, Track *track, const Books *builds)
{
    Books *books = books_new(line, track);
    g_array_append_vals(books->blind, builds->blind->data, builds->blind->len);
    failure_steps_find(line, books);
    books->counts_empty = counts_empty(line, books);
    cost_steps_find(line, books);
    return books;
}

/* The hash at which each regression ends, with the one at which it starts. */
static GHashTable *find_culprits(const Line *line, const GPtrArray *all)
{
    GHashTable *culprits = g_hash_table_new(g_str_hash, g_str_equal);
    FOR_EACH (const Told, told, line->told)
        if (told->finding->kind <= FINDING_SLOWDOWN && told->finding->state != FINDING_WITHDRAWN)
            g_hash_table_insert(culprits, told->finding->bad, told->finding->good);
    FOR_EACH (const Books, books, all)
        FOR_EACH (const Step, step, books->steps)
            if (step->kind <= FINDING_SLOWDOWN && !step->is_silent && !step->told)
                g_hash_table_insert(culprits, (gpointer)branch_hash(line->branch, step->high),
                                    (gpointer)branch_hash(line->branch, step->low));
    return culprits;
}

static bool reverts_a_culprit(const Line *line, const Step *step, GHashTable *culprits)
{
    const Patch *own = line_patch(line, step->low, step->high);
    GHashTableIter each;
    gpointer bad;
    gpointer good;
    for (g_hash_table_iter_init(&each, culprits);
         own && g_hash_table_iter_next(&each, &bad, &good);) {
        int at = branch_position(line->branch, bad);
        const Patch *culprit = good && at != NOWHERE && at <= step->low
                                   ? line->commits.patch(line->commits.data, good, bad)
                                   : NULL;
        if (patch_takes_back(own, culprit) && patch_takes_back(culprit, own))
            return true;
    }
    return false;
}

static void mark_reverts(const Line *line, const GPtrArray *all, GHashTable *culprits)
{
    g_autoptr(GHashTable) asked = g_hash_table_new(NULL, NULL);
    FOR_EACH (const Books, books, all) {
        FOR_EACH (Step, step, books->steps) {
            if (step->kind != FINDING_SLOWDOWN || step->told || !step->is_final)
                continue;
            gpointer end = (gpointer)branch_hash(line->branch, step->high);
            const Step *other = g_hash_table_lookup(asked, end);
            step->reverts_culprit = other && other->low == step->low
                                        ? other->reverts_culprit
                                        : reverts_a_culprit(line, step, culprits);
            g_hash_table_insert(asked, end, step);
        }
    }
}

static bool are_steps_known(const Books *books)
{
    FOR_EACH (const Step, step, books->steps)
        if (!step->is_final)
            return false;
    return books->doubts->len == 0;
}

/* The remainder is whatever no step explains, so it waits until the steps are known. */
static void balance(const Line *line, Books *books, GHashTable *culprits)
{
    bool are_known = books->track->kind != TRACK_SAMPLE && are_steps_known(books) &&
                     (!books->mean || books->mean->trouble || are_steps_known(books->mean));
    Setting setting = {line, books->steps, culprits};
    FOR_EACH (const Rows, rows, books->track->rows) {
        g_autoptr(GPtrArray) steps = g_ptr_array_new();
        FOR_EACH (Step, step, books->steps)
            if (step->aspect == rows->metric && kind_moves_cost(step->kind))
                g_ptr_array_add(steps, step);
        steps_sort(steps);
        books_balance(&setting, steps);
        if (are_known)
            remainder_enter(line, books, rows, steps);
    }
}

GPtrArray *derive(const Line *line)
{
    GPtrArray *all = g_ptr_array_new_with_free_func((GDestroyNotify)books_free);
    Books *builds = books_new(line, line->builds);
    failure_steps_find(line, builds);
    FOR_EACH (const Step, step, builds->steps)
        if (step->low == NOWHERE && step->left > 0 && !builds->trouble && builds->doubts->len == 0)
            builds->trouble =
                g_strdup_printf("cannot build %.10s, and no earlier revision is known to build: %s",
                                branch_hash(line->branch, step->high), step->message);
    g_ptr_array_add(all, builds);
    FOR_EACH (Track, track, line->tracks)
        g_ptr_array_add(all, find_steps(line, track, builds));
    FOR_EACH (Track, mean, line->means) {
        if (mean->points->len == 0)
            continue;
        Books *own = find_steps(line, mean, builds);
        FOR_EACH (Books, books, all)
            books->mean = books->track->mean == mean ? own : books->mean;
        g_ptr_array_add(all, own);
    }
    witnesses_settle(all);
    ration_stalls(all);
    g_autoptr(GHashTable) culprits = find_culprits(line, all);
    mark_reverts(line, all, culprits);
    FOR_EACH (Books, books, all)
        cost_steps_remember(line, books);
    FOR_EACH (Books, books, all)
        balance(line, books, culprits);
    return all;
}
