/* Stores what a line has to tell, and how far each case is now judged, in one transaction. */
#pragma once

#include "daemon/jobs/load.h"
#include "reports/judge/step.h"

/* `trail` has the Wants of bisection. Yields each Finding of which there is news, or NULL. */
GPtrArray *record(Work *work, const Scope *scope, const GPtrArray *books, const GArray *trail,
                  GError **error);
/* Why the case could not be compared from where it was last judged up to the head; NULL if it was.
 */
char *record_why_uncompared(const Work *work, const Books *books);
