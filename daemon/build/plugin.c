#include "daemon/build/plugin.h"

#include "daemon/build/confine.h"
#include "daemon/build/locks.h"
#include "daemon/build/toolchain.h"
#include "passes/compile/launch.h"
#include "probes/process/process.h"
#include "schema/base/files.h"

#include <glib/gstdio.h>
#include <unistd.h>
#include <utime.h>

enum {
    PLUGIN_TIMEOUT = 600,
    UNUSED_SECONDS = 90 * 86400,
};

static bool build_plugin(const Config *config, const Pipeline *pipeline, const char *tool,
                         const char *path, GError **error)
{
    g_autofree char *folder = g_path_get_dirname(path);
    g_auto(Lock) machine = files_make_folder(folder, error) ? lock_machine(false, error) : -1;
    if (machine < 0)
        return false;
    fprintf(stderr, "Building the probe plugin for %s\n", tool);
    g_autofree char *recipe = g_build_filename(pipeline->plugin, "build.sh", NULL);
    g_autofree char *script = toolchain_helper(recipe);
    /* The script runs the tool, which is a revision's code, so it gets a folder of its own. */
    g_autofree char *own = g_strdup_printf("%s.%d", path, getpid());
    g_autofree char *partial = g_build_filename(own, "plugin.so", NULL);
    g_auto(GStrv) argv = confine_command(config, (const char *[]){own, NULL},
                                         (const char *[]){script, tool, partial, NULL});
    g_auto(GStrv) environment = vault_clean_environment(&config->vault);
    Process process = {.argv = (const char *const *)argv,
                       .environment = (const char *const *)environment,
                       .timeout = PLUGIN_TIMEOUT};
    g_autofree char *output = files_remove_surely(own, error) && files_make_folder(own, error)
                                  ? process_output(&process, error)
                                  : NULL;
    bool is_built = output && (g_rename(partial, path) == 0 || files_fail(error, "create", path));
    files_remove_tree(own);
    if (!output)
        g_prefix_error(error, "cannot build the probe plugin: ");
    return is_built;
}

static void remove_unused_beside(const char *path)
{
    g_autofree char *folder = g_path_get_dirname(path);
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        g_autofree char *other = g_build_filename(folder, name, NULL);
        GStatBuf facts;
        if (strstr(name, ".so") && g_stat(other, &facts) == 0 &&
            facts.st_mtime < time(NULL) - UNUSED_SECONDS)
            files_remove_tree(other);
    }
}

/* A wrapper script stays the same when the tool behind it changes, but its version does not. */
static char *identity_of(const Config *config, const char *tool)
{
    g_autofree char *file = toolchain_of_program(tool);
    g_autoptr(GMappedFile) mapped = g_mapped_file_new(tool, FALSE, NULL);
    if (!mapped || g_mapped_file_get_length(mapped) == 0 ||
        *g_mapped_file_get_contents(mapped) != '#')
        return g_steal_pointer(&file);
    g_auto(GStrv) environment = vault_clean_environment(&config->vault);
    g_auto(GStrv) argv =
        confine_command(config, (const char *[]){NULL}, (const char *[]){tool, "--version", NULL});
    Process process = {.argv = (const char *const *)argv,
                       .environment = (const char *const *)environment,
                       .timeout = PLUGIN_TIMEOUT};
    g_autofree char *version = process_output(&process, NULL);
    return g_strdup_printf("%s-%08x", file, version ? g_str_hash(version) : 0);
}

char *plugin_cache(void)
{
    return g_build_filename(g_get_user_cache_dir(), "passwatch", NULL);
}

char *plugin_for_tool(const Config *config, const Pipeline *pipeline, const char *tool,
                      GError **error)
{
    g_autofree char *identity = identity_of(config, tool);
    /* A cluster's nodes may not see the user's cache. */
    g_autofree char *cache =
        config->slurm.is_on ? g_build_filename(config->state, "plugins", NULL) : plugin_cache();
    g_autofree char *path = g_strdup_printf("%s/%s-%s.so", cache, pipeline->plugin, identity);
    if (g_file_test(path, G_FILE_TEST_EXISTS)) {
        utime(path, NULL);
        return g_steal_pointer(&path);
    }
    remove_unused_beside(path);
    return build_plugin(config, pipeline, tool, path, error) ? g_steal_pointer(&path) : NULL;
}

static char *path_in(const char *artifacts, const Pipeline *pipeline, const char *extension)
{
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, pipeline->tool, -1);
    return g_strdup_printf("%s/.passwatch-%.12s.%s", artifacts, digest, extension);
}

void plugin_add_to_artifacts(const Config *config, const Pipeline *pipeline, const char *build,
                             const char *artifacts)
{
    Plan plan = {.pipeline = pipeline, .directory = config->directory, .build = build};
    g_autofree char *tool = launch_find_program(&plan);
    g_autofree char *path = path_in(artifacts, pipeline, "so");
    g_autofree char *log = path_in(artifacts, pipeline, "log");
    g_autoptr(GError) error = NULL;
    if (tool && !g_file_test(path, G_FILE_TEST_EXISTS) &&
        !build_plugin(config, pipeline, tool, path, &error))
        g_file_set_contents(log, error->message, -1, NULL);
}

char *plugin_in_artifacts(const Pipeline *pipeline, const char *build, GError **error)
{
    g_autofree char *path = path_in(build, pipeline, "so");
    if (g_file_test(path, G_FILE_TEST_EXISTS))
        return g_steal_pointer(&path);
    g_autofree char *log = path_in(build, pipeline, "log");
    g_autofree char *cause = NULL;
    if (!g_file_get_contents(log, &cause, NULL, NULL))
        cause = g_strdup_printf("the build made no %s", pipeline->tool);
    g_set_error_literal(error, PASSWATCH_ERROR, ERROR_INFRASTRUCTURE, cause);
    return NULL;
}
