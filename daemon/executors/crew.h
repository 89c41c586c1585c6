/* Runs cases side by side, on as many cores as the config and the memory allow. What earlier cases
 * of this process took tells how many fit. */
#pragma once

#include "daemon/config/config.h"

/* Gives the peak memory that the task showed, or 0. */
typedef double CrewTask(gpointer task);

/* Starts the tasks in their order, and waits for all. */
void crew_run(const Config *config, const GPtrArray *tasks, CrewTask *run);
/* Enough tasks to keep the cores busy, and few enough for a job to step aside soon. */
guint crew_batch_size(const Config *config);
/* How many tasks with this peak memory fit side by side. */
guint crew_size(const Config *config, double peak);
