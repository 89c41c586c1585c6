/* Stored findings. */
#pragma once

#include "schema/finding.h"
#include "schema/store/results.h"

/* NULL matches anything. */
typedef struct {
    const char *const *revisions; /* the finding's range holds one of these */
    FindingOrigin first_origin;
    FindingOrigin last_origin;
    const char *state;
    const char *kind;
    const char *pipeline;
    const char *pass;
} FindingFilter;

/* Adds a finding whose id is 0, and otherwise updates it. A change of state that is not legal is
 * an error. */
void store_save_finding(Store *store, Finding *finding);
void store_set_contributors(Store *store, const Finding *finding);
/* `revisions` (Revision) are the commits that the finding's range holds, besides its end. */
void store_set_finding_revisions(Store *store, const Finding *finding, const GPtrArray *revisions);
void store_announce_finding(Store *store, const Finding *finding, const char *announced);

Finding *store_finding(Store *store, gint64 id);
/* Oldest first. */
GPtrArray *store_findings(Store *store, const FindingFilter *filter, Page page);
/* Those whose range has moved since its commits were stored. */
GPtrArray *store_findings_without_commits(Store *store);
/* The branch's and the imported ones that are open, or no longer as they were announced. */
GPtrArray *store_findings_with_news(Store *store);
gint64 store_count_open_findings(Store *store);

void store_add_job_finding(Store *store, gint64 job, const Finding *finding);
/* The latest job that a finding is tied to, or 0. */
gint64 store_job_of_finding(Store *store, const Finding *finding);
/* Worst first. */
GPtrArray *store_job_findings(Store *store, gint64 job);
