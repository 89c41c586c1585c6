/* A frozen project: copies of its sources and its own headers, with a database that leads to them.
 */
#pragma once

#include <glib.h>

/* Makes `folder`, and gives the number of its entries; 0 for an error, which leaves no folder. The
 * headers are those that any of `tools` reads, or without them each entry's own compiler. */
guint frozen_make(const char *database, const char *folder, GStrv tools, GError **error);
