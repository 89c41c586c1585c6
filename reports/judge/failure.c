#include "reports/judge/failure.h"

#include "schema/each.h"
#include "schema/metric.h"

#include <math.h>

/* The chance that a revision with the failure passes all its tries. */
#define MISS_RATE 0.001
/* A rate that rests on a few sightings is often this many times too high. */
#define RATE_DOUBT 1.5

enum {
    MOST_TRIES = 400
};

bool result_is_empty(const CaseResult *result)
{
    const Series *size = case_result_find(result, TOTAL, OUTPUT_SIZE);
    return size && series_mean(size) == 0;
}

bool result_has_output(const CaseResult *result)
{
    return case_result_find(result, TOTAL, OUTPUT_SIZE) && !result_is_empty(result);
}

/* A family has the check once for each member. */
static const Check *find_failed(const char *name, const CaseResult *result)
{
    FOR_EACH (const Check, check, result->checks)
        if (check_has_failed(check) && g_str_equal(check->name, name))
            return check;
    return NULL;
}

/* A check that is not there has passed. But stored outputs go unmentioned where the equality test
 * could not even begin. */
static Presence check_presence(const char *name, const CaseResult *result)
{
    if (find_failed(name, result))
        return PRESENCE_SHOWN;
    bool has_passed = false;
    bool any_is_unmade = false;
    FOR_EACH (const Check, check, result->checks) {
        if (g_str_equal(check->name, name) && !check->ok)
            return PRESENCE_UNKNOWN;
        has_passed |= g_str_equal(check->name, name);
        any_is_unmade |= check_obstacle(check) != NULL;
    }
    return !has_passed && any_is_unmade && g_str_equal(name, "expected outputs") ? PRESENCE_UNKNOWN
                                                                                 : PRESENCE_ABSENT;
}

bool failure_is_lost_output(Failure failure)
{
    return g_strcmp0(failure.check, OUTPUT_CHECK) == 0;
}

Presence failure_presence(Failure failure, const CaseResult *result)
{
    /* A compiler that does nothing may also keep its counter from measuring. */
    if (failure_is_lost_output(failure) && result_is_empty(result))
        return PRESENCE_SHOWN;
    if (result->status == CASE_UNMEASURED)
        return PRESENCE_UNKNOWN;
    if (failure.kind == FINDING_CRASH)
        return result->status == CASE_OK ? PRESENCE_ABSENT : PRESENCE_SHOWN;
    if (result->status != CASE_OK)
        return PRESENCE_UNKNOWN;
    return check_presence(failure.check, result);
}

static void add_if_shown(GArray *failures, Failure failure, const CaseResult *result)
{
    if (failure_presence(failure, result) == PRESENCE_SHOWN)
        g_array_append_val(failures, failure);
}

GArray *failures_shown(const CaseResult *result)
{
    GArray *failures = g_array_new(FALSE, FALSE, sizeof(Failure));
    add_if_shown(failures, (Failure){FINDING_CRASH, NULL}, result);
    add_if_shown(failures, (Failure){FINDING_FAILED_CHECK, OUTPUT_CHECK}, result);
    FOR_EACH (const Check, check, result->checks)
        if (check == find_failed(check->name, result) && !g_str_equal(check->name, OUTPUT_CHECK))
            add_if_shown(failures, (Failure){FINDING_FAILED_CHECK, check->name}, result);
    return failures;
}

Failure failure_of(const Evidence *evidence)
{
    return (Failure){evidence->kind, evidence->check};
}

bool failure_is_of(Failure failure, const Evidence *evidence)
{
    return failure.kind == evidence->kind && g_strcmp0(failure.check, evidence->check) == 0;
}

static char *describe(Failure failure, const CaseResult *result)
{
    if (!failure.check)
        return case_result_failure(result);
    const Check *check = find_failed(failure.check, result);
    if (check)
        return g_strjoin(": ", check->name, check->message, NULL);
    return g_strdup(OUTPUT_CHECK ": the compiler succeeds, but its output is now empty or missing");
}

Evidence *failure_start(Failure failure, const CaseResult *result)
{
    Evidence *evidence = evidence_new(failure.kind, result->pipeline, result->model);
    evidence->check = g_strdup(failure.check);
    evidence->message = describe(failure, result);
    Change row = {.pipeline = result->pipeline,
                  .model = result->model,
                  .pass = result->failed_pass ? result->failed_pass : TOTAL,
                  .metric = "",
                  .before = NAN,
                  .after = NAN,
                  .margin = NAN,
                  .total = NAN,
                  .leads = true};
    g_ptr_array_add(evidence->changes, change_copy(&row));
    return evidence;
}

Evidence *failure_end(Failure failure, const char *pipeline, const char *model)
{
    Evidence *end = evidence_new(failure.kind, pipeline, model);
    end->is_end = true;
    end->check = g_strdup(failure.check);
    return end;
}

/* The first sighting is why anyone looked, so it does not count towards the rate. */
guint failure_tries(guint shown, guint runs)
{
    if (shown == runs)
        return 1;
    double rate = (MAX(shown, 2) - 1.0) / runs / RATE_DOUBT;
    return (guint)MIN(ceil(log(MISS_RATE) / log1p(-rate)), MOST_TRIES);
}
