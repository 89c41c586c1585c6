/* The model that stands in for a repository, a compiler, a config and a machine.
 *
 * An edit is one line of source, or the revert of one. A commit is the set of edits that it and its
 * ancestors have made, and what the compiler does there is the sum of their effects. */
#pragma once

#include "daemon/executors/executor.h"
#include "daemon/git/history.h"

enum {
    MOST_EDITS = 64,
    MOST_COMMITS = 512,
    PIPELINES = 2, /* P and Q */
    MODELS = 3,
    CASES = PIPELINES * MODELS,
    ALL_CASES = (1 << CASES) - 1,
    NOISY_MODEL = 1,
    LATE_MODEL = 2, /* it needs a feature that the first commit lacks */
    NONE = -1,
};

/* What an edit can change of a case. The first rows are the instructions of the passes a to e. */
typedef enum {
    ROW_A,
    ROW_B,
    ROW_C,
    ROW_D,
    ROW_E,
    PASSES,
    ROW_SIZE = PASSES,
    ROW_MEMORY,
    ROW_WRONG,
    ROW_EMPTY,
    ROW_CRASH,
    ROW_BREAK,
    ROWS,
    /* Edits that change no row. */
    ROW_RENAME = ROWS,
    ROW_FEATURE,
    ROW_CLASH, /* two sides that each have one conflict */
    ROW_PLAIN,
} Row;

extern const char *const ROW_NAMES[];

typedef guint64 Edits;
#define BIT(index) ((guint64)1 << (index))
#define FOR_BITS(index, set)                                                                       \
    for (guint64 index##_rest = (set); index##_rest; index##_rest &= index##_rest - 1)             \
        for (int(index) = __builtin_ctzll(index##_rest), index##_once = 1; index##_once--;)

typedef struct {
    const char *name; /* of its change */
    int change;       /* the commit that first made it */
    int line;         /* the same when it is reverted, or lands again */
    Row row;
    /* A cost in thresholds of the first commit's total, 1 for a failure, the pass for a rename. A
     * revert has the opposite. */
    double size;
    guint cases; /* on which it shows */
    bool is_flaky;
    Edits needs; /* it shows only together with these */
    int undoes;
} Edit;

typedef struct {
    char hash[41];
    int parents[2];
    Edits edits;
    int written;   /* the same for a commit and its rebased copies */
    int code;      /* the same while only documents change */
    guint watched; /* the cases that a night ran while this was the tip */
} Commit;

typedef struct {
    Edit edits[MOST_EDITS];
    int edit_count;
    Commit commits[MOST_COMMITS];
    int commit_count;
    int tip;

    int names[PIPELINES]; /* each counts the changes to it */
    int commands[PIPELINES];
    int contents[MODELS];
    bool has_model[MODELS];
    int toolchain;
    int machine;
    bool has_tight_budget;
    bool is_imported; /* another tool measures every commit */
    /* Standard deviations of the noisy model's counts, as fractions. */
    double run_noise;
    double layout_noise;

    Config *config;
    Store *store;
    GRand *dice;
    GHashTable *kept; /* "hash recipe" -> the job that built it */
    int builds;       /* each takes an hour */
    int calls;        /* to build or measure */
    int countdown;    /* calls until the job is killed; 0 for never */
} World;

static inline int model_of(int item)
{
    return item % MODELS;
}

static inline int pipeline_of(int item)
{
    return item / MODELS;
}

static inline bool is_failure(Row row)
{
    return row >= ROW_WRONG && row < ROWS;
}

/* The first row of those that add up to one total. */
static inline Row metric_of(Row row)
{
    return row < PASSES ? ROW_A : row;
}

int world_commit(World *world, int parent, int other_parent, Edits more);
int world_find(const char *hash);
bool world_is_ancestor(const World *world, int ancestor, int commit);
int world_merge_base(const World *world, int one, int other);
/* As History's `merge`; NONE for a conflict. */
int world_merge(World *world, int base, int head);

/* The edits of a commit that have all they need. None for the commit NONE. */
Edits world_shown(const World *world, int commit);
/* Those of a set that are no reverts, and that no other of it undoes. */
Edits world_live(const World *world, Edits edits);
Edits world_in_rows(const World *world, Edits edits, Row first, Row last);
/* The edit's size on a case, or 0. */
double world_effect(const World *world, int edit, int item);
double world_sum(const World *world, Edits edits, int item);
bool world_is_flaky(const World *world, int commit, int item);
/* Whether a run of the case at the commit is sure to tell the state of the row. */
bool world_tells(const World *world, int commit, int item, Row row);

/* The cases of the config. */
guint world_cases(const World *world);
const char *world_pipeline_name(const World *world, int pipeline);
/* Changes when the case's pipeline or model is edited. */
int world_definition(const World *world, int item);
/* The total of a row's metric at the first commit, in thresholds. */
double world_base(Row row);
/* The standard deviation of one run's counts, as a fraction. */
double world_noise(const World *world, int item);
/* Runs a case at a commit, as the measuring process would. */
void world_run(World *world, int commit, int item, Repeats repeats, CaseResult *result);

History *world_history(World *world);
Executor *world_executor(World *world, gint64 job);
