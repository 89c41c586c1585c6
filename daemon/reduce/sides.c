#include "daemon/reduce/sides.h"

#include "daemon/executors/building.h"
#include "daemon/executors/crew.h"
#include "daemon/executors/plans.h"
#include "passes/checks/equality/mismatches.h"
#include "probes/process/supervise.h"
#include "schema/base/files.h"

#include <unistd.h>

enum {
    MIRRORED_FOLDERS = 4
};

static void link_entries(const char *original, const char *mirror, const char *but)
{
    g_autoptr(GDir) entries = g_dir_open(original, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        g_autofree char *target = g_build_filename(original, name, NULL);
        g_autofree char *link = g_build_filename(mirror, name, NULL);
        if (!g_str_equal(name, but))
            (void)!symlink(target, link);
    }
}

/* A model may include the files beside it or above it, or keep its weights there. */
static bool add_places(Sides *sides, guint cores, GError **error)
{
    for (; sides->cores < cores; sides->cores++) {
        g_autoptr(GString) mirror = g_string_new(NULL);
        g_string_printf(mirror, "%s/%04u", sides->scratch, sides->cores);
        g_auto(GStrv) names = g_strsplit(sides->file, "/", -1);
        g_autoptr(GString) original = g_string_new(NULL);
        for (guint i = 0, count = g_strv_length(names) - 1; i < count; i++) {
            g_string_append_printf(original, "%s/", names[i]);
            if (count - i > MIRRORED_FOLDERS)
                continue;
            g_string_append_printf(mirror, "/%s", names[i]);
            if (!files_make_folder(mirror->str, error))
                return false;
            link_entries(original->str, mirror->str, i + 1 < count ? names[i + 1] : sides->name);
        }
        g_async_queue_push(sides->places, g_strdup(mirror->str));
    }
    return true;
}

bool sides_open(Sides *sides, GError **error)
{
    sides->name = g_strconcat("reduced", files_extension(sides->file), NULL);
    sides->places = g_async_queue_new_full(g_free);
    sides->present = -1;
    sides->scratch = g_dir_make_tmp("passwatch-XXXXXX", error);
    return sides->scratch && add_places(sides, 1, error);
}

bool sides_take_cores(Sides *sides, GError **error)
{
    return add_places(sides, crew_size(sides->config, sides->peak), error);
}

void sides_close(Sides *sides)
{
    if (sides->scratch)
        files_remove_tree(sides->scratch);
    g_free(sides->scratch);
    g_free(sides->name);
    g_clear_pointer(&sides->places, g_async_queue_unref);
}

char *sides_locate(const Sides *sides, int side)
{
    return sides->executor ? builder_locate(builder_of(sides->executor), sides->builds[side])
                           : g_canonicalize_filename(sides->builds[side], NULL);
}

double sides_seconds_left(const Sides *sides)
{
    gint64 left = supervise_may_go_on(NULL) ? sides->deadline - g_get_monotonic_time() : 0;
    return (double)MAX(left, 0) / G_USEC_PER_SEC;
}

Trial trial_of(Sides *sides, GBytes *model)
{
    Trial trial = {sides, g_async_queue_pop(sides->places), .item = *sides->item};
    trial.item.model = g_build_filename(trial.place, sides->name, NULL);
    gsize size = g_bytes_get_size(model);
    files_write(trial.item.model, size ? g_bytes_get_data(model, NULL) : "", size, NULL);
    return trial;
}

void trial_end(Trial *trial)
{
    g_autofree char *name = mismatches_folder(trial->item.pipeline, trial->item.model);
    g_autofree char *mismatch = g_build_filename(trial->sides->config->directory, name, NULL);
    files_remove_tree(mismatch);
    g_free(trial->item.model);
    g_async_queue_push(trial->sides->places, trial->place);
}

/* Gives what {build} stands for. To be followed by leave(), also when it fails. */
static char *enter(const Trial *trial, int side, GError **error)
{
    Sides *sides = trial->sides;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&sides->lock);
    while (sides->executor && sides->users > 0 && sides->present != side)
        g_cond_wait(&sides->was_left, &sides->lock);
    if (sides->users++ == 0)
        sides->machine = lock_machine(trial->is_timed, error);
    if (sides->machine < 0)
        return NULL;
    if (!sides->executor)
        return sides_locate(sides, side);
    if (sides->present != side)
        sides->present =
            builder_install(builder_of(sides->executor), sides->builds[side], error) ? side : -1;
    return sides->present == side ? site_path(sides->config) : NULL;
}

static void leave(Sides *sides, const Outcome *outcome)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&sides->lock);
    sides->peak = MAX(sides->peak, outcome->peak_memory);
    if (--sides->users == 0)
        lock_release(sides->machine);
    g_cond_broadcast(&sides->was_left);
}

static bool run_plan(const Trial *trial, const char *plan, const char *const *words,
                     Outcome *outcome, GError **error)
{
    const Sides *sides = trial->sides;
    double left = MAX(sides_seconds_left(sides), 0.001);
    g_auto(GStrv) argv = plans_command(words);
    /* A process that is stopped at its timeout leaves its scratch folder behind. */
    g_auto(GStrv) environment = g_environ_setenv(vault_clean_environment(&sides->config->vault),
                                                 "TMPDIR", sides->scratch, TRUE);
    Process process = {.argv = (const char *const *)argv,
                       .environment = (const char *const *)environment,
                       .input = plan,
                       .keeps_output = true,
                       .timeout = trial->patience ? MIN(trial->patience, left) : left};
    return process_run(&process, outcome, error);
}

static bool run(const Trial *trial, int side, Repeats repeats, const char *const *words,
                Outcome *outcome, GError **error)
{
    g_autofree char *build = enter(trial, side, error);
    g_autofree char *plan = build ? plans_write(trial->sides->config, (Artifacts){build, build},
                                                &trial->item, repeats, error)
                                  : NULL;
    bool has_run = plan && run_plan(trial, plan, words, outcome, error);
    leave(trial->sides, outcome);
    return has_run;
}

GBytes *trial_ask(const Trial *trial, int side, const char *const *words)
{
    g_auto(Outcome) outcome = {0};
    return run(trial, side, (Repeats){0}, words, &outcome, NULL) && outcome_succeeded(&outcome)
               ? g_string_free_to_bytes(g_steal_pointer(&outcome.output))
               : NULL;
}

CaseResult *trial_measure(const Trial *trial, int side, Repeats repeats)
{
    g_auto(Outcome) outcome = {0};
    g_autoptr(GError) error = NULL;
    g_autofree char *output = run(trial, side, repeats, NULL, &outcome, &error)
                                  ? outcome_take_output(&outcome, "measuring", &error)
                                  : NULL;
    CaseResult *result = plans_start_result(&trial->item);
    plans_add_output(result, output, &error);
    return result;
}
