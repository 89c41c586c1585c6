/* The repeats that a job takes of a case at two revisions, to confirm a change in cost. */
#pragma once

#include "daemon/measure/work.h"
#include "reports/judge/want.h"

/* For WANT_REPEATS. */
bool repeats_take(Work *work, const Want *want, GError **error);
/* For WANT_REBUILD. Repeats of artifacts that come out differently are dropped. */
bool repeats_rebuild(Work *work, const Want *want, GError **error);
/* Stores those that have grown. */
bool repeats_store(Work *work, GError **error);
