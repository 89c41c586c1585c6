#include "passes/survey.h"

#include "passes/profile.h"
#include "passes/profiles/collect.h"
#include "passes/survey/spelling.h"
#include "schema/base/each.h"

/* Shares of all the work. A function above the first is the compiler rather than a pass, and one
 * above the second is worth dividing however it is built. */
#define WHOLE_SHARE 0.9
#define LARGE_SHARE 0.45
/* A driver of few steps has to hold the first, and one of many the second. */
#define SHORT_DRIVER_SHARE 0.15
#define LONG_DRIVER_SHARE 0.02
#define SMALLEST_FAMILY_SHARE 0.03
/* Of one call of a family's method, unless its name speaks for it. */
#define FAMILY_CALL_SHARE 0.002
#define PASS_WORDS "pass|transform|phase|stage|optimi"
/* A driver leaves at least this part of its work to its steps. */
#define DELEGATED_PART 0.85

enum {
    FEW_STEPS = 3,
    MANY_STEPS = 6,
    /* A helper is called for each item: this many times as often as the typical sibling. */
    HELPER_CALLS = 16,
    CHEAPEST_CALL = 100, /* instructions */
    MOST_ENTRIES = 80,
};

typedef struct {
    char *text; /* in YAML */
    double cost;
    GPtrArray *members; /* Callee, of a family */
} Entry;

typedef struct {
    const Spelling *spelling;
    double whole;
    GPtrArray *entries;
    GHashTable *covered; /* the families' members */
    GHashTable *seen;
} Survey;

static void entry_free(gpointer data)
{
    Entry *entry = data;
    g_free(entry->text);
    g_ptr_array_unref(entry->members);
    g_free(entry);
}

static Entry *add_entry(GPtrArray *entries, char *text, double cost)
{
    Entry *entry = g_new(Entry, 1);
    *entry = (Entry){text, cost, g_ptr_array_new()};
    g_ptr_array_add(entries, entry);
    return entry;
}

static int by_cost(gconstpointer left, gconstpointer right)
{
    double a = (*(const Entry *const *)left)->cost;
    double b = (*(const Entry *const *)right)->cost;
    return (a < b) - (a > b);
}

/* Overrides of one method */

static GPtrArray *gather_families(const Survey *survey, const GPtrArray *callees)
{
    GPtrArray *families = g_ptr_array_new_with_free_func(entry_free);
    g_autoptr(GHashTable) by_text = g_hash_table_new(g_str_hash, g_str_equal);
    FOR_EACH (Callee, callee, callees) {
        g_auto(GStrv) texts = callee->name ? spelling_families(survey->spelling, callee) : NULL;
        for (char **text = texts; text && *text; text++) {
            Entry *family = g_hash_table_lookup(by_text, *text);
            if (!family) {
                family = add_entry(families, g_strdup(*text), 0);
                g_hash_table_insert(by_text, family->text, family);
            }
            g_ptr_array_add(family->members, callee);
            family->cost += callee->cost;
        }
    }
    g_ptr_array_sort(families, by_cost);
    return families;
}

static bool is_family_of_passes(const Survey *survey, const Entry *family)
{
    double calls = 0;
    FOR_EACH (const Callee, member, family->members) {
        if (g_hash_table_contains(survey->seen, member))
            return false;
        calls += member->calls;
    }
    bool says_so = g_regex_match_simple(PASS_WORDS, family->text, G_REGEX_CASELESS, 0);
    return family->members->len >= (says_so ? 2 : FEW_STEPS) &&
           family->cost >= SMALLEST_FAMILY_SHARE * survey->whole &&
           (says_so || family->cost / calls >= FAMILY_CALL_SHARE * survey->whole);
}

/* Marks a pass, and the functions that work mostly for it. */
static void mark_inside(Survey *survey, const Callee *callee)
{
    if (!g_hash_table_add(survey->seen, (gpointer)callee))
        return;
    FOR_EACH (const Call, call, callee->made)
        if (call->cost > call->callee->cost / 2)
            mark_inside(survey, call->callee);
}

static void choose_families(Survey *survey, const GPtrArray *callees)
{
    g_autoptr(GPtrArray) families = gather_families(survey, callees);
    FOR_EACH (const Entry, family, families) {
        if (!is_family_of_passes(survey, family))
            continue;
        add_entry(survey->entries, g_strdup(family->text), MIN(family->cost, survey->whole));
        FOR_EACH (Callee, member, family->members) {
            g_hash_table_add(survey->covered, member);
            mark_inside(survey, member);
        }
    }
}

/* Siblings that a driver calls in turn */

/* How often the caller calls the function in which the middle of its work lies. */
static double typical_calls(const Callee *caller)
{
    double all = 0;
    FOR_EACH (const Call, call, caller->made)
        all += call->cost;
    double typical = G_MAXDOUBLE;
    FOR_EACH (const Call, candidate, caller->made) {
        double up_to_it = 0;
        FOR_EACH (const Call, call, caller->made)
            up_to_it += call->calls <= candidate->calls ? call->cost : 0;
        if (up_to_it >= all / 2)
            typical = MIN(typical, candidate->calls);
    }
    return typical;
}

/* Its calls, less those of helpers: which are cheap, frequent, or called more from elsewhere. */
static GPtrArray *steps_of(const Callee *caller)
{
    GPtrArray *steps = g_ptr_array_new();
    double most_calls = HELPER_CALLS * typical_calls(caller);
    FOR_EACH (Call, call, caller->made)
        if (call->calls <= most_calls && call->cost >= CHEAPEST_CALL * call->calls &&
            call->cost > call->callee->cost / FEW_STEPS)
            g_ptr_array_add(steps, call);
    return steps;
}

static double cost_of(const GPtrArray *calls)
{
    double cost = 0;
    FOR_EACH (const Call, call, calls)
        cost += call->cost;
    return cost;
}

static bool is_driver(const Survey *survey, const Callee *callee, const GPtrArray *steps)
{
    double share = callee->cost / survey->whole;
    if (share > LARGE_SHARE)
        return true;
    return cost_of(steps) >= DELEGATED_PART * callee->cost &&
           ((steps->len >= FEW_STEPS && share >= SHORT_DRIVER_SHARE) ||
            (steps->len >= MANY_STEPS && share >= LONG_DRIVER_SHARE));
}

/* What the families' members cost under it. */
static double covered_cost(const Survey *survey, const Callee *callee, int depth)
{
    if (g_hash_table_contains(survey->covered, callee))
        return callee->cost;
    double cost = 0;
    FOR_EACH (const Call, call, callee->made)
        if (depth > 0 && call->cost > callee->cost / HELPER_CALLS)
            cost += covered_cost(survey, call->callee, depth - 1) * call->cost / call->callee->cost;
        else if (g_hash_table_contains(survey->covered, call->callee))
            cost += call->cost;
    return cost;
}

static void choose_steps(Survey *survey, const Callee *callee)
{
    if (!g_hash_table_add(survey->seen, (gpointer)callee))
        return;
    g_autoptr(GPtrArray) steps = steps_of(callee);
    double in_steps = cost_of(steps);
    bool is_whole = callee->cost > WHOLE_SHARE * survey->whole && in_steps > callee->cost / 2;
    bool runs_family = covered_cost(survey, callee, FEW_STEPS) > DELEGATED_PART * callee->cost;
    bool drives = is_driver(survey, callee, steps) && (is_whole || !runs_family);
    bool only_wraps = drives && steps->len > 0 &&
                      ((const Call *)steps->pdata[0])->cost > WHOLE_SHARE * callee->cost;
    if (callee->name && !is_whole && !runs_family && !only_wraps) {
        g_autofree char *name = spelling_of(survey->spelling, callee);
        g_autoptr(GString) escaped = g_string_new(name);
        g_string_replace(escaped, "\\", "\\\\", 0);
        g_string_replace(escaped, "\"", "\\\"", 0);
        add_entry(survey->entries, g_strdup_printf("\"%s\"", escaped->str), callee->cost);
    }
    if (drives)
        FOR_EACH (const Call, step, steps)
            choose_steps(survey, step->callee);
}

static char *describe(const Survey *survey, const Profile *profile)
{
    if (survey->entries->len < 2 && g_hash_table_size(survey->covered) == 0)
        return g_strdup_printf(
            "Found no passes: %s",
            profile->advice ? profile->advice
            : survey->whole > profile_frame(profile, 0)->own && survey->entries->len > 0
                ? "one function does nearly all the work. Try a larger model."
                : "none of the work is in named functions of the compiler, but in libraries, "
                  "imports or generated code.");
    GString *text = g_string_new("These may be its passes. For a row each, add:\nfunctions:");
    g_ptr_array_sort(survey->entries, by_cost);
    for (guint i = 0; i < MIN(survey->entries->len, MOST_ENTRIES); i++) {
        const Entry *entry = survey->entries->pdata[i];
        g_string_append_printf(text, "\n  - %s  # %.1f%%", entry->text,
                               100 * entry->cost / survey->whole);
    }
    return g_string_free(text, FALSE);
}

char *survey_case(const Plan *plan, GError **error)
{
    Plan counted = *plan;
    counted.counters = EXACT_SOURCE.name;
    g_auto(Bench) bench = {0};
    g_autoptr(GPtrArray) recordings =
        bench_open(&bench, &counted, error) ? profile_record_whole(&bench, error) : NULL;
    if (!recordings)
        return NULL;
    g_autofree char *build = plan->build ? realpath(plan->build, NULL) : NULL;
    g_autofree char *names = profile_python_names(&bench);
    g_autoptr(Profile) profile =
        profile_collect(recordings, &(Surroundings){build, bench.scratch, names});
    g_autoptr(Spelling) spelling = spelling_new(recordings, names);
    g_autoptr(GPtrArray) callees = calls_of_profile(profile);
    g_autoptr(GPtrArray) entries = g_ptr_array_new_with_free_func(entry_free);
    g_autoptr(GHashTable) covered = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    const Callee *root = callees->pdata[0];
    Survey survey = {spelling, MAX(root->cost, 1), entries, covered, seen};
    choose_families(&survey, callees);
    choose_steps(&survey, root);
    return describe(&survey, profile);
}
