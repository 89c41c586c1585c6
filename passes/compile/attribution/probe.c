#include "passes/compile/attribution/probe.h"

#include "passes/compile/attribution/functions.h"
#include "schema/each.h"

#define DRIVER_ROW "(driver)"
#define IMPORTS_ROW "(imports)"

static bool is_start_up(const Count *count)
{
    return g_str_equal(count->pass, OUTSIDE_PASSES) || g_str_equal(count->pass, IMPORTS_ROW);
}

/* Starting Python costs more than most compiles, and varies by 1% with the heap. So the total of a
 * driver is what it marks, less imports. */
static void leave_out_start_up(Reading *reading)
{
    FOR_EACH (Count, total, reading->counts) {
        if (*total->pass || !reading_find(reading, DRIVER_ROW, total->metric))
            continue;
        total->value = 0;
        FOR_EACH (const Count, count, reading->counts)
            if (*count->pass && g_str_equal(count->metric, total->metric) && !is_start_up(count))
                total->value += count->value;
    }
    for (guint i = reading->counts->len; i-- > 0;) {
        const Count *count = reading->counts->pdata[i];
        if (is_start_up(count) && reading_find(reading, DRIVER_ROW, count->metric))
            g_ptr_array_remove_index(reading->counts, i);
    }
}

static void keep_nesting(CaseResult *result, const Reading *reading)
{
    FOR_EACH (const Count, count, reading->counts) {
        const char *parent = g_hash_table_lookup(reading->parents, count->pass);
        if (parent && !g_str_equal(parent, DRIVER_ROW) &&
            reading_find(reading, parent, count->metric))
            case_result_set_parent(result, count->pass, parent);
    }
}

static bool has_its_passes(Bench *bench, Reading *whole)
{
    if (bench->plan->pipeline->functions)
        return functions_attribute(bench, whole);
    if (reading_has_passes(whole))
        return true;
    case_result_set_status(bench->result, CASE_UNMEASURED,
                           "the probe saw no pass. The compiler has to be linked dynamically, and "
                           "load the preset's plugin or call passwatch_pass_begin(). Otherwise "
                           "choose another attribution",
                           NULL);
    return false;
}

bool probe_attribute(Bench *bench, Reading *whole)
{
    leave_out_start_up(whole);
    if (!has_its_passes(bench, whole))
        return false;
    FOR_EACH (const char, pass, whole->doubted)
        bench_remark(bench,
                     "the row %s is not exact: the pass was left unseen, by a jump, a coroutine or "
                     "the end of its thread",
                     pass);
    if (!bench->result->parents) /* those of several repeats could form a circle */
        keep_nesting(bench->result, whole);
    return true;
}
