/* Takes the coverage of pipelines outside any job, and stores it. */
#pragma once

#include "daemon/queries/answers.h"

typedef struct {
    GStrv pipelines;
    char *folder;
    char *under;
    gboolean wants_functions;
} CoverageOptions;

/* Adds each pipeline's entry to `list`. `revision` is NULL for the tip. A pipeline that fails does
 * not stop the others, and `error` is the first failure. */
void coverage_take_all(const Project *project, const CoverageOptions *options, const char *revision,
                       json_t *list, GError **error);
