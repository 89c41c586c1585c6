/* The questions that the command line and the HTTP API share. None builds or stores anything. */
#pragma once

#include "daemon/config/config.h"
#include "reports/views/report.h"
#include "schema/job.h"
#include "schema/store/findings.h"

/* What they all work with. */
typedef struct {
    Config *config;
    Store *store;
} Project;

/* Takes a reference to `config`, which is NULL when loading it has set `error`. */
bool project_open(Project *project, Config *config, GError **error);
void project_close(Project *project);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Project, project_close)

/* The hash for any name that git knows, or the name of an imported revision. */
char *answer_revision(const Project *project, const char *name, GError **error);

/* Any field may be NULL. */
typedef struct {
    char *commit;
    char *range;
    char *pipeline;
    char *pass;
    char *state;
    char *kind;
} FindingQuery;

Report *answer_findings(const Project *project, const FindingQuery *query, Page page,
                        GError **error);
/* The verdict of a job: its open findings, with the rest as notes. */
Report *answer_job(const Project *project, const Job *job, GError **error);
/* For a job that has ended, with that report. */
ExitStatus answer_exit_status(const Job *job, const Report *report);
/* The stored figures of two revisions side by side, as a JSON list of series. */
json_t *answer_comparison(const Project *project, const char *base, const char *head,
                          const SeriesFilter *filter, Page page, GError **error);
/* The queue, the schedules and the outbox. */
json_t *answer_status(const Project *project, GError **error);
