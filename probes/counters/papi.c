/* Hardware counters, through PAPI.
 *
 * Nothing is multiplexed: events that do not fit together are counted in further runs. Totals and
 * passes also come from separate runs, since there would be too few counters for both. */
#include "probes/counters/papi_group.h"
#include "probes/counters/probed.h"

#include <papi.h>

enum {
    TRIES = 3 /* of a run in which the counters lose time */
};

#ifdef __x86_64__
#define NEWER_PAPI                                                                                 \
    "Zen 4 and Sapphire Rapids take PAPI 7.1; Zen 5, Alder Lake and later hybrids take PAPI 7.2. " \
    "Build passwatch with that"
#else
#define NEWER_PAPI                                                                                 \
    "Build passwatch with a newer PAPI, or name a core that it knows, as with "                    \
    "LIBPFM_FORCE_PMU=arm_n1: instructions and cycles are the same events on all"
#endif

/* A PMU takes any event's number, and counts nothing for one that it lacks. */
static void add_totals(const Group *group, const long long *counts, Reading *reading)
{
    for (guint i = group->first; i < group->size; i++) {
        if (counts[i] > 0)
            reading_add(reading, "", group->metrics[i], (double)counts[i]);
        else
            g_ptr_array_add(reading->silent, g_strdup(group->metrics[i]));
    }
}

static bool count_totals(const Counting *counting, Group *group, Reading *reading, GError **error)
{
    Counting unprobed = *counting;
    unprobed.has_probe = false;
    Process process = counting->process;
    process.prepare = group_start;
    process.prepare_data = group;
    long long counts[TALLY_EVENTS] = {0};
    bool ran = probed_run(&unprobed, process, &(Probe){.runtime = "idle"}, reading, error);
    if (!group_finish(group, ran ? counts : NULL, error) || !ran)
        return false;
    if (counts[0] == 0)
        return probes_fail(error, "the instruction counter stayed at zero");
    add_totals(group, counts, reading);
    return true;
}

static bool count_passes(const Counting *counting, Group *group, Reading *reading, GError **error)
{
    const char *names[TALLY_EVENTS + 1] = {0};
    const char *metrics[TALLY_EVENTS + 1] = {0};
    for (guint i = group->first, size = 0; i < group->size; i++) {
        if (reading_find(reading, "", group->metrics[i])) {
            names[size] = group->names[i];
            metrics[size++] = group->metrics[i];
        }
    }
    if (!*names)
        return true;
    /* The probe's own groups take no clock, so the instructions are counted beside them with one.
     * Where only the probe's lose their place, the kernel fails its reads. */
    Group beside = *group;
    beside.size = 1;
    Process process = counting->process;
    process.prepare = group_start;
    process.prepare_data = &beside;
    Probe probe = {.runtime = "papi", .events = names, .metrics = metrics, .unit = 1};
    guint counts = reading->counts->len;
    guint doubted = reading->doubted->len;
    long long unused[TALLY_EVENTS];
    bool ran = probed_run(counting, process, &probe, reading, error);
    if (!group_finish(&beside, ran ? unused : NULL, error) || !ran) {
        g_ptr_array_set_size(reading->counts, (int)counts);
        g_ptr_array_set_size(reading->doubted, (int)doubted);
        return false;
    }
    for (const char **metric = metrics; *metric; metric++)
        reading_add_remainder(reading, *metric);
    return true;
}

typedef bool CountRun(const Counting *counting, Group *group, Reading *reading, GError **error);

static bool without_loss(CountRun *run, const Counting *counting, Group *group, Reading *reading,
                         GError **error)
{
    g_autoptr(GError) problem = NULL;
    for (int tries = 1; !run(counting, group, reading, &problem); tries++) {
        if (problem->domain != LOST_TIME || tries == TRIES) {
            g_propagate_error(error, g_steal_pointer(&problem));
            return false;
        }
        g_clear_error(&problem);
    }
    return true;
}

static bool count_group(const Counting *counting, Group *group, Reading *reading, GError **error)
{
    return without_loss(count_totals, counting, group, reading, error) &&
           (!counting->wants_passes || !outcome_succeeded(&reading->outcome) ||
            without_loss(count_passes, counting, group, reading, error));
}

static bool count(const Counting *counting, Reading *reading, GError **error)
{
    g_autoptr(GArray) waiting = events_new(counting->events);
    for (guint run = 0; run == 0 || (waiting->len > 0 && outcome_succeeded(&reading->outcome));
         run++) {
        Group group = {.first = run > 0, .leaves_room = counting->wants_passes};
        if (!group_fill(&group, waiting, error))
            return false;
        if (group.size == group.first)
            break;
        if (!count_group(counting, &group, reading, error))
            return false;
    }
    return true;
}

static bool start_if_possible(pid_t child, gpointer group, GError **error G_GNUC_UNUSED)
{
    group_start(child, group, NULL);
    return true;
}

bool papi_run_beside(const Counting *counting, Probe *probe, Reading *reading, GError **error)
{
    /* Proving a group takes longer than many a compile. */
    static Group group = {.first = 1};
    g_autoptr(GArray) waiting = events_new(NULL);
    Process process = counting->process;
    if (group.size == 0 && !group_fill(&group, waiting, NULL))
        group.size = group.first;
    if (group.size == group.first)
        return probed_run(counting, process, probe, reading, error);
    process.prepare = start_if_possible;
    process.prepare_data = &group;
    long long counts[TALLY_EVENTS] = {0};
    bool ran = probed_run(counting, process, probe, reading, error);
    if (group_finish(&group, counts, NULL) && ran)
        add_totals(&group, counts, reading);
    return ran;
}

static char *advice(const GError *problem)
{
    const PAPI_component_info_t *component =
        PAPI_get_component_info(PAPI_get_component_index("perf_event"));
    g_autofree char *paranoid = NULL;
    g_autoptr(GArray) kinds = pmu_core_kinds();
    if (problem->domain == MISCOUNT)
        return g_strdup(kinds->len > 0
                            ? "PAPI counts on no kind of core that passwatch is allowed to use"
                            : "the hardware counters count wrongly, as a virtual PMU may");
    if (g_file_get_contents("/proc/sys/kernel/perf_event_paranoid", &paranoid, NULL, NULL) &&
        g_ascii_strtoll(paranoid, NULL, 10) > 2)
        return g_strdup(
            "the kernel forbids counting; run `sysctl kernel.perf_event_paranoid=2` as root");
    if (component && strstr(component->disabled_reason, "libpfm") && pmu_counts_instructions())
        return g_strdup_printf("PAPI %d.%d does not know this processor. " NEWER_PAPI,
                               PAPI_VERSION_MAJOR(PAPI_VERSION), PAPI_VERSION_MINOR(PAPI_VERSION));
    return g_strdup("no hardware counter answers; in a virtual machine turn the virtual PMU on, "
                    "and in a container allow perf_event_open");
}

static bool check(const char *libexec, const char *scratch, GError **error)
{
    g_autoptr(GError) problem = NULL;
    if (counter_check_workload(&PAPI_SOURCE, libexec, scratch, &problem))
        return true;
    g_autofree char *cause = advice(problem);
    return probes_fail(error, "%s: %s", cause, problem->message);
}

const CounterSource PAPI_SOURCE = {.name = "papi", .check = check, .count = count};
