/* Exact instruction counts, from our translator. */
#include "probes/counters/probed.h"
#include "probes/exact/counts_format.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

/* Code in writable pages runs ten times slower, and a profile several times. */
#define SLOWDOWN_ALLOWED 20

#ifdef HAS_TRANSLATOR
#define IS_MISSING false
#else
#define IS_MISSING true
#endif

static void counts_file_unmap(CountsFile *counts)
{
    munmap(counts, sizeof *counts);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CountsFile, counts_file_unmap)

/* Space for the first slots is reserved, so that a full disk gives an error and not a crash. */
static CountsFile *create_counts(const char *path, GError **error)
{
    unlink(path); /* which is quicker than cutting it short, on some file systems by far */
    int file = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    int cause = file < 0 || ftruncate(file, sizeof(CountsFile)) != 0
                    ? errno
                    : posix_fallocate(file, 0, offsetof(CountsFile, slots[16]));
    void *counts =
        cause ? MAP_FAILED
              : mmap(NULL, sizeof(CountsFile), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (counts == MAP_FAILED)
        g_set_error(error, PROBES_ERROR, PROBES_ERROR_FAILED, "cannot create %s: %s", path,
                    g_strerror(cause ? cause : errno));
    else
        madvise(counts, sizeof(CountsFile), MADV_RANDOM);
    if (file >= 0)
        close(file);
    return counts == MAP_FAILED ? NULL : counts;
}

static bool write_settings(const Counting *counting, CountsFile *counts, GError **error)
{
    counts->heap_shift = counter_heap_shift(counting);
    const char *folder = counting->profile ? counting->profile : "";
    const char *pass = counting->profile_pass ? counting->profile_pass : "";
    return (g_strlcpy(counts->profile_folder, folder, COUNTS_TEXT_BYTES) < COUNTS_TEXT_BYTES &&
            g_strlcpy(counts->profile_pass, pass, COUNTS_TEXT_BYTES) < COUNTS_TEXT_BYTES) ||
           probes_fail(error, "a pass with a name of over 4,095 bytes cannot be profiled");
}

static bool refuse(GError **error, const char *cause)
{
    g_autofree char *text = g_utf8_make_valid(cause, (gssize)strnlen(cause, COUNTS_TEXT_BYTES));
    g_set_error(error, COUNTER_REFUSAL, 0, "the exact counter cannot run this: %s", text);
    return false;
}

static bool add_totals(const Counting *counting, const CountsFile *counts, const Probe *probe,
                       Reading *reading, GError **error)
{
    if (counts->unfinished_execs)
        return refuse(error, "a program that it started never came under the translator");
    double by_use[SLOT_USES];
    for (int use = 0; use < SLOT_USES; use++)
        by_use[use] = (double)counts->of_ended[use];
    for (int slot = 0; slot < COUNT_SLOTS; slot++)
        if (counts->uses[slot] != SLOT_FREE)
            by_use[counts->uses[slot] % SLOT_USES] += (double)slot_count(&counts->slots[slot]);
    return counter_add_totals(counting, by_use[SLOT_OF_MAIN_THREAD], by_use[SLOT_OF_OTHER_THREAD],
                              probe->on_other_threads, reading, error);
}

static bool count(const Counting *counting, Reading *reading, GError **error)
{
    static const char *const METRICS[] = {"instructions", NULL};
    if (EXACT_SOURCE.is_missing)
        return refuse(error, "the translator is for x86-64");
    g_autofree char *path = g_build_filename(counting->scratch, "counts", NULL);
    g_autoptr(CountsFile) counts = create_counts(path, error);
    if (!counts || !write_settings(counting, counts, error))
        return false;

    g_autofree char *translator = g_build_filename(counting->libexec, "passwatch-exact", NULL);
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_add_many(words, translator, path, NULL);
    g_strv_builder_addv(words, (const char **)counting->process.argv);
    g_auto(GStrv) argv = g_strv_builder_end(words);
    Process process = counting->process;
    process.argv = (const char *const *)argv;
    process.timeout = counter_stretch_timeout(process.timeout, SLOWDOWN_ALLOWED);
    Probe probe = {.runtime = "exact", .events = METRICS, .metrics = METRICS, .unit = 1};
    if (!probed_run(counting, process, &probe, reading, error))
        return false;
    if (counts->is_refused)
        return refuse(error, counts->refusal);
    return !outcome_succeeded(&reading->outcome) ||
           add_totals(counting, counts, &probe, reading, error);
}

/* Where only the fallback works, cases are still counted. */
static bool check(const char *libexec, const char *scratch, GError **error)
{
    if (counter_check_workload(&EXACT_SOURCE, libexec, scratch, error))
        return true;
    if (!VALGRIND_SOURCE.check(libexec, scratch, NULL))
        return false;
    g_clear_error(error);
    return true;
}

const CounterSource EXACT_SOURCE = {
    .name = "exact", .is_missing = IS_MISSING, .check = check, .count = count};
