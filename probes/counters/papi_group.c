#include "probes/counters/papi_group.h"

#include "probes/counters/known_loop.h"
#include "probes/process/process.h"

#include <math.h>
#include <papi.h>
#include <unistd.h>

#define LOOP_TOLERANCE 0.01
/* A quarter of the smallest change that is ever reported. */
#define LOSS_TOLERANCE 0.001

static const Event WITNESS = {
    "instructions", {"PAPI_TOT_INS", "perf::INSTRUCTIONS", "INST_RETIRED"}, false};

static const Event DEFAULT_EVENTS[] = {
    {"cycles", {"PAPI_TOT_CYC", "perf::CYCLES", "CPU_CYCLES"}, true},
    {"branch_misses", {"PAPI_BR_MSP", "perf::BRANCH-MISSES"}, true},
    {"cache_misses", {"perf::CACHE-MISSES"}, true},
};

/* On a hybrid, the kind that counts. Like PAPI's own state, it belongs to the whole process. */
static cpu_set_t counting_cores;

GArray *events_new(const char *const *names)
{
    GArray *events = g_array_new(FALSE, FALSE, sizeof(Event));
    g_array_append_vals(events, DEFAULT_EVENTS, G_N_ELEMENTS(DEFAULT_EVENTS));
    for (; names && *names; names++)
        g_array_append_vals(events, &(Event){.metric = *names, .names = {*names}}, 1);
    return events;
}

static bool papi_did(int code, const char *what, GError **error)
{
    return code == PAPI_OK || probes_fail(error, "PAPI cannot %s: %s", what, PAPI_strerror(code));
}

/* The order matters: asked for after the events, inheritance counts nothing and says nothing.
 * `child` is 0 for this process. */
static bool attach(Group *group, pid_t child, bool inherits, GError **error)
{
    group->set = PAPI_NULL;
    if (!papi_did(PAPI_create_eventset(&group->set), "make an event set", error))
        return false;
    PAPI_option_t inherit = {.inherit = {.eventset = group->set, .inherit = PAPI_INHERIT_ALL}};
    int component = PAPI_get_component_index("perf_event");
    if (!papi_did(PAPI_assign_eventset_component(group->set, component), "use perf_event", error) ||
        (inherits &&
         !papi_did(PAPI_set_opt(PAPI_INHERIT, &inherit), "follow threads and children", error)) ||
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

/* Totals are read from the kernel. Rows are not inherited, and may be read from the PMU itself. */
static bool prove(Group *group, bool inherits, GError **error)
{
    long long counts[TALLY_EVENTS] = {0};
    bool is_counted = attach(group, 0, inherits, error);
    if (is_counted) {
        run_known_loop();
        is_counted = papi_did(PAPI_read(group->set, counts), "read", error);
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
        if (prove(&larger, true, first_problem ? NULL : &first_problem)) {
            *group = larger;
            return true;
        }
    }
    g_propagate_error(error, g_steal_pointer(&first_problem));
    return false;
}

static void keep_on_counting_cores(pid_t process)
{
    if (CPU_COUNT(&counting_cores) > 0)
        sched_setaffinity(process, sizeof counting_cores, &counting_cores);
}

/* Only a trial shows which kind of core PAPI's events are for. */
static bool start_library(GError **error)
{
    if (PAPI_is_initialized())
        return true;
    g_autoptr(GArray) kinds = pmu_core_kinds();
    int version = PAPI_library_init(PAPI_VER_CURRENT);
    if (version != PAPI_VER_CURRENT)
        return papi_did(MIN(version, PAPI_EINVAL), "start", error);
    for (guint i = 0; i < kinds->len; i++) {
        counting_cores = g_array_index(kinds, cpu_set_t, i);
        keep_on_counting_cores(0);
        if (add_event(&(Group){0}, &WITNESS, NULL))
            return true;
    }
    return true;
}

static bool fill(Group *group, GArray *waiting, GError **error)
{
    if (!start_library(error))
        return false;
    keep_on_counting_cores(0);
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
    return prove(group, false, error);
}

bool group_fill(Group *group, GArray *waiting, GError **error)
{
    cpu_set_t own;
    sched_getaffinity(0, sizeof own, &own);
    group->clocks = (Clocks){-1, -1};
    int room = group->leaves_room ? pmu_take_counter() : -1;
    bool is_filled = fill(group, waiting, error);
    if (room >= 0)
        close(room);
    sched_setaffinity(0, sizeof own, &own);
    return is_filled;
}

bool group_start(pid_t child, gpointer data, GError **error)
{
    Group *group = data;
    keep_on_counting_cores(child);
    return attach(group, child, true, error) && clocks_start(&group->clocks, child, error);
}

bool group_finish(Group *group, long long *counts, GError **error)
{
    double lost = counts ? clocks_lost_share(&group->clocks) : 0;
    if (lost > LOSS_TOLERANCE)
        g_set_error(
            error, LOST_TIME, 0,
            "the counters stood still for %.1f%% of the compile: another program took them, "
            "or the compiler moved to another kind of core",
            100 * lost);
    bool is_read = lost <= LOSS_TOLERANCE &&
                   (!counts || papi_did(PAPI_read(group->set, counts), "read", error));
    clocks_close(&group->clocks);
    detach(group);
    return is_read;
}
