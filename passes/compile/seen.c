#include "passes/compile/seen.h"

#include "probes/process/observer.h"
#include "schema/base/files.h"
#include "schema/input.h"

#include <fcntl.h>
#include <unistd.h>

#define SECONDS_PER_CALL 15e-6
#define NOTICEABLE_SHARE 0.005

void seen_start(Bench *bench)
{
    /* The clock by which the kernel dates files. */
    clock_gettime(CLOCK_REALTIME_COARSE, &bench->watched_since);
    bench->observer = observer_start();
}

bool seen_has_started(const Bench *bench)
{
    return bench->watched_since.tv_sec;
}

bool seen_has_slowed(const Bench *bench, double seconds)
{
    return bench->observer &&
           observer_calls(bench->observer) * SECONDS_PER_CALL > NOTICEABLE_SHARE * seconds;
}

/* Links stay, since pointing one elsewhere is an edit. Only `..` needs those before it followed. */
static char *tidy(const char *path)
{
    const char *last = g_strrstr(path, "/../");
    g_autofree char *start = last ? g_strndup(path, last + 3 - path) : NULL;
    g_autofree char *real = start ? realpath(start, NULL) : NULL;
    if (start && !real)
        return g_strdup(path);
    g_autofree char *whole = start ? g_build_filename(real, last + 3, NULL) : g_strdup(path);
    return g_canonicalize_filename(whole, "/");
}

/* Asked by opening it, which is what the sandbox judges. What is hidden there must stay so. */
static bool is_readable(const char *path)
{
    int file = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    return file >= 0 && close(file) == 0;
}

/* NULL for what the compile made itself. */
static char *stamp(const Bench *bench, const char *path, PathUse use)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return use & USE_WRITTEN ? NULL : g_strdup(INPUT_ABSENT);
    bool is_new = files_nanoseconds(status.st_ctim) >= files_nanoseconds(bench->watched_since);
    if (use & USE_WRITTEN && is_new)
        return NULL;
    bool is_listed = S_ISDIR(status.st_mode) && use & USE_OPENED && !is_new;
    return (is_listed || S_ISREG(status.st_mode)) && is_readable(path) ? input_stamp(&status)
                                                                       : g_strdup(INPUT_PRESENT);
}

static bool is_never_input(const Bench *bench, const char *scratch, const char *path)
{
    bool is_device = files_within(path, "/dev") && !files_within(path, "/dev/shm");
    const char *places[] = {"/proc", "/sys", bench->scratch, scratch, bench->model_path};
    for (guint i = 0; i < G_N_ELEMENTS(places); i++)
        if (files_within(path, places[i]))
            return true;
    return is_device || files_within(bench->scratch, path) ||
           (scratch && files_within(scratch, path));
}

void seen_finish(Bench *bench)
{
    g_autoptr(GHashTable) spelled = observer_finish(g_steal_pointer(&bench->observer));
    if (!spelled) {
        case_result_add_input(bench->result, "", INPUT_UNKNOWN);
        return;
    }
    g_autoptr(GHashTable) uses = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    GHashTableIter each;
    gpointer path;
    gpointer use;
    for (g_hash_table_iter_init(&each, spelled); g_hash_table_iter_next(&each, &path, &use);)
        observer_add_use(uses, tidy(path), GPOINTER_TO_UINT(use));
    g_autofree char *scratch = realpath(bench->scratch, NULL);
    for (g_hash_table_iter_init(&each, uses); g_hash_table_iter_next(&each, &path, &use);) {
        g_autofree char *seen =
            is_never_input(bench, scratch, path) ? NULL : stamp(bench, path, GPOINTER_TO_UINT(use));
        if (seen)
            case_result_add_input(bench->result, path, seen);
    }
}

void seen_run_aside(Bench *bench)
{
    g_autofree char *output = bench_file(bench, "watched");
    Launch launch = bench_launch(bench, output);
    g_auto(GStrv) argv = launch_command(&launch);
    seen_start(bench);
    g_auto(Aside) aside = bench_aside(bench);
    g_autoptr(Reading) reading G_GNUC_UNUSED = bench_count(
        &aside, &TIME_SOURCE, argv, &launch, (Counting){.process.observer = bench->observer});
    seen_finish(bench);
}
