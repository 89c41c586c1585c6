#include "daemon/work/confirm.h"

#include "schema/each.h"
#include "schema/metric.h"

enum {
    FIRST_ROUND = 2 /* two repeats show the noise at all */
};

Criteria confirm_criteria(const Work *work, const Case *item, Rigour rigour)
{
    if (rigour == RIGOUR_GUIDE)
        return (Criteria){item->config->thresholds, 1, FIRST_ROUND};
    return (Criteria){item->config->thresholds, work->series_count, REPEATS_FOR_ALARM};
}

GPtrArray *confirm_changes(Work *work, const char *good, const char *bad, const Case *item,
                           Rigour rigour)
{
    const CaseResult *before = work_repeats(work, good, item);
    const CaseResult *after = work_repeats(work, bad, item);
    if (!before || !after || !case_result_passes(before) || !case_result_passes(after))
        return change_list_new();
    Criteria criteria = confirm_criteria(work, item, rigour);
    return compare_results(before, after, &criteria);
}

static guint repeats_of(Work *work, const char *hash, const Case *item)
{
    const CaseResult *result = work_repeats(work, hash, item);
    return result ? case_result_repeats(result, WALL_TIME) : 0;
}

static bool is_steady(Work *work, const Case *item)
{
    Criteria criteria = confirm_criteria(work, item, RIGOUR_GUIDE);
    return criteria_is_steady(&criteria, item->counters);
}

/* Times drift with the machine, so they are taken in turn, in the order AB BA AB. */
static bool take_in_turn(Work *work, const char *good, const char *bad, const GPtrArray *cases,
                         guint round, GError **error)
{
    for (guint count = 1; count <= round; count++) {
        g_autoptr(GPtrArray) open = g_ptr_array_new();
        FOR_EACH (Case, item, cases)
            if (count <= (guint)item->config->max_repeats)
                g_ptr_array_add(open, item);
        if (!work_repeat(work, count % 2 ? good : bad, open, count, error) ||
            !work_repeat(work, count % 2 ? bad : good, open, count, error))
            return false;
    }
    return true;
}

static bool take_round(Work *work, const char *good, const char *bad, const GPtrArray *cases,
                       guint round, GError **error)
{
    work_say(work, "Comparing " SHORT_HASH " with " SHORT_HASH ": %u repeats of %u case%s", good,
             bad, round, cases->len, cases->len == 1 ? "" : "s");
    g_autoptr(GPtrArray) together = g_ptr_array_new();
    g_autoptr(GPtrArray) in_turn = g_ptr_array_new();
    FOR_EACH (Case, item, cases) {
        bool goes_together = is_steady(work, item) && round <= (guint)item->config->max_repeats;
        g_ptr_array_add(goes_together ? together : in_turn, item);
        /* Here a case's turns follow at once. On a cluster each waits in a queue, so cases share.
         */
        if (work->builder.cluster)
            continue;
        if (!take_in_turn(work, good, bad, in_turn, round, error))
            return false;
        g_ptr_array_set_size(in_turn, 0);
    }
    return take_in_turn(work, good, bad, in_turn, round, error) &&
           work_repeat(work, good, together, round, error) &&
           work_repeat(work, bad, together, round, error);
}

static bool has_failed(Work *work, const char *hash, Case *item)
{
    const CaseResult *result = work_repeats(work, hash, item);
    if (!result || case_result_passes(result))
        return false;
    g_autofree char *cause =
        g_strconcat(result->status == CASE_UNMEASURED ? "" : "it ran before, but in a repeat ",
                    result->message ? result->message : "a check failed", NULL);
    work_give_up(work, item, hash, cause);
    return true;
}

static bool needs_more(Work *work, const char *good, const char *bad, Case *item, Rigour rigour)
{
    if (has_failed(work, good, item) || has_failed(work, bad, item))
        return false;
    guint repeats = MIN(repeats_of(work, good, item), repeats_of(work, bad, item));
    g_autoptr(GPtrArray) changes = confirm_changes(work, good, bad, item, rigour);
    return repeats < FIRST_ROUND || (changes_any(changes, DIRECTION_UNDECIDED) &&
                                     repeats < (guint)item->config->max_repeats);
}

/* Times that were not taken in turn with each other say nothing about each other. */
static void pair_up(Work *work, const char *good, const char *bad, Case *item)
{
    g_autofree char *pair = g_strconcat(good, bad, NULL);
    bool are_level = repeats_of(work, good, item) == repeats_of(work, bad, item);
    if (is_steady(work, item) || (are_level && g_strcmp0(item->timed_pair, pair) == 0))
        return;
    work_drop_repeats(work, good, item);
    work_drop_repeats(work, bad, item);
    g_free(item->timed_pair);
    item->timed_pair = g_steal_pointer(&pair);
}

bool confirm_settle(Work *work, const char *good, const char *bad, const GPtrArray *cases,
                    Rigour rigour, GError **error)
{
    FOR_EACH (Case, item, cases)
        pair_up(work, good, bad, item);
    for (guint round = FIRST_ROUND;; round = round == FIRST_ROUND ? REPEATS_FOR_ALARM : 2 * round) {
        g_autoptr(GPtrArray) open = g_ptr_array_new();
        bool any_is_behind = false;
        FOR_EACH (Case, item, cases) {
            if (!needs_more(work, good, bad, item, rigour))
                continue;
            g_ptr_array_add(open, item);
            any_is_behind |= MIN(repeats_of(work, good, item), repeats_of(work, bad, item)) < round;
        }
        if (open->len == 0)
            return true;
        if (any_is_behind && !take_round(work, good, bad, open, round, error))
            return false;
    }
}

bool confirm_builds(Work *work, const char *good, const char *bad, GError **error)
{
    const char *ends[] = {good, bad};
    gint64 jobs[2];
    for (int i = 0; i < 2; i++) {
        const Build *build = work_build(work, ends[i], error);
        if (!build)
            return false;
        jobs[i] = build->job;
    }
    for (int i = 0; i < 2 && jobs[0] != jobs[1]; i++)
        if (jobs[i] != work->job->id && !work_rebuild(work, ends[i], error))
            return false;
    return true;
}
