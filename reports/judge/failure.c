#include "reports/judge/failure.h"

#include "schema/base/each.h"
#include "schema/metric.h"

#include <math.h>

/* The chance that a revision with the failure passes all its tries. */
#define MISS_RATE 0.001
/* A rate that rests on a few sightings is often this many times too high. */
#define RATE_DOUBT 1.5
/* It goes unmentioned where the equality test could not even begin. */
#define STORED_OUTPUTS_CHECK "expected outputs"

enum {
    MOST_TRIES = 400
};

bool result_is_empty(const CaseResult *result)
{
    const Series *size = case_result_find(result, TOTAL, OUTPUT_SIZE);
    return size && series_mean(size) == 0;
}

static Sightings *find(const Runs *runs, const char *aspect)
{
    if (runs->failures)
        FOR_EACH_VALUE (Sightings, sightings, runs->failures)
            if (g_str_equal(sightings->aspect, aspect))
                return sightings;
    return NULL;
}

static Sightings *find_or_add(Runs *runs, const char *aspect)
{
    if (!runs->failures)
        runs->failures = g_array_new(FALSE, FALSE, sizeof(Sightings));
    if (!find(runs, aspect))
        g_array_append_vals(runs->failures, &(Sightings){.aspect = g_intern_string(aspect)}, 1);
    return find(runs, aspect);
}

/* Takes `message`. */
static void add_sighting(Runs *runs, const char *aspect, const CaseResult *result, char *message)
{
    Sightings *sightings = find_or_add(runs, aspect);
    if (sightings->shown++ > 0) {
        g_free(message);
        return;
    }
    sightings->message = message;
    sightings->pass = g_intern_string(result->failed_pass ? result->failed_pass : TOTAL);
    sightings->is_slow = result->status == CASE_TIMED_OUT;
}

/* A family has each check once for each member, and a failed one speaks for them all. */
static void add_checks(Runs *runs, const CaseResult *result)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    bool any_is_unmade = false;
    FOR_EACH (const Check, check, result->checks)
        if (check_has_failed(check) && g_hash_table_add(seen, check->name))
            add_sighting(runs, check->name, result,
                         g_strjoin(": ", check->name, check->message, NULL));
    FOR_EACH (const Check, check, result->checks) {
        any_is_unmade |= check_obstacle(check) != NULL;
        if (check->ok || !g_hash_table_add(seen, check->name))
            continue;
        Sightings *unmade = find_or_add(runs, check->name);
        unmade->unknown++;
        unmade->blames_machine |= check->blames_machine;
        if (!unmade->obstacle)
            unmade->obstacle = g_strdup(check_obstacle(check));
    }
    FOR_EACH (const Check, check, result->checks)
        g_hash_table_add(seen, check->name);
    if (any_is_unmade && !g_hash_table_contains(seen, STORED_OUTPUTS_CHECK))
        find_or_add(runs, STORED_OUTPUTS_CHECK)->unknown++;
    if (!case_result_find(result, TOTAL, OUTPUT_SIZE) && !g_hash_table_contains(seen, OUTPUT_CHECK))
        find_or_add(runs, OUTPUT_CHECK)->unknown++;
}

void runs_add(Runs *runs, const CaseResult *result, bool is_checked)
{
    bool has_finished = result->status == CASE_OK;
    runs->count++;
    runs->finished += is_checked ? has_finished
                                 : MAX(case_result_repeats(result, WALL_TIME), (guint)has_finished);
    if (!has_finished && result->status != CASE_UNMEASURED)
        add_sighting(runs, CRASH, result, case_result_failure(result));
    if (!is_checked)
        return;
    /* A compiler that does nothing may also keep its counter from measuring. */
    if (result_is_empty(result) && (has_finished || result->status == CASE_UNMEASURED))
        add_sighting(runs, OUTPUT_CHECK, result,
                     g_strdup(OUTPUT_CHECK
                              ": the compiler succeeds, but its output is now empty or missing"));
    runs->checked += has_finished;
    if (has_finished)
        add_checks(runs, result);
}

void runs_clear(Runs *runs)
{
    if (!runs->failures)
        return;
    FOR_EACH_VALUE (Sightings, sightings, runs->failures) {
        g_free(sightings->message);
        g_free(sightings->obstacle);
    }
    g_clear_pointer(&runs->failures, g_array_unref);
}

Sightings runs_sightings(const Runs *runs, const char *aspect)
{
    const Sightings *found = find(runs, aspect);
    Sightings sightings = found ? *found : (Sightings){.aspect = aspect};
    sightings.absent =
        !*aspect ? runs->finished
                 : runs->checked - MIN(runs->checked, sightings.shown + sightings.unknown);
    sightings.unknown = runs->count - MIN(runs->count, sightings.shown + sightings.absent);
    return sightings;
}

/* The first sighting is why anyone looked, so it does not count towards the rate. */
guint failure_tries(guint shown, guint runs)
{
    if (shown == runs)
        return 1;
    double rate = (MAX(shown, 2) - 1.0) / runs / RATE_DOUBT;
    return (guint)MIN(ceil(log(MISS_RATE) / log1p(-rate)), MOST_TRIES);
}
