/* The world's machine as an Executor. */
#include "tests/simulator/world.h"

#include "schema/base/each.h"
#include "schema/series_key.h"

#define HOUR 3600

typedef struct {
    Executor executor;
    World *world;
    gint64 job;
} Own;

static World *world_of(Executor *executor)
{
    World *world = ((Own *)executor)->world;
    g_assert_false(store_is_in_transaction(world->store));
    return world;
}

static bool survives(World *world, GError **error)
{
    world->calls++;
    bool is_killed = world->countdown == 1;
    world->countdown -= world->countdown > 0;
    return !is_killed || fail(error, ERROR_INTERRUPTED, "killed");
}

static GPtrArray *cases_of(const World *world, GStrv pipelines)
{
    GPtrArray *cases = g_ptr_array_new_with_free_func((GDestroyNotify)case_free);
    FOR_BITS (i, world_cases(world)) {
        const char *name = world_pipeline_name(world, pipeline_of(i));
        if (pipelines && *pipelines && !g_strv_contains((const char *const *)pipelines, name))
            continue;
        Case item = {.config = world->config->pipelines->pdata[0],
                     .pipeline = name,
                     .model = g_strdup_printf("%d", model_of(i)),
                     .definition = g_strdup_printf("%d %d", i, world_definition(world, i)),
                     .counters = "exact",
                     .toolchain = g_strdup_printf("%d", world->toolchain)};
        g_ptr_array_add(cases, g_memdup2(&item, sizeof item));
    }
    return cases;
}

static GPtrArray *find_cases(Executor *executor, const Job *job, GError **error G_GNUC_UNUSED)
{
    return cases_of(world_of(executor), job->pipelines);
}

static GHashTable *configured_cases(Executor *executor)
{
    g_autoptr(GPtrArray) cases = cases_of(world_of(executor), NULL);
    GHashTable *keys = series_table_new(NULL);
    FOR_EACH (const Case, item, cases)
        series_table_put(keys, CASE_KEY(item), NULL);
    return keys;
}

static Build *find_build(Executor *executor, const char *hash)
{
    const World *world = world_of(executor);
    g_autofree char *name = g_strconcat(hash, executor->recipe, NULL);
    const gint64 *job = g_hash_table_lookup(world->kept, name);
    if (!job)
        return NULL;
    Build build = {.digest = g_strdup_printf("%d", world->commits[world_find(hash)].code),
                   .job = *job};
    return g_memdup2(&build, sizeof build);
}

static Build *build(Executor *executor, const char *hash, GError **error)
{
    World *world = world_of(executor);
    if (!survives(world, error))
        return NULL;
    world->builds++;
    if (!world_tells(world, world_find(hash), 0, ROW_CRASH))
        return g_memdup2(&(Build){.failure = g_strdup("the build exited with status 2")},
                         sizeof(Build));
    g_hash_table_insert(world->kept, g_strconcat(hash, executor->recipe, NULL),
                        g_memdup2(&((Own *)executor)->job, sizeof(gint64)));
    return find_build(executor, hash);
}

static GPtrArray *twins(Executor *executor, const char *hash, const Build *kept G_GNUC_UNUSED)
{
    const World *world = world_of(executor);
    const Commit *own = &world->commits[world_find(hash)];
    GPtrArray *hashes = g_ptr_array_new();
    for (const Commit *other = world->commits; other < world->commits + world->commit_count;
         other++) {
        g_autoptr(Build) twin =
            other != own && other->code == own->code ? find_build(executor, other->hash) : NULL;
        if (twin)
            g_ptr_array_add(hashes, (gpointer)other->hash);
    }
    return hashes;
}

static GPtrArray *next_batch(Executor *executor G_GNUC_UNUSED, const GPtrArray *cases, guint *done)
{
    GPtrArray *batch = g_ptr_array_new();
    while (*done < cases->len && batch->len < MODELS)
        g_ptr_array_add(batch, cases->pdata[(*done)++]);
    return batch;
}

static GPtrArray *measure(Executor *executor, const char *hash, const GPtrArray *cases,
                          Repeats repeats, GError **error)
{
    World *world = world_of(executor);
    g_autoptr(Build) kept = find_build(executor, hash);
    g_assert_nonnull(kept);
    if (!survives(world, error))
        return NULL;
    GPtrArray *results = g_ptr_array_new_with_free_func((GDestroyNotify)case_result_free);
    FOR_EACH (const Case, item, cases) {
        CaseResult *result =
            case_result_new(item->pipeline, item->model, item->counters, item->definition);
        world_run(world, world_find(hash), *item->definition - '0', repeats, result);
        g_ptr_array_add(results, result);
    }
    return results;
}

static double seconds(Executor *executor)
{
    return 1 + HOUR * (double)world_of(executor)->builds;
}

static void release(Executor *executor)
{
    g_free(executor->machine);
    g_free(executor->recipe);
    g_free(executor);
}

Executor *world_executor(World *world, gint64 job)
{
    Own own = {{.machine = g_strdup_printf("machine %d", world->machine),
                .recipe = g_strdup_printf("%d", world->toolchain),
                .shares_turns = world->machine % 2,
                .find_cases = find_cases,
                .configured_cases = configured_cases,
                .find_build = find_build,
                .build = build,
                .twins = twins,
                .next_batch = next_batch,
                .measure = measure,
                .seconds = seconds,
                .free = release},
               world,
               job};
    return g_memdup2(&own, sizeof own);
}
