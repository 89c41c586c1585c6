#include "daemon/commands/likely.h"

#include "daemon/executors/local.h"
#include "daemon/profiles/profiles.h"
#include "probes/hooks/rule.h"
#include "schema/each.h"
#include "schema/metric.h"

#define SMALLEST_SHARE 0.01
#define PART_SHARE 0.05
#define LARGE_SHARE 0.45
#define WHOLE_SHARE 0.9

enum {
    MOST_FUNCTIONS = 20
};

static const char *const ALL[] = {"*", NULL};
/* For a compiler that has more functions than there can be hooks. */
static const char *const USUAL[] = {"*Pass::run", "*::runOn*", "*Pass::execute", "*_pass",
                                    "pass_*",     "run_*",     "*::Transform",   NULL};

typedef struct {
    const char *name;
    const char *parent; /* NULL at the top */
    double own;         /* a share of the total */
    double inclusive;   /* a share of all functions, which leaves out start-up */
} Function;

static CaseResult *measure_with(const Config *config, const char *build, const Case *item,
                                const char *const *patterns)
{
    HookRule rule = {.functions = (GStrv)patterns, .is_optional = true};
    g_autoptr(GPtrArray) rules = g_ptr_array_new();
    g_ptr_array_add(rules, &rule);
    PipelineConfig hooked = *item->config;
    hooked.pipeline.attribution = "functions";
    hooked.pipeline.functions = rules;
    hooked.pipeline.run = NULL;
    hooked.pipeline.equality.mode = EQUALITY_OFF;
    Case copy = *(item->members ? (const Case *)item->members->pdata[0] : item);
    copy.config = &hooked;
    copy.counters = item->counters;
    g_autoptr(GPtrArray) only = g_ptr_array_new();
    g_ptr_array_add(only, &copy);
    g_autoptr(GPtrArray) results =
        local_measure(config, build, only, (Repeats){.native = 1, .counted = 1}, NULL);
    bool is_measured = results && ((CaseResult *)results->pdata[0])->status == CASE_OK;
    return is_measured ? g_ptr_array_steal_index(results, 0) : NULL;
}

static int by_inclusive(gconstpointer left, gconstpointer right)
{
    double a = (*(const Function *const *)left)->inclusive;
    double b = (*(const Function *const *)right)->inclusive;
    return (a < b) - (a > b);
}

static const char *metric_of(const CaseResult *result)
{
    return case_result_find(result, TOTAL, INSTRUCTIONS) ? INSTRUCTIONS : CPU_TIME;
}

/* The largest first. They point into `result`. */
static GPtrArray *functions_of(const CaseResult *result)
{
    const char *metric = metric_of(result);
    double total = series_mean(case_result_find(result, TOTAL, metric));
    double hooked = DBL_MIN;
    GPtrArray *functions = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    FOR_EACH (const Series, series, result->series) {
        if (!*series->pass || *series->pass == '(' || !g_str_equal(series->metric, metric))
            continue;
        Function *function = g_new(Function, 1);
        *function = (Function){series->pass, case_result_parent(result, series->pass),
                               series_mean(series) / total, 0};
        hooked += function->own;
        g_ptr_array_add(functions, function);
        g_hash_table_insert(by_name, series->pass, function);
    }
    FOR_EACH (Function, function, functions)
        for (Function *outer = function; outer;
             outer = outer->parent ? g_hash_table_lookup(by_name, outer->parent) : NULL)
            outer->inclusive += function->own / hooked;
    g_ptr_array_sort(functions, by_inclusive);
    return functions;
}

static bool only_drives(const Function *function)
{
    return function->inclusive > WHOLE_SHARE && function->own < LARGE_SHARE;
}

static bool is_large_with_parts(const Function *function, const GPtrArray *functions)
{
    guint parts = 0;
    FOR_EACH (const Function, part, functions)
        parts += g_strcmp0(part->parent, function->name) == 0 && part->inclusive > PART_SHARE;
    return function->inclusive > LARGE_SHARE && parts > 1;
}

/* The nearest function around `frame` that has a row, or NULL. */
static const char *caller_of(const Profile *profile, guint frame, const CaseResult *survey)
{
    while ((frame = profile_frame(profile, frame)->parent) != 0) {
        const char *name = profile_function_of(profile, frame)->name;
        if (case_result_find(survey, name, metric_of(survey)))
            return name;
    }
    return NULL;
}

/* A helper that several passes share has their driver for its parent, but not for its caller. */
static bool is_helper(const Function *function, const Profile *profile, const CaseResult *survey)
{
    if (!profile)
        return false;
    g_autofree double *costs = profile_inclusive(profile);
    double from_parent = 0;
    double from_others = 0;
    for (guint frame = 1; frame < profile->frames->len; frame++) {
        if (!g_str_equal(profile_function_of(profile, frame)->name, function->name))
            continue;
        const char *caller = caller_of(profile, frame, survey);
        if (g_strcmp0(caller, function->parent) == 0)
            from_parent += costs[frame];
        else if (g_strcmp0(caller, function->name) != 0)
            from_others += costs[frame];
    }
    return from_others > from_parent;
}

/* Goes down from the top, a level at a time, through the functions that hold much. `profile` may be
 * NULL. */
static GStrv choose(const CaseResult *survey, const Profile *profile)
{
    g_autoptr(GPtrArray) functions = functions_of(survey);
    GPtrArray *chosen = g_ptr_array_new();
    g_autoptr(GPtrArray) drivers = g_ptr_array_new();
    g_ptr_array_add(drivers, NULL);
    for (guint i = 0; i < drivers->len; i++) {
        FOR_EACH (const Function, function, functions) {
            if (g_strcmp0(function->parent, drivers->pdata[i]) != 0 ||
                function->inclusive < SMALLEST_SHARE)
                continue;
            if (only_drives(function) || is_large_with_parts(function, functions))
                g_ptr_array_add(drivers, (gpointer)function->name);
            if (!only_drives(function) && chosen->len < MOST_FUNCTIONS &&
                !is_helper(function, profile, survey))
                g_ptr_array_add(chosen, g_strdup(function->name));
        }
    }
    g_ptr_array_add(chosen, NULL);
    return (GStrv)g_ptr_array_free(chosen, FALSE);
}

char *likely_functions(const Config *config, const char *build, const Case *item)
{
    g_autoptr(CaseResult) survey = measure_with(config, build, item, ALL);
    if (!survey && !(survey = measure_with(config, build, item, USUAL)))
        return NULL;
    g_autoptr(Profile) before = NULL;
    g_autoptr(Profile) profile = NULL;
    profile_take_pair(&(ProfiledPair){.config = config, .head = build}, item,
                      &(Change){.pass = TOTAL, .metric = INSTRUCTIONS}, &before, &profile, NULL);
    g_auto(GStrv) chosen = choose(survey, profile);
    g_autoptr(CaseResult) trial =
        *chosen ? measure_with(config, build, item, (const char *const *)chosen) : NULL;
    if (!trial)
        return NULL;
    g_autoptr(GPtrArray) functions = functions_of(trial);
    GString *text = g_string_new("These may be its passes. For a row each, add:\nfunctions:");
    FOR_EACH (const Function, function, functions) {
        g_autoptr(json_t) name = json_pack("[o]", json_text(function->name));
        g_autofree char *list = json_to_text(name);
        g_string_append_printf(text, "\n  - %.*s  # %.0f%%", (int)strlen(list) - 2, list + 1,
                               100 * function->own);
    }
    return g_string_free(text, FALSE);
}
