#include "daemon/build/home.h"

#include "daemon/build/plugin.h"
#include "daemon/build/toolchain.h"
#include "daemon/config/family.h"
#include "daemon/config/models.h"
#include "daemon/git/mirror.h"
#include "probes/process/zones.h"
#include "schema/base/each.h"
#include "schema/base/files.h"

#include <glob.h>

#define TOOLCHAINS                                                                                 \
    "{.rustup,.cargo/bin,.pyenv,.nvm,.sdkman,.jdks,.asdf,.rbenv,.opam,.ghcup,.stack/"              \
    "programs,.elan,"                                                                              \
    "sdk/go*,"                                                                                     \
    "{mini,ana}conda*,miniforge*,{micro,}mamba*,.conda/envs,.pixi/{bin,envs},.nix-profile,spack/"  \
    "opt,"                                                                                         \
    ".local/{bin,lib,include,pipx},.local/share/{uv/{python,tools},mise,pipx}}"
/* What a program needs from beside its `bin`. Tools such as Pulumi keep their credentials there
 * too. The way through a folder and back singles out Go, a JDK, Maven, conda and a build folder of
 * CMake. */
#define BESIDE_BIN                                                                                 \
    "{bin,lib,lib32,lib64,libexec,include,share,pyvenv.cfg,*-{linux,none,unknown}-*,sysroot,nvvm," \
    "targets,"                                                                                     \
    "pkg/tool/../../{pkg,src,VERSION,go.env},lib/server/../../{conf,jmods,release},boot/../"       \
    "{boot,conf},"                                                                                 \
    "conda-meta/../{conda-meta,compiler_compat,etc,ssl},CMakeFiles/../{CMakeCache.txt,tools}}"
#define SETTINGS                                                                                   \
    "{.gitconfig,.config/git/{config,ignore,attributes},.bazelrc,.cargo/config{,.toml},"           \
    "{.ccache,.config/ccache}/ccache.conf,.config/sccache/config,.config/go/env,"                  \
    "{.pip,.config/pip}/pip.conf,.config/uv/uv.toml,.m2/{settings,toolchains}.xml,"                \
    ".gradle/gradle.properties,.cmake/packages/*/*,.{stack/config.yaml,cabal/config},"             \
    "{,*/}.condarc}"
#define SIGNS_OF_A_SECRET "(?i)token|passw|secret|extraheader|header=|api.?key|://[^/\\s]*@"

static const char *const PATH_VARIABLES[] = {
    "PATH",        "LD_LIBRARY_PATH",   "LD_PRELOAD",      "LIBRARY_PATH", "CPATH",        "CC",
    "CXX",         "CMAKE_PREFIX_PATH", "PKG_CONFIG_PATH", "PYTHONPATH",   "JAVA_HOME",    "GOROOT",
    "RUSTUP_HOME", "CUDA_HOME",         "VIRTUAL_ENV",     "CONDA_PREFIX", "SSL_CERT_FILE"};

/* Variables that move a settings file, and its name if they name its folder. */
static const char *const MOVED_SETTINGS[][2] = {{"CARGO_HOME", "config.toml"},
                                                {"CCACHE_CONFIGPATH"},
                                                {"CCACHE_DIR", "ccache.conf"},
                                                {"GIT_CONFIG_GLOBAL"},
                                                {"GRADLE_USER_HOME", "gradle.properties"},
                                                {"PIP_CONFIG_FILE"}};

typedef struct {
    char *home;    /* real */
    GArray *zones; /* the config's, and what has been opened */
    GStrvBuilder *readable;
    GStrvBuilder *hidden;
    GHashTable *named; /* the texts that were looked through, each with its folder */
    bool hides_settings;
} Opening;

typedef void Open(Opening *opening, const char *path);

/* Its real path, if nothing says yet whether it can be read; else NULL. */
static char *undecided(const Opening *opening, const char *path)
{
    g_autofree char *real = realpath(path, NULL);
    const char *inside = real ? files_within(real, opening->home) : NULL;
    /* These also hold the user's keyrings, histories and tokens. */
    const char *wide[] = {"", ".local", ".local/share", ".config", ".cache", NULL};
    return inside && !g_strv_contains(wide, inside) && !zones_find(opening->zones, real)
               ? g_steal_pointer(&real)
               : NULL;
}

static void open_path(Opening *opening, const char *path)
{
    g_autofree char *real = undecided(opening, path);
    if (real) {
        g_strv_builder_add(opening->readable, real);
        zones_add(opening->zones, (const char *[]){real, NULL}, ZONE_READABLE);
    }
}

static void open_each(Opening *opening, const char *folder, const char *pattern, Open *open)
{
    g_autoptr(GString) whole = g_string_new(NULL);
    for (; *folder; folder++)
        g_string_append_printf(whole, strchr("*?[{\\", *folder) ? "\\%c" : "%c", *folder);
    glob_t found = {0};
    glob(g_string_append(g_string_append_c(whole, '/'), pattern)->str, GLOB_BRACE, NULL, &found);
    for (gsize i = 0; i < found.gl_pathc; i++)
        open(opening, found.gl_pathv[i]);
    globfree(&found);
}

static void open_beside_bin(Opening *opening, const char *path)
{
    g_autofree char *prefix = g_strconcat(path, "/", NULL);
    char *bin = g_strrstr(prefix, "/bin/");
    if (!bin)
        return;
    *bin = '\0';
    g_autofree char *real = realpath(prefix, NULL);
    if (real && files_within(real, opening->home))
        open_each(opening, real, BESIDE_BIN, open_path);
}

/* As it is spelled too, since a virtual environment's Python is a link that leads out of it. */
static void open_tool(Opening *opening, const char *path)
{
    g_autofree char *real = *path == '/' ? realpath(path, NULL) : NULL;
    if (!real)
        return;
    open_beside_bin(opening, path);
    if (!g_str_equal(path, real))
        open_beside_bin(opening, real);
    open_path(opening, real);
}

static void open_link(Opening *opening, const char *path)
{
    g_autofree char *real = undecided(opening, path);
    if (real)
        open_tool(opening, real);
}

static void open_variable(Opening *opening, const char *name)
{
    g_auto(GStrv) paths = g_strsplit_set(g_getenv(name) ? g_getenv(name) : "", ":;", -1);
    for (char **path = paths; *path; path++) {
        open_tool(opening, *path);
        if (g_str_equal(name, "PATH") && files_within(*path, g_get_home_dir()))
            open_each(opening, *path, "*", open_link);
    }
}

/* A script has its modules beside it, and a model its rules and headers. But in a dot folder, a
 * file's neighbours are a tool's own. */
static void open_with_neighbours(Opening *opening, const char *path)
{
    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *real =
        g_file_test(path, G_FILE_TEST_IS_REGULAR) ? undecided(opening, folder) : NULL;
    if (real && *files_within(real, opening->home) != '.')
        open_path(opening, real);
    open_tool(opening, path);
}

/* Paths such as ../tools start at `folder`. */
static void open_named(Opening *opening, const char *text, const char *folder, Open *open)
{
    if (!strpbrk(text, "/.") ||
        !g_hash_table_add(opening->named, g_strconcat(folder, "\n", text, NULL)))
        return;
    g_autoptr(GRegex) spellings = g_regex_new("(~|\\$HOME\"?|\\${HOME}\"?)(?=/)", 0, 0, NULL);
    g_autofree char *plain =
        g_regex_replace_literal(spellings, text, -1, 0, opening->home, 0, NULL);
    /* A path may have spaces, so the whole is tried too. */
    for (const char *const *ends = (const char *[]){"=:", " \t\n=:;,&|()<>'\"", NULL}; *ends;
         ends++) {
        g_auto(GStrv) words = g_strsplit_set(plain, *ends, -1);
        for (char **word = words; *word; word++) {
            /* As in -I../include and @/a/b.rsp. */
            const char *start = strchr("-@", **word) ? strpbrk(*word, "/.") : *word;
            g_autofree char *path =
                start && strpbrk(start, "/.") ? g_canonicalize_filename(start, folder) : NULL;
            if (path)
                open(opening, path);
        }
    }
}

static void open_texts(Opening *opening, json_t *json, const char *folder)
{
    const char *key;
    json_t *member;
    if (json_is_string(json))
        open_named(opening, json_string_value(json), folder, open_with_neighbours);
    for (size_t i = 0; i < json_array_size(json); i++)
        open_texts(opening, json_array_get(json, i), folder);
    json_object_foreach (json, key, member)
        open_texts(opening, member, folder);
}

static void open_model(Opening *opening, const char *model, const char *directory)
{
    g_autofree char *path = g_canonicalize_filename(model, directory);
    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *name = g_path_get_basename(path);
    g_autofree char *rules = g_strdup_printf(
        "%.*s.{,*.}{rule,error}", (int)(strlen(name) - strlen(files_extension(name))), name);
    open_with_neighbours(opening, path);
    g_autofree char *real = realpath(folder, NULL);
    if (real && files_within(real, opening->home) && !zones_find(opening->zones, real))
        open_each(opening, real, rules, open_path);
}

static void open_pipeline(Opening *opening, const Config *config, const PipelineConfig *chosen)
{
    g_autoptr(json_t) json = pipeline_to_json(&chosen->pipeline);
    open_texts(opening, json, config->directory);
    g_autoptr(GHashTable) entries = NULL;
    g_autoptr(GPtrArray) models = models_find_entries(config, chosen, NULL, &entries, NULL);
    for (guint i = 0; models && i < models->len; i++) {
        const char *model = models->pdata[i];
        g_autoptr(GPtrArray) family =
            strstr(model, SIZE_MARK) ? family_models(config->directory, model, NULL) : NULL;
        g_autoptr(ModelEntry) entry = entries_take(entries, model);
        g_autoptr(json_t) flags =
            entry ? json_from_words((const char *const *)entry->pipeline.args) : NULL;
        if (entry) {
            open_path(opening, entry->folder);
            open_texts(opening, flags, entry->folder);
        }
        open_model(opening, model, config->directory);
        if (family)
            FOR_EACH (const FamilyModel, member, family)
                open_model(opening, member->model, config->directory);
    }
}

static void open_setting(Opening *opening, const char *path)
{
    g_autofree char *real = undecided(opening, path);
    g_autofree char *text = NULL;
    if (!real || !g_file_get_contents(real, &text, NULL, NULL))
        return;
    if (g_regex_match_simple(SIGNS_OF_A_SECRET, text, G_REGEX_RAW, 0)) {
        g_strv_builder_add(opening->hidden, real);
        zones_add(opening->zones, (const char *[]){real, NULL}, ZONE_HIDDEN);
        opening->hides_settings = true;
    } else {
        open_path(opening, real);
    }
}

/* Settings come first: a secret stays hidden in a folder that is opened later. */
static void open_all(Opening *opening, const Config *config)
{
    open_each(opening, opening->home, SETTINGS, open_setting);
    for (guint i = 0; i < G_N_ELEMENTS(MOVED_SETTINGS); i++) {
        g_autofree char *path =
            g_build_filename(g_getenv(MOVED_SETTINGS[i][0]), MOVED_SETTINGS[i][1], NULL);
        open_setting(opening, path);
    }
    g_autofree char *helpers = toolchain_helper(".");
    g_autofree char *repository = g_canonicalize_filename(
        config->repository.value ? config->repository.value : ".", config->directory);
    const char *own[] = {config->directory, helpers, repository};
    for (guint i = 0; i < G_N_ELEMENTS(own); i++)
        open_path(opening, own[i]);
    /* These may be yet to be made. */
    g_autofree char *plugins = plugin_cache();
    const char *ours[] = {config->state, config->workshop, plugins};
    for (guint i = 0; i < G_N_ELEMENTS(ours); i++)
        if (files_make_folder(ours[i], NULL))
            open_path(opening, ours[i]);
    open_each(opening, opening->home, TOOLCHAINS, open_path);
    for (guint i = 0; i < G_N_ELEMENTS(PATH_VARIABLES); i++)
        open_variable(opening, PATH_VARIABLES[i]);
    open_named(opening, config->build.command ? config->build.command : "", "/", open_tool);
    FOR_EACH (const PipelineConfig, chosen, config->pipelines)
        open_pipeline(opening, config, chosen);
}

void home_guard_against(const Repository *repository, const char *hash)
{
    const Config *config = repository->config;
    const Sandbox *usual = &config->build.sandbox;
    g_autofree char *home = realpath(g_get_home_dir(), NULL);
    g_autoptr(GArray) zones = zones_new(usual, NULL);
    if (!hash || config_sandbox(config) != usual || !home || !home[1] || zones_find(zones, home) ||
        mirror_is_on_branch(repository, hash))
        return;
    g_autoptr(GStrvBuilder) readable = g_strv_builder_new();
    g_autoptr(GStrvBuilder) hidden = g_strv_builder_new();
    g_strv_builder_addv(hidden, (const char **)usual->hidden);
    g_strv_builder_add(hidden, home);
    if (usual->readable)
        g_strv_builder_addv(readable, (const char **)usual->readable);
    g_autoptr(GHashTable) named = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Opening opening = {home, zones, readable, hidden, named, false};
    open_all(&opening, config);
    *config->guard = (Guard){{g_strv_builder_end(hidden), g_strv_builder_end(readable),
                              g_strdupv(usual->writable), usual->opens_sockets},
                             opening.hides_settings};
}
