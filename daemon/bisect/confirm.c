#include "daemon/bisect/confirm.h"

#include "daemon/bisect/repeats.h"
#include "daemon/bisect/results.h"
#include "schema/each.h"
#include "schema/metric.h"

enum {
    FIRST_ROUND = 2,     /* two repeats show the noise at all */
    NOISE_REVISIONS = 8, /* whose repeats teach a series' noise */
};

Criteria confirm_criteria(const Work *work, const Case *item, Rigour rigour)
{
    /* At the desk somebody waits, and nobody else is told. */
    bool is_alarm = rigour == RIGOUR_ALARM && !work->job->is_at_desk;
    return (Criteria){.thresholds = item->config->thresholds,
                      .series_count = is_alarm ? work->series_count : 1,
                      .fewest_repeats = is_alarm ? REPEATS_FOR_ALARM : FIRST_ROUND,
                      .judges_stalls = true};
}

GPtrArray *confirm_first_changes(const Work *work, Pair pair, const Case *item)
{
    Criteria criteria = confirm_criteria(work, item, RIGOUR_GUIDE);
    return compare_results(results_figures(work, pair.good, item),
                           results_figures(work, pair.bad, item), &criteria);
}

static bool needs_native_runs(const char *metric)
{
    return metric_find(metric)->is_native || g_str_has_prefix(metric, RUN_PREFIX);
}

/* A family's growth needs its members measured alike, so it always takes both kinds of run. */
void confirm_doubt(Work *work, const Case *item, const char *metric)
{
    CaseState *state = work_state(work, item);
    bool is_native = needs_native_runs(metric);
    state->doubts_time |= metric_find(metric)->unit == UNIT_SECONDS;
    state->doubts_native |= is_native || item->members || !case_is_counted(item);
    state->doubts_counts |= (!is_native || item->members) && case_is_counted(item);
}

void confirm_doubt_only(Work *work, const Case *item, const char *metric)
{
    CaseState *state = work_state(work, item);
    state->doubts_counts = state->doubts_native = state->doubts_time = false;
    if (metric)
        confirm_doubt(work, item, metric);
}

GPtrArray *confirm_changes(Work *work, Pair pair, const Case *item)
{
    CaseState *state = work_state(work, item);
    const CaseResult *before = repeats_at(work, pair.good, item);
    const CaseResult *after = repeats_at(work, pair.bad, item);
    if (!before || !after || state->is_troubled)
        return change_list_new();
    if (!state->noise)
        state->noise = store_recent_repeats(work->store, work->executor->machine, item->id,
                                            item->counters, NOISE_REVISIONS);
    Criteria criteria = confirm_criteria(work, item, pair.rigour);
    criteria.judges_stalls = state->doubts_time;
    criteria.noise = state->noise;
    criteria.renames = pair.renames;
    g_autoptr(GPtrArray) all = compare_results(before, after, &criteria);
    /* Repeats of a kind that is not in doubt here are left from another range. */
    GPtrArray *changes = change_list_new();
    FOR_EACH (const Change, row, all) {
        bool is_native = needs_native_runs(row->metric);
        if (is_native || !case_is_counted(item) ? state->doubts_native : state->doubts_counts)
            g_ptr_array_add(changes, change_copy(row));
    }
    return changes;
}

static guint repeats_of(const Work *work, Pair pair, const Case *item)
{
    return MIN(repeats_count(work, pair.good, item), repeats_count(work, pair.bad, item));
}

static bool takes_turns(const Work *work, const Case *item)
{
    Criteria criteria = confirm_criteria(work, item, RIGOUR_GUIDE);
    return work_state(work, item)->doubts_native || !criteria_is_steady(&criteria, item->counters);
}

/* Times drift with the machine, so they are taken in turn, in the order AB BA AB. */
static bool take_in_turn(Work *work, Pair pair, const GPtrArray *cases, guint round, GError **error)
{
    for (guint count = 1; count <= round; count++) {
        g_autoptr(GPtrArray) open = g_ptr_array_new();
        FOR_EACH (Case, item, cases)
            if (count <= (guint)item->config->max_repeats && repeats_of(work, pair, item) < count)
                g_ptr_array_add(open, item);
        if (!repeats_take(work, count % 2 ? pair.good : pair.bad, open, count, count, error) ||
            !repeats_take(work, count % 2 ? pair.bad : pair.good, open, count, count, error))
            return false;
    }
    return true;
}

static bool take_round(Work *work, Pair pair, const GPtrArray *cases, guint round, GError **error)
{
    work_say(work, "Comparing " SHORT_HASH " with " SHORT_HASH ": %u repeats of %u case%s",
             pair.good, pair.bad, round, cases->len, cases->len == 1 ? "" : "s");
    g_autoptr(GPtrArray) together = g_ptr_array_new();
    g_autoptr(GPtrArray) in_turn = g_ptr_array_new();
    FOR_EACH (Case, item, cases) {
        bool goes_together = !takes_turns(work, item) && round <= (guint)item->config->max_repeats;
        g_ptr_array_add(goes_together ? together : in_turn, item);
        if (work->executor->shares_turns)
            continue;
        if (!take_in_turn(work, pair, in_turn, round, error))
            return false;
        g_ptr_array_set_size(in_turn, 0);
    }
    return take_in_turn(work, pair, in_turn, round, error) &&
           repeats_take(work, pair.good, together, round, round, error) &&
           repeats_take(work, pair.bad, together, round, round, error);
}

static bool needs_more(Work *work, Pair pair, const Case *item)
{
    guint repeats = repeats_of(work, pair, item);
    if (work_state(work, item)->is_troubled || repeats >= (guint)item->config->max_repeats)
        return false;
    g_autoptr(GPtrArray) changes = confirm_changes(work, pair, item);
    return repeats < FIRST_ROUND || changes_are_in_doubt(changes);
}

/* Times that were not taken in turn with each other say nothing about each other. */
static void pair_up(Work *work, Pair pair, const Case *item)
{
    CaseState *state = work_state(work, item);
    g_autofree char *name = g_strconcat(pair.good, pair.bad, NULL);
    bool are_level = repeats_count(work, pair.good, item) == repeats_count(work, pair.bad, item);
    if (!takes_turns(work, item) || (are_level && g_strcmp0(state->timed_pair, name) == 0))
        return;
    g_free(state->timed_pair);
    state->timed_pair = g_steal_pointer(&name);
    repeats_drop(work, pair.good, item);
    repeats_drop(work, pair.bad, item);
}

bool confirm_settle(Work *work, Pair pair, const GPtrArray *cases, GError **error)
{
    if (!repeats_take(work, pair.good, cases, 0, 0, error) ||
        !repeats_take(work, pair.bad, cases, 0, 0, error))
        return false;
    FOR_EACH (const Case, item, cases)
        pair_up(work, pair, item);
    for (guint round = FIRST_ROUND;; round += round < REPEATS_FOR_ALARM ? FIRST_ROUND : round) {
        g_autoptr(GPtrArray) open = g_ptr_array_new();
        bool any_is_behind = false;
        FOR_EACH (Case, item, cases) {
            if (!needs_more(work, pair, item))
                continue;
            g_ptr_array_add(open, item);
            any_is_behind |= repeats_of(work, pair, item) < round;
        }
        if (open->len == 0)
            return true;
        if (any_is_behind && !take_round(work, pair, open, round, error))
            return false;
    }
}
