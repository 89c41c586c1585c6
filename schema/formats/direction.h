/* Which way is better for the series of another tool. A metric's name has to say it, since that is
 * all that is stored. */
#pragma once

#include "schema/result.h"

typedef struct {
    GStrv higher, lower; /* the user's patterns, for a metric or a model; either may be NULL */
    GPtrArray *assumed_lower, *assumed_higher; /* some names that left it open; or NULL */
} Directions;

void directions_clear(Directions *directions);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Directions, directions_clear)
/* `metric`, with a mark where metric_loss() would otherwise take it the wrong way. */
char *directions_name(Directions *directions, const char *model, const char *metric);
/* Gives each series that name. */
void directions_apply(Directions *directions, CaseResult *result);
/* Says what was assumed; NULL if nothing was. */
char *directions_remark(const Directions *directions);
