#include "daemon/executors/building.h"

#include "daemon/build/toolchain.h"
#include "schema/base/each.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

static GHashTable *configured_cases(Executor *executor)
{
    return cases_of_config(builder_of(executor)->config);
}

/* A build that is asked for is about to be used, so it is the last to make room for another. */
static Build *find_build(Executor *executor, const char *hash)
{
    g_autofree char *tree = builder_locate(builder_of(executor), hash);
    utimensat(AT_FDCWD, tree, NULL, 0);
    return builder_find(builder_of(executor), hash);
}

static Build *build(Executor *executor, const char *hash, GError **error)
{
    return builder_make(builder_of(executor), hash, error);
}

static GPtrArray *twins(Executor *executor, const char *hash, const Build *kept)
{
    return builder_twins(builder_of(executor), hash, kept);
}

static double seconds(Executor *executor G_GNUC_UNUSED)
{
    return (double)g_get_monotonic_time() / G_USEC_PER_SEC;
}

bool building_open(BuildingExecutor *own, Builder builder, GError **error)
{
    const Config *config = builder.config;
    own->executor = (Executor){.recipe = toolchain_of_build(config),
                               .configured_cases = configured_cases,
                               .find_build = find_build,
                               .build = build,
                               .twins = twins,
                               .seconds = seconds};
    own->builder = builder;
    own->builder.recipe = own->executor.recipe;
    return config->build.artifacts || fail(error, ERROR_INPUT, "%s has no `build`", config->path);
}

void building_close(BuildingExecutor *own)
{
    g_free(own->executor.machine);
    g_free(own->executor.recipe);
    g_clear_pointer(&own->executor.inputs, inputs_free);
}

bool building_require(Executor *executor, const char *hash, GError **error)
{
    g_autoptr(Build) kept = find_build(executor, hash);
    if (kept)
        return true;
    fprintf(stderr, "Building " SHORT_HASH "\n", hash);
    g_autoptr(Build) made = build(executor, hash, error);
    return made && (!made->failure || fail(error, ERROR_INFRASTRUCTURE,
                                           SHORT_HASH " does not build: %s", hash, made->failure));
}

GPtrArray *building_settle(Executor *executor, GPtrArray *results)
{
    if (results)
        FOR_EACH (CaseResult, result, results)
            inputs_settle(executor->inputs, result);
    return results;
}

GPtrArray *building_find_cases(const BuildingExecutor *own, const Job *job,
                               const char *papi_problem, const char *software, GError **error)
{
    const Config *config = own->builder.config;
    GPtrArray *cases = cases_find_for(
        config, job->pipelines, config_schedule(config, job->schedule), NULL, papi_problem, error);
    if (cases)
        FOR_EACH (Case, item, cases) {
            g_autofree char *of_program = item->toolchain;
            item->toolchain = g_strjoin("-", own->executor.recipe, of_program, software, NULL);
        }
    return cases;
}
