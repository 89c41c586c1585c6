/* Where a job builds and measures: this machine, a Slurm cluster, or the simulator's model.
 * Never call one inside a transaction. */
#pragma once

#include "daemon/build/builder.h"
#include "daemon/cases/cases.h"
#include "daemon/cases/inputs.h"
#include "schema/job.h"
#include "schema/result.h"

enum {
    /* Layout 0 is the first result's, which must not vouch for its own suspicion. */
    CHECKED_REPEAT = 1,
    FIRST_UNCHECKED_REPEAT = 2,
};

/* What to measure of each case. Native runs give times, sizes, checks and the produced code. */
typedef struct {
    int first; /* a repeat's number chooses its layout. Only the first two are checked */
    int native;
    int counted;
    GHashTable *same_output; /* the Cases whose produced code need not run again, or NULL */
    bool is_timed;           /* times are being confirmed, so nothing else may run */
    /* For an executor itself to set; see Plan. */
    bool wants_inputs;
    const char *translations; /* holds a folder for each pipeline */
} Repeats;

typedef struct Executor Executor;

struct Executor {
    char *machine;
    char *recipe;      /* the digest of how revisions are built */
    Inputs *inputs;    /* for inputs_hold(); NULL where results have no lists */
    bool shares_turns; /* each call waits in a queue, so cases that take turns go together */

    /* The job's Cases, each with the whole of its toolchain. */
    GPtrArray *(*find_cases)(Executor *executor, const Job *job, GError **error);
    /* The keys of all cases of the config; NULL when that cannot be told. */
    GHashTable *(*configured_cases)(Executor *executor);

    /* NULL when the artifacts are not kept. */
    Build *(*find_build)(Executor *executor, const char *hash);
    /* NULL for a failure of the infrastructure. */
    Build *(*build)(Executor *executor, const char *hash, GError **error);
    /* The hashes of the other revisions whose kept artifacts are those of `build`. */
    GPtrArray *(*twins)(Executor *executor, const char *hash, const Build *build);

    /* The next cases from `*done` on that are worth measuring together. Advances `*done`. */
    GPtrArray *(*next_batch)(Executor *executor, const GPtrArray *cases, guint *done);
    /* A CaseResult for each Case, in order, with secrets masked. The revision has to be built. */
    GPtrArray *(*measure)(Executor *executor, const char *hash, const GPtrArray *cases,
                          Repeats repeats, GError **error);
    /* What the measuring process prints for a case when it is started with `words`. */
    char *(*ask)(Executor *executor, const char *hash, const Case *item, const char *const *words,
                 GError **error);

    double (*seconds)(Executor *executor); /* on a clock that only goes forwards */
    void (*free)(Executor *executor);
};

static inline void executor_free(Executor *executor)
{
    executor->free(executor);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Executor, executor_free)
