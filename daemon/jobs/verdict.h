/* The end of a job: its verdict is stored, and people are told what is new. */
#pragma once

#include "daemon/jobs/load.h"
#include "schema/verdict.h"

/* What the Books say of each case at the head. Adds to the job's trouble. */
Verdict *verdict_of(Work *work, const GPtrArray *books);
/* Stores `verdict`, which may be NULL, and ties to the job the Findings of `news` and those that
 * make it red. Fails for the job's trouble, and where no case could be compared. */
bool verdict_close(Work *work, const Scope *scope, const GPtrArray *books, const Verdict *verdict,
                   const GPtrArray *news, GError **error);
