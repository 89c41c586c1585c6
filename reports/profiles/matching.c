#include "reports/profiles/matching.h"

#include "schema/base/each.h"

#include <math.h>

enum {
    MOST_RENAMED = 300 /* the dearest of each side that are tried against each other */
};

/* The part of a function's cost that has to have moved for it to count as dissolved. A call and its
 * saving of registers make up the rest. */
#define MOSTLY 0.6

/* Two functions that are related on one side. */
typedef struct {
    Match *outer;
    Match *inner;
    double cost;    /* of the inner one, there */
    bool is_direct; /* with no other function between them */
} Edge;

static guint edge_hash(gconstpointer key)
{
    const Edge *edge = key;
    return g_direct_hash(edge->outer) * 31 + g_direct_hash(edge->inner);
}

static gboolean edge_equal(gconstpointer left, gconstpointer right)
{
    const Edge *a = left;
    const Edge *b = right;
    return a->outer == b->outer && a->inner == b->inner;
}

static GHashTable *edges_new(void)
{
    return g_hash_table_new_full(edge_hash, edge_equal, g_free, NULL);
}

static Edge *edge_between(GHashTable *edges, Match *outer, Match *inner)
{
    Edge wanted = {outer, .inner = inner};
    Edge *edge = g_hash_table_lookup(edges, &wanted);
    if (!edge)
        g_hash_table_add(edges, edge = g_memdup2(&wanted, sizeof wanted));
    return edge;
}

Match *matching_at(const Matching *matching, int side, guint frame)
{
    guint function = profile_frame(matching->profiles[side], frame)->function;
    return frame > 0 ? matching->of_function[side][function] : NULL;
}

static const ProfileFunction *latest(const Match *match)
{
    return match->functions[match->functions[AFTER] ? AFTER : BEFORE];
}

const char *match_name(const Match *match)
{
    return latest(match)->name;
}

static double match_after(const Match *match)
{
    return match->functions[AFTER] ? match->functions[AFTER]->cost : 0;
}

double match_gain(const Match *match)
{
    return match_after(match) - match->before;
}

static void match_by_name(Matching *matching, int side, GHashTable *by_name)
{
    const GPtrArray *functions = matching->profiles[side]->functions;
    matching->of_function[side] = g_new(Match *, functions->len);
    for (guint i = 0; i < functions->len; i++) {
        const ProfileFunction *function = functions->pdata[i];
        Match *match = g_hash_table_lookup(by_name, function->name);
        if (!match) {
            g_ptr_array_add(matching->matches, match = g_new0(Match, 1));
            g_hash_table_insert(by_name, function->name, match);
        }
        match->functions[side] = function;
        match->before += side == BEFORE ? function->cost : 0;
        matching->of_function[side][i] = match;
    }
}

static guint *payers_of(const Profile *profile)
{
    guint *payers = g_new0(guint, profile->frames->len);
    for (guint i = 1; i < profile->frames->len; i++) {
        guint above = payers[profile_frame(profile, i)->parent];
        bool is_paid_for = profile_function_of(profile, i)->is_library && above > 0 &&
                           !profile_function_of(profile, above)->is_library;
        payers[i] = is_paid_for ? above : i;
    }
    return payers;
}

/* The paying frame that called this one; 0 for none. */
static guint caller_of(const Matching *matching, int side, guint frame)
{
    return matching->payers[side][profile_frame(matching->profiles[side], frame)->parent];
}

/* An Edge for each caller and callee. */
static GHashTable *find_calls(const Matching *matching, int side)
{
    GHashTable *calls = edges_new();
    for (guint i = 1; i < matching->profiles[side]->frames->len; i++) {
        guint payer = matching->payers[side][i];
        edge_between(calls, matching_at(matching, side, caller_of(matching, side, payer)),
                     matching_at(matching, side, payer))
            ->cost += profile_frame(matching->profiles[side], i)->own;
    }
    return calls;
}

static int dearest_edge_first(gconstpointer left, gconstpointer right)
{
    const Edge *a = left;
    const Edge *b = right;
    if (a->cost != b->cost)
        return a->cost < b->cost ? 1 : -1;
    int by_inner = strcmp(match_name(a->inner), match_name(b->inner));
    return by_inner ? by_inner
                    : g_strcmp0(a->outer ? match_name(a->outer) : NULL,
                                b->outer ? match_name(b->outer) : NULL);
}

static void find_callers(const Matching *matching, int side)
{
    g_autoptr(GHashTable) calls = find_calls(matching, side);
    g_autoptr(GList) sorted = g_list_sort(g_hash_table_get_keys(calls), dearest_edge_first);
    for (GList *at = g_list_last(sorted); at; at = at->prev)
        ((Edge *)at->data)->inner->callers[side] = ((Edge *)at->data)->outer;
}

static int dearest_first(gconstpointer left, gconstpointer right)
{
    double a = latest(*(Match *const *)left)->cost;
    double b = latest(*(Match *const *)right)->cost;
    return (a < b) - (a > b);
}

static GPtrArray *only_on(const Matching *matching, int side)
{
    GPtrArray *found = g_ptr_array_new();
    FOR_EACH (Match, match, matching->matches)
        if (match->functions[side] && !match->functions[!side] && !match->is_dissolved &&
            match->functions[side]->cost > 0)
            g_ptr_array_add(found, match);
    g_ptr_array_sort(found, dearest_first);
    g_ptr_array_set_size(found, (int)MIN(found->len, MOST_RENAMED));
    return found;
}

/* What a vanished and a new function have to share to be one. */
typedef struct {
    bool calls;
    bool caller;
    double cost; /* the most that the logarithms may differ by */
} Likeness;

static const Likeness UNCHANGED = {.calls = true, .cost = 0.01};
static const Likeness BARELY_CHANGED = {.caller = true, .cost = 0.1};
static const Likeness REWRITTEN = {.calls = true, .caller = true, .cost = INFINITY};

static Match *find_successor(const Match *gone, const GPtrArray *fresh, Likeness likeness)
{
    const ProfileFunction *old = gone->functions[BEFORE];
    Match *nearest = NULL;
    FOR_EACH (Match, match, fresh) {
        const ProfileFunction *candidate = match->functions[AFTER];
        double distance = fabs(log(candidate->cost / old->cost));
        if (match->functions[BEFORE] || distance >= likeness.cost ||
            (likeness.calls && candidate->calls != old->calls) ||
            (likeness.caller && match->callers[AFTER] != gone->callers[BEFORE]))
            continue;
        nearest = match;
        likeness.cost = distance;
    }
    return nearest;
}

static void merge(Matching *matching, Match *gone, Match *successor)
{
    successor->functions[BEFORE] = gone->functions[BEFORE];
    successor->callers[BEFORE] = gone->callers[BEFORE];
    successor->before += gone->before;
    for (guint i = 0; i < matching->profiles[BEFORE]->functions->len; i++)
        if (matching->of_function[BEFORE][i] == gone)
            matching->of_function[BEFORE][i] = successor;
    FOR_EACH (Match, match, matching->matches)
        if (match->callers[BEFORE] == gone)
            match->callers[BEFORE] = successor;
    g_ptr_array_remove(matching->matches, gone);
}

/* Each pair that is found may give others the same caller. */
static void match_renamed(Matching *matching, Likeness likeness)
{
    for (bool has_found = true; has_found;) {
        has_found = false;
        g_autoptr(GPtrArray) vanished = only_on(matching, BEFORE);
        g_autoptr(GPtrArray) fresh = only_on(matching, AFTER);
        FOR_EACH (Match, gone, vanished) {
            Match *successor = find_successor(gone, fresh, likeness);
            if (successor)
                merge(matching, gone, successor);
            has_found |= successor != NULL;
        }
    }
}

/* For each call that only this side makes, an Edge from the nearest caller that both sides have. */
static GHashTable *find_lone_calls(const Matching *matching, int side)
{
    g_autoptr(GHashTable) others = find_calls(matching, !side);
    GHashTable *lone = edges_new();
    for (guint i = 1; i < matching->profiles[side]->frames->len; i++) {
        guint payer = matching->payers[side][i];
        guint host = caller_of(matching, side, payer);
        while (host > 0 && !matching_at(matching, side, host)->functions[!side])
            host = caller_of(matching, side, host);
        Edge call = {matching_at(matching, side, host),
                     .inner = matching_at(matching, side, payer)};
        if (host == 0 || g_hash_table_contains(others, &call))
            continue;
        Edge *edge = edge_between(lone, call.outer, call.inner);
        edge->cost += profile_frame(matching->profiles[side], i)->own;
        edge->is_direct |= host == caller_of(matching, side, payer);
    }
    return lone;
}

static bool is_on_both_sides(const Match *match)
{
    return match->functions[BEFORE] && match->functions[AFTER];
}

/* A function that came or went explains more than one that merely changed its callers. */
static int likeliest_move_first(gconstpointer left, gconstpointer right)
{
    const Edge *a = left;
    const Edge *b = right;
    if (is_on_both_sides(a->inner) != is_on_both_sides(b->inner))
        return is_on_both_sides(a->inner) ? 1 : -1;
    return a->is_direct != b->is_direct ? b->is_direct - a->is_direct : dearest_edge_first(a, b);
}

/* A lone call of the earlier side may have been inlined, and one of the later side split off. */
static void move_costs(const Matching *matching, int side)
{
    g_autoptr(GHashTable) lone = find_lone_calls(matching, side);
    g_autoptr(GList) sorted = g_list_sort(g_hash_table_get_keys(lone), likeliest_move_first);
    for (GList *at = sorted; at; at = at->next) {
        const Edge *edge = at->data;
        Match *from = side == BEFORE ? edge->inner : edge->outer;
        Match *to = side == BEFORE ? edge->outer : edge->inner;
        double moved = fmax(fmin(edge->cost, fmin(-match_gain(from), match_gain(to))), 0);
        from->before -= moved;
        to->before += moved;
        edge->inner->is_dissolved =
            !is_on_both_sides(edge->inner) &&
            fabs(match_gain(edge->inner)) <= (1 - MOSTLY) * edge->inner->functions[side]->cost;
    }
}

Matching *matching_new(const Profile *before, const Profile *after)
{
    Matching *matching = g_new0(Matching, 1);
    *matching = (Matching){{before, after}, .matches = g_ptr_array_new_with_free_func(g_free)};
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    for (int side = BEFORE; side < SIDES; side++) {
        match_by_name(matching, side, by_name);
        matching->payers[side] = payers_of(matching->profiles[side]);
        find_callers(matching, side);
    }
    match_renamed(matching, UNCHANGED);
    match_renamed(matching, BARELY_CHANGED);
    move_costs(matching, BEFORE);
    move_costs(matching, AFTER);
    match_renamed(matching, REWRITTEN);
    return matching;
}

void matching_free(Matching *matching)
{
    g_ptr_array_unref(matching->matches);
    for (int side = BEFORE; side < SIDES; side++) {
        g_free((gpointer)matching->of_function[side]);
        g_free(matching->payers[side]);
    }
    g_free(matching);
}
