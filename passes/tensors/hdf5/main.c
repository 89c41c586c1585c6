/* Converts between an nnpackage's HDF5 files and a folder of NumPy files. It is a program of its
 * own because the library loads dozens of others, and may crash on a corrupt file.
 *
 *   passwatch-hdf5 read FILE FOLDER
 *   passwatch-hdf5 write FILE FOLDER NAME...
 *
 * Tensor N is the dataset /value/N, and its name is the attribute N of /name. */
#include "passes/tensors/npy.h"
#include "schema/base/error.h"

#include <errno.h>
#include <hdf5.h>
#include <unistd.h>

#define CORRUPT "truncated or corrupt HDF5 file"

static hid_t native_type(const ElementType *type)
{
    if (type->kind == ELEMENT_FLOAT && type->width > 2)
        return type->width == sizeof(float) ? H5T_NATIVE_FLOAT : H5T_NATIVE_DOUBLE;
    hid_t native = H5Tcopy(type->kind == ELEMENT_FLOAT    ? H5T_NATIVE_FLOAT
                           : type->kind == ELEMENT_SIGNED ? H5T_NATIVE_INT64
                                                          : H5T_NATIVE_UINT64);
    if (type->kind == ELEMENT_FLOAT) {
        H5Tset_fields(native, 15, 10, 5, 0, 10);
        H5Tset_ebias(native, 15);
    }
    H5Tset_size(native, type->width);
    return native;
}

/* ONE writes booleans as bytes, and h5py as an enumeration. */
static const ElementType *element_type(hid_t stored)
{
    H5T_class_t family = H5Tget_class(stored);
    guint width = (guint)H5Tget_size(stored);
    if (family == H5T_FLOAT)
        return element_type_of(ELEMENT_FLOAT, width);
    if (family != H5T_INTEGER && family != H5T_ENUM)
        return NULL;
    return element_type_of(H5Tget_sign(stored) == H5T_SGN_2 ? ELEMENT_SIGNED : ELEMENT_UNSIGNED,
                           width);
}

static bool read_tensor(hid_t dataset, GPtrArray *data, GError **error)
{
    hsize_t shape[H5S_MAX_RANK];
    int rank = H5Sget_simple_extent_dims(H5Dget_space(dataset), shape, NULL);
    if (rank < 0)
        return fail(error, ERROR_INPUT, CORRUPT);
    const ElementType *type = element_type(H5Dget_type(dataset));
    if (!type)
        return fail(error, ERROR_INPUT, "/value/%u does not hold numbers", data->len);
    Datum *tensor = datum_new_tensor("", type, (const gint64 *)shape, (guint)rank, error);
    if (!tensor)
        return false;
    g_ptr_array_add(data, tensor);
    return H5Dread(dataset, native_type(type), H5S_ALL, H5S_ALL, H5P_DEFAULT, tensor->elements) >=
               0 ||
           fail(error, ERROR_INPUT, CORRUPT);
}

static bool read_file(const char *path, const char *folder, GError **error)
{
    if (access(path, R_OK) != 0)
        return fail(error, ERROR_INPUT, "%s", g_strerror(errno));
    hid_t file = H5Fopen(path, H5F_ACC_RDONLY, H5P_DEFAULT);
    if (file < 0)
        return fail(error, ERROR_INPUT, CORRUPT);
    hid_t values = H5Gopen2(file, "value", H5P_DEFAULT);
    H5G_info_t group;
    if (H5Gget_info(values, &group) < 0)
        return fail(error, ERROR_INPUT, "it has no group /value");
    g_autoptr(GPtrArray) data = data_new();
    while (data->len < group.nlinks) {
        g_autofree char *number = g_strdup_printf("%u", data->len);
        hid_t dataset = H5Dopen2(values, number, H5P_DEFAULT);
        if (dataset < 0)
            return fail(error, ERROR_INPUT, "it has no dataset /value/%s", number);
        if (!read_tensor(dataset, data, error))
            return false;
    }
    return npy_write(folder, "", data, error);
}

static bool write_tensor(hid_t values, const char *number, const Datum *tensor)
{
    hid_t space =
        H5Screate_simple((int)tensor->shape->len, (const hsize_t *)tensor->shape->data, NULL);
    hid_t type = native_type(tensor->type);
    hid_t timeless = H5Pcreate(H5P_DATASET_CREATE); /* so that the same data give the same file */
    H5Pset_obj_track_times(timeless, false);
    hid_t dataset = H5Dcreate2(values, number, type, space, H5P_DEFAULT, timeless, H5P_DEFAULT);
    return H5Dwrite(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, tensor->elements) >= 0 &&
           H5Dclose(dataset) >= 0;
}

static bool write_name(hid_t names, const char *number, const char *name)
{
    hid_t text = H5Tcopy(H5T_C_S1);
    H5Tset_size(text, H5T_VARIABLE);
    hid_t attribute =
        H5Acreate2(names, number, text, H5Screate(H5S_SCALAR), H5P_DEFAULT, H5P_DEFAULT);
    return H5Awrite(attribute, text, (const void *)&name) >= 0 && H5Aclose(attribute) >= 0;
}

static bool write_file(const char *path, const char *folder, char **names, GError **error)
{
    g_autoptr(GPtrArray) data = npy_read(folder, "", error);
    if (!data)
        return false;
    hid_t file = H5Fcreate(path, H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT);
    hid_t value_group = H5Gcreate2(file, "value", H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
    hid_t name_group = H5Gcreate2(file, "name", H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
    bool ok = true;
    for (guint i = 0; ok && i < data->len && names[i]; i++) {
        const Datum *tensor = data->pdata[i];
        if (!tensor->type || tensor->type->kind == ELEMENT_STRING)
            return fail(error, ERROR_INPUT, "an nnpackage holds only tensors of numbers");
        g_autofree char *number = g_strdup_printf("%u", i);
        ok = write_tensor(value_group, number, tensor) && write_name(name_group, number, names[i]);
    }
    return (ok && H5Gclose(value_group) >= 0 && H5Gclose(name_group) >= 0 && H5Fclose(file) >= 0) ||
           fail(error, ERROR_INFRASTRUCTURE, "cannot be written: %s", g_strerror(errno));
}

int main(int argc, char **argv)
{
    if (argc < 4)
        return EXIT_BAD_INPUT;
    /* Network file systems often have no locks. */
    g_setenv("HDF5_USE_FILE_LOCKING", "FALSE", TRUE);
    H5dont_atexit();
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
    g_autoptr(GError) error = NULL;
    if (g_str_equal(argv[1], "read") ? read_file(argv[2], argv[3], &error)
                                     : write_file(argv[2], argv[3], argv + 4, &error))
        return EXIT_CLEAN;
    fprintf(stderr, "%s\n", error->message);
    return EXIT_BAD_INPUT;
}
