/* From the options of `passwatch gen` to the models that it writes. */
#pragma once

#include "daemon/config/config.h"
#include "passes/generate/generate.h"

#define NOT_GIVEN G_MININT

typedef struct {
    char *format;
    char *output;
    char *runner;
    char *python;
    char *types;
    char *axes;
    char *source; /* the model to cut */
    GStrv pipelines;
    int chain;
    int family;
    int seed;
    gboolean all;
    gboolean missing;
    gboolean constructs;
    gboolean lists;
} GenOptions;

typedef struct {
    Specimen specimen;
    char *construct; /* what the specimen borrows */
    char *path;
    GError *error;
} GenTask;

const char *gen_output(const GenOptions *options);
bool gen_wants_no_runner(const GenOptions *options);
/* Refuses options that do not go together. */
bool gen_check_options(const GenOptions *options, GStrv names, GError **error);
/* GenTasks. */
GPtrArray *gen_plan(const GenOptions *options, GStrv names, const char *config_path,
                    GError **error);
