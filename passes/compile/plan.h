/* What the measuring process is asked to do with one case. A plan owns nothing. */
#pragma once

#include "passes/compile/pipeline.h"
#include "probes/process/sandbox.h"

typedef struct {
    const Pipeline *pipeline;
    const char *model; /* as matched */
    const char *definition;
    const char *counters;     /* never "auto" */
    const char *directory;    /* where relative paths start, and programs run */
    const char *folder;       /* where the compiler runs instead, or NULL */
    const char *build;        /* what {build} stands for, or NULL */
    const char *plugin;       /* what {plugin} stands for, or NULL */
    const char *rules;        /* the rule file for the output, or NULL */
    const char *refusal;      /* the .error file of a model that is declared invalid, or NULL */
    const char *toolchain;    /* changes with the installed programs */
    const char *run_memory;   /* a folder for the figures of the produced code, or NULL */
    const char *searches;     /* a folder for hooks_share(), or NULL. It is not in the JSON */
    const char *translations; /* a folder that the pipeline's cases share, or NULL */
    const Sandbox *sandbox;   /* NULL: none */
    bool reuses_run;          /* output that is in there is not run again */
    bool adds_events;         /* PAPI's usual ones, to the native runs; and PAPI is the fallback */
    bool wants_inputs;        /* the files that the compile reads */
    int first_repeat;         /* a repeat's number chooses its heap layout */
    int native_repeats;
    int counted_repeats;
} Plan;

json_t *plan_to_json(const Plan *plan);
/* The plan points into `json`, and at `pipeline` and `sandbox`, which this fills. */
bool plan_from_json(Plan *plan, Pipeline *pipeline, Sandbox *sandbox, json_t *json, GError **error);
