/* The model that stands in for a repository, a compiler, a config and a machine.
 *
 * A commit is the set of edits that it holds. What the compiler does at a commit follows from that
 * set, and so does the truth about which findings should be open. */
#pragma once

#include "daemon/executors/executor.h"
#include "daemon/history/history.h"

enum {
    MOST_EDITS = 64,
    MOST_COMMITS = 512,
    /* Slowdowns go to the first passes, and gains that fix nothing mostly to the others. */
    PASSES = 5,
    SLOW_PASSES = 3,
    PIPELINES = 2,
    MODELS = 3,
    LATE_MODEL = MODELS - 1, /* it comes with the feature that it needs */
    NONE = -1,
};

typedef enum {
    EDIT_SLOW,
    EDIT_GAIN,
    EDIT_RENAME,
    EDIT_FEATURE,
    EDIT_REVERT,
    EDIT_WRONG,
    EDIT_FLAKY,
    /* These leave a case without figures. */
    EDIT_CRASH,
    EDIT_EMPTY,
    EDIT_BREAK,
} EditKind;

typedef struct {
    EditKind kind;
    int pass;
    int units;          /* of cost. Those of one pass are different powers of two */
    bool is_first_only; /* it shows only on the first model */
    int undoes;         /* for a revert */
} Edit;

typedef guint64 Edits;
#define EDIT_BIT(index) ((Edits)1 << (index))

typedef struct {
    char hash[41];
    int parents[2];
    Edits edits;
    int written; /* the same for a commit and its rebased copies */
    int code;    /* the same while only documents change */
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
    bool is_quiet; /* time has no noise, of which the detector for imports lets 1% through */

    const Config *config;
    Store *store;
    GRand *dice;
    GHashTable *kept; /* "hash recipe" -> the job that built it */
    double clock;     /* an hour passes with each build */
    int countdown;    /* calls until the job is killed; 0 for never */
} World;

int world_add_edit(World *world, Edit edit);
int world_commit(World *world, int parent, int other_parent, Edits more);
int world_find(const World *world, const char *hash);
bool world_is_ancestor(const World *world, int ancestor, int commit);
/* The edits of a set that no other of it undoes. */
Edits world_live(const World *world, Edits edits);
/* Those of them that are of a kind from `first` to `last`. */
Edits world_of_kind(const World *world, Edits edits, EditKind first, EditKind last);
/* Those that show on the model. */
Edits world_shown_on(const World *world, Edits edits, int model);

/* One run at a commit, as the measuring process would report it. */
void world_run(World *world, int commit, int model, Repeats repeats, CaseResult *result);

History *world_history(World *world);
Executor *world_executor(World *world, gint64 job);
