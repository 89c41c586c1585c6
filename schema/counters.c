#include "schema/counters.h"

typedef struct {
    const char *name;
    const char *title;
    bool counts_instructions;
    bool is_exact;
    bool is_fallback; /* no config chooses it */
} Counters;

static const Counters SOURCES[] = {
    {PAPI_COUNTERS, "PAPI", .counts_instructions = true},
    {EXACT_COUNTERS, "the exact counter", .counts_instructions = true, .is_exact = true},
    {FALLBACK_COUNTERS, "Valgrind", .counts_instructions = true, .is_exact = true,
     .is_fallback = true},
    {TIME_COUNTERS, "a clock", .counts_instructions = false},
    {0},
};

static const Counters *find(const char *name)
{
    const Counters *source = SOURCES;
    while (source->name && !g_str_equal(source->name, name))
        source++;
    return source;
}

bool counters_count_instructions(const char *name)
{
    return find(name)->counts_instructions;
}

bool counters_are_exact(const char *name)
{
    return find(name)->is_exact;
}

const char *counters_fallback(bool adds_events)
{
    return adds_events ? PAPI_COUNTERS : FALLBACK_COUNTERS;
}

const char *counters_title(const char *name)
{
    return find(name)->title;
}

GStrv counters_choices(void)
{
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    g_strv_builder_add(names, AUTO_COUNTERS);
    for (const Counters *source = SOURCES; source->name; source++)
        if (!source->is_fallback)
            g_strv_builder_add(names, source->name);
    return g_strv_builder_end(names);
}
