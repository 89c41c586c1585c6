#include "passes/tensors/nnpackage.h"

#include "passes/tensors/npy.h"
#include "probes/process/process.h"
#include "schema/base/each.h"
#include "schema/base/error.h"
#include "schema/base/files.h"
#include "schema/base/json.h"
#include "schema/formats/file.h"

enum {
    CONVERSION_SECONDS = 120
};

static bool find_model(const char *folder, char **model, GError **error)
{
    g_autofree char *path = g_build_filename(folder, NNPACKAGE_MANIFEST, NULL);
    g_autofree char *text = file_read_text(path, error);
    if (!text)
        return false;
    json_error_t problem;
    g_autoptr(json_t) manifest = json_loads(text, 0, &problem);
    if (!manifest)
        return fail(error, ERROR_INPUT, "%s:%d: not JSON: %s", path, problem.line, problem.text);
    g_auto(GStrv) models = json_to_words(json_object_get(manifest, "models"));
    if (g_strv_length(models) != 1)
        return fail(error, ERROR_INPUT, "%s: \"models\" has to list one file, not %u", path,
                    g_strv_length(models));
    g_autofree char *file = g_build_filename(folder, models[0], NULL);
    if (!g_file_test(file, G_FILE_TEST_IS_REGULAR))
        return fail(error, ERROR_INPUT, "%s names %s, which is missing", path, models[0]);
    *model = g_steal_pointer(&file);
    return true;
}

char *nnpackage_find_model(const char *folder, GError **error)
{
    char *model = NULL;
    find_model(folder, &model, error);
    return model;
}

bool nnpackage_write_manifest(const char *folder, const char *model, const char *type,
                              GError **error)
{
    g_autoptr(json_t) manifest =
        json_pack("{ss ss ss s[o] s[s]}", "major-version", "1", "minor-version", "0",
                  "patch-version", "0", "models", json_text(model), "model-types", type);
    g_autofree char *text = json_to_text(manifest);
    g_autofree char *path = g_build_filename(folder, NNPACKAGE_MANIFEST, NULL);
    g_autofree char *metadata = g_path_get_dirname(path);
    return files_make_folder(metadata, error) && files_write(path, text, strlen(text), error);
}

/* `words` are those of passwatch-hdf5 after its name. */
static bool convert(const char *libexec, const char *const *words, ErrorCode blame, GError **error)
{
    g_autofree char *program = g_build_filename(libexec, "passwatch-hdf5", NULL);
    if (!g_file_test(program, G_FILE_TEST_EXISTS))
        return fail(error, ERROR_INFRASTRUCTURE,
                    "%s needs HDF5: install libhdf5-dev and build passwatch again", words[1]);
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add(builder, program);
    g_strv_builder_addv(builder, (const char **)words);
    g_auto(GStrv) argv = g_strv_builder_end(builder);
    g_auto(Outcome) outcome = {0};
    Process process = {.argv = (const char *const *)argv, .timeout = CONVERSION_SECONDS};
    if (!process_run(&process, &outcome, error))
        return false;
    bool explained = outcome.end == PROCESS_EXITED;
    return outcome_succeeded(&outcome) ||
           fail(error, blame, "%s: %s", words[1],
                explained ? g_strchomp(outcome.tail->str) : "truncated or corrupt HDF5 file");
}

static GPtrArray *read_file(const char *libexec, const char *path, GError **error)
{
    g_autofree char *scratch = g_dir_make_tmp("passwatch-XXXXXX", error);
    if (!scratch)
        return NULL;
    bool ok = convert(libexec, (const char *[]){"read", path, scratch, NULL}, ERROR_INPUT, error);
    GPtrArray *data = ok ? npy_read(scratch, "", error) : NULL;
    files_remove_tree(scratch);
    return data;
}

bool nnpackage_has_data(const char *folder)
{
    g_autofree char *input = g_build_filename(folder, NNPACKAGE_TEST_CASE, "input.h5", NULL);
    g_autofree char *expected = g_build_filename(folder, NNPACKAGE_TEST_CASE, "expected.h5", NULL);
    return g_file_test(input, G_FILE_TEST_EXISTS) || g_file_test(expected, G_FILE_TEST_EXISTS);
}

DataSet *nnpackage_read_data(const char *libexec, const char *folder, GError **error)
{
    g_autofree char *input = g_build_filename(folder, NNPACKAGE_TEST_CASE, "input.h5", NULL);
    g_autofree char *expected = g_build_filename(folder, NNPACKAGE_TEST_CASE, "expected.h5", NULL);
    g_autoptr(GPtrArray) inputs = read_file(libexec, input, error);
    if (!inputs)
        return NULL;
    g_autoptr(DataSet) set = data_set_new(NNPACKAGE_TEST_CASE, inputs);
    if (g_file_test(expected, G_FILE_TEST_EXISTS) &&
        !(set->outputs = read_file(libexec, expected, error)))
        return NULL;
    return g_steal_pointer(&set);
}

static bool write_file(const char *libexec, const char *folder, const char *name,
                       const GPtrArray *data, GError **error)
{
    g_autofree char *scratch = g_dir_make_tmp("passwatch-XXXXXX", error);
    if (!scratch)
        return false;
    g_autofree char *path = g_build_filename(folder, name, NULL);
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add_many(builder, "write", path, scratch, NULL);
    FOR_EACH (const Datum, datum, data)
        g_strv_builder_add(builder, datum->name);
    g_auto(GStrv) words = g_strv_builder_end(builder);
    bool ok = npy_write(scratch, "", data, error) &&
              convert(libexec, (const char *const *)words, ERROR_INFRASTRUCTURE, error);
    files_remove_tree(scratch);
    return ok;
}

bool nnpackage_write_data(const char *libexec, const char *folder, const DataSet *set,
                          GError **error)
{
    g_autofree char *test_case = g_build_filename(folder, NNPACKAGE_TEST_CASE, NULL);
    return files_make_folder(test_case, error) &&
           write_file(libexec, test_case, "input.h5", set->inputs, error) &&
           (!set->outputs || write_file(libexec, test_case, "expected.h5", set->outputs, error));
}
