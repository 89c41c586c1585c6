#include "daemon/build/links.h"

#include "daemon/build/repository.h"
#include "schema/each.h"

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

/* Sets `forge` to the type of the one that it is on. */
static char *project_address(const Config *config, const char **forge)
{
    FOR_EACH (const Target, target, config->targets) {
        g_autofree char *api = public_address(config, target->url.value);
        if (!target_is_forge(target) || !api || !strchr(target->project, '/'))
            continue;
        g_autofree char *site =
            replace(api, "^(https?://)(?:api\\.(?=github\\.com))?(.*?)(?:/api/v3)?/*$", "\\1\\2");
        *forge = target->type;
        if (site)
            return g_strjoin("/", site, target->project, NULL);
    }
    g_autofree char *repository = public_address(config, config->repository.value);
    char *address = replace(repository,
                            "^(?:\\w+://)?(?:\\w+@)?(github\\.com|gitlab\\.com|codeberg\\.org)[:/]"
                            "(.*?)(?:\\.git)?/*$",
                            "https://\\1/\\2");
    if (address)
        *forge = g_str_has_prefix(address, "https://github")   ? "github"
                 : g_str_has_prefix(address, "https://gitlab") ? "gitlab"
                                                               : "gitea";
    return address;
}

char *link_to_commit(const Config *config, const char *hash)
{
    const char *forge;
    g_autofree char *address = revision_is_hash(hash) ? project_address(config, &forge) : NULL;
    return address ? g_strconcat(address, "/commit/", hash, NULL) : NULL;
}

char *link_to_line(const Config *config, const char *hash, const char *file, int line)
{
    const char *forge;
    g_autofree char *address = revision_is_hash(hash) ? project_address(config, &forge) : NULL;
    if (!address)
        return NULL;
    const char *files = g_str_equal(forge, "github")   ? "blob"
                        : g_str_equal(forge, "gitlab") ? "-/blob"
                                                       : "src/commit";
    g_autofree char *path = g_uri_escape_string(file, "/", FALSE);
    return g_strdup_printf("%s/%s/%s/%s#L%d", address, files, hash, path, line);
}
