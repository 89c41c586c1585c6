#include "daemon/build/artifacts.h"

#include "daemon/build/references.h"
#include "passes/compile/launch.h"
#include "probes/process/process.h"
#include "schema/base/each.h"
#include "schema/base/error.h"
#include "schema/base/files.h"

#include <glib/gstdio.h>
#include <unistd.h>

typedef struct {
    const Config *config;
    const char *site;
    const char *tree;
    gint64 started;
    GStrv library_folders;
    json_t *stamps;
} Keeping;

static bool examine(const Keeping *keeping, const char *source, const char *copy, GError **error);

/* The latest change to a file, or to anything in a folder. Not the time that `touch` can set. */
static gint64 stamp_of(const char *path, bool follows)
{
    struct stat status;
    if ((follows ? stat : lstat)(path, &status) != 0)
        return 0;
    gint64 stamp = files_nanoseconds(status.st_ctim);
    g_autoptr(GDir) entries = S_ISDIR(status.st_mode) ? g_dir_open(path, 0, NULL) : NULL;
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        g_autofree char *entry = g_build_filename(path, name, NULL);
        gint64 own = stamp_of(entry, false);
        stamp = MAX(stamp, own);
    }
    return S_ISCHR(status.st_mode) ? 0 : stamp;
}

bool artifacts_are_current(json_t *stamps)
{
    const char *path;
    json_t *stamp;
    json_object_foreach (stamps, path, stamp)
        if (stamp_of(path, true) != json_integer_value(stamp))
            return false;
    return true;
}

/* We copy with our own rights, so only from where the build itself may write. */
static bool is_open_to_build(const Keeping *keeping, const char *path)
{
    const Config *config = keeping->config;
    g_autofree char *real = realpath(path, NULL);
    g_autoptr(GStrvBuilder) folders = g_strv_builder_new();
    g_strv_builder_add_many(folders, keeping->site, config->cache, NULL);
    if (config->build.sandbox.writable)
        g_strv_builder_addv(folders, (const char **)config->build.sandbox.writable);
    g_auto(GStrv) open = g_strv_builder_end(folders);
    for (char **folder = open; real && *folder; folder++) {
        g_autofree char *real_folder = realpath(*folder, NULL);
        if (real_folder && files_within(real, real_folder))
            return true;
    }
    return !config_sandbox(config);
}

/* Nor do we write through a link that the build has left. */
static bool stays_in_tree(const Keeping *keeping, const char *path)
{
    if (!files_within(path, keeping->tree) || g_str_equal(path, keeping->tree))
        return true;
    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *real = realpath(path, NULL);
    g_autofree char *tree = realpath(keeping->tree, NULL);
    g_autofree char *site = realpath(keeping->site, NULL);
    if (real && tree && site)
        return files_within(real, tree) || files_within(real, site);
    return !g_file_test(path, G_FILE_TEST_IS_SYMLINK) && stays_in_tree(keeping, folder);
}

static bool copy_and_examine(const Keeping *keeping, const char *source, const char *copy,
                             GError **error)
{
    g_autofree char *source_folder = g_path_get_dirname(source);
    g_autofree char *folder = g_path_get_dirname(copy);
    if (!is_open_to_build(keeping,
                          g_file_test(source, G_FILE_TEST_IS_SYMLINK) ? source_folder : source))
        return fail(error, ERROR_INPUT,
                    "the artifacts lead to %s, which the build may not write; let `artifacts` name "
                    "a link to it",
                    source);
    if (!stays_in_tree(keeping, folder))
        return fail(error, ERROR_INPUT, "cannot keep %s, which lies behind a link", source);
    const char *argv[] = {"cp",
                          "--archive",
                          "--reflink=auto",
                          "--no-target-directory",
                          "--remove-destination",
                          "--",
                          source,
                          copy,
                          NULL};
    g_autofree char *output =
        files_make_folder(folder, error) ? process_output(&(Process){.argv = argv}, error) : NULL;
    return output && examine(keeping, source, copy, error);
}

static bool exists(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0;
}

/* The first link on the way from the site to `path`, or else the path. */
static char *first_link(const Keeping *keeping, const char *path)
{
    for (const char *end = files_within(path, keeping->site);
         *end && (end = strchr(end + 1, '/'));) {
        g_autofree char *folder = g_strndup(path, end - path);
        if (g_file_test(folder, G_FILE_TEST_IS_SYMLINK))
            return g_steal_pointer(&folder);
    }
    return g_strdup(path);
}

static bool keep_from_site(const Keeping *keeping, const char *wanted, GError **error)
{
    g_autofree char *path = first_link(keeping, wanted);
    g_autofree char *copy =
        g_build_filename(keeping->tree, files_within(path, keeping->site), NULL);
    return exists(copy) || !exists(path) || copy_and_examine(keeping, path, copy, error);
}

/* False when the build has changed it. */
static bool note_installed(const Keeping *keeping, const char *path)
{
    if (json_object_get(keeping->stamps, path))
        return true;
    gint64 stamp = stamp_of(path, true);
    if (stamp < keeping->started)
        json_object_set_new_nocheck(keeping->stamps, path, json_integer(stamp));
    return stamp < keeping->started;
}

static bool follow_link(const Keeping *keeping, const char *source, const char *copy,
                        const char *text, GError **error)
{
    g_autofree char *folder = g_path_get_dirname(source);
    g_autofree char *target = g_canonicalize_filename(text, folder);
    if (files_within(target, keeping->site))
        return keep_from_site(keeping, target, error);
    g_remove(copy);
    g_autofree char *real = realpath(target, NULL);
    if (!real || files_within(source, real) || note_installed(keeping, target))
        return symlink(target, copy) == 0 || files_fail(error, "create", copy);
    return copy_and_examine(keeping, real, copy, error);
}

static bool refuse(const char *user, const char *path, GError **error)
{
    return fail(error, ERROR_INPUT,
                "%s uses %s, which the build writes outside its checkout, so each revision would "
                "run the code of whichever was built last; let the build put it in the checkout",
                user, path);
}

static bool follow_references(const Keeping *keeping, const char *source, GError **error)
{
    g_auto(GStrv) paths = references_of(source, keeping->library_folders);
    for (char **path = paths; *path; path++) {
        if (files_within(*path, keeping->site)
                ? !keep_from_site(keeping, *path, error)
                : !note_installed(keeping, *path) && !refuse(source, *path, error))
            return false;
    }
    return true;
}

static bool examine(const Keeping *keeping, const char *source, const char *copy, GError **error)
{
    g_autofree char *text = g_file_read_link(source, NULL);
    if (text)
        return follow_link(keeping, source, copy, text, error);
    g_autoptr(GDir) entries = g_dir_open(source, 0, NULL);
    if (!entries)
        return !g_file_test(source, G_FILE_TEST_IS_REGULAR) ||
               follow_references(keeping, source, error);
    for (const char *name; (name = g_dir_read_name(entries));) {
        g_autofree char *inner = g_build_filename(source, name, NULL);
        g_autofree char *inner_copy = g_build_filename(copy, name, NULL);
        if (!examine(keeping, inner, inner_copy, error))
            return false;
    }
    return true;
}

static GStrv library_folders(const Config *config, const char *site)
{
    g_autoptr(GString) folders = g_string_new("/usr/local/lib");
    FOR_EACH (const PipelineConfig, chosen, config->pipelines) {
        Plan plan = {.pipeline = &chosen->pipeline, .directory = config->directory, .build = site};
        g_auto(GStrv) environment =
            launch_environment(&(Launch){&plan, (const char *[]){NULL}, "", "", ""});
        const char *path = g_environ_getenv(environment, "LD_LIBRARY_PATH");
        if (path)
            g_string_append_printf(folders, ":%s", path);
    }
    return g_strsplit(folders->str, ":", -1);
}

/* A build that installs the compiler leaves nothing of it among the artifacts. */
static bool check_programs(const Keeping *keeping, GError **error)
{
    const Config *config = keeping->config;
    FOR_EACH (const PipelineConfig, chosen, config->pipelines) {
        Plan plan = {
            .pipeline = &chosen->pipeline, .directory = config->directory, .build = keeping->site};
        g_autofree char *program = launch_find_program(&plan);
        if (program && !files_within(program, keeping->site) &&
            stamp_of(program, true) >= keeping->started)
            return refuse(chosen->pipeline.name, program, error);
    }
    return true;
}

json_t *artifacts_keep(const Config *config, const char *site, const char *tree,
                       const char *started, GError **error)
{
    g_autoptr(json_t) stamps = json_object();
    g_auto(GStrv) folders = library_folders(config, site);
    Keeping keeping = {config, site, tree, stamp_of(started, true), folders, stamps};
    if (!files_remove_surely(tree, error) || !files_make_folder(tree, error) ||
        !check_programs(&keeping, error))
        return NULL;
    for (char **artifact = config->build.artifacts; *artifact; artifact++) {
        g_autofree char *source = g_canonicalize_filename(*artifact, site);
        g_autofree char *copy = g_canonicalize_filename(*artifact, tree);
        if (!copy_and_examine(&keeping, source, copy, error))
            return NULL;
    }
    return g_steal_pointer(&stamps);
}
