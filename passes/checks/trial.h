/* A pipeline's runner, set up for one case with its placeholders filled in. */
#pragma once

#include "passes/checks/equality/original.h"
#include "passes/compile/bench.h"

/* It must not move once it is open. */
typedef struct {
    const Bench *bench;
    GStrv words;
    char *tool;
    GStrv environment;
    char *model;
    char *program; /* the original, if that had to be compiled */
    Runner runner;
    OriginalOrder order;
    Original *original;
    guint failed; /* the position of the judgment whose cause is sought */
} Trial;

void trial_open(Trial *trial, const Bench *bench);
void trial_clear(Trial *trial);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Trial, trial_clear)

/* The file that the runner executes for `output`: itself, or what bench_link() makes of it. */
char *trial_make_runnable(const Trial *trial, const char *output, const char *name, GError **error);
