/* Results that another tool measured. They cannot be measured again, so their evidence comes from
 * the imported results around them. */
#pragma once

#include "daemon/config/config.h"
#include "daemon/git/history.h"
#include "schema/result.h"
#include "schema/store/store.h"
#include "schema/verdict.h"

/* Stores ResultDocuments, all or none, with the findings that follow. `history` may be NULL. Yields
 * how many were new, or -1, and adds to `verdict` what those could be compared with. */
int import_documents(const Config *config, Store *store, History *history,
                     const GPtrArray *documents, Verdict *verdict, GError **error);
