#include "daemon/work/span.h"

#include "daemon/work/confirm.h"
#include "daemon/work/costs.h"
#include "daemon/work/failures.h"
#include "schema/each.h"

static bool look(Work *work, const char *hash, const GPtrArray *cases, GError **error)
{
    if (!work_look(work, hash, cases, error))
        return false;
    FOR_EACH (Case, item, cases) {
        const CaseResult *result = work_result(work, hash, item);
        if (result && result->status == CASE_UNMEASURED)
            work_give_up(work, item, hash, result->message);
    }
    return true;
}

bool span_look_at_head(Work *work, const char *hash, GError **error)
{
    if (!look(work, hash, work->cases, error))
        return false;
    work->series_count = 0;
    FOR_EACH (const Case, item, work->cases) {
        const CaseResult *result = work_result(work, hash, item);
        work->series_count += result ? result->series->len : 0;
    }
    return true;
}

bool span_is_sound(Work *work, const char *hash, const Case *item)
{
    const CaseResult *result = work_result(work, hash, item);
    return result && case_result_passes(result);
}

bool span_judge(Work *work, Span span, const GPtrArray *cases, GPtrArray *always_failing,
                GError **error)
{
    const char *good = span.hashes[0];
    const char *bad = span.hashes[span.length];
    if (!look(work, bad, cases, error) || !look(work, good, cases, error))
        return false;
    g_autoptr(GPtrArray) sound = g_ptr_array_new();
    g_autoptr(GPtrArray) failing = g_ptr_array_new();
    FOR_EACH (Case, item, cases) {
        bool was_sound = span_is_sound(work, good, item);
        if (was_sound && span_is_sound(work, bad, item))
            g_ptr_array_add(sound, item);
        else if (was_sound && failure_is_shown(work, bad, item))
            g_ptr_array_add(failing, item);
        else if (failure_is_shown(work, bad, item) && always_failing && !item->is_troubled)
            g_ptr_array_add(always_failing, item);
    }
    return failures_find_cause(work, span, failing, error) && costs_judge(work, span, sound, error);
}
