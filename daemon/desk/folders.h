/* Compares two folders that the user built. It needs no repository, and stores nothing. */
#pragma once

#include "daemon/config/config.h"
#include "schema/job.h"
#include "schema/store/store.h"

/* Whether an argument names a folder rather than a revision. */
bool folder_is_named(const char *word);
/* Refuses a folder beside a revision, and one that is not there. Either may be NULL. */
bool folders_check(const char *base, const char *head, GError **error);

/* Performs the order, whose base and head are the folders, and gives the job as it ended. `store`
 * is a scratch one, which then has the verdict. */
Job *folders_compare(const Config *config, Store *store, const Job *order, GError **error);
