/* How a compiler is run. All but the name, the limits, `sizer` and `equality` define a case. */
#pragma once

#include "passes/compile/equality_settings.h"
#include "passes/compile/words.h"
#include "schema/base/json.h"

#include <stdbool.h>

/* As a pipeline's `run`: its runner executes the output. */
#define BY_RUNNER "{runner}"

/* As a `sizer`: the sizes are those of a trace. */
#define SIZER_OF_STEPS "steps"

typedef struct {
    char *name;
    GStrv command; /* words with placeholders; see passes/compile/launch.h */
    char *tool;
    GStrv args;
    GStrv passes;
    char *noop;   /* a pass that does nothing, or NULL: then the pass list is left empty */
    char *plugin; /* the probe plugin that {plugin} stands for, or NULL */
    char *sizer;  /* for a compiler that has only hooks: one of probes/sizes/, or as above */
    char *attribution;
    GPtrArray *functions; /* HookRule, or NULL; only with that attribution */
    char *fallback;       /* the attribution for a build that lacks a preset's functions, or NULL */
    char *output;         /* the output's extension, or NULL for the model's */
    GStrv link;           /* makes {program} of {output} */
    GStrv run;            /* runs the output to measure it, or NULL */
    GStrv events;
    GStrv env; /* NAME=value, sorted */
    EqualitySettings equality;
    double timeout;
    double max_output;
} Pipeline;

void pipeline_clear(Pipeline *pipeline);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Pipeline, pipeline_clear)

bool pipeline_attributes_by(const Pipeline *pipeline, const char *attribution);
/* Whether the passes are marked while the compiler runs, by itself, a plugin or hooks. */
bool pipeline_has_probe(const Pipeline *pipeline);
bool pipeline_needs_plugin(const Pipeline *pipeline);
/* Whether the tool comes from the watched repository, so that each revision needs a plugin of its
 * own. */
bool pipeline_plugin_follows_build(const Pipeline *pipeline);
/* Whether some of its `functions` can take the place of its plugin. */
bool pipeline_does_without_plugin(const Pipeline *pipeline);
/* Whether the command, the tool, the arguments or the environment hold `text`. */
bool pipeline_mentions(const Pipeline *pipeline, const char *text);
bool pipeline_takes_passes(const Pipeline *pipeline);
/* Changes when the definition or the model's bytes do. */
char *pipeline_digest(const Pipeline *pipeline, const char *model_digest);

json_t *pipeline_to_json(const Pipeline *pipeline);
void pipeline_from_json(Pipeline *pipeline, const json_t *json);
