#include "daemon/build/toolchain.h"

#include "schema/base/each.h"

#include <gnu/libc-version.h>
#include <stdint.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#define USUAL_PROGRAMS "cc c++ gcc g++ clang clang++ as ld rustc"

static const char *const BUILD_VARIABLES[] = {"CC", "CXX", "CFLAGS", "CXXFLAGS", "LDFLAGS"};

static char *processor_name(void)
{
    g_autofree char *facts = NULL;
    g_autoptr(GRegex) pattern =
        g_regex_new("^(?:model name|CPU part)\\s*: (.*)", G_REGEX_MULTILINE, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (g_file_get_contents("/proc/cpuinfo", &facts, NULL, NULL) &&
        g_regex_match(pattern, facts, 0, &match))
        return g_match_info_fetch(match, 1);
    return g_strdup("unknown processor");
}

char *toolchain_hardware(void)
{
    struct utsname system;
    uname(&system);
    g_autofree char *processor = processor_name();
    return g_strdup_printf("%s, %ld cores, %s", processor, sysconf(_SC_NPROCESSORS_ONLN),
                           system.machine);
}

char *toolchain_name_machine(const Config *config, const char *name, const char *hardware)
{
    return g_strdup_printf("%s (%s)", config->machine ? config->machine : name, hardware);
}

char *toolchain_machine(const Config *config)
{
    g_autofree char *hardware = toolchain_hardware();
    return toolchain_name_machine(config, g_get_host_name(), hardware);
}

static void add_program(GString *facts, const char *path)
{
    struct stat status;
    if (path && stat(path, &status) == 0)
        g_string_append_printf(facts, "%jd %jd\n", (intmax_t)status.st_size,
                               (intmax_t)status.st_mtime);
}

static char *short_digest(const GString *facts)
{
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, facts->str, -1);
    return g_strdup_printf("%.12s", digest);
}

char *toolchain_of_build(const Config *config)
{
    g_autoptr(GString) facts = g_string_new(USUAL_PROGRAMS);
    g_string_append(facts, config->build.incremental ? "" : " (clean)");
    g_string_append(facts, config->guard->hides_settings ? " (guarded)" : "");
    g_string_append_printf(facts, "\n%s\n", config->build.command ? config->build.command : "");
    for (guint i = 0; i < G_N_ELEMENTS(BUILD_VARIABLES); i++)
        if (g_getenv(BUILD_VARIABLES[i]))
            g_string_append_printf(facts, "%s=%s\n", BUILD_VARIABLES[i],
                                   g_getenv(BUILD_VARIABLES[i]));
    g_auto(GStrv) words = g_strsplit_set(facts->str, " \t\n=;&|()'\"", -1);
    for (char **word = words; *word; word++) {
        bool is_in_checkout = strchr(*word, '/') && **word != '/';
        g_autofree char *path = **word && !is_in_checkout ? g_find_program_in_path(*word) : NULL;
        add_program(facts, path);
    }
    for (char **artifact = config->build.artifacts; artifact && *artifact; artifact++)
        g_string_append_printf(facts, "%s\n", *artifact);
    FOR_EACH (const PipelineConfig, pipeline, config->pipelines)
        if (pipeline_plugin_follows_build(&pipeline->pipeline))
            g_string_append_printf(facts, "%s %s\n", pipeline->pipeline.tool, PROBES_VERSION);
    return short_digest(facts);
}

char *toolchain_of_programs(const char *const *programs)
{
    g_autoptr(GString) facts = g_string_new(PROBES_VERSION " ");
    g_string_append(facts, gnu_get_libc_version());
    for (; *programs; programs++)
        add_program(facts, *programs);
    return short_digest(facts);
}

char *toolchain_of_program(const char *program)
{
    return toolchain_of_programs((const char *[]){program, NULL});
}

/* By way of the folder, since the program's own link is marked once an upgrade has replaced it. */
static char *beside_program(const char *first, const char *second)
{
    g_autofree char *program = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *folder = g_path_get_dirname(program);
    return g_build_filename(folder, first, second, NULL);
}

char *toolchain_self(void)
{
    return beside_program("passwatch", NULL);
}

char *toolchain_helper(const char *name)
{
    return beside_program("libexec", name);
}
