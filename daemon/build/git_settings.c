#include "daemon/build/git_settings.h"

#include "daemon/config/secrets.h"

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
 * of git's own transport. */
void git_add_credentials(GStrv *environment, const char *url)
{
    g_autofree char *credentials = address_credentials(url);
    if (!credentials)
        return;
    g_autofree char *bare = address_without_credentials(url);
    g_autofree char *site = site_of(bare);
    char *escaped_password = credentials;
    const char *escaped_user = strsep(&escaped_password, ":");
    g_autofree char *user = g_uri_unescape_string(escaped_user, NULL);
    g_autofree char *password = g_uri_unescape_string(escaped_password, NULL);
    g_autofree char *answer =
        g_strdup_printf("username=%s\npassword=%s", user ? user : escaped_user,
                        password           ? password
                        : escaped_password ? escaped_password
                                           : "");
    g_autofree char *variable = g_strdup_printf("PASSWATCH_GIT_%08X", g_str_hash(site));
    g_autofree char *key = g_strdup_printf("credential.%s.helper", site);
    g_autofree char *helper = g_strdup_printf("!f() { printf '%%s\\n' \"$%s\"; }; f", variable);
    *environment = g_environ_setenv(*environment, variable, answer, TRUE);
    git_configure(environment, key, ""); /* the user's own helpers would store them */
    git_configure(environment, key, helper);
}

void git_take_setting(GStrv *environment, const char *key, const char *value)
{
    const char *url = g_str_has_prefix(key, "url.") ? key + strlen("url.") : NULL;
    g_autofree char *base = url ? g_strndup(url, strrchr(key, '.') - url) : NULL;
    g_autofree char *bare = url ? address_without_credentials(base) : NULL;
    g_autofree char *plain = url ? g_strconcat("url.", bare, strrchr(key, '.'), NULL) : NULL;
    if (url)
        git_add_credentials(environment, base);
    git_configure(environment, plain ? plain : key, value);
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
