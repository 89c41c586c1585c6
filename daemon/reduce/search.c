#include "daemon/reduce/search.h"

static char *digest_of(GBytes *model)
{
    return g_compute_checksum_for_bytes(G_CHECKSUM_SHA256, model);
}

void search_start(Search *search, GBytes *original, ModelCost cost)
{
    search->best = g_bytes_ref(original);
    search->cost = cost;
    search->family = g_array_new(FALSE, FALSE, sizeof(ModelCost));
    g_array_append_val(search->family, cost);
    search->answers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_hash_table_insert(search->answers, digest_of(original), GINT_TO_POINTER(true));
}

void search_clear(Search *search)
{
    g_clear_pointer(&search->best, g_bytes_unref);
    g_clear_pointer(&search->family, g_array_unref);
    g_clear_pointer(&search->answers, g_hash_table_unref);
}

double search_seconds_left(const Search *search)
{
    double left = (double)(search->turn_ends - g_get_monotonic_time()) / G_USEC_PER_SEC;
    return CLAMP(left, 0, sides_seconds_left(search->sides));
}

bool search_offer(Search *search, GBytes *model)
{
    g_autofree char *digest = digest_of(model);
    gpointer answer;
    g_mutex_lock(&search->lock);
    bool is_known = g_hash_table_lookup_extended(search->answers, digest, NULL, &answer);
    g_mutex_unlock(&search->lock);
    if (is_known)
        return answer;

    ModelCost cost = {.size = (double)g_bytes_get_size(model)};
    bool shows = symptom_shows(search->symptom, search->sides, model, &cost);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&search->lock);
    g_hash_table_insert(search->answers, g_steal_pointer(&digest), GINT_TO_POINTER(shows));
    search->tries++;
    if (cost.total > 0)
        g_array_append_val(search->family, cost);
    bool is_better = shows && cost.size < search->cost.size;
    if (is_better) {
        g_bytes_unref(search->best);
        search->best = g_bytes_ref(model);
        search->cost = cost;
    }
    search->report(search, is_better);
    return shows;
}

/* One choice of parts, while it is tried. */
typedef struct {
    Search *search;
    bool *chosen;
    guint below; /* it left out parts from here up */
    GBytes *model;
    GThread *thread;
} Choice;

static gpointer try_choice(gpointer data)
{
    const Choice *choice = data;
    return GINT_TO_POINTER(choice->model && search_offer(choice->search, choice->model));
}

/* Takes `chosen`. */
static void start_choice(Choice *choice, Search *search, const Parts *parts, bool *chosen,
                         guint below)
{
    *choice = (Choice){search, chosen, below, .model = parts->write(parts, chosen)};
    choice->thread = g_thread_new("trial", try_choice, choice);
}

/* The first that shows the finding replaces `chosen`. Gives where to go on below. */
static guint end_choices(Choice *choices, guint count, const Parts *parts, bool *chosen)
{
    bool has_shown = false;
    guint below = 0;
    for (Choice *choice = choices; choice < choices + count; choice++) {
        bool shows = g_thread_join(choice->thread);
        if (!has_shown)
            below = choice->below;
        if (!has_shown && shows)
            memcpy(chosen, choice->chosen, parts->count);
        has_shown |= shows;
        g_free(choice->chosen);
        g_clear_pointer(&choice->model, g_bytes_unref);
    }
    return below;
}

/* From the end, since what comes late uses what comes early. */
static void sweep(Search *search, const Parts *parts, bool *chosen, guint step)
{
    guint cores = search->sides->cores;
    g_autofree Choice *choices = g_new(Choice, cores);
    for (guint below = parts->count; below > 0 && search_seconds_left(search) > 0;) {
        guint count = 0;
        while (count < cores && below > 0) {
            bool *fewer = g_memdup2(chosen, parts->count);
            for (guint dropped = 0; below > 0 && dropped < step; fewer[below] = false)
                dropped += fewer[--below];
            start_choice(&choices[count++], search, parts, fewer, below);
        }
        below = end_choices(choices, count, parts, chosen);
    }
}

static guint count_chosen(const Parts *parts, const bool *chosen)
{
    guint count = 0;
    for (guint i = 0; i < parts->count; i++)
        count += chosen[i];
    return count;
}

void search_halve(const Parts *parts, gpointer search)
{
    g_autofree bool *chosen = g_new(bool, parts->count + 1);
    memset(chosen, true, parts->count);
    if (parts->suspects) {
        Choice first;
        start_choice(&first, search, parts, g_memdup2(parts->suspects, parts->count), 0);
        end_choices(&first, 1, parts, chosen);
    }
    for (guint step = G_MAXINT; step > 1;) {
        step = (MIN(step, count_chosen(parts, chosen)) + 1) / 2;
        if (step > 0)
            sweep(search, parts, chosen, step);
    }
}
