/* The orders that the command line and the HTTP API share. Each changes the store. */
#pragma once

#include "daemon/queries/answers.h"

/* Accepts the finding, or with a NULL `reason` opens it again. */
Finding *order_triage(const Project *project, gint64 id, const char *reason, GError **error);
bool order_cancel(const Project *project, gint64 id, GError **error);
/* Stores ResultDocuments, all or none, and judges the series that they add to.
 * Yields how many were new, or -1, and adds to `verdict` what those were compared with. */
int order_import(const Project *project, const GPtrArray *documents, Verdict *verdict,
                 GError **error);
