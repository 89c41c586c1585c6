/* Data as NumPy files, the form in which runners take and give them.
 *
 * Datum N of a list is PREFIX + N + ".npy". A sequence is a folder PREFIX + N with the empty prefix
 * inside, and an optional that holds nothing is an empty file PREFIX + N. Names are not kept.
 * BFLOAT16 has the type V2. */
#pragma once

#include "passes/tensors/datum.h"

bool npy_write(const char *folder, const char *prefix, const GPtrArray *data, GError **error);
GPtrArray *npy_read(const char *folder, const char *prefix, GError **error);
Datum *npy_parse(const char *bytes, gsize size, GError **error);
