#include "passes/coverage/catalogue.h"

#include "probes/symbols/definitions.h"

/* Languages' runtimes, shells, and what Python loads for any model. They are no part of a compiler.
 */
#define RUNTIME                                                                                    \
    "/(ld-linux[^/]*|lib(c|m|dl|rt|pthread|stdc\\+\\+|gcc_s|c\\+\\+(abi)?|crypto|ffi)\\.so[^/]*|"  \
    "(lib)?python[0-9.]*(\\.so[^/]*)?|(da|ba)?sh|env)$|"                                           \
    "/(lib-dynload|numpy(\\.libs)?|ml_dtypes|google/_upb)/"
#define SYSTEM_HEADER "^/usr/(local/)?(include|lib/(gcc|clang|llvm))"
#define START_UP "^(_start|_init|_fini|_GLOBAL__sub_[ID]_.*)$"

typedef struct {
    guint64 address;
    CompilerFunction *function;
} Start;

typedef struct {
    Catalogue *catalogue;
    Binary *binary;
    GHashTable *by_origin; /* -> CompilerFunction, or NULL for a system header's */
    GHashTable *described; /* a set: the addresses of the functions that have a definition */
    GRegex *system_header;
} Reading;

static void binary_free(gpointer data)
{
    Binary *binary = data;
    g_free(binary->path);
    g_array_unref(binary->starts);
    g_clear_pointer(&binary->symbols, symbols_free);
    g_free(binary);
}

static void function_free(gpointer data)
{
    g_clear_pointer(&((CompilerFunction *)data)->models, g_array_unref);
    g_free(data);
}

Catalogue *catalogue_new(void)
{
    Catalogue catalogue = {
        g_ptr_array_new_with_free_func(g_free), g_ptr_array_new_with_free_func(function_free),
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, binary_free),
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL), g_string_chunk_new(BUFSIZ)};
    return g_memdup2(&catalogue, sizeof catalogue);
}

void catalogue_free(Catalogue *catalogue)
{
    g_ptr_array_unref(catalogue->models);
    g_ptr_array_unref(catalogue->functions);
    g_hash_table_unref(catalogue->binaries);
    g_hash_table_unref(catalogue->by_key);
    g_string_chunk_free(catalogue->texts);
    g_free(catalogue);
}

/* `name` tells the function from others on its line. */
static CompilerFunction *find_function(const Reading *reading, const char *symbol, const char *name,
                                       const char *file, int line)
{
    Catalogue *catalogue = reading->catalogue;
    g_autofree char *key = g_strdup_printf("%s:%d:%s", file, line, name);
    CompilerFunction *function = g_hash_table_lookup(catalogue->by_key, key);
    if (function)
        return function;
    function = g_new(CompilerFunction, 1);
    *function = (CompilerFunction){reading->binary, symbol,
                                   g_string_chunk_insert_const(catalogue->texts, file), line, NULL};
    g_hash_table_insert(catalogue->by_key, g_steal_pointer(&key), function);
    g_ptr_array_add(catalogue->functions, function);
    return function;
}

static CompilerFunction *find_defined(const Reading *reading, const Definition *definition)
{
    Dwarf_Die unit = definition->unit;
    g_autofree char *path = symbols_source_path(&unit, definition->file);
    /* A build that hides its folder leaves paths that start from the top of the tree. */
    g_autofree char *whole = g_canonicalize_filename(path, "/");
    if (g_regex_match(reading->system_header, whole, 0, NULL))
        return NULL;
    g_autofree char *name = g_strndup(definition->name, strcspn(definition->name, "<"));
    return find_function(reading, definition->symbol, name, whole + !g_path_is_absolute(path),
                         definition->line);
}

static void add_definition(const Definition *definition, gpointer data)
{
    const Reading *reading = data;
    gpointer origin = GSIZE_TO_POINTER(definition->origin);
    Start start = {.address = definition->address};
    if (!g_hash_table_lookup_extended(reading->by_origin, origin, NULL,
                                      (gpointer *)&start.function)) {
        start.function = find_defined(reading, definition);
        g_hash_table_insert(reading->by_origin, origin, start.function);
    }
    if (!definition->is_inlined)
        g_hash_table_add(reading->described, GSIZE_TO_POINTER(definition->address));
    if (start.function)
        g_array_append_val(reading->binary->starts, start);
}

/* Beside debug information, nameless code is the linker's. A suffix such as .part.0 marks a clone.
 */
static void add_symbols(const Reading *reading, Symbols *symbols)
{
    const GArray *all = symbols_functions(symbols);
    g_autoptr(GRegex) start_up = g_regex_new(START_UP, G_REGEX_RAW, 0, NULL);
    bool has_definitions = g_hash_table_size(reading->described) > 0;
    for (guint i = 0; i < all->len; i++) {
        const Symbol *symbol = &g_array_index(all, Symbol, i);
        bool is_plumbing = symbol->name ? strstr(symbol->name, ".cold") ||
                                              g_regex_match(start_up, symbol->name, 0, NULL)
                                        : has_definitions;
        if (is_plumbing || symbol->size == 0 ||
            g_hash_table_contains(reading->described, GSIZE_TO_POINTER(symbol->address)))
            continue;
        g_autofree char *name = symbol->name
                                    ? g_strndup(symbol->name, strcspn(symbol->name, "."))
                                    : g_strdup_printf("%" G_GUINT64_FORMAT, symbol->address);
        Start start = {symbol->address,
                       find_function(reading, symbol->name, name, reading->binary->path, 0)};
        g_array_append_val(reading->binary->starts, start);
    }
}

static int by_address(gconstpointer left, gconstpointer right)
{
    guint64 a = ((const Start *)left)->address;
    guint64 b = ((const Start *)right)->address;
    return (a > b) - (a < b);
}

static Binary *open_binary(Catalogue *catalogue, const char *path)
{
    Binary *binary = g_hash_table_lookup(catalogue->binaries, path);
    if (binary)
        return binary;
    binary = g_new(Binary, 1);
    *binary = (Binary){
        g_strdup(path), 0, g_array_new(FALSE, FALSE, sizeof(Start)),
        g_regex_match_simple(RUNTIME, path, G_REGEX_RAW, 0) ? NULL : symbols_open(path, NULL)};
    g_hash_table_insert(catalogue->binaries, binary->path, binary);
    if (!binary->symbols)
        return binary;
    g_autoptr(GHashTable) by_origin = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) described = g_hash_table_new(NULL, NULL);
    g_autoptr(GRegex) system_header = g_regex_new(SYSTEM_HEADER, G_REGEX_RAW, 0, NULL);
    Reading reading = {catalogue, binary, by_origin, described, system_header};
    definitions_visit(binary->symbols, add_definition, &reading);
    add_symbols(&reading, binary->symbols);
    g_array_sort(binary->starts, by_address);
    return binary;
}

static guint first_from(const GArray *starts, guint64 address)
{
    guint first = 0;
    for (guint beyond = starts->len; first < beyond;) {
        guint middle = first + (beyond - first) / 2;
        if (g_array_index(starts, Start, middle).address < address)
            first = middle + 1;
        else
            beyond = middle;
    }
    return first;
}

static void mark(const GArray *starts, guint64 address, guint64 size, guint model)
{
    for (guint i = first_from(starts, address);
         i < starts->len && g_array_index(starts, Start, i).address - address < size; i++) {
        CompilerFunction *function = g_array_index(starts, Start, i).function;
        if (!function->models)
            function->models = g_array_new(FALSE, FALSE, sizeof(guint));
        GArray *models = function->models;
        if (models->len == 0 || g_array_index(models, guint, models->len - 1) != model)
            g_array_append_val(models, model);
    }
}

void catalogue_add_run(Catalogue *catalogue, const char *model, json_t *executed)
{
    GPtrArray *models = catalogue->models;
    if (models->len == 0 || !g_str_equal(models->pdata[models->len - 1], model))
        g_ptr_array_add(models, g_strdup(model));
    const char *path;
    json_t *run;
    json_object_foreach (executed, path, run) {
        Binary *binary = open_binary(catalogue, path);
        const json_t *ranges = json_object_get(run, "ranges");
        if (binary->symbols)
            binary->instructions += json_number_value(json_object_get(run, "instructions"));
        guint64 address;
        for (size_t i = 0; binary->symbols && i < json_array_size(ranges); i += 2)
            if (symbols_address_of(binary->symbols,
                                   (guint64)json_integer_value(json_array_get(ranges, i)),
                                   &address))
                mark(binary->starts, address,
                     (guint64)json_integer_value(json_array_get(ranges, i + 1)), models->len - 1);
    }
}
