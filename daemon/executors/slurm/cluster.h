/* Runs one job's processes on a Slurm cluster, on nodes of one kind.
 *
 * A job that is resumed starts from its top and asks for the same tasks again. A task's key comes
 * from what it asks and from how often the job has asked that, so it finds the kept answer, or the
 * Slurm job that is still at work on it, and nothing is submitted twice. */
#pragma once

#include "daemon/executors/slurm/batch.h"
#include "schema/job.h"

typedef struct {
    const Config *config;
    Store *store;
    const Job *job;
    GStrv programs;     /* the installed compilers that the pipelines run */
    GHashTable *asked;  /* the keys that were given out */
    SlurmNode node;     /* the first that this job got, which the others have to be like */
    char *papi_problem; /* why PAPI does not work there, or "" */
} Cluster;

typedef struct {
    Process process; /* its environment is this process's, without secrets */
    Placement placement;
    /* Set by cluster_run(): */
    char *key;
    Outcome outcome;
    char *setback; /* why there is no outcome, or NULL */
} Task;

/* What tasks need of the site. */
typedef struct {
    const char *subject; /* all that the answers depend on besides the tasks, such as a revision */
    const char *witness; /* a file at the site that tells this tree from others */
    /* Called before tasks are submitted, and not at all when none has to be. */
    bool (*prepare)(gpointer data, GError **error);
    gpointer data;
} SiteNeed;

/* Takes a first Slurm job, which says what the nodes are. */
Cluster *cluster_open(const Config *config, Store *store, const Job *job, GError **error);
void cluster_free(Cluster *cluster);
/* The machine that the nodes are, as series name it. */
char *cluster_machine(const Cluster *cluster);

/* Gives each task an outcome or a setback. Fails when the cluster as a whole does. */
bool cluster_run(Cluster *cluster, Task *tasks, guint count, const SiteNeed *need, GError **error);
/* Standard output of a task that has to have succeeded. */
char *task_output(Task *task, GError **error);
void task_clear(Task *task);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Task, task_clear)
