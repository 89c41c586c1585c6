/* A verdict in the formats of CI systems. */
#pragma once

#include "reports/views/report.h"

/* GitHub Actions workflow commands. */
char *annotations_of(const Report *report);
/* JUnit XML: a test for the build, one for the fix that was asked about, and one for each
 * CaseResult. A case that was not compared is skipped, and so is a test of its own for each check
 * that could not be made. */
char *junit_of(const Report *report, const GPtrArray *cases);
