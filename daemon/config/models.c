#include "daemon/config/models.h"

#include "daemon/config/compilations.h"
#include "daemon/config/family.h"
#include "passes/tensors/stored.h"
#include "schema/base/each.h"
#include "schema/base/files.h"

#include <glob.h>
#include <math.h>
#include <sys/stat.h>

#define ANY_FOLDERS "**/"

enum {
    MOST_ALTERNATIVES = 4096,
    MOST_BRACE_LEVELS = 8,
};

static char *escape_for_glob(const char *path)
{
    GString *escaped = g_string_new(NULL);
    for (; *path; path++)
        g_string_append_printf(escaped, strchr("*?[]{}\\", *path) ? "\\%c" : "%c", *path);
    return g_string_free(escaped, FALSE);
}

/* Folders end in a slash. */
static void add_matches(const char *pattern, GPtrArray *paths)
{
    const char *stars = strstr(pattern, ANY_FOLDERS);
    int start = stars ? (int)(stars - pattern) : 0;
    const char *rest = stars ? stars + strlen(ANY_FOLDERS) : pattern;
    g_autofree char *here = g_strdup_printf(stars ? "%.*s*/" : "%.*s%s", start, pattern, rest);
    if (stars) {
        g_autofree char *flat = g_strdup_printf("%.*s%s", start, pattern, rest);
        add_matches(flat, paths);
    }
    glob_t found = {0};
    glob(here, GLOB_MARK | GLOB_BRACE, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        const char *path = found.gl_pathv[i];
        g_autofree char *unmarked = g_strndup(path, strlen(path) - 1);
        if (!stars) {
            g_ptr_array_add(paths, g_strdup(path));
        } else if (!g_file_test(unmarked, G_FILE_TEST_IS_SYMLINK)) {
            g_autofree char *folder = escape_for_glob(path);
            g_autofree char *deeper = g_strconcat(folder, stars, NULL);
            add_matches(deeper, paths);
        }
    }
    globfree(&found);
}

/* The models found so far for one pipeline. */
typedef struct {
    const Config *config;
    const PipelineConfig *pipeline;
    GStrv formats;
    GHashTable *seen;
    GPtrArray *models;
    GHashTable *entries;
    GHashTable *databases; /* that have been read */
} Search;

static bool has_format(const char *path, GStrv formats)
{
    g_autofree char *lower = g_ascii_strdown(path, -1);
    for (char **format = formats; format && *format; format++)
        if (g_str_has_suffix(lower, *format))
            return true;
    return !formats;
}

static void add_model(Search *search, const char *model)
{
    if (g_hash_table_add(search->seen, g_canonicalize_filename(model, search->config->directory)))
        g_ptr_array_add(search->models, g_strdup(model));
}

void model_entry_free(ModelEntry *entry)
{
    g_strfreev(entry->pipeline.args);
    g_free(entry->folder);
    g_free(entry);
}

/* A preset's passes, such as -O2, are for models without flags of their own. */
static ModelEntry *entry_new(const PipelineConfig *config, const Compilation *compilation)
{
    static char *none[] = {NULL};
    ModelEntry entry = {config->pipeline, g_strdup(compilation->folder)};
    g_autoptr(GStrvBuilder) args = g_strv_builder_new();
    g_strv_builder_addv(args, (const char **)compilation->flags);
    g_strv_builder_addv(args, (const char **)(entry.pipeline.args ? entry.pipeline.args : none));
    entry.pipeline.args = g_strv_builder_end(args);
    if (!config->has_own_passes && !pipeline_attributes_by(&entry.pipeline, "staged"))
        entry.pipeline.passes = none;
    return g_memdup2(&entry, sizeof entry);
}

/* From the config's folder, unless the two have no folder in common. */
static char *name_of_source(const char *directory, const char *file)
{
    g_autofree char *shared = g_strdup(directory);
    files_widen(shared, file);
    return *shared ? files_route(directory, shared, file) : g_strdup(file);
}

static bool add_database(Search *search, const char *path, GError **error)
{
    if (!g_hash_table_add(search->databases, g_canonicalize_filename(path, NULL)))
        return true;
    g_autoptr(GPtrArray) compilations = compilations_read(path, error);
    if (!compilations)
        return false;
    FOR_EACH (const Compilation, compilation, compilations) {
        if (!has_format(compilation->file, search->formats))
            continue;
        if (!g_strv_contains((const char *const *)search->pipeline->pipeline.command, "{args}"))
            return fail(error, ERROR_INPUT,
                        "the command needs the word {args}, where the flags of %s go", path);
        if (!compilation_is_at_hand(compilation, error))
            return false;
        g_autofree char *source = name_of_source(search->config->directory, compilation->file);
        char *name = g_strdup(source);
        for (guint count = search->models->len, variant = 2;
             add_model(search, name), search->models->len == count; variant++) {
            g_free(name);
            name = g_strdup_printf("%s" VARIANT_MARK "%u", source, variant);
        }
        g_hash_table_insert(search->entries, name, entry_new(search->pipeline, compilation));
    }
    return true;
}

/* Whether `path` lies in one of `folders`. */
static bool is_part_of(GHashTable *folders, const char *path)
{
    g_autofree char *folder = g_canonicalize_filename(path, NULL);
    for (char *slash; (slash = strrchr(folder, '/'));) {
        *slash = '\0';
        if (g_hash_table_contains(folders, folder))
            return true;
    }
    return false;
}

/* Takes the databases out of `paths`, and with `is_folder` all that lies beside or below one. */
static bool add_databases(Search *search, GPtrArray *paths, bool is_folder, GError **error)
{
    g_autoptr(GPtrArray) taken = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) projects = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    MOVE_IF(char, path, paths, taken, compilations_are_in(path));
    FOR_EACH (const char, path, taken) {
        g_hash_table_add(projects, g_canonicalize_filename("..", path));
        if (!add_database(search, path, error))
            return false;
    }
    if (is_folder && taken->len > 0)
        MOVE_IF(char, path, paths, taken, is_part_of(projects, path));
    return true;
}

/* A folder stands for every file under it, unless it is a model. Of a folder or the corpus, the
 * pipeline takes its own formats. False without an error when the pattern matches no file of any
 * format. */
static bool add_models(Search *search, const char *pattern, bool is_shared, GError **error)
{
    g_autofree char *start = g_path_is_absolute(pattern)
                                 ? g_strdup("")
                                 : g_strconcat(search->config->directory, "/", NULL);
    g_autofree char *literal = g_strconcat(start, pattern, NULL);
    bool is_model = g_file_test(literal, G_FILE_TEST_IS_REGULAR) || stored_is_model_folder(literal);
    bool is_folder = !is_model && g_file_test(literal, G_FILE_TEST_IS_DIR);
    g_autofree char *escaped = escape_for_glob(is_folder ? literal : start);
    g_autofree char *sized = family_pattern(pattern);
    g_autofree char *full = is_folder ? g_build_filename(escaped, ANY_FOLDERS "*", NULL)
                                      : g_strconcat(escaped, sized, NULL);
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    if (is_model)
        g_ptr_array_add(paths, g_steal_pointer(&literal));
    else
        add_matches(full, paths);

    guint matches = paths->len;
    if (!add_databases(search, paths, is_folder, error))
        return false;
    bool matched = paths->len < matches;
    FOR_EACH (char, path, paths) {
        bool is_file = g_file_test(path, G_FILE_TEST_IS_REGULAR);
        if (is_file ? g_str_has_suffix(path, ".rule") || g_str_has_suffix(path, ".error")
                    : !stored_is_model_folder(path))
            continue;
        if (g_str_has_suffix(path, "/"))
            path[strlen(path) - 1] = '\0';
        /* A broken folder is taken, so that its fault is reported. */
        g_autofree char *file = stored_find_model(path, NULL);
        bool is_taken = !(is_folder || is_shared) || !file || has_format(file, search->formats);
        matched |= is_taken || is_shared;
        g_autofree char *model = family_of(pattern, path + strlen(start));
        if (is_taken && model && !is_part_of(search->seen, path))
            add_model(search, model);
    }
    return matched;
}

/* How many patterns the braces from `*at` to the end of this alternative stand for. */
static double count_alternatives(const char **at, int level)
{
    double product = 1;
    while (**at && (level == 0 || !strchr(",}", **at))) {
        char letter = *(*at)++;
        *at += letter == '\\' && **at;
        if (letter != '{')
            continue;
        if (level == MOST_BRACE_LEVELS)
            return INFINITY;
        double sum = 0;
        for (char end = ','; end == ','; *at += end != '\0') {
            sum += count_alternatives(at, level + 1);
            end = **at;
        }
        product *= sum;
    }
    return product;
}

/* Each of these multiplies the work of a search. */
static const char *find_excess(const char *pattern)
{
    const char *rest = pattern;
    if (strlen(pattern) > PATH_MAX * 16UL || count_alternatives(&rest, 0) > MOST_ALTERNATIVES)
        return "is too large: it may have 64 KiB, 8 levels of braces and 4,096 alternatives";
    if (g_regex_match_simple("^(?>.*?\\*\\*/){5}", pattern, 0, 0))
        return "has more than four **/";
    if (g_regex_match_simple("^[^*?]*[*?].*/\\.\\./", pattern, 0, 0))
        return "has .. after a wildcard";
    return NULL;
}

static bool add_pattern(Search *search, const char *pattern, bool is_shared, const char *place,
                        GError **error)
{
    const char *excess = find_excess(pattern);
    if (excess)
        return fail(error, ERROR_INPUT, "%s: the pattern \"%.200s\" %s", place, pattern, excess);
    g_autoptr(GError) problem = NULL;
    if (*pattern && add_models(search, pattern, is_shared, &problem))
        return true;
    if (problem)
        return fail(error, ERROR_INPUT, "%s: %s", place, problem->message);
    return fail(error, ERROR_INPUT, "%s: the pattern \"%s\" matches no model file under %s", place,
                pattern, search->config->directory);
}

static bool is_in(GStrv sets, const CorpusEntry *entry)
{
    return !sets || g_strv_contains((const char *const *)sets, entry->set);
}

static bool add_corpus(Search *search, GStrv sets, GStrv scheduled, GError **error)
{
    FOR_EACH (const CorpusEntry, entry, search->config->corpus) {
        if (!is_in(sets, entry) || !is_in(scheduled, entry))
            continue;
        if (!entry->sha256) {
            if (!add_pattern(search, entry->pattern, true, entry->place, error))
                return false;
        } else if (has_format(entry->pattern, search->formats)) {
            add_model(search, entry->pattern);
        }
    }
    return true;
}

GPtrArray *models_find_entries(const Config *config, const PipelineConfig *pipeline,
                               const Schedule *schedule, GHashTable **entries, GError **error)
{
    GStrv scheduled = schedule ? schedule->sets : NULL;
    g_autoptr(GPtrArray) models = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) databases = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    *entries =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)model_entry_free);
    Search search = {config, pipeline, pipeline->formats, seen, models, *entries, databases};
    for (char **pattern = pipeline->patterns; pattern && *pattern; pattern++)
        if (!add_pattern(&search, *pattern, false, pipeline->models_place, error))
            return NULL;
    if (pipeline_config_takes_corpus(pipeline) &&
        !add_corpus(&search, pipeline->sets, scheduled, error))
        return NULL;
    if (models->len == 0 && !scheduled) {
        g_autofree char *formats = g_strjoinv(" or ", pipeline->formats);
        g_set_error(error, PASSWATCH_ERROR, ERROR_INPUT,
                    "%s: the corpus has no %s model for \"%s\"", pipeline->models_place, formats,
                    pipeline->pipeline.name);
        return NULL;
    }
    FOR_EACH (const char, model, models) {
        if (!g_utf8_validate(model, -1, NULL)) {
            g_set_error(error, PASSWATCH_ERROR, ERROR_INPUT, "%s: the name of %s is not UTF-8",
                        pipeline->models_place, model);
            return NULL;
        }
    }
    return g_steal_pointer(&models);
}

GPtrArray *models_find(const Config *config, const PipelineConfig *pipeline,
                       const Schedule *schedule, GError **error)
{
    g_autoptr(GHashTable) entries = NULL;
    return models_find_entries(config, pipeline, schedule, &entries, error);
}

ModelEntry *entries_take(GHashTable *entries, const char *model)
{
    g_autofree gpointer name = NULL;
    gpointer entry = NULL;
    g_hash_table_steal_extended(entries, model, &name, &entry);
    return entry;
}

ModelEntry *models_entry(const Config *config, const PipelineConfig *pipeline, const char *model)
{
    g_autoptr(GHashTable) entries = NULL;
    g_autoptr(GPtrArray) models = models_find_entries(config, pipeline, NULL, &entries, NULL);
    return models ? entries_take(entries, model) : NULL;
}

char *models_file(const Config *config, const char *model, GError **error)
{
    g_autofree char *path = g_canonicalize_filename(model, config->directory);
    return stored_find_model(path, error);
}

gint64 models_size(const Config *config, const char *model)
{
    g_autofree char *file = models_file(config, model, NULL);
    struct stat status;
    return file && stat(file, &status) == 0 ? status.st_size : 0;
}

bool models_check(const Config *config, GError **error)
{
    FOR_EACH (const PipelineConfig, pipeline, config->pipelines) {
        g_autoptr(GPtrArray) models = models_find(config, pipeline, NULL, error);
        if (!models)
            return false;
    }
    return true;
}
