/* Lets a command that is no job use the site, which is the worker's. */
#pragma once

#include "daemon/build/locks.h"
#include "daemon/git/repository.h"

/* It starts as zeros. */
typedef struct {
    Repository *repository; /* NULL until the site is held */
    Lock worker;
} SiteHold;

/* Yields the revision's hash. `name` is NULL for the branch's tip. The first call waits for the
 * running job, and fetches. Of two revisions, obtain both before either is built. */
char *site_hold_obtain(SiteHold *hold, const Config *config, const char *name, GError **error);
/* Also builds it if need be, and brings it to the site. */
char *site_hold_provide(SiteHold *hold, const Config *config, const char *name, GError **error);
void site_hold_clear(SiteHold *hold);
