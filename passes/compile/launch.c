#include "passes/compile/launch.h"

#include "passes/compile/mlir.h"

#include <unistd.h>

const char *const PLACEHOLDERS[] = {
    "{build}",   "{model}",  "{output}",  "{tool}",       "{passes}",   "{pass}", "{plugin}",
    "{program}", "{report}", "{helpers}", "{dimensions}", "{pipeline}", "{args}", NULL};

static const char *const INHERITED[] = {"PATH", "HOME", "LD_LIBRARY_PATH", "LD_PRELOAD",
                                        "LIBPFM_FORCE_PMU"};

static char *expand(const Launch *launch, const char *word, const char *pass)
{
    const Plan *plan = launch->plan;
    const char *build_only[G_N_ELEMENTS(PLACEHOLDERS)] = {plan->build};
    g_autofree char *tool =
        word_substitute(plan->pipeline->tool ? plan->pipeline->tool : "", PLACEHOLDERS, build_only);
    g_autofree char *passes = g_strjoinv(",", (GStrv)launch->passes);
    g_autofree char *pipeline = mlir_pipeline(passes);
    g_autofree char *program = g_build_filename(launch->scratch, PROGRAM_FILE, NULL);
    g_autofree char *report = g_build_filename(launch->scratch, REPORT_FILE, NULL);
    g_autofree char *helpers = g_build_filename(launch->scratch, HELPERS_LINK, NULL);
    GStrv sizes = plan->pipeline->equality.dimensions;
    g_autofree char *dimensions = sizes ? g_strjoinv(",", sizes) : g_strdup("");
    const char *values[G_N_ELEMENTS(PLACEHOLDERS)] = {
        plan->build,  launch->input, launch->output, tool,    passes,     pass,
        plan->plugin, program,       report,         helpers, dimensions, pipeline};
    return word_substitute(word, PLACEHOLDERS, values);
}

static void add_word(GPtrArray *argv, const Launch *launch, const char *word)
{
    if (strstr(word, "{plugin}") && !launch->plan->plugin)
        return;
    if (!strstr(word, "{pass}")) {
        g_ptr_array_add(argv, expand(launch, word, NULL));
        return;
    }
    for (const char *const *pass = launch->passes; *pass; pass++)
        g_ptr_array_add(argv, expand(launch, word, *pass));
}

GStrv launch_words(const Launch *launch, GStrv words)
{
    const Pipeline *pipeline = launch->plan->pipeline;
    GPtrArray *argv = g_ptr_array_new();
    for (char **word = words; word && *word; word++) {
        if (!g_str_equal(*word, "{args}"))
            add_word(argv, launch, *word);
        else
            for (char **argument = pipeline->args; argument && *argument; argument++)
                add_word(argv, launch, *argument);
    }
    g_ptr_array_add(argv, NULL);
    return (GStrv)g_ptr_array_free(argv, FALSE);
}

GStrv launch_command(const Launch *launch)
{
    const Plan *plan = launch->plan;
    GStrv argv = launch_words(launch, plan->pipeline->command);
    if (plan->folder && strchr(*argv, '/')) {
        g_autofree char *typed = *argv;
        *argv = g_canonicalize_filename(typed, plan->directory);
    }
    return argv;
}

/* A cache hit, or a compile on another machine, is not the compiler's work. */
static GStrv without_caches(GStrv environment, const Launch *launch)
{
    static const char *const SWITCHES[][2] = {
        {"CCACHE_DISABLE", "1"},
        {"BUILDCACHE_DISABLE", "1"},
        {"DISTCC_HOSTS", "localhost"},
        {"ICECC", "disable"},
        {"CUDA_CACHE_DISABLE", "1"},
        {"TRITON_ALWAYS_COMPILE", "1"},
        {"TORCHINDUCTOR_FORCE_DISABLE_CACHES", "1"},
        {"JAX_ENABLE_COMPILATION_CACHE", "false"},
    };
    for (guint i = 0; i < G_N_ELEMENTS(SWITCHES); i++)
        environment = g_environ_setenv(environment, SWITCHES[i][0], SWITCHES[i][1], FALSE);
    /* A stand-in takes sccache's place. The real one, called by its path, fails on this config. */
    g_autofree char *folder = expand(launch, "{helpers}/uncached", NULL);
    g_autofree char *stand_in = g_build_filename(folder, "sccache", NULL);
    const char *own = g_environ_getenv(environment, "PATH");
    g_autofree char *path = g_strjoin(":", folder, own ? own : "/usr/bin:/bin", NULL);
    environment = g_environ_setenv(environment, "SCCACHE_CONF", stand_in, TRUE);
    return g_environ_setenv(environment, "PATH", path, TRUE);
}

GStrv launch_environment(const Launch *launch)
{
    /* Idle threads of OpenMP and OpenBLAS spin, and Python would write into the artifacts. */
    GStrv environment =
        g_strdupv((char *[]){"LC_ALL=C.UTF-8", "OMP_WAIT_POLICY=passive", "OPENBLAS_NUM_THREADS=1",
                             "PYTHONDONTWRITEBYTECODE=1", NULL});
    environment = g_environ_setenv(environment, "TMPDIR", launch->scratch, TRUE);
    for (guint i = 0; i < G_N_ELEMENTS(INHERITED); i++)
        if (g_getenv(INHERITED[i]))
            environment = g_environ_setenv(environment, INHERITED[i], g_getenv(INHERITED[i]), TRUE);
    for (char **entry = launch->plan->pipeline->env; entry && *entry; entry++) {
        g_auto(GStrv) parts = g_strsplit(*entry, "=", 2);
        g_autofree char *value = expand(launch, parts[1], NULL);
        environment = g_environ_setenv(environment, parts[0], value, TRUE);
    }
    return without_caches(environment, launch);
}

char *launch_find_program(const Plan *plan)
{
    Launch launch = {plan, (const char *[]){NULL}, "", "", ""};
    g_autofree char *program = expand(&launch, plan->pipeline->command[0], NULL);
    g_auto(GStrv) environment = launch_environment(&launch);
    const char *search_path = g_environ_getenv(environment, "PATH");
    g_auto(GStrv) folders = g_strsplit(search_path && !strchr(program, '/') ? search_path : ".",
                                       G_SEARCHPATH_SEPARATOR_S, -1);
    for (char **folder = folders; *folder; folder++) {
        g_autofree char *start = g_canonicalize_filename(*folder, plan->directory);
        g_autofree char *path = g_canonicalize_filename(program, start);
        if (access(path, X_OK) == 0 && g_file_test(path, G_FILE_TEST_IS_REGULAR))
            return g_steal_pointer(&path);
    }
    return NULL;
}
