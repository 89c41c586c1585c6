#include "daemon/config/paths.h"

#include "daemon/config/config.h"
#include "daemon/config/values.h"

char *path_expand_home(const char *typed)
{
    bool is_at_home = g_str_equal(typed, "~") || g_str_has_prefix(typed, "~/");
    return is_at_home ? g_strconcat(g_get_home_dir(), typed + 1, NULL) : g_strdup(typed);
}

bool read_path(Yaml *yaml, yaml_node_t *node, gpointer field, GError **error)
{
    if (!read_text(yaml, node, field, error))
        return false;
    g_autofree char *typed = *(char **)field;
    g_autofree char *path = path_expand_home(typed);
    *(char **)field = g_canonicalize_filename(path, ((const Config *)yaml->context)->directory);
    return true;
}

bool read_paths(Yaml *yaml, yaml_node_t *node, gpointer field, GError **error)
{
    g_autoptr(GPtrArray) items = yaml_items(yaml, node);
    g_strfreev(*(GStrv *)field);
    GStrv paths = *(GStrv *)field = g_new0(char *, items->len + 1);
    for (guint i = 0; i < items->len; i++)
        if (!read_path(yaml, items->pdata[i], &paths[i], error))
            return false;
    return true;
}
