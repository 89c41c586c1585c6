#include "probes/counters/probed.h"

#include "probes/counters/rows.h"
#include "probes/counters/shared_file.h"
#include "probes/hooks/server.h"

static GStrv with_runtime(const Counting *counting, const Process *process, const char *runtime)
{
    GStrv environment = g_strdupv((GStrv)process->environment);
    g_autofree char *library = g_strdup_printf("%s/passwatch-%s.so", counting->libexec, runtime);
    g_autofree char *preload =
        g_strjoin(":", library, g_environ_getenv(environment, "LD_PRELOAD"), NULL);
    environment = g_environ_setenv(environment, "LD_PRELOAD", preload, TRUE);
    /* AddressSanitizer wants to be loaded first, and its search for leaks acts as a debugger. */
    bool is_native = !g_str_equal(runtime, "exact") && !g_str_equal(runtime, "valgrind");
    g_autofree char *options = g_strjoin(":", "verify_asan_link_order=0",
                                         g_environ_getenv(environment, "ASAN_OPTIONS"), NULL);
    environment = g_environ_setenv(environment, "ASAN_OPTIONS", options, TRUE);
    if (!is_native)
        environment = g_environ_setenv(environment, "LSAN_OPTIONS", "detect_leaks=0", TRUE);
    g_autofree char *hash_seed = g_strdup_printf("%u", counting->repeat + 1);
    environment = g_environ_setenv(environment, "PYTHONHASHSEED", hash_seed, FALSE);
    /* The trailing spaces move the stack. */
    int width = 1 + (int)(counting->repeat * 88 % 1024);
    g_autofree char *seed = g_strdup_printf("%-*u", width, counting->repeat);
    return g_environ_setenv(environment, LAYOUT_VARIABLE, seed, TRUE);
}

typedef struct {
    const Counting *counting;
    const Probe *probe;
    const Tally *tally;
    Reading *reading;
} Run;

static void take_checkpoint(gpointer data)
{
    const Run *run = data;
    if (!run->probe->add_totals || run->reading->checkpoints->len > run->counting->rehearsals)
        return;
    Reading *so_far = reading_new();
    rows_read(run->tally, run->probe->metrics, run->probe->unit, so_far, NULL);
    run->probe->add_totals(run->counting, run->probe->data, (double)run->tally->on_other_threads,
                           so_far);
    g_ptr_array_add(run->reading->checkpoints, so_far);
}

/* The time for which the compiler waits to learn where its hooks go is not its own. */
static bool run_with_hooks(Run *run, Process process, GError **error)
{
    const Counting *counting = run->counting;
    Outcome *outcome = &run->reading->outcome;
    g_auto(SharedFile) exchange = {0};
    if (!shared_file_create(&exchange, counting->scratch, "hooks", sizeof(Exchange),
                            sizeof(Exchange), error))
        return false;
    g_auto(GStrv) environment = g_environ_setenv(g_strdupv((GStrv)process.environment),
                                                 EXCHANGE_VARIABLE, exchange.path, TRUE);
    process.environment = (const char *const *)environment;
    Exchange *shared = exchange.bytes;
    shared->rehearsals = run->probe->add_totals ? counting->rehearsals : 0;
    shared->layout = counting->repeat;
    HookServer *server = hook_server_start(counting->hooks, shared, take_checkpoint, run);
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
    if (!shared_file_create(&tally, counting->scratch, "tally", sizeof(Tally), sizeof(Tally),
                            error))
        return false;
    g_autofree char *events = g_strjoinv("\n", (GStrv)probe->events);
    environment = g_environ_setenv(environment, TALLY_VARIABLE, tally.path, TRUE);
    environment = g_environ_setenv(environment, EVENTS_VARIABLE, events, TRUE);
    process.environment = (const char *const *)environment;
    bool ran = counting->hooks
                   ? run_with_hooks(&(Run){counting, probe, tally.bytes, reading}, process, error)
                   : process_run(&process, &reading->outcome, error);
    if (!ran || !shared_file_is_whole(&tally, error))
        return false;
    if (probe->complete)
        probe->complete(tally.bytes, probe->data);
    probe->on_other_threads = (double)((const Tally *)tally.bytes)->on_other_threads;
    return rows_read(tally.bytes, probe->metrics, probe->unit, reading, error);
}
