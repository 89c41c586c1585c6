#include "daemon/reduce/kept.h"

#include "daemon/cases/expectations.h"
#include "daemon/config/models.h"
#include "schema/each.h"
#include "schema/files.h"
#include "schema/store/told.h"

#define RECORD "reduction.json"

static char *path_of(const Config *config, const Finding *finding, const char *name,
                     const char *extension)
{
    return g_strdup_printf("%s/reduced/%" G_GINT64_FORMAT "/%s%s", config->state, finding->id, name,
                           extension);
}

Reduction *kept_reduction(const Config *config, const Finding *finding)
{
    g_autofree char *path = path_of(config, finding, RECORD, "");
    g_autoptr(json_t) json = json_load_file(path, 0, NULL);
    g_autoptr(Reduction) reduction = reduction_from_json(json);
    if (!reduction || g_strcmp0(reduction->good, finding->good) != 0 ||
        !g_str_equal(reduction->bad, finding->bad))
        return NULL;
    g_autofree char *earlier = reduction->file;
    reduction->file = path_of(config, finding, "reduced", files_extension(earlier));
    return g_steal_pointer(&reduction);
}

Reduction *kept_smaller(const Config *config, const Finding *finding)
{
    g_autoptr(Reduction) reduction = kept_reduction(config, finding);
    return reduction && reduction_is_smaller(reduction) ? g_steal_pointer(&reduction) : NULL;
}

bool kept_save(const Config *config, const Finding *finding, const Reduction *reduction,
               GBytes *model, GError **error)
{
    g_autofree char *folder = path_of(config, finding, "", "");
    g_autofree char *record = path_of(config, finding, RECORD, "");
    g_autofree char *file =
        model ? path_of(config, finding, "reduced", files_extension(reduction->file)) : NULL;
    g_autoptr(json_t) json = reduction_to_json(reduction);
    g_autofree char *text = json_to_text(json);
    return files_make_folder(folder, error) && (!model || files_replace(file, model, error)) &&
           g_file_set_contents(record, text, -1, error);
}

gint64 kept_next_due(const Config *config, Store *store)
{
    FindingFilter filter = {.first_origin = ORIGIN_BRANCH,
                            .last_origin = ORIGIN_BRANCH,
                            .state = FINDING_STATES[FINDING_OPEN]};
    g_autoptr(GPtrArray) findings = store_findings(store, &filter, WHOLE_LIST);
    findings_sort(findings);
    FOR_EACH (const Finding, finding, findings) {
        g_autoptr(Reduction) reduction = kept_reduction(config, finding);
        if (finding->good && finding_lead(finding) && !finding->unfinished &&
            (!reduction || reduction->end == REDUCTION_STOPPED))
            return finding->id;
    }
    return 0;
}

static bool is_found(const Config *config, const PipelineConfig *pipeline, const char *path)
{
    g_autoptr(GPtrArray) models = models_find(config, pipeline, NULL, NULL);
    for (guint i = 0; models && i < models->len; i++) {
        g_autofree char *own = g_canonicalize_filename(models->pdata[i], config->directory);
        if (g_str_equal(own, path))
            return true;
    }
    return false;
}

/* The folder that a pattern starts in. */
static char *folder_of(const Config *config, const char *pattern)
{
    g_autofree char *fixed = g_strndup(pattern, strcspn(pattern, "*?[{"));
    g_autofree char *whole = g_canonicalize_filename(fixed, config->directory);
    return g_file_test(whole, G_FILE_TEST_IS_DIR) ? g_steal_pointer(&fixed)
                                                  : g_path_get_dirname(fixed);
}

/* A failed rule shows only beside its rule file. */
static bool copy_rules(const Config *config, const Reduction *reduction, const char *path,
                       GError **error)
{
    g_autofree char *original = g_canonicalize_filename(reduction->model, config->directory);
    g_autofree char *file = models_file(config, reduction->model, NULL);
    g_autofree char *rules =
        file ? expectations_find(reduction->pipeline, original, file, "rule") : NULL;
    g_autoptr(GBytes) bytes = rules ? files_read(rules, error) : NULL;
    g_autofree char *copy =
        g_strdup_printf("%.*s.%s.rule", (int)(strlen(path) - strlen(files_extension(path))), path,
                        reduction->pipeline);
    return !rules || (bytes && files_replace(copy, bytes, error));
}

char *kept_add_to_corpus(const Config *config, const Finding *finding, GError **error)
{
    g_autoptr(Reduction) reduction = kept_smaller(config, finding);
    const PipelineConfig *pipeline =
        reduction ? config_pipeline(config, reduction->pipeline) : NULL;
    if (!pipeline) {
        g_set_error(error, PASSWATCH_ERROR, ERROR_INPUT,
                    "the finding has no reduced model; `passwatch reduce %" G_GINT64_FORMAT
                    "` makes one",
                    finding->id);
        return NULL;
    }
    g_autoptr(GBytes) bytes = files_read(reduction->file, error);
    g_autofree char *name = g_strdup_printf("finding-%" G_GINT64_FORMAT "-%.10s%s", finding->id,
                                            finding->bad, files_extension(reduction->file));
    g_autoptr(GPtrArray) patterns = g_ptr_array_new();
    for (char **pattern = pipeline->patterns; pattern && *pattern; pattern++)
        g_ptr_array_add(patterns, *pattern);
    FOR_EACH (const CorpusEntry, entry, config->corpus)
        if (!entry->sha256)
            g_ptr_array_add(patterns, entry->pattern);
    for (guint i = 0; bytes && i < patterns->len; i++) {
        g_autofree char *folder = folder_of(config, patterns->pdata[i]);
        g_autofree char *model = g_build_filename(folder, name, NULL);
        g_autofree char *path = g_canonicalize_filename(model, config->directory);
        if (!files_replace(path, bytes, error))
            return NULL;
        if (is_found(config, pipeline, path))
            return finding->kind != FINDING_FAILED_CHECK ||
                           copy_rules(config, reduction, path, error)
                       ? g_steal_pointer(&model)
                       : NULL;
        files_remove_tree(path);
    }
    if (bytes)
        g_set_error(error, PASSWATCH_ERROR, ERROR_INPUT,
                    "%s: no pattern of \"%s\" takes a new file; add a folder to its models",
                    pipeline->models_place, reduction->pipeline);
    return NULL;
}
