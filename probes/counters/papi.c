/* Hardware counters, through PAPI.
 *
 * Nothing is multiplexed: events that do not fit together are counted in further runs. Totals and
 * passes also come from separate runs, so that the two never compete for a counter.
 *
 * PAPI accepts groups that the kernel never schedules, and a virtual PMU may count wrongly. So each
 * group starts with the instructions, and is used only once it has counted a known loop. */
#include "probes/counters/known_loop.h"
#include "probes/counters/probed.h"
#include "probes/runtime/tally.h"

#include <linux/perf_event.h>
#include <math.h>
#include <papi.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#define LOOP_TOLERANCE 0.01
#define MISCOUNT g_quark_from_static_string("passwatch-miscount")

typedef struct {
    const char *metric;
    const char *names[3]; /* tried in turn: a hybrid CPU has no presets */
    bool is_optional;
} Event;

static const Event WITNESS = {"instructions", {"PAPI_TOT_INS", "perf::INSTRUCTIONS"}, false};

static const Event DEFAULT_EVENTS[] = {
    {"cycles", {"PAPI_TOT_CYC", "perf::CYCLES"}, true},
    {"branch_misses", {"PAPI_BR_MSP", "perf::BRANCH-MISSES"}, true},
    {"cache_misses", {"perf::CACHE-MISSES"}, true},
};

/* The events of one run. */
typedef struct {
    int set;
    guint size;
    guint first; /* the events before it are not reported: an earlier group had them */
    const char *names[TALLY_EVENTS + 1];
    const char *metrics[TALLY_EVENTS + 1];
} Group;

static bool papi_did(int code, const char *what, GError **error)
{
    return code == PAPI_OK || probes_fail(error, "PAPI cannot %s: %s", what, PAPI_strerror(code));
}

/* Each core type of a hybrid CPU has a PMU of its own, and work on the other goes uncounted. */
static void keep_to_one_core_type(void)
{
    g_autofree char *list = NULL;
    if (!g_file_get_contents("/sys/devices/cpu_core/cpus", &list, NULL, NULL))
        return;
    cpu_set_t cores;
    CPU_ZERO(&cores);
    for (char *rest = list; g_ascii_isdigit(*rest); rest += *rest == ',') {
        guint64 first = g_ascii_strtoull(rest, &rest, 10);
        guint64 last = *rest == '-' ? g_ascii_strtoull(rest + 1, &rest, 10) : first;
        for (guint64 core = first; core <= last; core++)
            CPU_SET(core, &cores);
    }
    sched_setaffinity(0, sizeof cores, &cores);
}

static bool start_library(GError **error)
{
    if (PAPI_is_initialized())
        return true;
    keep_to_one_core_type();
    int version = PAPI_library_init(PAPI_VER_CURRENT);
    return version == PAPI_VER_CURRENT || papi_did(MIN(version, PAPI_EINVAL), "start", error);
}

/* The order matters: asked for after the events, inheritance counts nothing and says nothing.
 * `child` is 0 for this process. */
static bool attach(pid_t child, gpointer data, GError **error)
{
    Group *group = data;
    if (!papi_did(PAPI_create_eventset(&group->set), "make an event set", error))
        return false;
    PAPI_option_t inherit = {.inherit = {.eventset = group->set, .inherit = PAPI_INHERIT_ALL}};
    int component = PAPI_get_component_index("perf_event");
    if (!papi_did(PAPI_assign_eventset_component(group->set, component), "use perf_event", error) ||
        !papi_did(PAPI_set_opt(PAPI_INHERIT, &inherit), "follow threads and children", error) ||
        (child && !papi_did(PAPI_attach(group->set, child), "attach to the compiler", error)))
        return false;
    for (guint i = 0; i < group->size; i++) {
        g_autofree char *what = g_strconcat("count ", group->metrics[i], NULL);
        if (!papi_did(PAPI_add_named_event(group->set, group->names[i]), what, error))
            return false;
    }
    return papi_did(PAPI_start(group->set), "start counting", error);
}

static void detach(Group *group)
{
    PAPI_stop(group->set, NULL);
    PAPI_cleanup_eventset(group->set);
    PAPI_destroy_eventset(&group->set);
}

static bool prove(Group *group, GError **error)
{
    long long counts[TALLY_EVENTS] = {0};
    bool is_counted = attach(0, group, error);
    if (is_counted) {
        run_known_loop();
        is_counted = papi_did(PAPI_stop(group->set, counts), "read", error);
    }
    detach(group);
    if (!is_counted || fabs((double)counts[0] / KNOWN_LOOP_INSTRUCTIONS - 1) <= LOOP_TOLERANCE)
        return is_counted;
    g_set_error(error, MISCOUNT, 0, "with %s, a loop of %d instructions was counted as %lld",
                group->metrics[group->size - 1], KNOWN_LOOP_INSTRUCTIONS, counts[0]);
    return false;
}

/* Leaves the group as it was, unless it still counts rightly with the event. */
static bool add_event(Group *group, const Event *event, GError **error)
{
    g_autoptr(GError) first_problem = NULL;
    for (const char *const *name = event->names; *name; name++) {
        Group larger = *group;
        larger.names[larger.size] = *name;
        larger.metrics[larger.size++] = event->metric;
        if (prove(&larger, first_problem ? NULL : &first_problem)) {
            *group = larger;
            return true;
        }
    }
    g_propagate_error(error, g_steal_pointer(&first_problem));
    return false;
}

/* Takes the events that fit out of `waiting`, and the optional ones that fit no group. */
static bool fill_group(Group *group, GArray *waiting, GError **error)
{
    if (!add_event(group, &WITNESS, error))
        return false;
    for (guint i = 0; i < waiting->len && group->size < TALLY_EVENTS;) {
        const Event *event = &g_array_index(waiting, Event, i);
        bool is_last_chance = group->size == 1;
        bool is_needed = is_last_chance && !event->is_optional;
        if (add_event(group, event, is_needed ? error : NULL) || (is_last_chance && !is_needed))
            g_array_remove_index(waiting, i);
        else if (is_needed)
            return false;
        else
            i++;
    }
    return true;
}

static bool count_totals(const Counting *counting, Group *group, Reading *reading, GError **error)
{
    Counting unprobed = *counting;
    unprobed.has_probe = false;
    Process process = counting->process;
    process.prepare = attach;
    process.prepare_data = group;
    long long counts[TALLY_EVENTS] = {0};
    bool counted = probed_run(&unprobed, process, &(Probe){.runtime = "time"}, reading, error) &&
                   papi_did(PAPI_stop(group->set, counts), "read", error);
    detach(group);
    if (counted && counts[0] == 0)
        return probes_fail(error, "the instruction counter stayed at zero");
    for (guint i = group->first; counted && i < group->size; i++)
        reading_add(reading, "", group->metrics[i], (double)counts[i]);
    return counted;
}

static bool count_passes(const Counting *counting, const Group *group, Reading *reading,
                         GError **error)
{
    Probe probe = {.runtime = "papi",
                   .events = group->names + group->first,
                   .metrics = group->metrics + group->first,
                   .unit = 1};
    if (!probed_run(counting, counting->process, &probe, reading, error))
        return false;
    for (guint i = group->first; i < group->size; i++)
        reading_add_remainder(reading, group->metrics[i]);
    return true;
}

static bool count(const Counting *counting, Reading *reading, GError **error)
{
    if (!start_library(error))
        return false;
    g_autoptr(GArray) waiting = g_array_new(FALSE, FALSE, sizeof(Event));
    g_array_append_vals(waiting, DEFAULT_EVENTS, G_N_ELEMENTS(DEFAULT_EVENTS));
    for (const char *const *name = counting->events; name && *name; name++)
        g_array_append_vals(waiting, &(Event){.metric = *name, .names = {*name}}, 1);

    for (guint run = 0; run == 0 || (waiting->len > 0 && outcome_succeeded(&reading->outcome));
         run++) {
        Group group = {.set = PAPI_NULL, .first = run > 0};
        if (!fill_group(&group, waiting, error))
            return false;
        if (group.size == group.first)
            break;
        if (!count_totals(counting, &group, reading, error) ||
            (counting->wants_passes && outcome_succeeded(&reading->outcome) &&
             !count_passes(counting, &group, reading, error)))
            return false;
    }
    return true;
}

static bool kernel_counts_instructions(void)
{
    struct perf_event_attr event = {.type = PERF_TYPE_HARDWARE,
                                    .size = sizeof event,
                                    .config = PERF_COUNT_HW_INSTRUCTIONS,
                                    .disabled = 1,
                                    .exclude_kernel = 1,
                                    .exclude_hv = 1};
    int counter = (int)syscall(SYS_perf_event_open, &event, 0L, -1L, -1L, 0L);
    return counter >= 0 && close(counter) == 0;
}

static char *advice(const GError *problem)
{
    const PAPI_component_info_t *component =
        PAPI_get_component_info(PAPI_get_component_index("perf_event"));
    g_autofree char *paranoid = NULL;
    if (problem->domain == MISCOUNT)
        return g_strdup("the hardware counters count wrongly, as a virtual PMU may");
    if (g_file_get_contents("/proc/sys/kernel/perf_event_paranoid", &paranoid, NULL, NULL) &&
        g_ascii_strtoll(paranoid, NULL, 10) > 2)
        return g_strdup(
            "the kernel forbids counting; run `sysctl kernel.perf_event_paranoid=2` as root");
    if (component && strstr(component->disabled_reason, "libpfm") && kernel_counts_instructions())
        return g_strdup_printf(
            "PAPI %d.%d does not know this processor. Zen 4 and Sapphire Rapids take PAPI 7.1; "
            "Zen 5, Alder Lake and later hybrids take PAPI 7.2. Build passwatch with that",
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
