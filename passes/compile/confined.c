#include "passes/compile/confined.h"

#include "probes/process/observer.h"
#include "probes/process/private_tmp.h"
#include "schema/base/files.h"
#include "schema/base/json.h"

#include <sys/wait.h>
#include <unistd.h>

/* Secrets of the service or the CI job around passwatch, of which its config knows nothing. */
#define SECRET_NAMES                                                                               \
    "(^|_)(TOKEN|SECRET|PASSWORD|PASSWD|CREDENTIALS?|JWT|(API|ACCESS|PRIVATE)_?KEY)(_|$)|"         \
    "^CI_REPOSITORY_URL$"

enum {
    MOST_DENIALS = 8
};

static char *own_folder(void)
{
    g_autofree char *program = g_file_read_link("/proc/self/exe", NULL);
    return g_path_get_dirname(program);
}

bool confined_make_tmp(const Sandbox *sandbox, const char *scratch, const char *words)
{
    g_autofree char *folder = g_build_filename(scratch, "slash-tmp", NULL);
    g_autofree char *root = g_path_get_dirname(scratch);
    g_autofree char *libexec = own_folder();
    g_autofree char *variables = g_strjoinv("\n", environ);
    g_autofree char *all = g_strjoin("\n", words, variables, libexec, NULL);
    g_autoptr(GArray) zones = zones_new(sandbox, (const char *[]){scratch, NULL});
    zones_add(zones, (const char *[]){root, NULL}, ZONE_HIDDEN);
    return files_make_folder(folder, NULL) && private_tmp_make(folder, zones, all);
}

void confined_empty_tmp(void)
{
    const char *folder = private_tmp_folder();
    g_autoptr(GDir) entries = folder ? g_dir_open(folder, 0, NULL) : NULL;
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        if (!private_tmp_keeps(name))
            files_remove_tree(path);
    }
}

static int give_up(GError *error)
{
    fprintf(stderr, CONFINED_FAILURE_MARK "%s\n", error->message);
    g_error_free(error);
    return CONFINED_FAILURE;
}

static void prepend(const char *variable, const char *value)
{
    g_autofree char *both = g_strjoin(":", value, g_getenv(variable), NULL);
    g_setenv(variable, both, TRUE);
}

/* Through a link, since LD_PRELOAD cannot hold every path. */
static void preload_tmpfile(const char *scratch)
{
    g_autofree char *libexec = own_folder();
    g_autofree char *library = g_build_filename(libexec, "passwatch-tmpfile.so", NULL);
    g_autofree char *link = g_build_filename(scratch, ".tmpfile.so", NULL);
    if (symlink(library, link) != 0)
        return;
    prepend("LD_PRELOAD", link);
    prepend("ASAN_OPTIONS", "verify_asan_link_order=0");
}

static G_NORETURN void become_command(const Sandbox *sandbox, const char *scratch, char **argv,
                                      const Observer *observer)
{
    for (char **name = g_listenv(); *name; name++)
        if (g_regex_match_simple(SECRET_NAMES, *name, G_REGEX_RAW, 0))
            g_unsetenv(*name);
    g_setenv("TMPDIR", scratch, TRUE);
    if (!private_tmp_folder())
        preload_tmpfile(scratch);
    GError *error = NULL;
    if (sandbox_enter(sandbox, (const char *[]){scratch, NULL}, &error)) {
        if (sandbox_enter_as_child()) {
            if (observer)
                observer_enter_as_child(observer);
            execvp(argv[0], argv);
        }
        files_fail(&error, "start", argv[0]);
    }
    _exit(give_up(error));
}

static bool is_in_own_tmp(const char *path)
{
    const char *inside = private_tmp_folder() ? files_within(path, "/tmp") : NULL;
    g_autofree char *entry = inside ? g_strndup(inside, strcspn(inside, "/")) : NULL;
    return entry && !private_tmp_keeps(entry);
}

/* NULL if the sandbox did not stand in the way. */
static char *describe_denial(const GArray *zones, const char *path, PathUse use)
{
    g_autofree char *parent = g_path_get_dirname(path);
    g_autofree char *real = realpath(path, NULL);
    g_autofree char *place = real ? g_strdup(real) : realpath(parent, NULL);
    if (!place || files_within(path, "/dev") || files_within(path, "/proc"))
        return NULL;
    const Zone *zone = zones_find(zones, place);
    if (use & USE_OPENED && zone && zone->kind == ZONE_HIDDEN && real &&
        g_file_test(real, G_FILE_TEST_IS_REGULAR))
        return g_strconcat("reading ", real, " (`build.readable` opens it)", NULL);
    bool is_open = zone ? zone->kind == ZONE_WRITABLE : is_in_own_tmp(path);
    return use & USE_WRITTEN && !is_open && !g_file_test(path, G_FILE_TEST_IS_DIR)
               ? g_strconcat("writing ", path, " (`build.writable` opens it)", NULL)
               : NULL;
}

static void list_denials(const Sandbox *sandbox, const char *scratch, GHashTable *uses)
{
    g_autoptr(GArray) zones = zones_new(sandbox, (const char *[]){scratch, NULL});
    g_autoptr(GList) paths = g_list_sort(g_hash_table_get_keys(uses), (GCompareFunc)strcmp);
    guint count = 0;
    for (const GList *path = paths; path && count < MOST_DENIALS; path = path->next) {
        g_autofree char *denial = describe_denial(
            zones, path->data, GPOINTER_TO_UINT(g_hash_table_lookup(uses, path->data)));
        if (denial)
            fprintf(stderr, "%s  %s\n", count++ ? "" : "\n" SANDBOX_DENIALS "\n", denial);
    }
}

/* This process stays outside, to clear up. What a kill leaves goes when the command next runs. */
int confined_run(const char *description, char **argv)
{
    g_autoptr(json_t) json = json_loads(description, 0, NULL);
    g_auto(Sandbox) sandbox = sandbox_from_json(json);
    GError *error = NULL;
    g_autofree char *scratch = files_new_scratch(description, &error);
    if (!scratch)
        return give_up(error);
    g_autofree char *words = g_strjoinv("\n", argv);
    sandbox_make_folders(&sandbox);
    confined_make_tmp(&sandbox, scratch, words);
    Observer *observer =
        json_is_true(json_object_get(json, "lists_denials")) ? observer_start() : NULL;
    pid_t child = fork();
    if (child == 0)
        become_command(&sandbox, scratch, argv, observer);
    int status = 0;
    if (child < 0 || TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) < 0)
        files_fail(&error, "start", argv[0]);
    g_autoptr(GHashTable) uses = observer_finish(observer);
    if (uses && status != 0)
        list_denials(&sandbox, scratch, uses);
    files_remove_tree(scratch);
    if (WIFSIGNALED(status)) {
        raise(WTERMSIG(status));
        return 128 + WTERMSIG(status); /* as a shell does, since this process ignores the signal */
    }
    return error ? give_up(error) : WEXITSTATUS(status);
}
