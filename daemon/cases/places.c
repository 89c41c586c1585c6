#include "daemon/cases/places.h"

#include "daemon/build/plugin.h"
#include "daemon/build/toolchain.h"
#include "passes/compile/launch.h"
#include "schema/base/each.h"
#include "schema/base/files.h"

static const char *const SYSTEM[] = {"/usr", "/lib", "/lib32", "/lib64",   "/bin", "/sbin",
                                     "/etc", "/opt", "/nix",   "/var/lib", "/snap"};
/* The loader's cache changes with any package, and the libraries that it names are inputs anyway.
 */
static const char *const PASSING[] = {
    "/proc",     "/sys",          "/run",       "/var/run",        "/etc/ld.so.cache",
    "/etc/mtab", "/etc/hostname", "/etc/hosts", "/etc/machine-id", "/etc/resolv.conf"};

/* A path belongs to the owner of the innermost place that holds it. */
struct Places {
    GHashTable *owners; /* path -> Owner */
    const char *directory;
};

static void add_place(Places *places, const char *path, Owner owner)
{
    char *spellings[] = {g_canonicalize_filename(path, "/"), realpath(path, NULL)};
    for (guint i = 0; i < G_N_ELEMENTS(spellings); i++)
        if (spellings[i])
            g_hash_table_insert(places->owners, spellings[i], g_memdup2(&owner, sizeof owner));
}

/* The folder above a `bin`, unless that is as wide as the home folder or the project. */
static void add_installation(Places *places, const char *programs)
{
    g_autofree char *prefix = g_path_get_dirname(programs);
    if (g_str_has_suffix(programs, "/bin") && prefix[0] == '/' && prefix[1] &&
        !files_within(places->directory, prefix) && !files_within(g_get_home_dir(), prefix))
        add_place(places, prefix, OWNER_SYSTEM);
}

static void add_installations(Places *places, const Pipeline *pipeline)
{
    Plan plan = {.pipeline = pipeline, .directory = places->directory};
    g_autofree char *program = launch_find_program(&plan);
    g_autofree char *real = program ? realpath(program, NULL) : NULL;
    for (char **path = (char *[]){program, real, NULL}; *path; path++) {
        g_autofree char *folder = g_path_get_dirname(*path);
        add_installation(places, folder);
    }
    g_auto(GStrv) environment =
        launch_environment(&(Launch){&plan, (const char *[]){NULL}, "", "", ""});
    g_auto(GStrv) folders = g_strsplit(g_environ_getenv(environment, "PATH"), ":", -1);
    for (char **folder = folders; *folder; folder++)
        add_installation(places, *folder);
}

Places *places_new(const Config *config)
{
    Places *places = g_new(Places, 1);
    *places =
        (Places){g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free), config->directory};
    for (guint i = 0; i < G_N_ELEMENTS(SYSTEM); i++)
        add_place(places, SYSTEM[i], OWNER_SYSTEM);
    FOR_EACH (const PipelineConfig, chosen, config->pipelines)
        add_installations(places, &chosen->pipeline);
    add_place(places, config->directory, OWNER_USER);

    for (guint i = 0; i < G_N_ELEMENTS(PASSING); i++)
        add_place(places, PASSING[i], OWNER_PASSWATCH);
    g_autofree char *helpers = toolchain_helper(".");
    add_place(places, helpers, OWNER_PASSWATCH);
    g_autofree char *plugins = plugin_cache();
    add_place(places, plugins, OWNER_PASSWATCH);
    add_place(places, config->state, OWNER_PASSWATCH);
    add_place(places, config->workshop, OWNER_PASSWATCH);
    for (char **path = config->build.sandbox.writable; path && *path; path++)
        add_place(places, *path, OWNER_PASSWATCH);
    return places;
}

void places_free(Places *places)
{
    g_hash_table_unref(places->owners);
    g_free(places);
}

static Owner owner_by_name(const Places *places, const char *path)
{
    g_autofree char *place = g_strdup(path);
    for (char *end; (end = strrchr(place, '/')); *end = '\0') {
        const Owner *owner = g_hash_table_lookup(places->owners, place);
        if (owner)
            return *owner;
    }
    return OWNER_USER;
}

Owner places_owner(const Places *places, const char *path)
{
    g_autofree char *real = realpath(path, NULL);
    Owner owner = MAX(owner_by_name(places, path), owner_by_name(places, real ? real : path));
    bool is_package = strstr(path, "/site-packages") || strstr(path, "/dist-packages");
    return owner == OWNER_USER && is_package ? OWNER_SYSTEM : owner;
}
