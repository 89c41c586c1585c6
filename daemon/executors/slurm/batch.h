/* Batches: the Slurm jobs that are under way, and the answers of those that have ended.
 *
 * Both lie in .passwatch/slurm, so they outlive the worker, and only the holder of the worker's
 * lock may touch them. A batch's folder is written before sbatch runs and goes only when its job
 * can do no more. So no job is ever lost sight of, and none runs while there is no folder. */
#pragma once

#include "daemon/executors/slurm/node.h"
#include "daemon/executors/slurm/slurm.h"

typedef struct {
    SlurmJob slurm;
    char *folder;
    json_t *request;
    bool was_missed; /* it has started, and one poll did not list it */
    bool is_refused; /* sbatch failed */
    /* Once it has ended: */
    char *ending;   /* how, in words */
    SlurmNode node; /* its host is NULL when it never ran */
} Batch;

void batch_free(gpointer data);

/* Every Batch that is under way. */
GPtrArray *batches_load(const Config *config);
/* Adds a batch and hands it to Slurm. It stays when that fails, since it may have arrived.
 * `request` names the `job` whose answers it gives. */
bool batches_submit(const Config *config, GPtrArray *batches, json_t *request, Placement placement,
                    const char *host, GError **error);
/* Asks Slurm, and keeps the answers of the batches that have ended. */
bool batches_look(const Config *config, const GPtrArray *batches, GError **error);
/* The keys of its tasks, in order. */
GStrv batch_keys(const Batch *batch);

/* Cancels batches and waits until none of them can run. NULL stands for all that are under way. */
bool batches_recall(const Config *config, const GPtrArray *batches, GError **error);

static inline bool batches_recall_all(const Config *config, GError **error)
{
    return batches_recall(config, NULL, error);
}

/* The kept answer to a task, or NULL. */
json_t *batches_answer(const Config *config, gint64 job, const char *key);
/* Cancels the batches, and drops the answers, of `abandoned` (may be 0) and of each job that has
 * ended. Does not wait. */
void batches_tidy(const Config *config, Store *store, gint64 abandoned);
