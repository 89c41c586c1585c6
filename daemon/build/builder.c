#include "daemon/build/builder.h"

#include "daemon/build/artifacts.h"
#include "daemon/build/confine.h"
#include "daemon/build/plugin.h"
#include "daemon/git/checkout.h"
#include "daemon/git/mirror.h"
#include "passes/compile/confined.h"
#include "probes/process/supervise.h"
#include "reports/render/text.h"
#include "schema/base/each.h"
#include "schema/base/embedded.h"
#include "schema/base/files.h"
#include "schema/revision.h"

#include <errno.h>
#include <glib/gstdio.h>

#define CHECKOUT "checkout"
#define MARKER "recipe"
#define INDEXES "indexes"
#define CLEAN_INDEX "clean-index"

enum {
    LOG_BYTES = 1 << 20,
    KEPT_LOGS = 200,
    FAILURE_CHARACTERS = 2000,
};

void build_free(Build *build)
{
    g_free(build->failure);
    g_free(build->digest);
    g_free(build);
}

static char *tree_name(const Builder *builder, const char *hash)
{
    return g_strconcat(hash, "-", builder->recipe, NULL);
}

char *builder_locate(const Builder *builder, const char *hash)
{
    g_autofree char *name = tree_name(builder, hash);
    return site_locate(builder->config, name);
}

Build *builder_find(const Builder *builder, const char *hash)
{
    g_autofree char *tree = builder_locate(builder, hash);
    g_autofree char *path = g_build_filename(tree, BUILD_RECORD, NULL);
    g_autoptr(json_t) record = json_load_file(path, 0, NULL);
    if (!json_get_text(record, "digest") ||
        !artifacts_are_current(json_object_get(record, "installed")))
        return NULL;
    Build build = {.digest = g_strdup(json_get_text(record, "digest")),
                   .job = json_integer_value(json_object_get(record, "job"))};
    return g_memdup2(&build, sizeof build);
}

GPtrArray *builder_twins(const Builder *builder, const char *hash, const Build *build)
{
    GPtrArray *twins = g_ptr_array_new_with_free_func(g_free);
    g_auto(GStrv) names = site_revision_trees(builder->config);
    for (char **name = names; *name; name++) {
        g_autofree char *other = g_strndup(*name, strcspn(*name, "-"));
        g_autoptr(Build) kept = builder_find(builder, other);
        if (kept && !g_str_equal(other, hash) && g_strcmp0(kept->digest, build->digest) == 0)
            g_ptr_array_add(twins, g_steal_pointer(&other));
    }
    return twins;
}

bool builder_install(const Builder *builder, const char *hash, GError **error)
{
    g_autofree char *name = tree_name(builder, hash);
    return site_occupy(builder->config, name, builder->vacate, error);
}

static void save_log(const Config *config, const char *hash, const char *text)
{
    g_autofree char *folder = g_build_filename(config->state, "logs", NULL);
    g_autofree char *path = g_strdup_printf("%s/%s.log", folder, hash);
    if (files_make_folder(folder, NULL))
        g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_CONSISTENT, 0666, NULL);
    site_trim(config, folder, KEPT_LOGS);
}

static char *describe_failure(const Config *config, const char *log)
{
    g_autofree char *end = text_keep_end(log, FAILURE_CHARACTERS);
    g_autofree char *failure = g_strconcat("the build ", end, NULL);
    return config_sandbox(config) ? sandbox_explain(failure) : g_steal_pointer(&failure);
}

static char *find_missing_artifact(const Config *config, const char *site)
{
    for (char **artifact = config->build.artifacts; *artifact; artifact++) {
        g_autofree char *path = g_build_filename(site, *artifact, NULL);
        if (!g_file_test(path, G_FILE_TEST_EXISTS))
            return g_strdup_printf("the build made no \"%s\", which `artifacts` names", *artifact);
    }
    return NULL;
}

/* A revision that is not on the branch builds on copies of what the branch's builds keep. */
static bool check_out(const BuildAttempt *attempt, const char *key, GError **error)
{
    const Repository *repository = attempt->builder->repository;
    const Config *config = attempt->builder->config;
    const char *site = attempt->process.directory;
    bool is_trusted = mirror_is_on_branch(repository, attempt->hash);
    g_autofree char *indexes = config->build.incremental ? site_tree(config, INDEXES) : NULL;
    g_autofree char *clean_index = site_tree(config, CLEAN_INDEX);
    /* A shared disk may be slow to show what a node has changed. */
    Reuse reuse = indexes
                      ? (Reuse){indexes, is_trusted, attempt->cleans, false}
                      : (Reuse){clean_index, is_trusted && !config->slurm.is_on, .is_as_new = true};
    g_autofree char *stamp = g_build_filename(site, BUILD_STAMP, NULL);
    /* The copy of the cache is newer than the stamp, so no artifact is left leading into it. */
    return (is_trusted || !indexes || confine_lend(site, error)) &&
           checkout_make(repository, attempt->hash, site, reuse, error) &&
           files_write(stamp, key, strlen(key), error) && files_make_folder(config->cache, error) &&
           (is_trusted || confine_lend(config->cache, error));
}

/* The marker says that the checkout is as a build with this recipe left it. Without it, a killed
 * build may have left half-written objects that look up to date. */
bool builder_prepare(BuildAttempt *attempt, const char *key, GError **error)
{
    const Builder *builder = attempt->builder;
    const Config *config = builder->config;
    const char *site = attempt->process.directory;
    g_autofree char *marker = site_tree(config, MARKER);
    g_autofree char *recipe = g_file_read_link(marker, NULL);
    g_autofree char *stamp = g_build_filename(site, BUILD_STAMP, NULL);
    g_autofree char *indexes = site_tree(config, INDEXES);
    attempt->is_incremental = config->build.incremental &&
                              g_strcmp0(recipe, builder->recipe) == 0 &&
                              g_file_test(indexes, G_FILE_TEST_EXISTS);
    if (!builder->vacate(config, error) || !site_occupy(config, CHECKOUT, builder->vacate, error))
        return false;
    g_remove(marker);
    g_remove(stamp);
    bool may_be_swept = !config->build.incremental && access(site, R_OK | W_OK | X_OK) == 0;
    return confine_take_back(config->cache, error) && confine_take_back(site, error) &&
           (attempt->is_incremental || (files_remove_surely(indexes, error) &&
                                        (may_be_swept || files_remove_surely(site, error)))) &&
           check_out(attempt, key, error);
}

bool builder_is_prepared(const Builder *builder, const char *key)
{
    g_autofree char *checkout = site_locate(builder->config, CHECKOUT);
    g_autofree char *path = g_build_filename(checkout, BUILD_STAMP, NULL);
    g_autofree char *stamp = NULL;
    return g_file_get_contents(path, &stamp, NULL, NULL) && g_str_equal(stamp, key);
}

static bool note_outcome(const BuildAttempt *attempt, Build *build, GError **error)
{
    const Config *config = attempt->builder->config;
    const Outcome *outcome = &attempt->outcome;
    g_autofree char *checkout = site_locate(config, CHECKOUT);
    g_autofree char *raw = outcome_describe(outcome);
    g_autofree char *log = vault_mask(&config->vault, raw);
    if (outcome->code == CONFINED_FAILURE && strstr(log, CONFINED_FAILURE_MARK))
        return fail(error, ERROR_INFRASTRUCTURE, "%s", strstr(log, CONFINED_FAILURE_MARK));
    g_free(build->failure);
    build->failure = outcome_succeeded(outcome) ? NULL : describe_failure(config, log);
    if (!build->failure && !attempt->is_recalled)
        build->failure = find_missing_artifact(config, checkout);
    if (build->failure && files_disk_is_full(checkout, log))
        return fail(error, ERROR_INFRASTRUCTURE, "the disk is full: %s", build->failure);
    save_log(config, attempt->hash, log);
    g_autofree char *marker = site_tree(config, MARKER);
    return attempt->is_recalled || symlink(attempt->builder->recipe, marker) == 0 ||
           errno == EEXIST || files_fail(error, "create", marker);
}

/* All in words, so that it holds wherever the command runs. */
static GStrv build_command(const Builder *builder, const char *hash, const char *site)
{
    const Config *config = builder->config;
    g_auto(GStrv) kept = site_revision_trees(config);
    bool is_first = true;
    for (char **name = kept; *name; name++)
        is_first &= g_str_has_prefix(*name, hash) || !g_str_has_suffix(*name, builder->recipe);
    const char *argv[] = {
        "/bin/sh",  "-c",          embedded_text("daemon/build/build.sh"),
        "build.sh", config->cache, config->build.command ? config->build.command : "true",
        NULL};
    return confine_build(config, (const char *[]){site, config->cache, NULL}, argv, is_first);
}

static bool run_command(BuildAttempt *attempt, Build *build, GError **error)
{
    bool ran = attempt->builder->run(attempt, error) && note_outcome(attempt, build, error);
    outcome_clear(&attempt->outcome);
    attempt->outcome = (Outcome){0};
    return ran;
}

/* Artifacts that lead to different installed files differ, whatever their own bytes. */
static char *digest_artifacts(const char *tree, const json_t *installed, GError **error)
{
    g_autofree char *own = files_digest(tree, error);
    g_autofree char *stamps = json_to_text(installed);
    g_autofree char *both = own ? g_strconcat(own, stamps, NULL) : NULL;
    return both ? g_compute_checksum_for_string(G_CHECKSUM_SHA256, both, -1) : NULL;
}

static bool keep_artifacts(const Builder *builder, const char *hash, const char *site, Build *build,
                           GError **error)
{
    const Config *config = builder->config;
    g_autofree char *incoming = site_tree(config, "incoming");
    g_autofree char *stamp = g_build_filename(site, BUILD_STAMP, NULL);
    g_autoptr(json_t) installed = artifacts_keep(config, site, incoming, stamp, error);
    if (!installed || !(build->digest = digest_artifacts(incoming, installed, error)))
        return false;
    FOR_EACH (const PipelineConfig, pipeline, config->pipelines)
        if (pipeline_plugin_follows_build(&pipeline->pipeline))
            plugin_add_to_artifacts(config, &pipeline->pipeline, site, incoming);

    g_autoptr(json_t) record = json_pack("{ss sI sO}", "digest", build->digest, "job",
                                         (json_int_t)build->job, "installed", installed);
    g_autofree char *record_path = g_build_filename(incoming, BUILD_RECORD, NULL);
    g_autofree char *name = tree_name(builder, hash);
    g_autofree char *tree = site_tree(config, name);
    g_autofree char *trees = site_tree(config, NULL);
    if (!supervise_may_go_on(error))
        return false;
    files_remove_tree(record_path); /* it may be a link of the build's */
    site_discard(config, tree);
    /* Two at the least: the revisions that are being compared. */
    site_trim(config, trees, MAX(config->build.keep, 2) - 1);
    return (json_dump_file(record, record_path, 0) == 0 && g_rename(incoming, tree) == 0) ||
           files_fail(error, "create", tree);
}

Build *builder_make(const Builder *builder, const char *hash, GError **error)
{
    g_autoptr(Build) build = g_new0(Build, 1);
    build->job = builder->job;
    g_autofree char *site = site_path(builder->config);
    g_auto(GStrv) argv = build_command(builder, hash, site);
    g_auto(GStrv) environment = repository_outside_environment(builder->config);
    BuildAttempt attempt = {.builder = builder,
                            .hash = hash,
                            .process = {.argv = (const char *const *)argv,
                                        .environment = (const char *const *)environment,
                                        .directory = site,
                                        .joins_streams = true,
                                        .timeout = builder->config->build.timeout,
                                        .tail_bytes = LOG_BYTES}};
    if (!run_command(&attempt, build, error))
        return NULL;
    /* What an earlier revision left behind must not count against this one. */
    attempt.cleans = build->failure && attempt.is_incremental;
    if (attempt.cleans && !run_command(&attempt, build, error))
        return NULL;
    if (build->failure)
        return g_steal_pointer(&build);
    if (attempt.is_recalled) {
        g_autoptr(Build) kept = builder_find(builder, hash);
        return kept && kept->job == builder->job ? g_steal_pointer(&kept)
                                                 : builder_make(builder, hash, error);
    }
    if (!site_occupy(builder->config, CHECKOUT, builder->vacate, error) ||
        !keep_artifacts(builder, hash, site, build, error))
        return NULL;
    g_autofree char *stamp = g_build_filename(site, BUILD_STAMP, NULL);
    g_remove(stamp);
    return confine_take_back(builder->config->cache, error) ? g_steal_pointer(&build) : NULL;
}
