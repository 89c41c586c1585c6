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
    return g_strdup_printf("%.*s/", (int)(host - url + strcspn(host, "/")), url);
}

void git_add_credentials(GStrv *environment, const char *url)
{
    g_autofree char *bare = address_without_credentials(url);
    if (g_str_equal(url, bare))
        return;
    g_autofree char *secret = site_of(url);
    g_autofree char *plain = site_of(bare);
    g_autofree char *key = g_strdup_printf("url.%s.insteadOf", secret);
    git_configure(environment, key, plain);
}
