/* Derives all that follows from the line. It reads nothing else, and changes nothing. */
#pragma once

#include "reports/judge/step.h"

/* The Books of the builds, then of each track in its order, and then of the means. */
GPtrArray *derive(const Line *line);
