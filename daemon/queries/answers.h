/* The questions and orders that the command line and the HTTP API share. None builds anything. */
#pragma once

#include "daemon/config/config.h"
#include "reports/render/report.h"
#include "schema/job.h"
#include "schema/store/findings.h"

/* What they all work with. */
typedef struct {
    Config *config;
    Store *store;
} Desk;

/* Takes a reference to `config`, which is NULL when loading it has set `error`. */
bool desk_open(Desk *desk, Config *config, GError **error);
void desk_close(Desk *desk);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Desk, desk_close)

/* The hash for any name that git knows, or the name of an imported revision. */
char *answer_revision(const Desk *desk, const char *name, GError **error);

/* Any field may be NULL. */
typedef struct {
    char *commit;
    char *range;
    char *pipeline;
    char *pass;
    char *state;
    char *kind;
} FindingQuery;

Report *answer_findings(const Desk *desk, const FindingQuery *query, Page page, GError **error);
/* The verdict of a job: its open findings, with the rest as notes. */
Report *answer_job(const Desk *desk, const Job *job, GError **error);
/* The stored figures of two revisions side by side, as a JSON list of series. */
json_t *answer_comparison(const Desk *desk, const char *base, const char *head,
                          const SeriesFilter *filter, Page page, GError **error);
/* The queue, the schedules and the outbox. */
json_t *answer_status(const Desk *desk, GError **error);

/* Accepts the finding, or with a NULL `reason` opens it again. */
Finding *order_triage(const Desk *desk, gint64 id, const char *reason, GError **error);
bool order_cancel(const Desk *desk, gint64 id, GError **error);
/* Stores ResultDocuments, all or none, and judges the series that they add to.
 * Yields how many were new, or -1. */
int order_import(const Desk *desk, const GPtrArray *documents, GError **error);
