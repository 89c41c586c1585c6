/* Samsung ONE's model folder: metadata/MANIFEST, and the test case in metadata/tc.
 *
 * HDF5 is left to passwatch-hdf5 in `libexec`, which a build without the library lacks. */
#pragma once

#include "passes/tensors/datum.h"

#define NNPACKAGE_MANIFEST "metadata/MANIFEST"
#define NNPACKAGE_TEST_CASE "metadata/tc"

/* The path of the one model that the manifest names. */
char *nnpackage_find_model(const char *folder, GError **error);
bool nnpackage_has_data(const char *folder);
/* tc/input.h5, and tc/expected.h5 where it exists. The data have no names. */
DataSet *nnpackage_read_data(const char *libexec, const char *folder, GError **error);
/* Makes metadata/tc. A set may lack outputs. */
bool nnpackage_write_data(const char *libexec, const char *folder, const DataSet *set,
                          GError **error);
/* `model` is the file's name in the folder, and `type` is "circle" or "tflite". */
bool nnpackage_write_manifest(const char *folder, const char *model, const char *type,
                              GError **error);
