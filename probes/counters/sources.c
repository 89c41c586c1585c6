/* The list of counter sources, each of which builds on counter.c. */
#include "probes/counters/counter.h"

const CounterSource *counter_source_find(const char *name)
{
    static const CounterSource *const SOURCES[] = {&PAPI_SOURCE, &EXACT_SOURCE, &VALGRIND_SOURCE,
                                                   &TIME_SOURCE};
    for (guint i = 0; i < G_N_ELEMENTS(SOURCES); i++)
        if (g_str_equal(SOURCES[i]->name, name))
            return SOURCES[i];
    return NULL;
}
