/* A compiler that is faster because it has become wrong has not improved, and the change that mends
 * it has not made it slower. */
#pragma once

#include <glib.h>

/* The set of such Evidence: gains that come with a failed check of their case, and slowdowns that
 * come with its end and add no more than that gain took off. */
GHashTable *wrong_output_explains(const GPtrArray *evidence);
