/* The native run: times, page faults and memory. */
#include "probes/counters/probed.h"
#include "probes/counters/shared_file.h"
#include "probes/process/supervise.h"
#include "probes/runtime/account.h"

/* In the order of read_time.c. The last is the account's. */
enum {
    WALL,
    CPU,
    FAULTS,
    PEAK,
    ALLOCATED,
};
static const char *const METRICS[] = {"wall_time",   "cpu_time",         "page_faults",
                                      "peak_memory", "allocated_memory", NULL};

/* What a pass holds of the heap's peak, less what it raised that by. It gives up no more than it
 * was charged beyond its own blocks. */
static double peak_owed(const Account *account, guint row, double charged)
{
    const Holding *holding = &account->holdings[row];
    double held = (double)account_held_at_peak(account, holding);
    return MAX(held - (double)holding->raised, MIN(held - charged, 0));
}

/* The peak rises in whichever pass happens to run. As far as the heap's rose with it, that goes to
 * the passes whose blocks the heap held then. */
static void add_account(Tally *tally, const void *data)
{
    const Account *account = data;
    g_autofree double *owed = g_new0(double, 1 + TALLY_ROWS);
    double given = 0;
    double wanted = 0;
    for (guint row = 0; row <= TALLY_ROWS; row++) {
        if (row != NO_ROW && !tally->rows[row - 1].name_hash)
            continue;
        double charged = row == NO_ROW ? G_MAXDOUBLE : (double)tally->rows[row - 1].counts[PEAK];
        owed[row] = peak_owed(account, row, charged);
        *(owed[row] > 0 ? &wanted : &given) += ABS(owed[row]);
    }
    for (guint row = 1; row <= TALLY_ROWS; row++) {
        if (!tally->rows[row - 1].name_hash)
            continue;
        _Atomic uint64_t *counts = tally->rows[row - 1].counts;
        double part = owed[row] > 0 ? MIN(given / wanted, 1) : 1;
        counts[PEAK] = (uint64_t)MAX((double)counts[PEAK] + part * owed[row], 0);
        counts[ALLOCATED] = account->holdings[row].allocated;
    }
}

static void add_totals(const Account *account, Reading *reading)
{
    for (guint i = 0; i < reading->counts->len; i++) {
        Count *count = reading->counts->pdata[i];
        count->value /= g_str_has_suffix(count->metric, "_time") ? 1e9 : 1;
    }
    Outcome *outcome = &reading->outcome;
    Usage orphans = supervise_sweep();
    outcome->cpu_time += orphans.cpu_time;
    outcome->peak_memory = MAX(outcome->peak_memory, orphans.peak_memory);
    double totals[] = {outcome->wall_time, outcome->cpu_time, outcome->page_faults,
                       outcome->peak_memory, account ? (double)account->allocated : 0};
    /* A program that is linked statically keeps no account, and has no rows either. */
    bool has_account = totals[ALLOCATED] > 0 || reading->counts->len > 0;
    for (guint i = 0; METRICS[i]; i++)
        if (i != ALLOCATED || has_account)
            reading_add(reading, "", METRICS[i], totals[i]);
}

static bool count(const Counting *counting, Reading *reading, GError **error)
{
    static const char *const NONE[] = {NULL};
    const char *const *read = counting->wants_passes ? METRICS : NONE;
    g_auto(SharedFile) account = {0};
    if (!counting->profile && !shared_file_create(&account, counting->scratch, "account",
                                                  sizeof(Account), sizeof(Account), error))
        return false;
    g_auto(GStrv) environment =
        g_environ_setenv(g_strdupv((GStrv)counting->process.environment), ACCOUNT_VARIABLE,
                         counting->profile ? counting->profile : account.path, TRUE);
    Counting own = *counting;
    own.process.environment = (const char *const *)environment;
    Probe probe = {.runtime = counting->profile ? "sampler" : "time",
                   .events = read,
                   .metrics = read,
                   .unit = 1,
                   .complete = account.bytes ? add_account : NULL,
                   .data = account.bytes};
    if (own.adds_events ? !papi_run_beside(&own, &probe, reading, error)
                        : !probed_run(&own, own.process, &probe, reading, error))
        return false;
    if (account.bytes && !shared_file_is_whole(&account, error))
        return false;
    add_totals(account.bytes, reading);
    for (guint i = 0; read[i]; i++)
        reading_add_remainder(reading, read[i]);
    return true;
}

const CounterSource TIME_SOURCE = {.name = "time", .count = count};
