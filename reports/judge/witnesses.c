#include "reports/judge/witnesses.h"

#include "schema/base/each.h"

/* A case's guess needs witnesses in its pass, and a mean's in its pipeline. */
static char *name_of(const Step *step, TrackKind asker)
{
    return g_strdup_printf("%d %d %d %s %d %s", step->low, step->high, step->kind, step->aspect,
                           asker == TRACK_CASE,
                           asker == TRACK_CASE ? step->pass : step->track->pipeline);
}

static void add_witness(GHashTable *witnesses, char *name)
{
    const guint *count = g_hash_table_lookup(witnesses, name);
    g_hash_table_insert(witnesses, name,
                        g_memdup2(&(guint){count ? *count + 1 : 1}, sizeof(guint)));
}

static GHashTable *count_witnesses(const GPtrArray *all)
{
    GHashTable *witnesses = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    FOR_EACH (const Books, books, all) {
        FOR_EACH (const Step, step, books->steps) {
            if (step->is_rough)
                continue;
            add_witness(witnesses, name_of(step, TRACK_MEAN));
            if (books->track->kind == TRACK_CASE)
                add_witness(witnesses, name_of(step, TRACK_CASE));
        }
    }
    return witnesses;
}

static bool is_borne_out(const Step *guess, GHashTable *witnesses)
{
    g_autofree char *name = name_of(guess, guess->track->kind);
    const guint *count = g_hash_table_lookup(witnesses, name);
    return count && (*count >= FEW_CASES || guess->track->kind != TRACK_CASE);
}

/* Whether the mean has, or seems to have, a step that shares a commit with the want's range. */
static bool moves_within(const Books *mean, const Want *want)
{
    FOR_EACH (const Step, step, mean->steps)
        if (kind_moves_cost(step->kind) && step_overlaps(step, want->low, want->high))
            return true;
    FOR_EACH_VALUE (const Doubt, doubt, mean->doubts)
        if (doubt->guess && step_overlaps(doubt->guess, want->low, want->high))
            return true;
    return false;
}

void witnesses_settle(const GPtrArray *all)
{
    g_autoptr(GHashTable) witnesses = NULL;
    FOR_EACH (Books, books, all) {
        for (guint i = books->doubts->len; i-- > 0;) {
            Doubt *doubt = &g_array_index(books->doubts, Doubt, i);
            bool is_ripe = doubt->guess && doubt->guess->is_rough && doubt->guess->is_final;
            if (is_ripe && !witnesses)
                witnesses = count_witnesses(all);
            if (is_ripe && is_borne_out(doubt->guess, witnesses)) {
                g_ptr_array_add(books->steps, g_steal_pointer(&doubt->guess));
                g_array_remove_index(books->doubts, i);
            } else if (doubt->is_faint && books->mean && moves_within(books->mean, &doubt->want)) {
                g_array_remove_index(books->doubts, i);
            }
        }
    }
}
