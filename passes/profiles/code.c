#include "passes/profiles/code.h"

#include "probes/python/profile_format.h"
#include "schema/base/files.h"

#include <gelf.h>

#define STANDARD_PYTHON "^<|/lib/python3\\.\\d+/(?!site-packages/|dist-packages/)"

#define ALLOCATOR                                                                                  \
    "(^|::|_|^[a-z]{1,2}|(?<=[a-z])(?=[A-Z]))(?<!reg_|Reg)(?i:(m|c|z|re)?alloc(ate)?|new|grow)"    \
    "(?i:_?(0|n|array|aligned|buffer|bytes|memory|pod|slow|zeroed))?(<.*>)?$"

struct Module {
    char *name;       /* without its folder */
    Symbols *symbols; /* NULL for generated code, and a file that is gone */
    Sources *sources;
    bool is_built;
    bool is_interpreter;
    GHashTable *routines; /* by address */
};

struct Code {
    Profile *profile;
    Surroundings surroundings;
    GHashTable *modules;   /* by path */
    GHashTable *functions; /* name -> index + 1 */
    GHashTable *files;     /* likewise */
    GArray *found;         /* SourcePlace */
    GBytes *python_file;
    const PythonProfile *python; /* in it, or NULL */
    GHashTable *python_owners;   /* name -> the compiler's module that has it; "" for several */
};

static void routine_free(gpointer data)
{
    Routine *routine = data;
    g_free(routine->name);
    g_clear_pointer(&routine->paths, g_hash_table_unref);
    g_free(routine);
}

static void module_free(gpointer data)
{
    Module *module = data;
    g_free(module->name);
    g_hash_table_unref(module->routines);
    g_clear_pointer(&module->sources, sources_free);
    g_clear_pointer(&module->symbols, symbols_free);
    g_free(module);
}

static bool is_built_python(const Code *code, const char *file)
{
    return code->surroundings.build ? !!files_within(file, code->surroundings.build)
                                    : !g_regex_match_simple(STANDARD_PYTHON, file, 0, 0);
}

static GHashTable *find_python_owners(const Code *code)
{
    GHashTable *owners = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    for (guint i = 1; code->python && i <= MIN(code->python->count, PYTHON_STUBS - 1); i++) {
        const PythonFunction *function = &code->python->functions[i];
        g_autofree char *file = g_strndup(function->file, sizeof function->file);
        if (*function->name == '<' || !is_built_python(code, file))
            continue;
        char *name = g_strndup(function->name, sizeof function->name);
        g_autofree char *module = g_strndup(function->module, sizeof function->module);
        const char *owner = g_hash_table_lookup(owners, name);
        g_hash_table_insert(owners, name,
                            g_strdup(!owner || g_str_equal(owner, module) ? module : ""));
    }
    return owners;
}

Code *code_new(Profile *profile, const Surroundings *surroundings)
{
    Code code = {.profile = profile,
                 .surroundings = *surroundings,
                 .modules = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, module_free),
                 .functions = g_hash_table_new(g_str_hash, g_str_equal),
                 .files = g_hash_table_new(g_str_hash, g_str_equal),
                 .found = g_array_new(FALSE, FALSE, sizeof(SourcePlace))};
    code.python_file = files_map(surroundings->python_names, NULL);
    if (code.python_file && g_bytes_get_size(code.python_file) == sizeof *code.python)
        code.python = g_bytes_get_data(code.python_file, NULL);
    code.python_owners = find_python_owners(&code);
    return g_memdup2(&code, sizeof code);
}

void code_free(Code *code)
{
    g_hash_table_unref(code->modules);
    g_hash_table_unref(code->functions);
    g_hash_table_unref(code->files);
    g_hash_table_unref(code->python_owners);
    g_array_unref(code->found);
    g_clear_pointer(&code->python_file, g_bytes_unref);
    g_free(code);
}

static bool is_built(const Code *code, const char *path)
{
    if (code->surroundings.build)
        return files_within(path, code->surroundings.build) ||
               files_within(path, code->surroundings.scratch);
    return !g_regex_match_simple(
        "/(ld-linux.*|lib(c|m|gcc_s|stdc\\+\\+|c\\+\\+(abi)?))\\.so[.\\d]*$", path, 0, 0);
}

/* The headers of the system and the toolchain are library code, wherever they were compiled in. */
static bool is_library_source(const Code *code, const char *file)
{
    return !files_within(file, code->surroundings.build) &&
           (g_str_has_prefix(file, "/usr/") || g_str_has_prefix(file, "/rustc/") ||
            (*file == '/' && strstr(file, "/include/")));
}

static guint file_index(Code *code, const char *path)
{
    if (!path)
        return NO_FILE;
    const char *inside = files_within(path, code->surroundings.build);
    const char *file = inside ? inside : path;
    while (g_str_has_prefix(file, "./"))
        file += strlen("./");
    guint known = GPOINTER_TO_UINT(g_hash_table_lookup(code->files, file));
    if (known)
        return known - 1;
    GPtrArray *files = code->profile->files;
    g_ptr_array_add(files, g_strdup(file));
    g_hash_table_insert(code->files, files->pdata[files->len - 1], GUINT_TO_POINTER(files->len));
    return files->len - 1;
}

/* Functions of one name are one, and the revision's if any of them is. */
static guint function_index(Code *code, const char *name, bool is_library)
{
    GPtrArray *functions = code->profile->functions;
    guint known = GPOINTER_TO_UINT(g_hash_table_lookup(code->functions, name));
    if (known) {
        ((ProfileFunction *)functions->pdata[known - 1])->is_library &= is_library;
        return known - 1;
    }
    ProfileFunction *function = profile_add_function(code->profile, name, is_library);
    g_hash_table_insert(code->functions, function->name, GUINT_TO_POINTER(functions->len));
    return functions->len - 1;
}

static Module *module_at(Code *code, const char *path)
{
    Module *module = g_hash_table_lookup(code->modules, path);
    if (module)
        return module;
    module = g_new(Module, 1);
    *module = (Module){.name = *path ? g_path_get_basename(path) : g_strdup("(generated code)"),
                       .symbols = *path ? symbols_open(path, NULL) : NULL,
                       .is_built = !*path || is_built(code, path),
                       .routines = g_hash_table_new_full(NULL, NULL, NULL, routine_free)};
    module->sources = module->symbols ? sources_new(module->symbols) : NULL;
    g_hash_table_insert(code->modules, g_strdup(path), module);
    return module;
}

static bool is_linker_stub(const Module *module, guint64 address)
{
    Elf *elf = symbols_elf(module->symbols);
    size_t names = 0;
    elf_getshdrstrndx(elf, &names);
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        const char *name =
            gelf_getshdr(section, &header) ? elf_strptr(elf, names, header.sh_name) : NULL;
        if (name && g_str_has_prefix(name, ".plt") && address - header.sh_addr < header.sh_size)
            return true;
    }
    return false;
}

/* A comprehension or a lambda is a part of the function that it is written in. Functions are told
 * apart by name, so one that has a namesake in another of the compiler's modules is named with its
 * module. */
static void name_python(Code *code, Routine *routine, gsize stub)
{
    if (!code->python || stub >= PYTHON_STUBS)
        return;
    const PythonFunction *function = &code->python->functions[stub];
    g_autofree char *file = g_strndup(function->file, sizeof function->file);
    routine->kind = ROUTINE_PYTHON;
    g_autofree char *module = g_strndup(function->module, sizeof function->module);
    g_autofree char *name = g_strndup(function->name, sizeof function->name);
    char *inner = strstr(name, ".<locals>.<");
    if (inner)
        *inner = '\0';
    const char *owner = g_hash_table_lookup(code->python_owners, name);
    routine->name =
        !owner || g_str_equal(owner, module) ? g_strdup(name) : g_strjoin(".", module, name, NULL);
    routine->is_part = inner;
    routine->is_built = is_built_python(code, file);
    routine->file = file_index(code, file);
    routine->line = function->line;
}

static void add_to_line(GArray *lines, guint file, int line, double instructions)
{
    guint i = 0;
    while (i < lines->len && (g_array_index(lines, ProfileLine, i).file != file ||
                              g_array_index(lines, ProfileLine, i).line != line))
        i++;
    if (i == lines->len)
        g_array_append_vals(lines, &(ProfileLine){file, .line = line}, 1);
    g_array_index(lines, ProfileLine, i).own += instructions;
}

void code_find_python_lines(Code *code)
{
    GPtrArray *functions = code->profile->functions;
    g_autofree double *sampled = g_new0(double, functions->len + 1);
    for (guint i = 0; code->python && code->python->count > 0 && i < PYTHON_SAMPLES; i++) {
        const PythonSample *sample = &code->python->samples[i];
        Routine routine = {0};
        if (sample->line > 0 && sample->instructions > 0)
            name_python(code, &routine, (sample->place >> 32) - 1);
        g_autofree char *name = routine.name;
        guint known = name ? GPOINTER_TO_UINT(g_hash_table_lookup(code->functions, name)) : 0;
        if (!known)
            continue;
        GArray *lines = ((ProfileFunction *)functions->pdata[known - 1])->lines;
        if (sampled[known - 1] == 0)
            g_array_set_size(lines, 0);
        add_to_line(lines, routine.file, sample->line, (double)sample->instructions);
        sampled[known - 1] += (double)sample->instructions;
    }
    for (guint i = 0; i < functions->len; i++) {
        const ProfileFunction *function = functions->pdata[i];
        for (guint j = 0; sampled[i] > 0 && j < function->lines->len; j++)
            g_array_index(function->lines, ProfileLine, j).own *= function->cost / sampled[i];
    }
}

static void name_native(Routine *routine, const Symbol *symbol, guint64 address)
{
    const Module *module = routine->module;
    if (symbol && symbol->name) {
        routine->kind = ROUTINE_NAMED;
        routine->name = source_function_of(symbol->name, &routine->is_part);
    } else if (!module->symbols || !is_linker_stub(module, address)) {
        routine->kind = ROUTINE_NAMELESS;
        routine->name =
            symbol ? g_strdup_printf("%s+0x%" G_GINT64_MODIFIER "x", module->name, symbol->address)
                   : g_strdup(module->name);
    }
    routine->is_built = module->is_built;
}

Routine *code_routine_at(Code *code, const char *path, guint64 offset, bool is_own)
{
    Module *module = module_at(code, path);
    guint64 address = 0;
    bool is_known = module->symbols && symbols_address_of(module->symbols, offset, &address);
    const Symbol *symbol = is_known ? symbols_function_at(module->symbols, address) : NULL;
    bool is_python = is_own && symbol && g_strcmp0(symbol->name, PYTHON_STUBS_SYMBOL) == 0;
    gsize stub = is_python ? (address - symbol->address) / PYTHON_STUB_BYTES : 0;
    /* A module's code that is in no function is one routine, and our own there is another. */
    gpointer start = GSIZE_TO_POINTER(symbol ? symbol->address + stub * PYTHON_STUB_BYTES : is_own);
    Routine *routine = g_hash_table_lookup(module->routines, start);
    if (routine)
        return routine;
    routine = g_new(Routine, 1);
    *routine = (Routine){module, ROUTINE_UNSEEN, .file = NO_FILE};
    g_hash_table_insert(module->routines, start, routine);
    if (is_python)
        name_python(code, routine, stub);
    else if (!is_own)
        name_native(routine, symbol, address);
    return routine;
}

void code_hide_interpreter(const Routine *routine)
{
    routine->module->is_interpreter = true;
}

RoutineKind code_kind_of(const Routine *routine)
{
    return routine->module->is_interpreter ? ROUTINE_UNSEEN : routine->kind;
}

bool code_names_allocator(const char *name)
{
    static GRegex *pattern;
    if (!pattern)
        pattern = g_regex_new(ALLOCATOR, G_REGEX_RAW, 0, NULL);
    return (strcasestr(name, "alloc") || strcasestr(name, "new") || strcasestr(name, "grow")) &&
           g_regex_match(pattern, name, 0, NULL);
}

static bool has_library_name(const char *name)
{
    return g_str_has_prefix(name, "std::") || g_str_has_prefix(name, "__gnu_cxx::");
}

void code_find_places(Code *code, Routine *routine, guint64 offset, bool wants_lines,
                      GArray *places)
{
    const Module *module = routine->module;
    guint64 address;
    g_array_set_size(places, 0);
    if (!wants_lines || !routine->is_built || routine->kind == ROUTINE_PYTHON || !module->symbols ||
        !symbols_address_of(module->symbols, offset, &address)) {
        bool is_library = !routine->is_built || has_library_name(routine->name);
        Place place = {function_index(code, routine->name, is_library), routine->file,
                       .line = routine->line};
        g_array_append_val(places, place);
        return;
    }
    sources_find(module->sources, address, code->found);
    for (guint i = 0; i < code->found->len; i++) {
        const SourcePlace *found = &g_array_index(code->found, SourcePlace, i);
        const char *name = i > 0 ? found->function : routine->name;
        bool is_library =
            has_library_name(name) || (found->file && is_library_source(code, found->file));
        if (i > 0 && (is_library || code_names_allocator(name)))
            continue;
        Place place = {function_index(code, name, is_library), file_index(code, found->file),
                       found->line, found->is_entry};
        Place *outer = i > 0 ? &g_array_index(places, Place, places->len - 1) : NULL;
        if (outer && outer->function == place.function)
            *outer = (Place){place.function, place.file, place.line, outer->is_entry};
        else
            g_array_append_val(places, place);
    }
}
