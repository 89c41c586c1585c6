/* Turns a pipeline's placeholders into one start of the compiler.
 *
 *   {build} {model} {output} {tool}   paths
 *   {passes}                          the passes, joined with commas
 *   {pipeline}                        the passes, as one nested pipeline of MLIR
 *   {pass}                            its word is repeated for each pass
 *   {program} {report}                files in the scratch folder
 *   {helpers}                         the folder of passwatch's drivers and probes
 *   {dimensions}                      NAME=SIZE for each, joined with commas
 *   {args}                            as a word of its own: the pipeline's arguments
 *   {plugin}                          the probe plugin; its word is dropped when there is none */
#pragma once

#include "passes/compile/plan.h"

#define PROGRAM_FILE "program"
#define REPORT_FILE "report"
#define HELPERS_LINK "lib"

typedef struct {
    const Plan *plan;
    const char *const *passes;
    const char *input;
    const char *output;
    const char *scratch; /* holds HELPERS_LINK */
} Launch;

extern const char *const PLACEHOLDERS[];

GStrv launch_command(const Launch *launch);
/* The same for other words of the pipeline. */
GStrv launch_words(const Launch *launch, GStrv words);
/* The same at every revision: the few variables that find programs, and the pipeline's own. */
GStrv launch_environment(const Launch *launch);
/* Where the pipeline's program is, or NULL when there is none. */
char *launch_find_program(const Plan *plan);
