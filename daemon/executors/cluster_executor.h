/* Builds and measures on a Slurm cluster. */
#pragma once

#include "daemon/executors/executor.h"

/* Takes a first Slurm job, which says what machine the nodes are. The arguments have to outlive it.
 */
Executor *cluster_executor_new(const Config *config, const Repository *repository, Store *store,
                               const Job *job, GError **error);
