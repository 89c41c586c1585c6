/* The cases of a config, ready to be measured on this machine. */
#pragma once

#include "daemon/config/config.h"
#include "passes/compile/plan.h"

typedef struct {
    const PipelineConfig *config;
    const char *pipeline; /* its name */
    char *model;
    char *definition;
    const char *counters; /* never "auto" */
    char *toolchain;      /* of its installed program and its checks */
    char *plugin;         /* for an installed program, or NULL */
    char *rules;          /* the rule file for its output, or NULL */
    char *refusal;        /* the .error file that declares its model invalid, or NULL */
    char *obstacle;       /* why it cannot be measured here, or NULL */
    GPtrArray *members;   /* of a family: a Case for each size, smallest first; else NULL */
    double size;          /* of a member */
    gint64 id;            /* in the store; 0 outside a job */
    char *timed_pair;     /* the two revisions whose times were last taken in turn */
    bool has_same_output; /* at both ends of the range that is being judged */
    bool is_troubled;     /* the infrastructure kept this job from judging it */
} Case;

/* The cases of the named pipelines; of all when `pipelines` is NULL or empty. Fetches their models.
 * A schedule, which may be NULL, narrows the corpus. `installed` is a folder that {build} stands
 * for and that holds its own headers, or NULL. */
GPtrArray *cases_find(const Config *config, GStrv pipelines, const Schedule *schedule,
                      const char *installed, GError **error);
/* The same for another machine, where cases_check_counters() said `papi_there` of PAPI. */
GPtrArray *cases_find_for(const Config *config, GStrv pipelines, const Schedule *schedule,
                          const char *installed, const char *papi_there, GError **error);
/* The case's plan, without its plugin and with no repeats yet. A family's is that of its
 * largest member. */
Plan case_plan(const Config *config, const Case *item, const char *build, int first_repeat);
/* Why a counter source does not work here: "" when it does, NULL for an error. */
char *cases_check_counters(const char *counters, GError **error);
