/* What goes into a measuring process and comes out of it, wherever it runs. */
#pragma once

#include "daemon/executors/executor.h"

/* A revision's artifacts. Both are NULL for tools as they are installed. */
typedef struct {
    const char *build; /* what {build} stands for */
    const char *tree;  /* where its files are until the process starts */
} Artifacts;

/* The measuring process and `words`, which may be NULL. */
GStrv plans_command(const char *const *words);
/* The process's input. */
char *plans_write(const Config *config, Artifacts artifacts, const Case *item, Repeats repeats,
                  GError **error);
/* An empty result. Unless it is CASE_OK, the case cannot be measured. */
CaseResult *plans_start_result(const Case *item);
/* Adds what the process printed; or, where `output` is NULL, the `*problem`. */
void plans_add_output(CaseResult *result, const char *output, GError **problem);
/* Masks the secrets in the results of families_unfold(cases), and folds them. Takes `results`. */
GPtrArray *plans_finish(const Config *config, const GPtrArray *cases, GPtrArray *results);
