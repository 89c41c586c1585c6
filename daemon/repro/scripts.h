/* The texts of a reproduction: its scripts, the plans of its counter, and the bug report. */
#pragma once

#include "daemon/cases/carried.h"
#include "daemon/config/models.h"
#include "daemon/git/repository.h"
#include "schema/finding.h"
#include "schema/reduction.h"

/* Stands for the build's folder while a command is quoted for the shell. */
#define BUILD_MARK "\001"

typedef struct {
    const Config *config;
    const Repository *repository;
    const Finding *finding;
    const Change *lead;       /* NULL for a broken build */
    const Pipeline *pipeline; /* likewise */
    const char *folder;
    char *member;          /* the lead's model, or one of its family */
    char *model;           /* its own file, or the reduced one */
    const char *extension; /* of the model */
    GStrv run;             /* the command that runs the output, if the finding is about that */
    char *output;          /* the name of the compiler's output */
    ModelEntry *entry;
    Reduction *reduction; /* whose model stands in for the finding's, or NULL */
    Store *store;
    Carried carried;
} Repro;

/* `has_pass_input` says that the folder has the leading pass's own input. */
bool scripts_write(const Repro *repro, bool has_pass_input, GError **error);
