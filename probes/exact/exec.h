/* Starting a program. The kernel runs the translator anew, with the program's own arguments.
 *
 * Whatever makes a real exec fail is found first, so the caller gets the same error. Each variable
 * of the environment is passed behind an extra byte, so that none acts on the translator's dynamic
 * linker. */
#pragma once

#include "probes/exact/thread.h"

#include <limits.h>

extern char program_path[PATH_MAX];

/* What one translator tells the next. */
typedef struct {
    int file; /* the program, open */
    uint64_t signal_mask;
    const char *name; /* by which it was started */
    char **environment;
} Handover;

/* Returns only on failure, with an errno's negative. */
long exec_start(Thread *thread, const char *name, char *const *arguments, char *const *environment);
/* False if no translator started this process. Opens the counts file. */
bool exec_take_over(char **environment, Handover *handover);

/* The system calls execve and execveat. */
long exec_replace(Thread *thread, int folder, const char *path, char *const *arguments,
                  char *const *environment);
/* Whether `path` is a link like /proc/self/exe, which the kernel aims at the translator. */
bool exec_means_program(long folder, const char *path);
