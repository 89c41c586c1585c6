/* The cases of a config, ready to be measured on this machine. */
#pragma once

#include "daemon/config/models.h"
#include "passes/compile/plan.h"
#include "schema/counters.h"

typedef struct {
    const PipelineConfig *config;
    const char *pipeline; /* its name */
    char *model;
    ModelEntry *entry; /* for a model from a compilation database, or NULL */
    char *definition;
    const char *counters; /* never "auto" */
    bool adds_events;     /* see Plan */
    char *toolchain;      /* of its installed program and its checks */
    char *plugin;         /* for an installed program, or NULL */
    char *rules;          /* the rule file for its output, or NULL */
    char *refusal;        /* the .error file that declares its model invalid, or NULL */
    char *obstacle;       /* why it cannot be measured here, or NULL */
    GPtrArray *members;   /* of a family: a Case for each size, smallest first; else NULL */
    double size;          /* of a member */
    gint64 id;            /* in the store; 0 outside a job */
} Case;

/* The cases of the named pipelines; of all when `pipelines` is NULL or empty. Fetches their models.
 * A schedule, which may be NULL, narrows the corpus. `installed` is a folder that {build} stands
 * for and that holds its own headers, or NULL. */
GPtrArray *cases_find(const Config *config, GStrv pipelines, const Schedule *schedule,
                      const char *installed, GError **error);
/* The same for another machine, where cases_check_counters() said `papi_there` of PAPI. */
GPtrArray *cases_find_for(const Config *config, GStrv pipelines, const Schedule *schedule,
                          const char *installed, const char *papi_there, GError **error);
/* The keys of all its cases, and of the configs that share its store; NULL when a pipeline has no
 * models. Nothing is read or fetched. */
GHashTable *cases_of_config(const Config *config);
void case_free(Case *item);
bool case_is_counted(const Case *item);
bool case_counts_exactly(const Case *item);
/* Whether what it is mainly judged by changes when other cases run beside it. */
bool case_minds_load(const Case *item);
/* From now on it is counted with its fallback. */
void case_fall_back(Case *item);
/* The case's plan, without its plugin and with no repeats yet. A family's is that of its
 * largest member. */
Plan case_plan(const Config *config, const Case *item, const char *build, int first_repeat);
/* What `auto` starts with for the pipeline, or with NULL for an ordinary one. */
const char *cases_choose_auto(const PipelineConfig *config, bool has_papi);
/* Why a counter source does not work here: "" when it does, NULL for an error. */
char *cases_check_counters(const char *counters, GError **error);
