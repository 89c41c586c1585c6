#include "daemon/build/home.h"

#include "daemon/build/toolchain.h"
#include "probes/process/zones.h"
#include "schema/files.h"

#include <glob.h>

#define TOOLCHAINS                                                                                 \
    "{.rustup,.cargo/bin,.pyenv,.nvm,.sdkman,.jdks,.asdf,.rbenv,.opam,.ghcup,.stack,.elan,sdk,"    \
    "{mini,ana}conda*,miniforge*,{micro,}mamba*,.conda/envs,.pixi,.nix-profile,spack/opt,"         \
    ".local/{bin,lib,include,pipx},.local/share/{uv/{python,tools},mise,pipx}}"
/* Without these, a pull request would be built otherwise than its base. */
#define SETTINGS                                                                                   \
    "{.gitconfig,.config/git/{config,ignore,attributes},.bazelrc,.cargo/config.toml,"              \
    "{.ccache,.config/ccache}/ccache.conf,.config/sccache/config,.config/go/env,"                  \
    "{.pip,.config/pip}/pip.conf,.config/uv/uv.toml,.m2/{settings,toolchains}.xml,"                \
    ".gradle/gradle.properties}"
#define SIGNS_OF_A_SECRET "(?i)token|passw|secret|extraheader|header=|api.?key|://[^/\\s]*@"

static const char *const PATH_VARIABLES[] = {"PATH",
                                             "LD_LIBRARY_PATH",
                                             "LD_PRELOAD",
                                             "LIBRARY_PATH",
                                             "CPATH",
                                             "CC",
                                             "CXX",
                                             "CMAKE_PREFIX_PATH",
                                             "PKG_CONFIG_PATH",
                                             "PYTHONPATH",
                                             "JAVA_HOME",
                                             "GOROOT",
                                             "RUSTUP_HOME",
                                             "CUDA_HOME",
                                             "VIRTUAL_ENV",
                                             "CONDA_PREFIX",
                                             "SSL_CERT_FILE",
                                             "CCACHE_CONFIGPATH"};

typedef struct {
    char *home;    /* real */
    GArray *zones; /* the config's */
    GStrvBuilder *readable;
    GStrvBuilder *hidden;
} Opening;

static void open_path(const Opening *opening, const char *path)
{
    g_autofree char *real = realpath(path, NULL);
    const char *inside = real ? files_within(real, opening->home) : NULL;
    /* ~/.local also holds the user's keyrings and histories. */
    if (inside && *inside && !g_str_equal(inside, ".local") && !zones_find(opening->zones, real))
        g_strv_builder_add(opening->readable, real);
}

/* A program comes with what lies beside its `bin`. */
static void open_tool(const Opening *opening, const char *path)
{
    g_autofree char *real = *path == '/' ? realpath(path, NULL) : NULL;
    if (!real)
        return;
    open_path(opening, real);
    g_autofree char *folder = g_strconcat(real, "/", NULL);
    char *bin = g_strrstr(folder, "/bin/");
    if (bin) {
        *bin = '\0';
        open_path(opening, folder);
    }
}

static void open_variable(const Opening *opening, const char *name)
{
    g_auto(GStrv) paths = g_strsplit_set(g_getenv(name) ? g_getenv(name) : "", ":;", -1);
    for (char **path = paths; *path; path++) {
        open_tool(opening, *path);
        bool has_links = g_str_equal(name, "PATH") && files_within(*path, g_get_home_dir());
        g_autoptr(GDir) programs = has_links ? g_dir_open(*path, 0, NULL) : NULL;
        for (const char *program; programs && (program = g_dir_read_name(programs));) {
            g_autofree char *link = g_build_filename(*path, program, NULL);
            g_autofree char *real = realpath(link, NULL);
            g_autofree char *prefix = g_path_get_dirname(*path);
            if (real && (!files_within(real, prefix) || g_str_equal(prefix, g_get_home_dir())))
                open_tool(opening, real);
        }
    }
}

static void open_named(const Opening *opening, const char *command)
{
    g_autoptr(GRegex) spellings = g_regex_new("(~|\\$HOME\"?|\\${HOME}\"?)(?=/)", 0, 0, NULL);
    g_autofree char *plain =
        g_regex_replace_literal(spellings, command, -1, 0, opening->home, 0, NULL);
    g_auto(GStrv) words = g_strsplit_set(plain, " \t\n=:;,&|()<>'\"", -1);
    for (char **word = words; *word; word++)
        if (strchr(*word, '/'))
            open_tool(opening, strchr(*word, '/'));
}

static void open_setting(const Opening *opening, const char *path)
{
    g_autofree char *text = NULL;
    if (g_file_get_contents(path, &text, NULL, NULL) &&
        !g_regex_match_simple(SIGNS_OF_A_SECRET, text, G_REGEX_RAW, 0))
        open_path(opening, path);
    else
        g_strv_builder_add(opening->hidden, path);
}

static void open_each(const Opening *opening, const char *pattern,
                      void (*open)(const Opening *opening, const char *path))
{
    g_autofree char *whole = g_strconcat("~/", pattern, NULL);
    glob_t found = {0};
    glob(whole, GLOB_BRACE | GLOB_TILDE, NULL, &found);
    for (gsize i = 0; i < found.gl_pathc; i++)
        open(opening, found.gl_pathv[i]);
    globfree(&found);
}

Sandbox home_hidden_sandbox(const Config *config)
{
    const Sandbox *usual = &config->build.sandbox;
    g_autofree char *home = realpath(g_get_home_dir(), NULL);
    g_autoptr(GArray) zones = zones_new(usual, NULL);
    g_autoptr(GStrvBuilder) readable = g_strv_builder_new();
    g_autoptr(GStrvBuilder) hidden = g_strv_builder_new();
    g_strv_builder_addv(hidden, (const char **)usual->hidden);
    if (usual->readable)
        g_strv_builder_addv(readable, (const char **)usual->readable);
    if (home && home[1] && !zones_find(zones, home)) {
        Opening opening = {home, zones, readable, hidden};
        g_strv_builder_add(hidden, home);
        open_each(&opening, TOOLCHAINS, open_path);
        open_each(&opening, SETTINGS, open_setting);
        for (guint i = 0; i < G_N_ELEMENTS(PATH_VARIABLES); i++)
            open_variable(&opening, PATH_VARIABLES[i]);
        open_named(&opening, config->build.command ? config->build.command : "");
        g_autofree char *helpers = toolchain_helper(".");
        g_autofree char *repository =
            g_canonicalize_filename(config->repository.value, config->directory);
        const char *own[] = {config->directory, config->state, helpers, repository};
        for (guint i = 0; i < G_N_ELEMENTS(own); i++)
            open_path(&opening, own[i]);
    }
    return (Sandbox){g_strv_builder_end(hidden), g_strv_builder_end(readable),
                     g_strdupv(usual->writable), usual->opens_sockets};
}
