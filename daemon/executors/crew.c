#include "daemon/executors/crew.h"

#include "schema/base/each.h"

#include <sched.h>
#include <uv.h>

#define UNKNOWN_PEAK (1024.0 * 1024 * 1024)
/* The counter adds its copy of the code, and the next case may be larger. */
#define PEAK_MARGIN 2
#define MEMORY_SHARE 0.9
#define AVAILABLE "MemAvailable:"

enum {
    BATCH_SECONDS = 60,
    FEWEST_PER_CORE = 5,
    MOST_PER_CORE = 100,
};

static struct {
    GMutex lock;
    GCond has_room;
    guint running;
    double largest_peak;
    double seconds; /* that `done` tasks took, each by itself */
    guint done;
} crew;

static guint count_cores(const Config *config)
{
    cpu_set_t allowed;
    guint cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? (guint)CPU_COUNT(&allowed)
                                                                      : g_get_num_processors();
    return config->cores ? MIN(cores, (guint)config->cores) : cores;
}

static double usable_memory(const Config *config)
{
    if (config->memory > 0)
        return config->memory;
    g_autofree char *text = NULL;
    const char *line =
        g_file_get_contents("/proc/meminfo", &text, NULL, NULL) ? strstr(text, AVAILABLE) : NULL;
    double available = line ? 1024 * g_ascii_strtod(line + strlen(AVAILABLE), NULL)
                            : (double)uv_get_total_memory();
    double limit = (double)uv_get_constrained_memory();
    return MEMORY_SHARE * (limit > 0 ? MIN(available, limit) : available);
}

static bool fits_one_more(guint cores, double memory)
{
    double each = PEAK_MARGIN * (crew.largest_peak > 0 ? crew.largest_peak : UNKNOWN_PEAK);
    return crew.running == 0 || (crew.running < cores && (crew.running + 1) * each <= memory);
}

static void work(gpointer task, gpointer run)
{
    gint64 start = g_get_monotonic_time();
    double peak = (*(CrewTask **)run)(task);
    g_mutex_lock(&crew.lock);
    crew.largest_peak = MAX(crew.largest_peak, peak);
    crew.seconds += (double)(g_get_monotonic_time() - start) / G_USEC_PER_SEC;
    crew.done++;
    crew.running--;
    g_cond_signal(&crew.has_room);
    g_mutex_unlock(&crew.lock);
}

void crew_run(const Config *config, const GPtrArray *tasks, CrewTask *run)
{
    guint cores = count_cores(config);
    double memory = usable_memory(config);
    GThreadPool *pool = g_thread_pool_new(work, (gpointer)&run, (int)cores, FALSE, NULL);
    FOR_EACH (void, task, tasks) {
        g_mutex_lock(&crew.lock);
        while (!fits_one_more(cores, memory))
            g_cond_wait(&crew.has_room, &crew.lock);
        crew.running++;
        g_mutex_unlock(&crew.lock);
        g_thread_pool_push(pool, task, NULL);
    }
    g_thread_pool_free(pool, FALSE, TRUE);
}

guint crew_batch_size(const Config *config)
{
    double fitting = crew.seconds > 0 ? BATCH_SECONDS * crew.done / crew.seconds : 0;
    return count_cores(config) * (guint)CLAMP(fitting, FEWEST_PER_CORE, MOST_PER_CORE);
}

guint crew_size(const Config *config, double peak)
{
    double fitting = usable_memory(config) / (PEAK_MARGIN * peak);
    return (guint)CLAMP(fitting, 1, count_cores(config));
}
