#include "daemon/executors/slurm/slurm.h"

#include "daemon/git/repository.h"
#include "probes/process/process.h"
#include "probes/process/supervise.h"
#include "schema/base/each.h"

#include <poll.h>
#include <unistd.h>

enum {
    COMMAND_TIMEOUT = 300,
    SHORTEST_PAUSE_MILLISECONDS = 200,
    LONGEST_PAUSE_MILLISECONDS = 30000,
    PAUSE_SHARE = 8, /* a result is noticed at most an eighth of its time late */
};

static const char *const FINAL_STATES[] = {"COMPLETED",     "FAILED",    "CANCELLED", "TIMEOUT",
                                           "OUT_OF_MEMORY", "NODE_FAIL", "BOOT_FAIL", "DEADLINE",
                                           "PREEMPTED",     NULL};

/* Why a job is pending, where only another request would help. */
#define HOPELESS_REASONS                                                                           \
    "^(Partition(TimeLimit|Config)|BadConstraints|DependencyNeverSatisfied|"                       \
    "(Account|QOS)NotAllowed|Invalid(Account|QOS)|MaxMemPerLimit|QOSMin.*|"                        \
    "(Assoc|QOS)Max.*Per(Job|Node).*)$"

void slurm_job_clear(SlurmJob *job)
{
    g_free(job->name);
    g_free(job->id);
    g_free(job->state);
    g_free(job->reason);
}

/* Jobs inherit this. The commands would take the variables that are left out for options. */
static GStrv command_environment(const Config *config)
{
    g_auto(GStrv) all = repository_outside_environment(config);
    g_autoptr(GStrvBuilder) kept = g_strv_builder_new();
    for (char **entry = all; *entry; entry++)
        if (!g_regex_match_simple("^(SBATCH_|SQUEUE_|SCANCEL_|SLURM_CLUSTERS=)", *entry, 0, 0))
            g_strv_builder_add(kept, *entry);
    return g_strv_builder_end(kept);
}

static char *ask(const Config *config, const char *const *argv, const char *input, GError **error)
{
    g_auto(GStrv) environment = command_environment(config);
    Process process = {.argv = argv,
                       .environment = (const char *const *)environment,
                       .input = input,
                       .timeout = COMMAND_TIMEOUT};
    return process_output(&process, error);
}

static void add_option(GStrvBuilder *words, const char *option, const char *value)
{
    if (value)
        g_strv_builder_add_many(words, option, value, NULL);
}

static void add_options(GStrvBuilder *words, GStrv options)
{
    if (options)
        g_strv_builder_addv(words, (const char **)options);
}

/* Slurm refuses two ways of asking for memory in one job. */
static void add_whole_node(GStrvBuilder *words, GStrv options)
{
    g_strv_builder_add(words, "--exclusive");
    for (; options && *options; options++)
        if (g_str_has_prefix(*options, "--mem"))
            return;
    g_strv_builder_add(words, "--mem=0");
}

bool slurm_submit(const Config *config, const SlurmJob *job, Placement placement, const char *host,
                  const char *script, GError **error)
{
    const SlurmConfig *slurm = &config->slurm;
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_add(words, "sbatch");
    add_option(words, "--partition", slurm->partition);
    add_option(words, "--constraint", slurm->constraint);
    add_options(words, slurm->options);
    if (placement == PLACE_BUILD && slurm->build_options)
        add_options(words, slurm->build_options);
    else if (placement != PLACE_SHARED)
        add_whole_node(words, slurm->options);
    add_option(words, "--nodelist", host);
    g_strv_builder_add_many(words, "--job-name", job->name, "--nodes=1", "--no-requeue",
                            "--export=ALL", "--chdir=/", "--output=/dev/null", NULL);
    g_auto(GStrv) argv = g_strv_builder_end(words);
    g_autofree char *output = ask(config, (const char *const *)argv, script, error);
    return output;
}

static SlurmPhase phase_of(const char *state, const char *reason)
{
    if (g_strv_contains(FINAL_STATES, state))
        return SLURM_ENDED;
    if (g_str_equal(state, "RUNNING"))
        return SLURM_RUNNING;
    return g_regex_match_simple(HOPELESS_REASONS, reason, 0, 0) ? SLURM_HOPELESS : SLURM_WAITING;
}

static void note_line(const GPtrArray *jobs, const char *line)
{
    g_auto(GStrv) fields = g_strsplit(line, "|", 4);
    if (g_strv_length(fields) != 4)
        return;
    FOR_EACH (SlurmJob, job, jobs) {
        /* sbatch may repeat a request that timed out. Of two with one name, the live one counts. */
        if (!g_str_equal(job->name, fields[0]) ||
            (job->phase != SLURM_UNLISTED && job->phase != SLURM_ENDED))
            continue;
        slurm_job_clear(job);
        *job = (SlurmJob){g_strdup(fields[0]), phase_of(fields[2], fields[3]), g_strdup(fields[1]),
                          g_strdup(fields[2]), g_strdup(fields[3])};
    }
}

bool slurm_look(const Config *config, const GPtrArray *jobs, GError **error)
{
    g_autoptr(GString) names = g_string_new("--name");
    FOR_EACH (const SlurmJob, job, jobs)
        g_string_append_printf(names, "%c%s", job == jobs->pdata[0] ? '=' : ',', job->name);
    const char *argv[] = {"squeue",   "--noheader", "--all", "--states=all", "--format=%j|%i|%T|%r",
                          names->str, NULL};
    g_autofree char *output = ask(config, argv, NULL, error);
    if (!output)
        return false;
    FOR_EACH (SlurmJob, job, jobs)
        job->phase = SLURM_UNLISTED;
    g_auto(GStrv) lines = g_strsplit(output, "\n", -1);
    for (char **line = lines; *line; line++)
        note_line(jobs, *line);
    return true;
}

/* Not through process_run(), which starts nothing once this process is asked to stop. */
void slurm_cancel(const Config *config, const GPtrArray *jobs)
{
    g_auto(GStrv) environment = command_environment(config);
    int status = 0;
    for (guint i = 0; i < jobs->len && status == 0; i++) {
        char *argv[] = {"scancel", "--name", ((SlurmJob *)jobs->pdata[i])->name, NULL};
        g_spawn_sync(NULL, argv, environment, G_SPAWN_SEARCH_PATH, NULL, NULL, NULL, NULL, &status,
                     NULL);
    }
}

bool slurm_pause(gint64 since, GError **error)
{
    gint64 share = (g_get_monotonic_time() - since) / 1000 / PAUSE_SHARE;
    struct pollfd stop = {supervise_open_stop_request(), POLLIN, 0};
    poll(&stop, 1, (int)CLAMP(share, SHORTEST_PAUSE_MILLISECONDS, LONGEST_PAUSE_MILLISECONDS));
    close(stop.fd);
    return supervise_may_go_on(error);
}
