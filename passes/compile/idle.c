#include "passes/compile/idle.h"

/* How the drivers of GCC and clang pass a file over. */
#define UNUSED "input (file )?unused"

bool idle_is_found(Bench *bench, const CounterSource *source, const Reading *reading)
{
    const Plan *plan = bench->plan;
    const char *said = reading->outcome.tail->str;
    bool shows_passes = pipeline_has_probe(plan->pipeline) && plan->plugin &&
                        g_str_equal(source->name, plan->counters);
    if (!g_regex_match_simple(UNUSED, said, G_REGEX_RAW, 0) &&
        !(shows_passes && !reading_has_passes(reading)))
        return false;
    g_autofree char *message =
        g_strconcat("the compiler did nothing with this model: it ran no pass, and wrote no output",
                    *said ? "\n" : "", said, NULL);
    case_result_set_status(bench->result, CASE_UNMEASURED, g_strchomp(message), NULL);
    return true;
}
