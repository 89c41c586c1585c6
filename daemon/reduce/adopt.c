#include "daemon/reduce/adopt.h"

#include "daemon/cases/expectations.h"
#include "daemon/config/compilations.h"
#include "daemon/config/models.h"
#include "daemon/reduce/headers.h"
#include "schema/base/each.h"
#include "schema/base/files.h"

typedef struct {
    const Config *config;
    const Finding *finding;
    const Reduction *reduction;
    const PipelineConfig *pipeline;
    const ModelEntry *entry; /* of the original, or NULL */
    GBytes *bytes;
} Adoption;

static bool is_found(const Adoption *adoption, const char *path)
{
    g_autoptr(GPtrArray) models = models_find(adoption->config, adoption->pipeline, NULL, NULL);
    for (guint i = 0; models && i < models->len; i++) {
        g_autofree char *own =
            g_canonicalize_filename(models->pdata[i], adoption->config->directory);
        if (g_str_equal(own, path))
            return true;
    }
    return false;
}

/* The folder that a pattern starts in. NULL for one with a database, which is a build's. */
static char *folder_of(const Config *config, const char *pattern)
{
    g_autofree char *fixed = g_strndup(pattern, strcspn(pattern, "*?[{"));
    g_autofree char *whole = g_canonicalize_filename(fixed, config->directory);
    g_autofree char *database = g_build_filename(whole, DATABASE_FILE, NULL);
    if (g_file_test(database, G_FILE_TEST_EXISTS) || compilations_are_in(whole))
        return NULL;
    return g_file_test(whole, G_FILE_TEST_IS_DIR) ? g_steal_pointer(&fixed)
                                                  : g_path_get_dirname(fixed);
}

/* A failed rule shows only beside its rule file. */
static bool copy_rules(const Adoption *adoption, const char *path, GError **error)
{
    const Reduction *reduction = adoption->reduction;
    g_autofree char *original =
        g_canonicalize_filename(reduction->model, adoption->config->directory);
    g_autofree char *file = models_file(adoption->config, reduction->model, NULL);
    g_autofree char *rules = file && adoption->finding->kind == FINDING_FAILED_CHECK
                                 ? expectations_find(reduction->pipeline, original, file, "rule")
                                 : NULL;
    g_autoptr(GBytes) bytes = rules ? files_read(rules, error) : NULL;
    g_autofree char *copy =
        g_strdup_printf("%.*s.%s.rule", (int)(strlen(path) - strlen(files_extension(path))), path,
                        reduction->pipeline);
    return !rules || (bytes && files_replace(copy, bytes, error));
}

/* A database of one entry keeps the flags. A model that still has headers finds them where the
 * original does. */
static bool write_database(const Adoption *adoption, const char *folder, const char *path,
                           GError **error)
{
    const ModelEntry *entry = adoption->entry;
    GStrv shared = adoption->pipeline->pipeline.args;
    guint own = g_strv_length(entry->pipeline.args) - (shared ? g_strv_length(shared) : 0);
    bool is_alone = headers_are_needless(adoption->reduction->file, &entry->pipeline);
    g_autofree char *original = models_file(adoption->config, adoption->reduction->model, NULL);
    g_autofree char *home = g_path_get_dirname(original ? original : "");
    const char *file = is_alone ? files_within(path, folder) : path;
    json_t *words =
        is_alone ? json_pack("[s]", "cc") : json_pack("[sso]", "cc", "-iquote", json_text(home));
    for (guint i = 0; i < own; i++)
        json_array_append_new(words, json_text(entry->pipeline.args[i]));
    json_array_append_new(words, json_string("-c"));
    json_array_append_new(words, json_text(file));
    g_autoptr(json_t) json =
        json_pack("[{so so so}]", "directory", json_text(is_alone ? "." : entry->folder), "file",
                  json_text(file), "arguments", words);
    g_autofree char *database = g_build_filename(folder, DATABASE_FILE, NULL);
    return files_make_folder(folder, error) &&
           (json_dump_file(json, database, JSON_INDENT(1)) == 0 ||
            files_fail(error, "write", database));
}

/* NULL without an error if the pipeline would not find it there. */
static char *put_into(const Adoption *adoption, const char *folder, GError **error)
{
    const Finding *finding = adoption->finding;
    g_autofree char *name = g_strdup_printf("finding-%" G_GINT64_FORMAT "-%.10s%s%s", finding->id,
                                            finding->bad, adoption->entry ? "/model" : "",
                                            files_extension(adoption->reduction->file));
    g_autofree char *model = g_build_filename(folder, name, NULL);
    g_autofree char *path = g_canonicalize_filename(model, adoption->config->directory);
    g_autofree char *added = adoption->entry ? g_path_get_dirname(path) : g_strdup(path);
    if ((!adoption->entry || write_database(adoption, added, path, error)) &&
        files_replace(path, adoption->bytes, error) && is_found(adoption, path) &&
        copy_rules(adoption, path, error))
        return g_steal_pointer(&model);
    files_remove_tree(added);
    return NULL;
}

char *adopt_model(const Config *config, const Finding *finding, const Reduction *reduction,
                  GError **error)
{
    const PipelineConfig *pipeline = config_pipeline(config, reduction->pipeline);
    if (!pipeline) {
        g_set_error(error, PASSWATCH_ERROR, ERROR_INPUT,
                    "the pipeline \"%s\" is no longer in the config", reduction->pipeline);
        return NULL;
    }
    g_autoptr(ModelEntry) entry = models_entry(config, pipeline, reduction->model);
    g_autoptr(GBytes) bytes = files_read(reduction->file, error);
    Adoption adoption = {config, finding, reduction, pipeline, entry, bytes};
    g_autoptr(GPtrArray) patterns = g_ptr_array_new();
    for (char **pattern = pipeline->patterns; pattern && *pattern; pattern++)
        g_ptr_array_add(patterns, *pattern);
    FOR_EACH (const CorpusEntry, each, config->corpus)
        if (!each->sha256)
            g_ptr_array_add(patterns, each->pattern);
    char *model = NULL;
    for (guint i = 0; !model && !*error && i < patterns->len; i++) {
        g_autofree char *folder = folder_of(config, patterns->pdata[i]);
        model = folder ? put_into(&adoption, folder, error) : NULL;
    }
    if (!model && !*error)
        g_set_error(error, PASSWATCH_ERROR, ERROR_INPUT,
                    "%s: no pattern of \"%s\" takes a new file; add a folder to its models",
                    pipeline->models_place, reduction->pipeline);
    return model;
}
