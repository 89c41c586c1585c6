#include "daemon/build/builder.h"

#include "daemon/build/artifacts.h"
#include "daemon/build/plugin.h"
#include "probes/process/supervise.h"
#include "reports/render/text.h"
#include "schema/each.h"
#include "schema/files.h"
#include "schema/revision.h"

#include <errno.h>
#include <glib/gstdio.h>

#define CHECKOUT "checkout"
#define MARKER "recipe"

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

bool builder_check_out(const Repository *repository, const char *hash, const char *folder,
                       GError **error)
{
    g_autofree char *git_folder = g_build_filename(folder, ".git", NULL);
    g_autofree char *modules = g_build_filename(folder, ".gitmodules", NULL);
    /* Submodules' relative addresses start at the origin, so that has to be the real one. */
    if (!g_file_test(git_folder, G_FILE_TEST_EXISTS) &&
        !(repository_do(repository, repository->mirror, error, "clone", "--quiet", "--shared",
                        "--no-checkout", "--origin=origin", ".", folder, NULL) &&
          repository_do(repository, folder, error, "remote", "set-url", "--", "origin",
                        repository->address, NULL)))
        return false;
    if (!repository_do(repository, folder, error, "fetch", "--quiet", "--force", "--tags",
                       "--update-shallow", "--no-recurse-submodules", repository->mirror, hash,
                       NULL) ||
        !repository_do(repository, folder, error, "checkout", "--quiet", "--force", "--detach",
                       hash, NULL))
        return false;
    return !g_file_test(modules, G_FILE_TEST_EXISTS) ||
           (repository_do(repository, folder, error, "submodule", "--quiet", "sync", "--recursive",
                          NULL) &&
            repository_do(repository, folder, error, "submodule", "--quiet", "update", "--init",
                          "--recursive", "--force", NULL));
}

static void save_log(const Config *config, const char *hash, const char *text)
{
    g_autofree char *folder = g_build_filename(config->state, "logs", NULL);
    g_autofree char *path = g_strdup_printf("%s/%s.log", folder, hash);
    if (files_make_folder(folder, NULL))
        g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_CONSISTENT, 0666, NULL);
    site_trim(config, folder, KEPT_LOGS);
}

static char *describe_failure(const char *log)
{
    g_autofree char *end = text_keep_end(log, FAILURE_CHARACTERS);
    return g_strconcat("the build ", end, NULL);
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

static bool clean_checkout(const Repository *repository, const char *site, GError **error)
{
    return repository_do(repository, site, error, "clean", "-qxdff", NULL) &&
           repository_do(repository, site, error, "submodule", "--quiet", "foreach", "--recursive",
                         "git clean -qxdff", NULL);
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
    attempt->is_incremental = config->build.incremental && g_strcmp0(recipe, builder->recipe) == 0;
    if (!builder->vacate(config, error) || !site_occupy(config, CHECKOUT, builder->vacate, error))
        return false;
    g_remove(marker);
    g_remove(stamp);
    if (!attempt->is_incremental)
        site_discard(config, site);
    return files_make_folder(config->cache, error) &&
           builder_check_out(builder->repository, attempt->hash, site, error) &&
           (!attempt->cleans || clean_checkout(builder->repository, site, error)) &&
           files_write(stamp, key, strlen(key), error);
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
    g_free(build->failure);
    build->failure = outcome_succeeded(outcome) ? NULL : describe_failure(log);
    if (!build->failure && !attempt->is_recalled)
        build->failure = find_missing_artifact(config, checkout);
    if (build->failure && files_disk_is_full(checkout, log))
        return fail(error, ERROR_INFRASTRUCTURE, "the disk is full: %s", build->failure);
    save_log(config, attempt->hash, log);
    g_autofree char *marker = site_tree(config, MARKER);
    return attempt->is_recalled || symlink(attempt->builder->recipe, marker) == 0 ||
           errno == EEXIST || files_fail(error, "create", marker);
}

/* Through `env`, so that it holds wherever the command runs. */
static GStrv build_command(const Config *config)
{
    static const char *const CACHES[][2] = {
        {"PASSWATCH_CACHE", ""}, {"CCACHE_DIR", "/ccache"}, {"SCCACHE_DIR", "/sccache"}};
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_add(words, "/usr/bin/env");
    for (guint i = 0; i < G_N_ELEMENTS(CACHES); i++) {
        g_autofree char *setting =
            g_strconcat(CACHES[i][0], "=", config->cache, CACHES[i][1], NULL);
        g_strv_builder_add(words, setting);
    }
    g_strv_builder_add_many(words, "/bin/sh", "-ec",
                            config->build.command ? config->build.command : "true", NULL);
    return g_strv_builder_end(words);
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
        if (plugin_follows_build(&pipeline->pipeline))
            plugin_add_to_artifacts(config, &pipeline->pipeline, site, incoming);

    g_autoptr(json_t) record = json_pack("{ss sI sO}", "digest", build->digest, "job",
                                         (json_int_t)build->job, "installed", installed);
    g_autofree char *record_path = g_build_filename(incoming, BUILD_RECORD, NULL);
    g_autofree char *name = tree_name(builder, hash);
    g_autofree char *tree = site_tree(config, name);
    g_autofree char *trees = site_tree(config, NULL);
    if (!supervise_may_go_on(error))
        return false;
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
    g_auto(GStrv) argv = build_command(builder->config);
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
    return g_steal_pointer(&build);
}
