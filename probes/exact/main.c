/* passwatch-exact COUNTS COMMAND...: runs a command, and counts its instructions in a counts file.
 * CONTRIBUTING.md explains how. */
#include "probes/exact/cache.h"
#include "probes/exact/counts.h"
#include "probes/exact/kernel.h"
#include "probes/exact/loader.h"
#include "probes/exact/mappings.h"
#include "probes/exact/profile.h"
#include "probes/exact/regions.h"
#include "probes/exact/saved.h"

#include <asm/prctl.h>
#include <paths.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>

#define NOT_FOUND_STATUS 127

/* A file that is no program is a shell script, as for execvp. `command` has room before it. */
static long start_file(Thread *thread, char *path, char **command, char **environment)
{
    long result = exec_start(thread, path, command, environment);
    if (result != -ENOEXEC)
        return result;
    command[-1] = _PATH_BSHELL;
    command[0] = path;
    return exec_start(thread, _PATH_BSHELL, command - 1, environment);
}

static long start_command(Thread *thread, char **command, char **environment)
{
    char *name = *command;
    if (strchr(name, '/'))
        return start_file(thread, name, command, environment);
    long result = -ENOENT;
    const char *search_path = getenv("PATH");
    char *folders = strdupa(search_path ? search_path : _PATH_DEFPATH);
    for (char *folder; (folder = strsep(&folders, ":"));) {
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%s/%s", *folder ? folder : ".", name);
        long cause = start_file(thread, path, command, environment);
        *command = name;
        result = cause == -ENOENT ? result : cause;
    }
    return result;
}

static int launch(int argc, char **argv, char **environment)
{
    char path[PATH_MAX];
    if (argc < 3 || !realpath(argv[1], path)) {
        fputs("usage: passwatch-exact COUNTS COMMAND...\n", stderr);
        return EXIT_FAILURE;
    }
    counts_open(path);
    Thread *thread = thread_new();
    thread->slot_use = SLOT_FREE;
    kernel(SYS_arch_prctl, ARCH_SET_GS, thread->shadow);
    kernel(SYS_rt_sigprocmask, SIG_BLOCK, NULL, &thread->signals.mask, sizeof(uint64_t));
    long result = start_command(thread, argv + 2, environment);
    fprintf(stderr, "cannot start %s: %s\n", argv[2], strerror((int)-result));
    return NOT_FOUND_STATUS;
}

int main(int argc, char **argv, char **environment)
{
    Handover handover;
    if (!exec_take_over(environment, &handover))
        return launch(argc, argv, environment);
    char **environment_end = handover.environment;
    while (*environment_end)
        environment_end++;
    prctl(PR_SET_NAME, basename(handover.name));

    regions_start();
    cache_start();
    profile_start();
    mappings_start(counts->heap_shift);
    Thread *thread = thread_new();
    signals_start(thread, handover.signal_mask);
    loader_load(thread, &handover, argv, (const Elf64_auxv_t *)(environment_end + 1));
    saved_start();
    counts->unfinished_execs--;
    vectors_reset();
    thread_begin(thread);
}
