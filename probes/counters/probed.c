#include "probes/counters/probed.h"

#include "probes/counters/rows.h"
#include "probes/hooks/server.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* A file that this process and the compiler's all map. */
typedef struct {
    char *path;
    void *bytes;
    gsize size;
} SharedFile;

static void shared_file_clear(SharedFile *file)
{
    if (file->bytes)
        munmap(file->bytes, file->size);
    g_free(file->path);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SharedFile, shared_file_clear)

/* Space is reserved, since a full disk would otherwise crash the compiler that maps the file. */
static bool share(SharedFile *shared, const char *folder, const char *name, gsize size,
                  GError **error)
{
    *shared = (SharedFile){.path = g_build_filename(folder, name, NULL), .size = size};
    unlink(shared->path);
    int file = open(shared->path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    int cause = file < 0 ? errno : posix_fallocate(file, 0, (off_t)size);
    void *bytes =
        cause ? MAP_FAILED : mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (bytes != MAP_FAILED)
        shared->bytes = bytes;
    else if (!cause)
        cause = errno;
    if (file >= 0)
        close(file);
    return !cause || probes_fail(error, "cannot create %s: %s", shared->path, g_strerror(cause));
}

static bool is_whole(const SharedFile *file, GError **error)
{
    struct stat status;
    return (stat(file->path, &status) == 0 && (gsize)status.st_size == file->size) ||
           probes_fail(error, "the compiler overwrote %s", file->path);
}

static GStrv with_runtime(const Counting *counting, const Process *process, const char *runtime)
{
    GStrv environment = g_strdupv((GStrv)process->environment);
    g_autofree char *library = g_strdup_printf("%s/passwatch-%s.so", counting->libexec, runtime);
    g_autofree char *preload =
        g_strjoin(":", library, g_environ_getenv(environment, "LD_PRELOAD"), NULL);
    environment = g_environ_setenv(environment, "LD_PRELOAD", preload, TRUE);
    g_autofree char *hash_seed = g_strdup_printf("%u", counting->repeat + 1);
    environment = g_environ_setenv(environment, "PYTHONHASHSEED", hash_seed, FALSE);
    /* The trailing spaces move the stack. */
    int width = 1 + (int)(counting->repeat * 88 % 1024);
    g_autofree char *seed = g_strdup_printf("%-*u", width, counting->repeat);
    return g_environ_setenv(environment, LAYOUT_VARIABLE, seed, TRUE);
}

/* The time for which the compiler waits to learn where its hooks go is not its own. */
static bool run_with_hooks(const Counting *counting, Process process, Outcome *outcome,
                           GError **error)
{
    g_auto(SharedFile) exchange = {0};
    if (!share(&exchange, counting->scratch, "hooks", sizeof(Exchange), error))
        return false;
    g_auto(GStrv) environment = g_environ_setenv(g_strdupv((GStrv)process.environment),
                                                 EXCHANGE_VARIABLE, exchange.path, TRUE);
    process.environment = (const char *const *)environment;
    HookServer *server = hook_server_start(counting->hooks, exchange.bytes);
    bool ran = process_run(&process, outcome, error);
    double waited = hook_server_stop(server);
    outcome->wall_time = MAX(outcome->wall_time - waited, 0);
    return ran;
}

bool probed_run(const Counting *counting, Process process, Probe *probe, Reading *reading,
                GError **error)
{
    g_auto(GStrv) environment = with_runtime(counting, &process, probe->runtime);
    process.environment = (const char *const *)environment;
    if (!counting->has_probe)
        return process_run(&process, &reading->outcome, error);

    g_auto(SharedFile) tally = {0};
    if (!share(&tally, counting->scratch, "tally", sizeof(Tally), error))
        return false;
    g_autofree char *events = g_strjoinv("\n", (GStrv)probe->events);
    environment = g_environ_setenv(environment, TALLY_VARIABLE, tally.path, TRUE);
    environment = g_environ_setenv(environment, EVENTS_VARIABLE, events, TRUE);
    process.environment = (const char *const *)environment;
    bool ran = counting->hooks ? run_with_hooks(counting, process, &reading->outcome, error)
                               : process_run(&process, &reading->outcome, error);
    if (!ran || !is_whole(&tally, error))
        return false;
    probe->on_other_threads = (double)((const Tally *)tally.bytes)->on_other_threads;
    return rows_read(tally.bytes, probe->metrics, probe->unit, reading, error);
}
