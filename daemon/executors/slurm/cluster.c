#include "daemon/executors/slurm/cluster.h"

#include "daemon/build/toolchain.h"
#include "passes/compile/launch.h"
#include "reports/render/text.h"
#include "schema/base/each.h"
#include "schema/counters.h"
#include "schema/store/jobs.h"

enum {
    QUIET_SECONDS = 10 /* a shorter wait needs no explaining */
};

/* How a task without an outcome is getting on. */
typedef struct {
    Task *task;
    int setbacks;
    bool is_pinned; /* to the first node, after landing on another kind */
    bool is_out;    /* a batch has it */
} Progress;

/* One call of cluster_run(). */
typedef struct {
    Cluster *cluster;
    const SiteNeed *need;
    GPtrArray *open;    /* Progress */
    GHashTable *by_key; /* the same */
    GPtrArray *batches; /* those with an open task */
    GPtrArray *others;
    gint64 started;
    gint64 last_advance; /* when a batch last ran or ended */
    int refusals;        /* in a row, with nothing of ours in the queue */
    char *said;
} Round;

static void round_clear(Round *round)
{
    g_ptr_array_unref(round->open);
    g_hash_table_unref(round->by_key);
    g_ptr_array_unref(round->batches);
    g_ptr_array_unref(round->others);
    g_free(round->said);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Round, round_clear)

void task_clear(Task *task)
{
    g_free(task->key);
    outcome_clear(&task->outcome);
    g_free(task->setback);
}

char *task_output(Task *task, GError **error)
{
    if (!task->setback)
        return outcome_take_output(&task->outcome, task->process.argv[0], error);
    g_set_error_literal(error, PASSWATCH_ERROR, ERROR_INFRASTRUCTURE, task->setback);
    return NULL;
}

/* Takes `text`. The job's row shows it, and the log too when it is news. */
static void say(Round *round, char *text)
{
    const Cluster *cluster = round->cluster;
    g_autofree char *raw = text;
    g_autofree char *masked = vault_mask(&cluster->config->vault, raw);
    g_autofree char *line = text_one_line(masked);
    if (g_strcmp0(line, round->said) == 0)
        return;
    fprintf(stderr, "%s\n", line);
    store_set_progress(cluster->store, cluster->job->id, line);
    g_free(round->said);
    round->said = g_steal_pointer(&line);
}

/* NULL until the first node has answered. */
static char *wanted_kind(const Cluster *cluster)
{
    return cluster->node.host ? node_kind(&cluster->node) : NULL;
}

static char *make_key(Cluster *cluster, const Task *task, const char *subject)
{
    g_autofree char *kind = wanted_kind(cluster);
    g_autoptr(json_t) question = json_pack("[oiss?I]", node_task_to_json(NULL, &task->process),
                                           task->placement, subject, kind, cluster->job->created);
    g_autofree char *text = json_to_text(question);
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);
    for (int time = 1;; time++) {
        g_autofree char *key = g_strdup_printf("%.32s-%d", digest, time);
        if (g_hash_table_add(cluster->asked, g_strdup(key)))
            return g_steal_pointer(&key);
    }
}

static bool take_answer(Cluster *cluster, Task *task)
{
    g_autoptr(json_t) answer = batches_answer(cluster->config, cluster->job->id, task->key);
    return node_read_answer(answer, &task->outcome, cluster->node.host ? NULL : &cluster->node);
}

static void settle(Round *round, Progress *progress)
{
    g_hash_table_remove(round->by_key, progress->task->key);
    g_ptr_array_remove(round->open, progress);
}

/* Goes on with the batches that an earlier worker submitted for these tasks. */
static void adopt_batches(Round *round)
{
    for (guint i = round->others->len; i-- > 0;) {
        g_auto(GStrv) keys = batch_keys(round->others->pdata[i]);
        bool is_ours = false;
        for (char **key = keys; *key; key++) {
            Progress *progress = g_hash_table_lookup(round->by_key, *key);
            if (progress)
                is_ours = progress->is_out = true;
        }
        if (is_ours)
            g_ptr_array_add(round->batches, g_ptr_array_steal_index(round->others, i));
    }
    if (round->batches->len > 0)
        say(round, g_strdup_printf("Found %u Slurm job%s of this job again", round->batches->len,
                                   round->batches->len == 1 ? "" : "s"));
}

static json_t *make_request(const Round *round, const GPtrArray *share, GError **error)
{
    const Cluster *cluster = round->cluster;
    const char *witness = round->need->witness;
    g_autofree char *witness_text = NULL;
    if (witness && !g_file_get_contents(witness, &witness_text, NULL, error))
        return NULL;
    json_t *tasks = json_array();
    FOR_EACH (const Progress, progress, share)
        json_array_append_new(tasks,
                              node_task_to_json(progress->task->key, &progress->task->process));
    g_autofree char *kind = wanted_kind(cluster);
    g_autofree char *scratch = g_strdup_printf("%08x", g_str_hash(cluster->config->state));
    return json_pack("{sI so ss* ss ss* ss* so}", "job", (json_int_t)cluster->job->id, "programs",
                     json_from_words((const char *const *)cluster->programs), "kind", kind,
                     "scratch", scratch, "witness", witness, "witness_text", witness_text, "tasks",
                     tasks);
}

/* The tasks of the next batch. Those that can go together are dealt out evenly, so that one
 * pipeline's long cases do not all land in one job. */
static GPtrArray *next_share(const Round *round)
{
    g_autoptr(GPtrArray) alike = g_ptr_array_new();
    FOR_EACH (Progress, progress, round->open) {
        const Progress *first = alike->len > 0 ? alike->pdata[0] : progress;
        if (!progress->is_out && progress->is_pinned == first->is_pinned &&
            progress->task->placement == first->task->placement)
            g_ptr_array_add(alike, progress);
    }
    guint size = round->cluster->config->slurm.batch;
    guint jobs = (alike->len + size - 1) / size;
    GPtrArray *share = g_ptr_array_new();
    for (guint i = 0; i < alike->len; i += jobs)
        g_ptr_array_add(share, alike->pdata[i]);
    return share;
}

/* Earlier batches may run the same cases, whose scratch folders would collide with ours. */
static bool prepare(Round *round, GError **error)
{
    const SiteNeed *need = round->need;
    if (!batches_recall(round->cluster->config, round->others, error))
        return false;
    g_ptr_array_set_size(round->others, 0);
    return !need->prepare || need->prepare(need->data, error);
}

/* Only a failure of Slurm's command itself may pass. */
static bool bear(Round *round, GError *problem, GError **error)
{
    if (!g_error_matches(problem, PROBES_ERROR, PROBES_ERROR_FAILED)) {
        g_propagate_error(error, problem);
        return false;
    }
    say(round, g_strdup(problem->message));
    g_error_free(problem);
    return true;
}

static bool submit(Round *round, GError **error)
{
    const Cluster *cluster = round->cluster;
    while (round->batches->len < (guint)cluster->config->slurm.jobs) {
        g_autoptr(GPtrArray) share = next_share(round);
        if (share->len == 0)
            break;
        g_autoptr(json_t) request =
            prepare(round, error) ? make_request(round, share, error) : NULL;
        if (!request)
            return false;
        FOR_EACH (Progress, progress, share)
            progress->is_out = true;
        const Progress *first = share->pdata[0];
        GError *problem = NULL;
        if (!batches_submit(cluster->config, round->batches, request, first->task->placement,
                            first->is_pinned ? cluster->node.host : NULL, &problem))
            return bear(round, problem, error);
        round->refusals = 0;
    }
    return true;
}

static bool is_of_another_kind(const Cluster *cluster, const SlurmNode *node)
{
    if (!node->host || !cluster->node.host)
        return false;
    g_autofree char *kind = node_kind(node);
    g_autofree char *wanted = wanted_kind(cluster);
    return !g_str_equal(kind, wanted);
}

/* A setback counts against the task that was running, or against all when none was. */
static void collect(Round *round, const Batch *batch)
{
    Cluster *cluster = round->cluster;
    bool is_astray = is_of_another_kind(cluster, &batch->node);
    bool is_blamed = !batch->is_refused || batch->slurm.id;
    g_auto(GStrv) keys = batch_keys(batch);
    for (char **key = keys; *key; key++) {
        Progress *progress = g_hash_table_lookup(round->by_key, *key);
        if (!progress)
            continue;
        if (take_answer(cluster, progress->task)) {
            settle(round, progress);
            continue;
        }
        if (is_blamed)
            say(round, g_strdup(batch->ending));
        progress->is_out = false;
        progress->setbacks += is_blamed && (!is_astray || progress->is_pinned);
        progress->is_pinned |= is_astray;
        is_blamed &= !batch->node.host || is_astray;
        if (progress->setbacks >= cluster->config->slurm.attempts) {
            progress->task->setback = g_strdup(batch->ending);
            settle(round, progress);
        }
    }
}

static double idle_seconds(const Round *round)
{
    return (double)(g_get_monotonic_time() - round->last_advance) / G_USEC_PER_SEC;
}

static void explain_wait(Round *round)
{
    const SlurmJob *job = round->batches->len > 0 ? round->batches->pdata[0] : NULL;
    double patience = round->cluster->config->slurm.patience;
    if (job && job->phase == SLURM_WAITING &&
        idle_seconds(round) > MIN(QUIET_SECONDS, patience / 2))
        say(round, g_strdup_printf("Slurm job %s is %s (%s)", job->id, job->state, job->reason));
}

static bool poll_queue(Round *round, GError **error)
{
    const Config *config = round->cluster->config;
    GError *problem = NULL;
    if (!batches_look(config, round->batches, &problem))
        return bear(round, problem, error);
    for (guint i = round->batches->len; i-- > 0;) {
        const Batch *batch = round->batches->pdata[i];
        const SlurmJob *job = &batch->slurm;
        if (job->phase == SLURM_HOPELESS)
            return fail(error, ERROR_INFRASTRUCTURE, "Slurm job %s can never start: %s", job->id,
                        job->reason);
        if (job->phase == SLURM_RUNNING || job->phase == SLURM_ENDED)
            round->last_advance = g_get_monotonic_time();
        if (!batch->ending)
            continue;
        /* Beside other jobs of ours, a refusal may be a limit on their number. */
        if (batch->is_refused && !job->id && round->batches->len == 1 &&
            ++round->refusals >= config->slurm.attempts)
            return fail(error, ERROR_INFRASTRUCTURE, "%s", round->said);
        collect(round, batch);
        g_ptr_array_remove_index(round->batches, i);
    }
    explain_wait(round);
    return true;
}

static bool has_patience(const Round *round, GError **error)
{
    return idle_seconds(round) <= round->cluster->config->slurm.patience ||
           fail(error, ERROR_INFRASTRUCTURE, "Slurm ran nothing within `slurm.patience`: %s",
                round->said ? round->said : "it gave no reason");
}

bool cluster_run(Cluster *cluster, Task *tasks, guint count, const SiteNeed *need, GError **error)
{
    g_auto(Round) round = {.cluster = cluster,
                           .need = need,
                           .open = g_ptr_array_new_with_free_func(g_free),
                           .by_key = g_hash_table_new(g_str_hash, g_str_equal),
                           .batches = g_ptr_array_new_with_free_func(batch_free),
                           .others = batches_load(cluster->config),
                           .started = g_get_monotonic_time()};
    round.last_advance = round.started;
    for (Task *task = tasks; task < tasks + count; task++) {
        task->key = make_key(cluster, task, need->subject);
        if (take_answer(cluster, task))
            continue;
        Progress *progress = g_memdup2(&(Progress){.task = task}, sizeof *progress);
        g_ptr_array_add(round.open, progress);
        g_hash_table_insert(round.by_key, task->key, progress);
    }
    adopt_batches(&round);
    while (round.open->len > 0)
        if (!submit(&round, error) || !slurm_pause(round.started, error) ||
            !poll_queue(&round, error) || !has_patience(&round, error))
            return false;
    return true;
}

static GStrv installed_programs(const Config *config)
{
    g_autoptr(GStrvBuilder) programs = g_strv_builder_new();
    FOR_EACH (const PipelineConfig, chosen, config->pipelines) {
        Plan plan = {.pipeline = &chosen->pipeline, .directory = config->directory};
        g_autofree char *program = launch_find_program(&plan);
        if (program)
            g_strv_builder_add(programs, program);
    }
    return g_strv_builder_end(programs);
}

static bool survey(Cluster *cluster, GError **error)
{
    g_autofree char *program = toolchain_helper("passwatch-measure");
    g_auto(Task) task = {.process.argv = (const char *[]){program, "check", PAPI_COUNTERS, NULL}};
    /* What a node said does not hold for a job that is resumed with other software or options. */
    const SlurmConfig *slurm = &cluster->config->slurm;
    g_autofree char *software = toolchain_of_programs((const char *const *)cluster->programs);
    g_autoptr(json_t) setting = json_pack("[ss?s?o]", software, slurm->partition, slurm->constraint,
                                          json_from_words((const char *const *)slurm->options));
    g_autofree char *subject = json_to_text(setting);
    if (!cluster_run(cluster, &task, 1, &(SiteNeed){.subject = subject}, error))
        return false;
    cluster->papi_problem = task_output(&task, error);
    return cluster->papi_problem;
}

Cluster *cluster_open(const Config *config, Store *store, const Job *job, GError **error)
{
    Cluster *cluster = g_new(Cluster, 1);
    *cluster = (Cluster){config, store, job, installed_programs(config),
                         .asked = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    if (!survey(cluster, error))
        g_clear_pointer(&cluster, cluster_free);
    return cluster;
}

void cluster_free(Cluster *cluster)
{
    g_strfreev(cluster->programs);
    g_hash_table_unref(cluster->asked);
    node_clear(&cluster->node);
    g_free(cluster->papi_problem);
    g_free(cluster);
}

char *cluster_machine(const Cluster *cluster)
{
    return toolchain_name_machine(cluster->config, cluster->node.cluster, cluster->node.hardware);
}
