#include "reports/profiles/difference.h"

#include "reports/profiles/stacks.h"
#include "schema/base/each.h"

#include <math.h>

enum {
    MOST_FUNCTIONS = 20,
    MOST_FRAMES = 500,
    DEEPEST_FRAME = 120,    /* browsers nest at most 512 elements */
    LONGEST_FUNCTION = 400, /* these two in bytes */
    LONGEST_FRAME = 160,
};

/* A function that gained less than this part of what the first did is left out. */
#define SMALLEST_GAIN 0.005

static char *cut_name(const char *name, gsize longest)
{
    if (strlen(name) <= longest)
        return g_strdup(name);
    const char *end = g_utf8_find_prev_char(name, name + longest - strlen("…") + 1);
    return g_strdup_printf("%.*s…", end ? (int)(end - name) : 0, name);
}

/* The key of the table, which holds doubles, with the highest value above `least`; or NULL. */
static const Match *highest(GHashTable *table, double least)
{
    const Match *found = NULL;
    GHashTableIter entries;
    gpointer key;
    gpointer value;
    for (g_hash_table_iter_init(&entries, table); g_hash_table_iter_next(&entries, &key, &value);) {
        if (*(double *)value > least) {
            least = *(double *)value;
            found = key;
        }
    }
    return found;
}

static void add_to(GHashTable *table, const Match *match, double amount)
{
    double *sum = g_hash_table_lookup(table, match);
    if (!sum)
        g_hash_table_insert(table, (gpointer)match, sum = g_new0(double, 1));
    *sum += amount;
}

/* Adds, with the side's sign, the function's calls by caller and its libraries' cost by callee. */
static void weigh_neighbours(const Matching *matching, int side, const Match *match,
                             GHashTable *callers, GHashTable *libraries)
{
    const Profile *profile = matching->profiles[side];
    const guint *payers = matching->payers[side];
    double sign = side == AFTER ? 1 : -1;
    for (guint i = 1; i < profile->frames->len; i++) {
        const ProfileFrame *frame = profile_frame(profile, i);
        if (matching_at(matching, side, payers[i]) != match)
            continue;
        guint callee = i;
        while (callee != payers[i] && profile_frame(profile, callee)->parent != payers[i])
            callee = profile_frame(profile, callee)->parent;
        if (callee != payers[i])
            add_to(libraries, matching_at(matching, side, callee), sign * frame->own);
        else if (payers[frame->parent] > 0)
            add_to(callers, matching_at(matching, side, payers[frame->parent]),
                   sign * frame->calls);
    }
}

static void name_neighbours(FunctionChange *change, const Matching *matching, const Match *match)
{
    g_autoptr(GHashTable) callers = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_autoptr(GHashTable) libraries = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    for (int side = BEFORE; side < SIDES; side++)
        weigh_neighbours(matching, side, match, callers, libraries);
    const Match *caller = highest(callers, fmax(change->calls_after - change->calls_before, 1) / 3);
    const Match *library = highest(libraries, match_gain(match) / 3);
    if (caller && change->calls_after > change->calls_before)
        change->caller = cut_name(match_name(caller), LONGEST_FUNCTION);
    if (library)
        change->library = cut_name(match_name(library), LONGEST_FUNCTION);
}

static const ProfileLine *line_at(const ProfileFunction *function, guint index)
{
    return &g_array_index(function->lines, ProfileLine, index);
}

static const char *file_of(const Profile *profile, const ProfileLine *line)
{
    return line->file != NO_FILE && line->line > 0 ? profile->files->pdata[line->file] : NULL;
}

/* The first or, with `choose` as fmax, the last of the function's lines in a file. NAN for none. */
static double end_of(const Profile *profile, const ProfileFunction *function, const char *file,
                     double (*choose)(double, double))
{
    double end = NAN;
    for (guint i = 0; function && i < function->lines->len; i++)
        if (g_strcmp0(file_of(profile, line_at(function, i)), file) == 0)
            end = choose(end, line_at(function, i)->line);
    return end;
}

static double cost_at(const Profile *profile, const ProfileFunction *function, const char *file,
                      double number)
{
    double cost = 0;
    for (guint i = 0; function && i < function->lines->len; i++) {
        const ProfileLine *line = line_at(function, i);
        if (line->line == number && g_strcmp0(file_of(profile, line), file) == 0)
            cost += line->own + line->in_libraries;
    }
    return cost;
}

static double former_cost(const Matching *matching, const Match *match, const Edits *edits,
                          const char *file, int line)
{
    const Profile *before = matching->profiles[BEFORE];
    const ProfileFunction *old = match->functions[BEFORE];
    if (edits)
        return cost_at(before, old, edits_former_file(edits, file),
                       edits_former_line(edits, file, line));
    return cost_at(before, old, file,
                   line + end_of(before, old, file, fmin) -
                       end_of(matching->profiles[AFTER], match->functions[AFTER], file, fmin));
}

static void find_line(FunctionChange *change, const Matching *matching, const Match *match,
                      const Edits *edits)
{
    const Profile *after = matching->profiles[AFTER];
    const ProfileFunction *function = match->functions[AFTER];
    const char *chosen = NULL;
    double most = -INFINITY;
    for (guint i = 0; i < function->lines->len; i++) {
        const ProfileLine *line = line_at(function, i);
        const char *file = file_of(after, line);
        double cost = line->own + line->in_libraries;
        if (!file || cost <= most)
            continue;
        double gain = cost - former_cost(matching, match, edits, file, line->line);
        if (gain > most) {
            most = gain;
            chosen = file;
            change->line = line->line;
        }
    }
    change->file = g_strdup(chosen);
    if (!chosen || !edits)
        return;
    change->is_touched = edits_touch(edits, chosen, change->line, change->line);
    change->is_edited = edits_touch(edits, chosen, (int)end_of(after, function, chosen, fmin),
                                    (int)end_of(after, function, chosen, fmax) + 1);
}

static FunctionChange *describe(const Matching *matching, const Match *match, const Edits *edits)
{
    const ProfileFunction *old = match->functions[BEFORE];
    const ProfileFunction *function = match->functions[AFTER];
    FunctionChange *change = g_new(FunctionChange, 1);
    *change = (FunctionChange){.name = cut_name(function->name, LONGEST_FUNCTION),
                               .before = round(match->before),
                               .after = function->cost,
                               .calls_before = old ? old->calls : 0,
                               .calls_after = function->calls};
    if (old && !g_str_equal(old->name, function->name))
        change->former_name = cut_name(old->name, LONGEST_FUNCTION);
    name_neighbours(change, matching, match);
    find_line(change, matching, match, edits);
    return change;
}

static int largest_gain_first(gconstpointer left, gconstpointer right)
{
    double a = match_gain(*(Match *const *)left);
    double b = match_gain(*(Match *const *)right);
    return (a < b) - (a > b);
}

static void add_functions(ProfileDifference *difference, const Matching *matching,
                          const Edits *edits)
{
    GPtrArray *matches = matching->matches;
    g_ptr_array_sort(matches, largest_gain_first);
    FOR_EACH (const Match, match, matches)
        if (difference->functions->len < MOST_FUNCTIONS && match->functions[AFTER] &&
            match_gain(match) >= fmax(SMALLEST_GAIN * match_gain(matches->pdata[0]), 1))
            g_ptr_array_add(difference->functions, describe(matching, match, edits));
}

/* By its part of the pass, or of the pass's gain. */
static double weight_of(const Stack *stack, const Stack *root)
{
    double gain = stack->inclusive[AFTER] - stack->inclusive[BEFORE];
    double whole = fabs(root->inclusive[AFTER] - root->inclusive[BEFORE]);
    return fmax(stack->inclusive[AFTER] / root->inclusive[AFTER],
                gain / fmax(whole, root->inclusive[AFTER] / 100));
}

static int heaviest_first(gconstpointer left, gconstpointer right, gpointer root)
{
    double a = weight_of(*(Stack *const *)left, root);
    double b = weight_of(*(Stack *const *)right, root);
    return (a < b) - (a > b);
}

/* The heaviest stacks, each with those that lead to it. */
static GHashTable *choose_stacks(const GPtrArray *stacks)
{
    g_autoptr(GPtrArray) ranking = g_ptr_array_new();
    FOR_EACH (Stack, stack, stacks)
        if (stack->inclusive[AFTER] > 0 && stack->depth <= DEEPEST_FRAME)
            g_ptr_array_add(ranking, stack);
    g_ptr_array_sort_with_data(ranking, heaviest_first, stacks->pdata[0]);
    GHashTable *chosen = g_hash_table_new(NULL, NULL);
    FOR_EACH (Stack, stack, ranking)
        if (g_hash_table_size(chosen) + stack->depth <= MOST_FRAMES)
            for (Stack *at = stack; at->parent && g_hash_table_add(chosen, at);)
                at = at->parent;
    return chosen;
}

static void add_frames(ProfileDifference *difference, const Matching *matching)
{
    g_autoptr(GPtrArray) stacks = stacks_merge(matching);
    const Stack *root = stacks->pdata[0];
    difference->before = root->inclusive[BEFORE];
    difference->after = root->inclusive[AFTER];
    g_autoptr(GHashTable) chosen = choose_stacks(stacks);
    FOR_EACH (const Stack, stack, stacks) {
        if (!g_hash_table_contains(chosen, stack))
            continue;
        FrameChange frame = {stack->depth, cut_name(match_name(stack->match), LONGEST_FRAME),
                             stack->inclusive[BEFORE], stack->inclusive[AFTER]};
        g_ptr_array_add(difference->frames, g_memdup2(&frame, sizeof frame));
    }
}

ProfileDifference *profile_difference(const Profile *before, const Profile *after,
                                      const Edits *edits)
{
    ProfileDifference *difference = profile_difference_new();
    g_autoptr(Matching) matching = matching_new(before, after);
    add_functions(difference, matching, edits);
    add_frames(difference, matching);
    difference->advice = g_strdup(after->advice);
    return difference;
}
