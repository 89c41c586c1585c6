#include "daemon/git/settings.h"

#include "daemon/config/secrets.h"
#include "probes/process/process.h"
#include "schema/base/each.h"

#include <sys/mman.h>
#include <unistd.h>

#define SAFE_FOLDER "safe.directory\n"

/* As git reads it: a colon before the first slash makes a URL. */
bool git_address_is_path(const char *url)
{
    return url[strcspn(url, ":/")] != ':';
}

char *git_address(const char *url, const char *folder)
{
    return git_address_is_path(url) ? g_canonicalize_filename(url, folder)
                                    : address_without_credentials(url);
}

void git_configure(GStrv *environment, const char *key, const char *value)
{
    const char *count = g_environ_getenv(*environment, "GIT_CONFIG_COUNT");
    guint index = count ? (guint)g_ascii_strtoull(count, NULL, 10) : 0;
    g_autofree char *key_name = g_strdup_printf("GIT_CONFIG_KEY_%u", index);
    g_autofree char *value_name = g_strdup_printf("GIT_CONFIG_VALUE_%u", index);
    g_autofree char *new_count = g_strdup_printf("%u", index + 1);
    *environment = g_environ_setenv(*environment, key_name, key, TRUE);
    *environment = g_environ_setenv(*environment, value_name, value, TRUE);
    *environment = g_environ_setenv(*environment, "GIT_CONFIG_COUNT", new_count, TRUE);
}

static char *site_of(const char *url)
{
    const char *host = strstr(url, "://") + strlen("://");
    return g_strdup_printf("%.*s", (int)(host - url + strcspn(host, "/")), url);
}

/* A helper that reads them from the environment. In an address they would stand in the command line
 * of git's own transport. It answers for the addresses under `scope`. */
static void add_helper(GStrv *environment, const char *scope, const char *credentials, bool is_sole)
{
    g_auto(GStrv) parts = g_strsplit(credentials, ":", 2);
    g_autoptr(GString) answer = g_string_new(NULL);
    for (guint i = 0; i < 2; i++) {
        const char *escaped = i < g_strv_length(parts) ? parts[i] : "";
        g_autofree char *plain = g_uri_unescape_string(escaped, NULL);
        g_string_append_printf(answer, "%s=%s\n", i ? "password" : "username",
                               plain ? plain : escaped);
    }
    g_autofree char *variable = g_strdup_printf("PASSWATCH_GIT_%u", g_strv_length(*environment));
    g_autofree char *key = g_strdup_printf("credential.%s.helper", scope);
    g_autofree char *helper = g_strdup_printf("!f() { printf %%s \"$%s\"; }; f", variable);
    *environment = g_environ_setenv(*environment, variable, answer->str, TRUE);
    if (is_sole)
        git_configure(environment, key, ""); /* the user's own helpers would store them */
    git_configure(environment, key, helper);
}

void git_add_credentials(GStrv *environment, const char *url)
{
    g_autofree char *credentials = address_credentials(url);
    g_autofree char *bare = address_without_credentials(url);
    g_autofree char *site = credentials ? site_of(bare) : NULL;
    if (site)
        add_helper(environment, site, credentials, true);
}

/* Of a key such as url.ADDRESS.insteadof, if that address has credentials; else NULL. */
static char *address_in(const char *key)
{
    const char *start = g_str_has_prefix(key, "url.") ? key + strlen("url.") : NULL;
    g_autofree char *url =
        start && strchr(start, '.') ? g_strndup(start, strrchr(key, '.') - start) : NULL;
    g_autofree char *credentials = address_credentials(url);
    return credentials ? g_steal_pointer(&url) : NULL;
}

static int widest_first(gconstpointer left, gconstpointer right)
{
    return (int)strlen(strrchr(*(char *const *)left, '@')) -
           (int)strlen(strrchr(*(char *const *)right, '@'));
}

/* One host may have a token for each repository. LFS asks without a path, so the host gets a helper
 * too, behind the user's. Those also come first for a name alone, which need not be a token. */
static void add_rewritten(GStrv *environment, const char *url)
{
    g_autofree char *credentials = address_credentials(url);
    g_autofree char *bare = address_without_credentials(url);
    g_autofree char *site = site_of(bare);
    g_autofree char *key = g_strdup_printf("credential.%s.username", bare);
    bool has_password = strchr(credentials, ':');
    g_autofree char *user = has_password ? NULL : g_uri_unescape_string(credentials, NULL);
    if (user)
        git_configure(environment, key, user);
    add_helper(environment, bare, credentials, has_password);
    add_helper(environment, site, credentials, false);
}

bool git_take_settings(GStrv *environment, const GPtrArray *settings)
{
    g_autoptr(GPtrArray) urls = g_ptr_array_new_with_free_func(g_free);
    FOR_EACH (const char, setting, settings) {
        g_auto(GStrv) parts = g_strsplit(setting, "\n", 2);
        char *url = address_in(parts[0]);
        g_autofree char *bare = url ? address_without_credentials(url) : NULL;
        g_autofree char *key = url ? g_strconcat("url.", bare, strrchr(parts[0], '.'), NULL) : NULL;
        git_configure(environment, key ? key : parts[0], parts[1] ? parts[1] : "true");
        if (url && g_str_has_suffix(key, ".insteadof"))
            g_ptr_array_add(urls, url);
        else
            g_free(url);
    }
    g_ptr_array_sort(urls, widest_first);
    FOR_EACH (const char, url, urls)
        add_rewritten(environment, url);
    return urls->len > 0;
}

GPtrArray *git_list_settings(GStrv environment, const char *folder, bool of_repository)
{
    const char *argv[] = {"git",        "-C",           folder,   "config", "--list",
                          "--includes", "--show-scope", "--null", NULL};
    Process git = {
        .argv = argv, .environment = (const char *const *)environment, .keeps_output = true};
    g_auto(Outcome) outcome = {0};
    GPtrArray *settings = g_ptr_array_new_with_free_func(g_free);
    if (!process_run(&git, &outcome, NULL) || !outcome_succeeded(&outcome))
        return settings;
    for (const char *scope = outcome.output->str;
         scope < outcome.output->str + outcome.output->len;) {
        const char *setting = scope + strlen(scope) + 1;
        bool is_local = g_str_equal(scope, "local") || g_str_equal(scope, "worktree");
        if (is_local == of_repository && !g_str_has_prefix(setting, "include"))
            g_ptr_array_add(settings, g_strdup(setting));
        scope = setting + strlen(setting) + 1;
    }
    return settings;
}

/* Git reads a local repository in a process that gets no settings through the environment. */
static int keep_safe_folders(GStrv *environment, const GPtrArray *settings)
{
    int file = memfd_create("gitconfig", MFD_CLOEXEC);
    FOR_EACH (const char, setting, settings) {
        if (!g_str_has_prefix(setting, SAFE_FOLDER))
            continue;
        g_autoptr(GString) folder = g_string_new(setting + strlen(SAFE_FOLDER));
        g_string_replace(folder, "\\", "\\\\", 0);
        g_string_replace(folder, "\"", "\\\"", 0);
        dprintf(file, "[safe]\ndirectory = \"%s\"\n", folder->str);
    }
    g_autofree char *path = g_strdup_printf("/proc/%d/fd/%d", getpid(), file);
    *environment = g_environ_setenv(*environment, "GIT_CONFIG_GLOBAL", path, TRUE);
    return file;
}

/* Git takes the first of two rewrites of one address, so the user's cannot be overridden. */
int git_hide_users_tokens(GStrv *environment, const char *folder)
{
    g_autoptr(GPtrArray) settings = git_list_settings(*environment, folder, false);
    g_auto(GStrv) bare = g_environ_unsetenv(g_strdupv(*environment), "GIT_CONFIG_COUNT");
    bare = g_environ_unsetenv(bare, "GIT_CONFIG_PARAMETERS");
    bare = g_environ_setenv(bare, "GIT_CONFIG_NOSYSTEM", "1", TRUE);
    if (!git_take_settings(&bare, settings))
        return -1;
    g_strfreev(*environment);
    *environment = g_steal_pointer(&bare);
    return keep_safe_folders(environment, settings);
}

void git_use_large_files(GStrv *environment, const char *store)
{
    g_autofree char *program = g_find_program_in_path("git-lfs");
    if (!program)
        return;
    git_configure(environment, "lfs.storage", store);
    git_configure(environment, "filter.lfs.process", "git-lfs filter-process");
    git_configure(environment, "filter.lfs.required", "true");
    *environment = g_environ_unsetenv(*environment, "GIT_LFS_SKIP_SMUDGE");
}

void git_lend_objects(GStrv *environment, const char *objects)
{
    g_autofree char *escaped = g_strescape(objects, NULL);
    g_autofree char *quoted = g_strconcat("\"", escaped, "\"", NULL);
    *environment = g_environ_setenv(*environment, "GIT_ALTERNATE_OBJECT_DIRECTORIES",
                                    strchr(objects, ':') ? quoted : objects, TRUE);
}
