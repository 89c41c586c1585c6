/* Plans which measurements are missing. It reads the line and its books, and changes nothing. */
#pragma once

#include "reports/judge/step.h"

/* The Wants of the first rule that has any. None once the verdict can be told. */
GPtrArray *plan(const Line *line, const GPtrArray *books);
