#include "daemon/git/links.h"

#include "daemon/git/repository.h"
#include "schema/base/each.h"

static char *public_address(const Config *config, const char *address)
{
    g_autofree char *plain = address ? address_without_credentials(address) : NULL;
    g_autofree char *masked = plain ? vault_mask(&config->vault, plain) : NULL;
    return g_strcmp0(plain, masked) == 0 ? g_steal_pointer(&plain) : NULL;
}

static char *replace(const char *text, const char *pattern, const char *replacement)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, 0, 0, NULL);
    return text && g_regex_match(regex, text, 0, NULL)
               ? g_regex_replace(regex, text, -1, 0, replacement, 0, NULL)
               : NULL;
}

char *link_project_name(const Config *config)
{
    g_autofree char *repository = public_address(config, config->repository.value);
    return replace(repository, "^(?:.*[/:])?([^/:.][^/:]*?)(?:\\.git)?/*$", "\\1");
}

/* Sets `forge` to the one that it is on. */
static char *project_address(const Config *config, const Forge **forge)
{
    FOR_EACH (const Target, target, config->targets) {
        g_autofree char *api = public_address(config, target->url.value);
        if (!target->forge || !api || !strchr(target->project, '/'))
            continue;
        g_autofree char *site =
            replace(api, "^(https?://)(?:api\\.(?=github\\.com))?(.*?)(?:/api/v3)?/*$", "\\1\\2");
        *forge = target->forge;
        if (site)
            return g_strjoin("/", site, target->project, NULL);
    }
    g_autofree char *repository = public_address(config, config->repository.value);
    for (*forge = FORGES; (*forge)->type; ++*forge) {
        g_autofree char *pattern = g_strdup_printf(
            "^(?:\\w+://)?(?:\\w+@)?(\\Q%s\\E)[:/](.*?)(?:\\.git)?/*$", (*forge)->public_host);
        char *address = replace(repository, pattern, "https://\\1/\\2");
        if (address)
            return address;
    }
    return NULL;
}

char *link_to_commit(const Config *config, const char *hash)
{
    const Forge *forge;
    g_autofree char *address = revision_is_hash(hash) ? project_address(config, &forge) : NULL;
    return address ? g_strconcat(address, "/commit/", hash, NULL) : NULL;
}

char *link_to_line(const Config *config, const char *hash, const char *file, int line)
{
    const Forge *forge;
    g_autofree char *address = revision_is_hash(hash) ? project_address(config, &forge) : NULL;
    if (!address)
        return NULL;
    g_autofree char *path = g_uri_escape_string(file, "/", FALSE);
    return g_strdup_printf("%s/%s/%s/%s#L%d", address, forge->files, hash, path, line);
}
