#include "daemon/work/work.h"

#include "daemon/build/site.h"
#include "daemon/build/toolchain.h"
#include "daemon/executors/executor.h"
#include "daemon/executors/slurm/spread.h"
#include "daemon/queue/queue.h"
#include "reports/render/text.h"
#include "schema/each.h"
#include "schema/metric.h"
#include "schema/store/jobs.h"
#include "schema/store/revisions.h"

/* What the job knows of one revision. */
typedef struct {
    Build *build;
    GHashTable *looks;   /* Case -> CaseResult */
    GHashTable *repeats; /* Case -> CaseResult */
    bool has_new_repeats;
} Known;

static void known_free(gpointer data)
{
    Known *known = data;
    g_clear_pointer(&known->build, build_free);
    g_hash_table_unref(known->looks);
    g_hash_table_unref(known->repeats);
    g_free(known);
}

static Known *known_of(Work *work, const char *hash)
{
    Known *known = g_hash_table_lookup(work->revisions, hash);
    if (known)
        return known;
    known = g_new0(Known, 1);
    known->looks = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)case_result_free);
    known->repeats = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)case_result_free);
    g_hash_table_insert(work->revisions, g_strdup(hash), known);
    return known;
}

/* On a cluster, the nodes are the machine, and what they have installed is part of the toolchain.
 */
static bool find_cases(Work *work, GError **error)
{
    const Config *config = work->config;
    const Job *job = work->job;
    const Schedule *schedule = config_schedule(config, job->schedule);
    Cluster *cluster = config->slurm.is_on ? cluster_open(config, work->store, job, error) : NULL;
    if (config->slurm.is_on && !cluster)
        return false;
    work->builder.cluster = cluster;
    work->machine = cluster ? cluster_machine(cluster) : toolchain_machine(config);
    work->cases = cases_find_for(config, job->pipelines, schedule, NULL,
                                 cluster ? cluster->papi_problem : NULL, error);
    if (!work->cases)
        return false;
    FOR_EACH (Case, item, work->cases) {
        g_autofree char *of_program = item->toolchain;
        item->toolchain =
            g_strjoin("-", work->recipe, of_program, cluster ? cluster->node.software : NULL, NULL);
    }
    return true;
}

bool work_open(Work *work, const Config *config, Store *store, Job *job, GError **error)
{
    *work = (Work){.config = config,
                   .store = store,
                   .job = job,
                   .recipe = toolchain_of_build(config),
                   .revisions = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, known_free),
                   .found = findings_new(),
                   .trouble = g_string_new(NULL)};
    work->repository = repository_new(config, error);
    work->builder = (Builder){config, work->repository, work->recipe, job->id, NULL};
    if (!work->repository)
        return false;
    if (!config->build.artifacts)
        return fail(error, ERROR_INPUT, "%s has no `build`", config->path);
    if (!find_cases(work, error))
        return false;
    store_begin(store);
    FOR_EACH (Case, item, work->cases)
        item->id = store_case_id(store, item->pipeline, item->model, item->definition);
    return store_commit(store, error);
}

void work_close(Work *work)
{
    if (!work->config)
        return;
    g_clear_pointer(&work->repository, repository_free);
    g_clear_pointer(&work->cases, g_ptr_array_unref);
    g_clear_pointer(&work->builder.cluster, cluster_free);
    g_free(work->recipe);
    g_free(work->machine);
    g_hash_table_unref(work->revisions);
    g_ptr_array_unref(work->found);
    g_string_free(work->trouble, TRUE);
}

void work_forget(Work *work)
{
    g_hash_table_remove_all(work->revisions);
}

void work_say(Work *work, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    g_autofree char *raw = g_strdup_vprintf(format, values);
    va_end(values);
    g_autofree char *line = text_one_line(raw);
    fprintf(stderr, "%s\n", line);
    store_set_progress(work->store, work->job->id, line);
}

void work_give_up(Work *work, Case *item, const char *hash, const char *cause)
{
    g_autofree char *site = site_path(work->config);
    bool is_not_kept = g_str_has_prefix(cause, "cannot start") && strstr(cause, site);
    if (!item->is_troubled && !strstr(work->trouble->str, cause))
        g_string_append_printf(work->trouble, "\n%s on %s at " SHORT_HASH ": %s%s", item->pipeline,
                               item->model, hash, cause,
                               is_not_kept ? "; is it among `build.artifacts`?" : "");
    item->is_troubled = true;
}

bool work_may_go_on(Work *work, GError **error)
{
    g_autoptr(Job) next = work->has_advanced ? queue_next(work->config, work->store) : NULL;
    return !next || next->source >= work->job->source ||
           fail(error, ERROR_INTERRUPTED, "stepping aside for job %" G_GINT64_FORMAT, next->id);
}

void work_add_finding(Work *work, Finding *finding)
{
    finding->origin = work->origin;
    finding_sort_series(finding);
    FOR_EACH (Finding, twin, work->found) {
        if (twin->kind == finding->kind && g_strcmp0(twin->good, finding->good) == 0 &&
            g_str_equal(twin->bad, finding->bad)) {
            finding_absorb(twin, finding);
            finding_free(finding);
            return;
        }
    }
    g_ptr_array_add(work->found, finding);
}

const Build *work_rebuild(Work *work, const char *hash, GError **error)
{
    g_autoptr(GPtrArray) facts = repository_between(work->repository, NULL, hash, error);
    if (!facts)
        return NULL;
    const Revision *revision = facts->pdata[0];
    store_describe_revision(work->store, revision);
    work_say(work, "Building " SHORT_HASH " %s", hash, revision->subject);
    Build *build = builder_make(&work->builder, hash, error);
    if (!build)
        return NULL;
    Known *known = known_of(work, hash);
    if (!known->build || g_strcmp0(known->build->digest, build->digest) != 0)
        g_hash_table_remove_all(known->repeats);
    g_clear_pointer(&known->build, build_free);
    known->build = build;
    work->has_advanced |= !build->failure;
    store_set_build(work->store, hash, work->recipe, !build->failure);
    return store_check(work->store, error) ? build : NULL;
}

const Build *work_build(Work *work, const char *hash, GError **error)
{
    Known *known = known_of(work, hash);
    if (work_build_failure(work, hash))
        return known->build;
    Build *kept = builder_find(&work->builder, hash);
    if (!kept)
        return work_rebuild(work, hash, error);
    if (known->build)
        build_free(kept);
    else
        known->build = kept;
    return known->build;
}

const char *work_build_failure(Work *work, const char *hash)
{
    const Build *build = known_of(work, hash)->build;
    return build ? build->failure : NULL;
}

static GPtrArray *measure(Work *work, const char *hash, const GPtrArray *cases, guint first_repeat,
                          guint repeats, GError **error)
{
    if (work->builder.cluster)
        return spread_measure(&work->builder, hash, cases, (int)first_repeat, (int)repeats, error);
    g_autofree char *site = site_path(work->config);
    if (!builder_install(&work->builder, hash, error))
        return NULL;
    return executor_measure(work->config, site, cases, (int)first_repeat, (int)repeats, error);
}

GPtrArray *work_trace(Work *work, const char *hash, const Case *item, GError **error)
{
    if (!work_build(work, hash, error))
        return NULL;
    if (work->builder.cluster)
        return spread_trace(&work->builder, hash, item, error);
    g_autofree char *site = site_path(work->config);
    if (!builder_install(&work->builder, hash, error))
        return NULL;
    return executor_trace(work->config, site, item, error);
}

/* A failure gets a second try, so that one killed process raises no alarm. */
static bool try_again(Work *work, const char *hash, Case *item, CaseResult **result, GError **error)
{
    g_autoptr(GPtrArray) only = g_ptr_array_new();
    g_ptr_array_add(only, item);
    g_autoptr(GPtrArray) results = measure(work, hash, only, 0, 1, error);
    if (!results)
        return false;
    g_autoptr(CaseResult) first = *result;
    *result = g_ptr_array_steal_index(results, 0);
    if (case_result_passes(*result) && first->message) {
        g_autofree char *remark = g_strconcat("on a first try, ", first->message, NULL);
        case_result_set_status(*result, CASE_OK, remark, NULL);
        work_say(work, "%s on %s failed once, and then ran", item->pipeline, item->model);
    }
    return true;
}

/* Takes `result`. Inside the caller's transaction. */
static void keep_look(Work *work, const char *hash, Case *item, CaseResult *result, gint64 *run)
{
    g_hash_table_insert(known_of(work, hash)->looks, item, result);
    if (result->status == CASE_UNMEASURED)
        return;
    FOR_EACH (const Check, check, result->checks)
        if (check_obstacle(check))
            work_say(work, "%s on %s: %s %s", item->pipeline, item->model, check->name,
                     check->message);
    if (!*run)
        *run = store_add_run(work->store, hash, work->machine, NULL);
    store_add_result(work->store, *run, result, item->toolchain);
    work->has_advanced |= case_result_passes(result);
}

static bool look_at_batch(Work *work, const char *hash, const GPtrArray *batch, gint64 *run,
                          GError **error)
{
    g_autoptr(GPtrArray) results = measure(work, hash, batch, 0, 1, error);
    if (!results)
        return false;
    for (guint i = 0; i < batch->len; i++) {
        CaseResult **result = (CaseResult **)&results->pdata[i];
        if (!case_result_passes(*result) && (*result)->status != CASE_UNMEASURED &&
            !try_again(work, hash, batch->pdata[i], result, error))
            return false;
    }
    store_begin(work->store);
    FOR_EACH (Case, item, batch)
        keep_look(work, hash, item, g_ptr_array_steal_index(results, 0), run);
    return store_commit(work->store, error);
}

CaseResult *work_stored_look(Work *work, const char *hash, const Case *item)
{
    g_autoptr(CaseResult) result =
        store_result(work->store, hash, work->machine, item->id, item->counters, item->toolchain);
    return result && case_result_passes(result) ? g_steal_pointer(&result) : NULL;
}

/* The same artifacts would give the same figures, so their sound looks are copied. Removes those
 * cases from `missing`. */
static bool copy_looks(Work *work, const char *hash, GPtrArray *missing, gint64 *run,
                       GError **error)
{
    const Build *build = work_build(work, hash, error);
    if (!build || build->failure)
        return build;
    g_autoptr(GPtrArray) twins = builder_twins(&work->builder, hash, build);
    FOR_EACH (const char, twin, twins) {
        guint before = missing->len;
        store_begin(work->store);
        for (guint i = 0; i < missing->len;) {
            CaseResult *look = work_stored_look(work, twin, missing->pdata[i]);
            if (look)
                keep_look(work, hash, g_ptr_array_steal_index(missing, i), look, run);
            else
                i++;
        }
        if (!store_commit(work->store, error))
            return false;
        if (missing->len < before)
            work_say(work, SHORT_HASH " has the artifacts of " SHORT_HASH ", and takes its figures",
                     hash, twin);
    }
    return true;
}

bool work_look(Work *work, const char *hash, const GPtrArray *cases, GError **error)
{
    GHashTable *looks = known_of(work, hash)->looks;
    g_autoptr(GPtrArray) missing = g_ptr_array_new();
    FOR_EACH (Case, item, cases) {
        if (g_hash_table_contains(looks, item))
            continue;
        CaseResult *stored = work_stored_look(work, hash, item);
        if (stored)
            g_hash_table_insert(looks, item, stored);
        else
            g_ptr_array_add(missing, item);
    }
    gint64 run = 0;
    if (!store_check(work->store, error) ||
        (missing->len > 0 && !copy_looks(work, hash, missing, &run, error)))
        return false;
    for (guint done = 0; done < missing->len && !work_build_failure(work, hash);) {
        if (!work_may_go_on(work, error))
            return false;
        const Case *first = missing->pdata[done];
        work_say(work, "Measuring " SHORT_HASH ": case %u of %u, %s on %s", hash, done + 1,
                 missing->len, first->pipeline, first->model);
        g_autoptr(GPtrArray) batch = work->builder.cluster
                                         ? spread_next_wave(work->config, missing, &done)
                                         : executor_next_batch(missing, &done);
        if (!look_at_batch(work, hash, batch, &run, error))
            return false;
    }
    return true;
}

const CaseResult *work_result(Work *work, const char *hash, const Case *item)
{
    return g_hash_table_lookup(known_of(work, hash)->looks, item);
}

const CaseResult *work_repeats(Work *work, const char *hash, const Case *item)
{
    return g_hash_table_lookup(known_of(work, hash)->repeats, item);
}

void work_drop_repeats(Work *work, const char *hash, const Case *item)
{
    g_hash_table_remove(known_of(work, hash)->repeats, item);
}

/* The cases that have the fewest repeats, if that is under `wanted`. */
static GPtrArray *furthest_behind(Work *work, const char *hash, const GPtrArray *cases,
                                  guint wanted, guint *fewest)
{
    GPtrArray *behind = g_ptr_array_new();
    *fewest = wanted - 1;
    FOR_EACH (Case, item, cases) {
        const CaseResult *result = work_repeats(work, hash, item);
        guint count = result ? case_result_repeats(result, WALL_TIME) : 0;
        if (count > *fewest || (result && !case_result_passes(result)))
            continue;
        if (count < *fewest)
            g_ptr_array_set_size(behind, 0);
        *fewest = count;
        g_ptr_array_add(behind, item);
    }
    return behind;
}

bool work_repeat(Work *work, const char *hash, const GPtrArray *cases, guint wanted, GError **error)
{
    Known *known = known_of(work, hash);
    for (;;) {
        guint done;
        g_autoptr(GPtrArray) behind = furthest_behind(work, hash, cases, wanted, &done);
        if (behind->len == 0)
            return true;
        const Build *build = work_build(work, hash, error);
        if (build && build->failure)
            return fail(error, ERROR_INFRASTRUCTURE, SHORT_HASH " built before, but now %s", hash,
                        build->failure);
        /* Layout 0 is the look's, which must not vouch for its own suspicion. */
        g_autoptr(GPtrArray) results =
            build ? measure(work, hash, behind, done + 1, wanted - done, error) : NULL;
        if (!results)
            return false;
        known->has_new_repeats = true;
        FOR_EACH (Case, item, behind) {
            g_autoptr(CaseResult) more = g_ptr_array_steal_index(results, 0);
            CaseResult *earlier = g_hash_table_lookup(known->repeats, item);
            if (earlier)
                case_result_merge(earlier, more);
            else
                g_hash_table_insert(known->repeats, item, g_steal_pointer(&more));
        }
    }
}

void work_store_repeats(Work *work)
{
    GHashTableIter each;
    const char *hash;
    Known *known;
    g_hash_table_iter_init(&each, work->revisions);
    while (g_hash_table_iter_next(&each, (gpointer *)&hash, (gpointer *)&known)) {
        gint64 run = 0;
        FOR_EACH (const Case, item, work->cases) {
            const CaseResult *result = g_hash_table_lookup(known->repeats, item);
            if (!known->has_new_repeats || !result || result->status == CASE_UNMEASURED)
                continue;
            if (!run)
                run = store_add_run(work->store, hash, work->machine, NULL);
            store_add_result(work->store, run, result, item->toolchain);
        }
        known->has_new_repeats = false;
    }
}
