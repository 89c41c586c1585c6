#include "daemon/bisect/hunt.h"

#include "daemon/bisect/builds.h"
#include "daemon/bisect/evidence.h"
#include "daemon/bisect/results.h"
#include "schema/each.h"
#include "schema/metric.h"

enum {
    MOST_UNKNOWN = 8 /* runs that cannot tell, for each one that can */
};

/* When to stop running a case. */
typedef struct {
    guint sightings;
    guint fewest_clean;
    guint times_tries; /* clean runs, as a multiple of the case's `tries` */
} Goal;

static const Goal VISITING = {.sightings = 1, .times_tries = 1};
/* One that shows in every other run can pass for one that always does. */
static const Goal CLEARING = {.sightings = 1, .fewest_clean = 10, .times_tries = 2};
static const Goal LEARNING = {.sightings = 8, .fewest_clean = 40, .times_tries = 2};

static void add_to_tally(Tally *tally, Failure failure, const CaseResult *result)
{
    Presence presence = failure_presence(failure, result);
    tally->shown += presence == PRESENCE_SHOWN;
    tally->unknown += presence == PRESENCE_UNKNOWN;
    if (presence == PRESENCE_SHOWN && !tally->example)
        tally->example = result;
    tally->absent += presence == PRESENCE_ABSENT;
}

Tally hunt_tally(const Hunt *hunt, const char *hash, const Case *item)
{
    Failure failure = hunt->failure;
    const Results *results = results_of(hunt->work, hash, item);
    Tally tally = {.was_absent = results->is_stored &&
                                 failure_presence(failure, results->first) == PRESENCE_ABSENT,
                   .is_unsteady = results->first && results->first->status == CASE_OK &&
                                  results->first != results->checked->pdata[0]};
    FOR_EACH (const CaseResult, result, results->checked)
        add_to_tally(&tally, failure, result);
    if (failure.kind != FINDING_CRASH)
        return tally;
    /* Each native run that finished counts, also those before a crash. */
    FOR_EACH (const CaseResult, result, results->unchecked) {
        add_to_tally(&tally, failure, result);
        guint runs = case_result_repeats(result, WALL_TIME);
        tally.absent += runs - MIN(runs, result->status == CASE_OK);
    }
    return tally;
}

Presence hunt_presence(const Hunt *hunt, const char *hash, const Case *item)
{
    Tally tally = hunt_tally(hunt, hash, item);
    if (tally.shown > 0)
        return PRESENCE_SHOWN;
    return tally.absent >= work_state(hunt->work, item)->tries ? PRESENCE_ABSENT : PRESENCE_UNKNOWN;
}

static guint clean_runs_for(const Hunt *hunt, const Case *item, Goal goal)
{
    return MAX(goal.fewest_clean, goal.times_tries * work_state(hunt->work, item)->tries);
}

static guint runs_lacking(const Hunt *hunt, const char *hash, const Case *item, Goal goal)
{
    Tally tally = hunt_tally(hunt, hash, item);
    bool is_slow = tally.example && tally.example->status == CASE_TIMED_OUT;
    guint clean = clean_runs_for(hunt, item, goal);
    if (tally.shown >= MIN(goal.sightings, is_slow ? FEWEST_SIGHTINGS : G_MAXUINT) ||
        tally.unknown >= MOST_UNKNOWN * (1 + tally.absent) ||
        (tally.unknown >= FEWEST_SIGHTINGS && !results_figures(hunt->work, hash, item) &&
         !tally.shown))
        return 0;
    return clean - MIN(clean, tally.absent);
}

/* A crash needs only native runs, `count` of them or up to the first. A check needs one that is
 * checked. */
static bool try_more(const Hunt *hunt, const char *hash, const GPtrArray *cases, guint count,
                     GError **error)
{
    Work *work = hunt->work;
    bool checks = hunt->failure.check;
    Repeats repeats = {.first = checks ? CHECKED_REPEAT : FIRST_UNCHECKED_REPEAT,
                       .native = checks ? 1 : (int)count};
    g_autoptr(GPtrArray) measured =
        work->executor->measure(work->executor, hash, cases, repeats, error);
    if (!measured)
        return false;
    FOR_EACH (const Case, item, cases) {
        Results *results = results_of(work, hash, item);
        g_ptr_array_add(checks ? results->checked : results->unchecked,
                        g_ptr_array_steal_index(measured, 0));
    }
    return true;
}

static bool try_until(const Hunt *hunt, const char *hash, const GPtrArray *cases, Goal goal,
                      GError **error)
{
    Work *work = hunt->work;
    if (!results_take_first(work, hash, cases, error))
        return false;
    for (bool has_said = false;; has_said = true) {
        g_autoptr(GPtrArray) open = g_ptr_array_new();
        guint count = G_MAXUINT;
        FOR_EACH (Case, item, cases) {
            guint lacking = runs_lacking(hunt, hash, item, goal);
            if (lacking > 0)
                g_ptr_array_add(open, item);
            count = lacking > 0 ? MIN(count, lacking) : count;
        }
        if (open->len == 0)
            return true;
        const Build *build = work_build(work, hash, error);
        if (!build || build->failure)
            return build;
        if (!has_said)
            work_say(work, "Trying %u case%s at " SHORT_HASH " again", open->len,
                     open->len == 1 ? "" : "s", hash);
        if (!try_more(hunt, hash, open, count, error))
            return false;
    }
}

bool hunt_visit(const Hunt *hunt, const char *hash, const GPtrArray *cases, GError **error)
{
    return try_until(hunt, hash, cases, VISITING, error);
}

bool hunt_clear(const Hunt *hunt, const char *hash, const GPtrArray *cases, GError **error)
{
    return try_until(hunt, hash, cases, CLEARING, error);
}

bool hunt_is_cleared(const Hunt *hunt, const char *hash, const Case *item)
{
    Tally tally = hunt_tally(hunt, hash, item);
    return !tally.shown && tally.absent >= clean_runs_for(hunt, item, CLEARING);
}

bool hunt_learn_rates(const Hunt *hunt, const char *hash, const GPtrArray *cases, GError **error)
{
    if (!try_until(hunt, hash, cases, LEARNING, error))
        return false;
    FOR_EACH (const Case, item, cases) {
        Tally tally = hunt_tally(hunt, hash, item);
        CaseState *state = work_state(hunt->work, item);
        guint runs = tally.shown + tally.absent - tally.was_absent;
        state->tries = MAX(state->tries, failure_tries(tally.shown, runs));
    }
    return true;
}

static bool visit(const Question *question, const char *hash, const GPtrArray *cases,
                  GError **error)
{
    return hunt_visit(question->data, hash, cases, error);
}

static bool is_usable(const Question *question, Range range G_GNUC_UNUSED, const char *hash,
                      const Case *item)
{
    const Work *work = question->work;
    return !work_build_failure(work, hash) &&
           (!results_has_first(work, hash, item) ||
            hunt_tally(question->data, hash, item).unknown == 0 ||
            hunt_presence(question->data, hash, item) != PRESENCE_UNKNOWN);
}

static bool narrow(const Question *question, Range range, const GPtrArray *cases, GPtrArray *open,
                   GError **error G_GNUC_UNUSED)
{
    const Hunt *hunt = question->data;
    const char *clean = hunt->seeks_end ? range_bad(range) : range_good(range);
    const char *failing = hunt->seeks_end ? range_good(range) : range_bad(range);
    FOR_EACH (Case, item, cases)
        if (hunt_presence(hunt, clean, item) != PRESENCE_SHOWN &&
            hunt_presence(hunt, failing, item) == PRESENCE_SHOWN)
            g_ptr_array_add(open, item);
    return true;
}

static char *failed_pass(const Question *question, Range range, const Case *item)
{
    const Hunt *hunt = question->data;
    const char *failing = hunt->seeks_end ? range_good(range) : range_bad(range);
    const CaseResult *example = hunt_tally(hunt, failing, item).example;
    return example ? g_strdup(example->failed_pass) : NULL;
}

Question hunt_question(const Hunt *hunt, Conclude conclude)
{
    return (Question){visit,    is_usable,  narrow,      failed_pass,
                      conclude, hunt->work, hunt->found, (gpointer)hunt};
}

void hunt_finish(const Hunt *hunt, const GPtrArray *cases)
{
    g_autoptr(GHashTable) by_key = series_table_new(NULL);
    FOR_EACH (Case, item, cases)
        series_table_put(by_key, CASE_KEY(item), item);
    while (hunt->found->len > 0) {
        Evidence *evidence = g_ptr_array_steal_index(hunt->found, 0);
        work_add_evidence(hunt->work, series_table_get(by_key, CASE_KEY(evidence)), evidence);
    }
}
