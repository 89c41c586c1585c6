#include "passes/survey/spelling.h"

#include "passes/profiles/recording.h"
#include "probes/hooks/native.h"
#include "probes/hooks/patterns.h"
#include "probes/hooks/search.h"
#include "probes/python/profile_format.h"
#include "schema/base/each.h"
#include "schema/base/files.h"

struct Spelling {
    Classes *classes;
    GBytes *python; /* a PythonProfile, or NULL */
};

static void read_classes(Classes *classes, const Recording *recording, GHashTable *seen)
{
    for (guint i = 0; i < recording->header.blocks; i++) {
        const char *path = recording_module(recording, &recording->blocks[i]);
        if (!*path || !g_hash_table_add(seen, (gpointer)path))
            continue;
        g_autofree char *name = g_path_get_basename(path);
        g_autoptr(Symbols) symbols = native_is_runtime(name) ? NULL : symbols_open(path, NULL);
        if (symbols)
            classes_read(classes, symbols);
    }
}

Spelling *spelling_new(const GPtrArray *recordings, const char *python_names)
{
    Spelling *spelling = g_new(Spelling, 1);
    *spelling = (Spelling){classes_new(), files_map(python_names, NULL)};
    if (spelling->python && g_bytes_get_size(spelling->python) != sizeof(PythonProfile))
        g_clear_pointer(&spelling->python, g_bytes_unref);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    FOR_EACH (const Recording, recording, recordings)
        read_classes(spelling->classes, recording, seen);
    return spelling;
}

void spelling_free(Spelling *spelling)
{
    classes_free(spelling->classes);
    g_clear_pointer(&spelling->python, g_bytes_unref);
    g_free(spelling);
}

static char *full_name(const PythonFunction *python)
{
    return g_strdup_printf("%.*s.%.*s", (int)sizeof python->module, python->module,
                           (int)sizeof python->name, python->name);
}

static const PythonFunction *in_python(const Spelling *spelling, const Callee *function)
{
    const PythonProfile *python =
        spelling->python ? g_bytes_get_data(spelling->python, NULL) : NULL;
    for (guint i = 1; python && function->file && i <= MIN(python->count, PYTHON_STUBS - 1); i++) {
        const PythonFunction *known = &python->functions[i];
        g_autofree char *file = g_strndup(known->file, sizeof known->file);
        g_autofree char *name = g_str_has_suffix(file, function->file) ? full_name(known) : NULL;
        if (name && (g_str_equal(name, function->name) ||
                     strncmp(known->name, function->name, sizeof known->name) == 0))
            return known;
    }
    return NULL;
}

char *spelling_of(const Spelling *spelling, const Callee *function)
{
    const PythonFunction *python = in_python(spelling, function);
    g_autofree char *full = python ? full_name(python) : g_strdup(function->name);
    GString *name = g_string_new(full);
    g_string_replace(name, "<locals>.", "", 0);
    return g_string_free(name, FALSE);
}

static void add_family(GStrvBuilder *families, const char *key, const char *owner,
                       const char *method)
{
    g_autofree char *entry = g_strdup_printf("%s: \"%s%s\"", key, owner, method);
    g_strv_builder_add(families, entry);
}

GStrv spelling_families(const Spelling *spelling, const Callee *function)
{
    g_autoptr(GStrvBuilder) families = g_strv_builder_new();
    const PythonFunction *python = in_python(spelling, function);
    g_autofree char *class = name_scope(function->name);
    const char *method = python ? strrchr(function->name, '.') : function->name + strlen(class);
    if (python && method && *python->base) {
        g_autofree char *base = g_strndup(python->base, sizeof python->base);
        if (!g_str_has_prefix(base, "builtins."))
            add_family(families, "overrides", base, method);
    } else if (*class == '<' && strstr(class, " as ")) {
        add_family(families, "function", "<*", g_strrstr(function->name, " as "));
    } else if (!python && *class && !strchr(method, '~')) {
        g_autoptr(GPtrArray) bases = classes_ancestors(spelling->classes, class);
        FOR_EACH (const char, base, bases)
            add_family(families, "overrides", base, method);
    }
    return g_strv_builder_end(families);
}
