/* Slurm's commands. A Slurm job goes by its name, which is ours before Slurm has answered. */
#pragma once

#include "daemon/config/config.h"

typedef enum {
    SLURM_UNLISTED, /* never accepted, or purged */
    SLURM_WAITING,
    SLURM_HOPELESS, /* it waits for something that will not come */
    SLURM_RUNNING,
    SLURM_ENDED,
} SlurmPhase;

typedef struct {
    char *name;
    /* As of the latest slurm_look(): */
    SlurmPhase phase;
    char *id; /* NULL while it was never listed */
    char *state;
    char *reason;
} SlurmJob;

typedef enum {
    PLACE_SHARED, /* one core */
    PLACE_ALONE,  /* a whole node */
    PLACE_BUILD,
} Placement;

void slurm_job_clear(SlurmJob *job);

/* A failure does not prove that the job was not accepted. `host` may be NULL. */
bool slurm_submit(const Config *config, const SlurmJob *job, Placement placement, const char *host,
                  const char *script, GError **error);
/* Updates each element of `jobs`, which is or starts with a SlurmJob. */
bool slurm_look(const Config *config, const GPtrArray *jobs, GError **error);
/* Only asks; slurm_look() tells when it is done. Works after a stop request too. */
void slurm_cancel(const Config *config, const GPtrArray *jobs);
/* Waits before the next poll: the longer something has taken, the longer. */
bool slurm_pause(gint64 since, GError **error);
