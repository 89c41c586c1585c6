#include "probes/counters/pmu.h"

#include "probes/process/process.h"

#include <errno.h>
#include <glob.h>
#include <linux/perf_event.h>
#include <sys/syscall.h>
#include <unistd.h>

static cpu_set_t read_cores(const char *path)
{
    g_autofree char *list = NULL;
    cpu_set_t cores;
    CPU_ZERO(&cores);
    g_file_get_contents(path, &list, NULL, NULL);
    for (char *rest = list; rest && g_ascii_isdigit(*rest); rest += *rest == ',') {
        guint64 first = g_ascii_strtoull(rest, &rest, 10);
        guint64 last = *rest == '-' ? g_ascii_strtoull(rest + 1, &rest, 10) : first;
        for (guint64 core = first; core <= last; core++)
            CPU_SET(core, &cores);
    }
    return cores;
}

/* By name, Intel's cpu_core follows cpu_atom, and Arm's larger cores have higher numbers. */
GArray *pmu_core_kinds(void)
{
    GArray *kinds = g_array_new(FALSE, FALSE, sizeof(cpu_set_t));
    cpu_set_t allowed;
    sched_getaffinity(0, sizeof allowed, &allowed);
    glob_t lists = {0};
    glob("/sys/bus/event_source/devices/*/cpus", 0, NULL, &lists);
    for (gsize i = lists.gl_pathc; lists.gl_pathc > 1 && i-- > 0;) {
        cpu_set_t cores = read_cores(lists.gl_pathv[i]);
        CPU_AND(&cores, &cores, &allowed);
        if (CPU_COUNT(&cores) > 0)
            g_array_append_val(kinds, cores);
    }
    globfree(&lists);
    return kinds;
}

static int open_event(guint32 type, guint64 config, pid_t process, int group)
{
    struct perf_event_attr event = {.type = type,
                                    .size = sizeof event,
                                    .config = config,
                                    .inherit = 1,
                                    .pinned = type == PERF_TYPE_HARDWARE,
                                    .exclude_kernel = 1,
                                    .exclude_hv = 1};
    return (int)syscall(SYS_perf_event_open, &event, (long)process, -1L, (long)group,
                        PERF_FLAG_FD_CLOEXEC);
}

int pmu_take_counter(void)
{
    return open_event(PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS, 0, -1);
}

bool pmu_counts_instructions(void)
{
    int counter = pmu_take_counter();
    return counter >= 0 && close(counter) == 0;
}

/* PAPI keeps its descriptors to itself. It opens the group's leader first. */
static int find_leader(void)
{
    g_autoptr(GDir) descriptors = g_dir_open("/proc/self/fd", 0, NULL);
    for (const char *name; descriptors && (name = g_dir_read_name(descriptors));) {
        g_autofree char *link = g_build_filename("/proc/self/fd", name, NULL);
        g_autofree char *target = g_file_read_link(link, NULL);
        if (g_strcmp0(target, "anon_inode:[perf_event]") == 0)
            return (int)g_ascii_strtoll(name, NULL, 10);
    }
    return -1;
}

/* A clock takes no counter. As a member of the group, it is on the processor when the group is. */
bool clocks_start(Clocks *clocks, pid_t process, GError **error)
{
    int leader = find_leader();
    clocks->counted = open_event(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK, process, leader);
    clocks->whole = open_event(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK, process, -1);
    return (leader >= 0 && clocks->counted >= 0 && clocks->whole >= 0) ||
           probes_fail(error, "cannot time the counters: %s", g_strerror(errno));
}

static double read_clock(int clock)
{
    guint64 time = 0;
    return read(clock, &time, sizeof time) == sizeof time ? (double)time : 0;
}

double clocks_lost_share(const Clocks *clocks)
{
    double whole = read_clock(clocks->whole);
    return whole > 0 ? 1 - read_clock(clocks->counted) / whole : 1;
}

void clocks_close(Clocks *clocks)
{
    if (clocks->counted >= 0)
        close(clocks->counted);
    if (clocks->whole >= 0)
        close(clocks->whole);
    *clocks = (Clocks){-1, -1};
}
