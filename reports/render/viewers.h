/* Profiles in the formats of other tools. `before` is NULL for a profile of one revision. */
#pragma once

#include "schema/profile.h"

/* A line for each stack, with its own instructions; with `before`, those before and after, as
 * flamegraph.pl takes them for a differential graph. */
char *viewers_folded(const Profile *before, const Profile *after);
/* For KCachegrind and callgrind_annotate. The event is Ir; with `before`, Before and After. */
char *viewers_callgrind(const Profile *before, const Profile *after);
