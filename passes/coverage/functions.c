#include "passes/coverage/functions.h"

#include "passes/coverage/selection.h"
#include "probes/symbols/names.h"
#include "schema/base/each.h"
#include "schema/base/error.h"
#include "schema/base/files.h"

/* An installed library with a smaller share of the instructions only serves the compiler. */
#define LEAST_SHARE 0.01
#define INSTALLED "^/(usr|lib)|/(site|dist)-packages/"

enum {
    FILES_ON_A_PAGE = 100,
    FUNCTIONS_ON_A_PAGE = 100,
};

typedef struct {
    const char *build;
    const char *real_build;
    const char *under;
} Scope;

static const char *shown_path(const Scope *scope, const char *path)
{
    const char *rest = files_within(path, scope->build);
    rest = rest ? rest : files_within(path, scope->real_build);
    return rest ? rest : path;
}

/* Nobody knows where the tree of an installed compiler started, so any folder may be its top. */
static bool is_under(const Scope *scope, const char *path)
{
    const char *shown = shown_path(scope, path);
    for (const char *slash = *shown == '/' ? shown : NULL; slash; slash = strchr(slash + 1, '/'))
        if (files_within(slash + 1, scope->under))
            return true;
    return files_within(shown, scope->under) || files_within(path, scope->under);
}

/* The build's binaries; where it ran none, those that did the work. */
static GHashTable *find_own_binaries(const Catalogue *catalogue, const Scope *scope)
{
    g_autoptr(GList) binaries = g_hash_table_get_values(catalogue->binaries);
    double instructions = 0;
    bool has_built = false;
    for (const GList *each = binaries; each; each = each->next) {
        const Binary *binary = each->data;
        instructions += binary->instructions;
        has_built |= binary->starts->len > 0 && files_within(binary->path, scope->real_build);
    }
    GHashTable *own = g_hash_table_new(NULL, NULL);
    for (const GList *each = binaries; each; each = each->next) {
        const Binary *binary = each->data;
        if (has_built ? files_within(binary->path, scope->real_build) != NULL
                      : binary->instructions >= LEAST_SHARE * instructions ||
                            !g_regex_match_simple(INSTALLED, binary->path, G_REGEX_RAW, 0))
            g_hash_table_add(own, each->data);
    }
    return own;
}

static int by_place(gconstpointer left, gconstpointer right)
{
    const CompilerFunction *a = *(CompilerFunction *const *)left;
    const CompilerFunction *b = *(CompilerFunction *const *)right;
    if (a->file != b->file)
        return strcmp(a->file, b->file);
    return a->line != b->line ? a->line - b->line : g_strcmp0(a->symbol, b->symbol);
}

static GPtrArray *choose_functions(const Catalogue *catalogue, const Scope *scope)
{
    g_autoptr(GHashTable) own = find_own_binaries(catalogue, scope);
    GPtrArray *chosen = g_ptr_array_new();
    FOR_EACH (CompilerFunction, function, catalogue->functions)
        if (scope->under ? is_under(scope, function->file)
                         : g_hash_table_contains(own, function->binary))
            g_ptr_array_add(chosen, function);
    g_ptr_array_sort(chosen, by_place);
    return chosen;
}

/* Of the functions from `*next` on that share a file. */
static json_t *describe_file(const Scope *scope, const GPtrArray *functions, guint *next)
{
    const char *file = ((CompilerFunction *)functions->pdata[*next])->file;
    json_t *never = json_array();
    int all = 0;
    int run = 0;
    for (const CompilerFunction *function;
         *next < functions->len && (function = functions->pdata[*next])->file == file; ++*next) {
        all++;
        run += !!function->models;
        if (function->models || !function->symbol)
            continue;
        g_autofree char *name = name_of_function(function->symbol);
        json_array_append_new(
            never, json_pack("{so so}", "name", json_text(name), "line",
                             function->line ? json_integer(function->line) : json_null()));
    }
    return json_pack("{so si si si so}", "file", json_text(shown_path(scope, file)), "all", all,
                     "run", run, "unnamed", all - run - (int)json_array_size(never), "never",
                     never);
}

static json_int_t gap_of(const json_t *file)
{
    return json_integer_value(json_object_get(file, "all")) -
           json_integer_value(json_object_get(file, "run"));
}

static int by_gap(gconstpointer left, gconstpointer right)
{
    return (int)(gap_of(*(json_t *const *)right) - gap_of(*(json_t *const *)left));
}

static json_t *describe_files(const Scope *scope, const GPtrArray *functions)
{
    g_autoptr(GPtrArray) files = g_ptr_array_new();
    for (guint next = 0; next < functions->len;)
        g_ptr_array_add(files, describe_file(scope, functions, &next));
    g_ptr_array_sort(files, by_gap);
    json_t *list = json_array();
    FOR_EACH (json_t, file, files)
        json_array_append_new(list, file);
    return list;
}

static json_t *describe(const Catalogue *catalogue, const Scope *scope, const GPtrArray *functions)
{
    g_autoptr(GPtrArray) needs = g_ptr_array_new();
    FOR_EACH (const CompilerFunction, function, functions)
        if (function->models)
            g_ptr_array_add(needs, function->models);
    bool is_proven;
    g_autofree bool *is_needed = selection_smallest(needs, catalogue->models->len, &is_proven);
    json_t *smallest = json_array();
    json_t *needless = json_array();
    for (guint i = 0; i < catalogue->models->len; i++)
        json_array_append_new(is_needed[i] ? smallest : needless,
                              json_text(catalogue->models->pdata[i]));
    return json_pack("{si si so so so sb}", "all", (int)functions->len, "run", (int)needs->len,
                     "files", describe_files(scope, functions), "smallest", smallest, "needless",
                     needless, "is_proven", is_proven);
}

json_t *functions_to_json(const Catalogue *catalogue, const char *build, const char *under,
                          GError **error)
{
    g_autofree char *real_build = build ? realpath(build, NULL) : NULL;
    g_autofree char *tidy = under ? g_canonicalize_filename(under, "/") : NULL;
    bool is_narrowed = tidy && tidy[1];
    Scope scope = {build, real_build, is_narrowed ? tidy + !g_path_is_absolute(under) : NULL};
    g_autoptr(GPtrArray) functions = choose_functions(catalogue, &scope);
    if (functions->len > 0)
        return describe(catalogue, &scope, functions);
    scope.under = NULL;
    g_autoptr(GPtrArray) others = choose_functions(catalogue, &scope);
    const CompilerFunction *example = others->len ? others->pdata[0] : NULL;
    if (example)
        g_set_error(error, PASSWATCH_ERROR, ERROR_INPUT, "no function is under %s; one is in %s%s",
                    under, shown_path(&scope, example->file),
                    example->line ? "" : ", which was built without -g");
    else
        g_set_error(error, PASSWATCH_ERROR, ERROR_INPUT,
                    "the compiler ran no machine code of its own");
    return NULL;
}

static void keep_first(json_t *list, size_t count)
{
    while (json_array_size(list) > count)
        json_array_remove(list, json_array_size(list) - 1);
}

void functions_shorten(json_t *functions)
{
    json_t *files = json_object_get(functions, "files");
    size_t with_gaps = 0;
    while (with_gaps < json_array_size(files) && gap_of(json_array_get(files, with_gaps)) > 0)
        with_gaps++;
    keep_first(files, MIN(with_gaps, FILES_ON_A_PAGE));
    json_object_set_new(functions, "more_files",
                        json_integer((json_int_t)(with_gaps - json_array_size(files))));
    for (size_t i = 0; i < json_array_size(files); i++) {
        json_t *file = json_array_get(files, i);
        json_t *never = json_object_get(file, "never");
        keep_first(never, FUNCTIONS_ON_A_PAGE);
        json_object_set_new(file, "more",
                            json_integer(gap_of(file) - (json_int_t)json_array_size(never)));
    }
}
