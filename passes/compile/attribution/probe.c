#include "passes/compile/attribution/probe.h"

#include "passes/compile/attribution/functions.h"
#include "probes/runtime/tally.h"
#include "schema/base/each.h"
#include "schema/metric.h"

#define DRIVER_ROW "(driver)"
#define MOST_DOUBTS 5

static void add_whole_process(Reading *reading)
{
    for (guint i = 0, count = reading->counts->len; i < count; i++) {
        const Count *row = reading->counts->pdata[i];
        if (g_str_equal(row->metric, INSTRUCTIONS) && (!*row->pass || row_is_apart(row->pass)))
            reading_add(reading, row->pass, PROCESS_INSTRUCTIONS, row->value);
    }
}

/* Where a driver marks what makes up the total, the rest is start-up too. */
static void name_start_up(Reading *reading)
{
    for (guint i = reading->counts->len; i-- > 0;) {
        const Count *count = reading->counts->pdata[i];
        if (g_str_equal(count->pass, OUTSIDE_PASSES) &&
            reading_find(reading, DRIVER_ROW, count->metric)) {
            reading_add_to(reading, IMPORTS_ROW, count->metric, count->value);
            g_ptr_array_remove_index(reading->counts, i);
        }
    }
}

void probe_attribute_beside(Reading *native)
{
    if (reading_has_passes(native))
        name_start_up(native);
    else
        reading_drop_rows(native);
}

/* Starting Python costs more than most compiles, and would hide a slow pass. So the total leaves
 * out the rows apart. */
static void set_rows_apart(Reading *reading)
{
    name_start_up(reading);
    if (reading_find(reading, IMPORTS_ROW, INSTRUCTIONS))
        add_whole_process(reading);
    FOR_EACH (Count, total, reading->counts) {
        if (*total->pass || g_str_equal(total->metric, PROCESS_INSTRUCTIONS) ||
            metric_find(total->metric)->unit == UNIT_BYTES ||
            !reading_find(reading, IMPORTS_ROW, total->metric))
            continue;
        total->value = 0;
        FOR_EACH (const Count, count, reading->counts)
            if (*count->pass && g_str_equal(count->metric, total->metric) &&
                !row_is_apart(count->pass))
                total->value += count->value;
    }
}

static void keep_nesting(CaseResult *result, const Reading *reading)
{
    FOR_EACH (const Count, count, reading->counts) {
        const char *parent = g_hash_table_lookup(reading->parents, count->pass);
        if (parent && !g_str_equal(parent, DRIVER_ROW) && !row_is_apart(count->pass) &&
            !row_is_apart(parent) && reading_find(reading, parent, count->metric))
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
    set_rows_apart(whole);
    if (!has_its_passes(bench, whole))
        return false;
    for (guint i = 0; i < MIN(whole->doubted->len, MOST_DOUBTS); i++)
        bench_remark(bench,
                     "the row %s is not exact: the pass ended unseen, by a jump, a coroutine, the "
                     "end of its thread or an inlined `until`",
                     (char *)whole->doubted->pdata[i]);
    if (whole->doubted->len > MOST_DOUBTS)
        bench_remark(bench, "nor are more rows");
    if (!bench->result->parents) /* those of several repeats could form a circle */
        keep_nesting(bench->result, whole);
    return true;
}
