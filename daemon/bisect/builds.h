/* The builds of one job. */
#pragma once

#include "daemon/bisect/work.h"

/* Builds unless the artifacts are kept, or this job has seen the build fail. */
const Build *work_build(Work *work, const char *hash, GError **error);
const Build *work_rebuild(Work *work, const char *hash, GError **error);
/* Why the revision did not build in this job, or NULL. */
const char *work_build_failure(const Work *work, const char *hash);
/* Builds again what an earlier job built, so that a changed toolchain is not taken for a commit.
 * At the desk somebody waits, and no commit is blamed, so there it builds nothing twice. */
bool work_build_alike(Work *work, const char *good, const char *bad, GError **error);
