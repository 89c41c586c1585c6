/* Lets a command that is no job use the site, which is the worker's. */
#pragma once

#include "daemon/build/locks.h"
#include "daemon/build/repository.h"

/* It starts as zeros. */
typedef struct {
    Repository *repository; /* NULL until the site is held */
    Lock worker;
} SiteHold;

/* Builds the revision if need be, brings it to the site and yields its hash. `name` is NULL for the
 * branch's tip. The first call waits for the running job, and fetches. */
char *site_hold_provide(SiteHold *hold, const Config *config, const char *name, GError **error);
void site_hold_clear(SiteHold *hold);
