/* Exact instruction counts, from our translator. */
#include "probes/counters/probed.h"
#include "probes/counters/shared_file.h"
#include "probes/exact/counts_format.h"

#include <glib/gstdio.h>
#include <sys/mman.h>
#include <unistd.h>

/* Code in writable pages runs ten times slower, and a profile several times. */
#define SLOWDOWN_ALLOWED 20
#define RESERVED_SLOTS 16

#ifdef HAS_TRANSLATOR
#include <sys/platform/x86.h>

const char *exact_obstacle(void)
{
    return CPU_FEATURE_ACTIVE(XSAVE)
               ? NULL
               : "the translator needs XSAVE, which this processor lacks or its hypervisor hides";
}
#else
const char *exact_obstacle(void)
{
    return "the translator is for x86-64";
}
#endif

static bool write_settings(const Counting *counting, CountsFile *counts, GError **error)
{
    counts->heap_shift = counter_heap_shift(counting);
    const char *folder = counting->profile ? counting->profile : "";
    const char *pass = counting->profile_pass ? counting->profile_pass : "";
    return (g_strlcpy(counts->profile_folder, folder, COUNTS_TEXT_BYTES) < COUNTS_TEXT_BYTES &&
            g_strlcpy(counts->profile_pass, pass, COUNTS_TEXT_BYTES) < COUNTS_TEXT_BYTES) ||
           probes_fail(error, "a pass with a name of over 4,095 bytes cannot be profiled");
}

/* The compiler can write only to its scratch folder, so the saved caches are linked in there. */
static void lend_translations(const Counting *counting, const char *own, CountsFile *counts)
{
    g_mkdir(own, 0700);
    if (!counting->translations || strlen(own) >= COUNTS_TEXT_BYTES)
        return;
    g_strlcpy(counts->saved_folder, own, COUNTS_TEXT_BYTES);
    g_autoptr(GDir) entries = g_dir_open(counting->translations, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        g_autofree char *shared = g_build_filename(counting->translations, name, NULL);
        g_autofree char *lent = g_build_filename(own, name, NULL);
        (void)!link(shared, lent);
    }
}

static void collect_translations(const Counting *counting, const char *own)
{
    g_autoptr(GDir) entries =
        g_file_test(own, G_FILE_TEST_IS_SYMLINK) ? NULL : g_dir_open(own, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        g_autofree char *lent = g_build_filename(own, name, NULL);
        g_autofree char *shared =
            counting->translations && g_str_has_prefix(name, SAVED_ANEW)
                ? g_build_filename(counting->translations, name + strlen(SAVED_ANEW), NULL)
                : NULL;
        if (!shared || g_mkdir_with_parents(counting->translations, 0700) != 0 ||
            g_rename(lent, shared) != 0)
            g_unlink(lent);
    }
}

static bool refuse(GError **error, const char *cause)
{
    g_autofree char *text = g_utf8_make_valid(cause, (gssize)strnlen(cause, COUNTS_TEXT_BYTES));
    g_set_error(error, COUNTER_REFUSAL, 0, "the exact counter cannot run this: %s", text);
    return false;
}

static bool add_totals(const Counting *counting, const CountsFile *counts, double probed_on_others,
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
                              probed_on_others, reading, error);
}

static void add_totals_so_far(const Counting *counting, const void *counts, double probed_on_others,
                              Reading *reading)
{
    add_totals(counting, counts, probed_on_others, reading, NULL);
}

/* A thread that ended in a pass has left its slot. */
static void charge_open_passes(Tally *tally, const void *data)
{
    const CountsFile *counts = data;
    for (int i = 0; i < COUNT_SLOTS; i++) {
        const CountSlot *slot = &counts->slots[i];
        if (counts->uses[i] == SLOT_FREE || slot->open_row - 1 >= TALLY_ROWS)
            continue;
        uint64_t rest = slot_count(slot) - slot->charged;
        tally->rows[slot->open_row - 1].counts[0] += rest;
        tally->on_other_threads += counts->uses[i] == SLOT_OF_OTHER_THREAD ? rest : 0;
    }
}

static bool count(const Counting *counting, Reading *reading, GError **error)
{
    static const char *const METRICS[] = {"instructions", NULL};
    if (exact_obstacle())
        return refuse(error, exact_obstacle());
    g_auto(SharedFile) file = {0};
    if (!shared_file_create(&file, counting->scratch, "counts", sizeof(CountsFile),
                            offsetof(CountsFile, slots[RESERVED_SLOTS]), error))
        return false;
    CountsFile *counts = file.bytes;
    madvise(counts, sizeof *counts, MADV_RANDOM); /* reading ahead would fill its holes */
    if (!write_settings(counting, counts, error))
        return false;

    g_autofree char *translator = g_build_filename(counting->libexec, "passwatch-exact", NULL);
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_add_many(words, translator, file.path, NULL);
    g_strv_builder_addv(words, (const char **)counting->process.argv);
    g_auto(GStrv) argv = g_strv_builder_end(words);
    Process process = counting->process;
    process.argv = (const char *const *)argv;
    process.timeout = counter_stretch_timeout(process.timeout, SLOWDOWN_ALLOWED);
    Probe probe = {.runtime = "exact",
                   .events = METRICS,
                   .metrics = METRICS,
                   .unit = 1,
                   .complete = charge_open_passes,
                   .add_totals = add_totals_so_far,
                   .data = counts};
    g_autofree char *saved = g_build_filename(counting->scratch, "translations", NULL);
    lend_translations(counting, saved, counts);
    bool ran = probed_run(counting, process, &probe, reading, error);
    collect_translations(counting, saved);
    if (!ran || !shared_file_is_whole(&file, error))
        return false;
    if (counts->is_refused)
        return refuse(error, counts->refusal);
    return !outcome_succeeded(&reading->outcome) ||
           add_totals(counting, counts, probe.on_other_threads, reading, error);
}

static bool check(const char *libexec, const char *scratch, GError **error)
{
    return exact_obstacle() ? probes_fail(error, "%s", exact_obstacle())
                            : counter_check_workload(&EXACT_SOURCE, libexec, scratch, error);
}

const CounterSource EXACT_SOURCE = {.name = "exact", .check = check, .count = count};
