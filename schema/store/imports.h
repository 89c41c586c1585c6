/* What judging imported runs asks of the store. */
#pragma once

#include "schema/store/figures.h"
#include "schema/store/results.h"

typedef struct {
    gint64 id;
    char *machine;
    char *hash;
} ImportedRun;

/* ImportedRun, in the order of the histories. The runs of one revision stand together. */
GPtrArray *store_imported_runs(Store *store);

typedef void VisitFigures(gint64 track, const Figures *figures, gpointer data);
/* Visits each result of the run whose compiler finished. */
void store_visit_figures(Store *store, gint64 run, VisitFigures *visit, gpointer data);

/* The case's result in the run, a failing one if it was counted in several ways. NULL when the run
 * lacks the case or could not measure it. */
CaseResult *store_worst_result(Store *store, gint64 run, const char *pipeline, const char *model);
/* The machine and the counter source of the case's track that is most like the result's own; empty
 * when it has no other. */
GStrv store_nearest_track(Store *store, const char *machine, const CaseResult *result);

typedef struct {
    char *name;
    gint64 committed; /* 0 unless git knows it */
    gint64 rank;
} UnplacedRevision;

/* The imported revisions that have no position on the branch, by rank. */
GPtrArray *store_unplaced_imports(Store *store);
void store_rank_revision(Store *store, const char *name, gint64 rank);
/* Takes out of the histories the commits that are off the branch and older than its imports. */
void store_pass_by_commits(Store *store);

/* What was last kept for the track, with the revision that it had reached; or NULL. */
GBytes *store_watch(Store *store, gint64 track, char **hash);
void store_set_watch(Store *store, gint64 track, const char *hash, GBytes *state);
