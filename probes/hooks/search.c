#include "probes/hooks/search.h"

#include "probes/hooks/patterns.h"
#include "probes/hooks/prologue.h"
#include "probes/hooks/tables.h"
#include "probes/symbols/names.h"

#include <gelf.h>

#define WORD_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_"

enum {
    LOOK_AHEAD = 16, /* symbols, whose names lie all over their table */
};

static void found_clear(gpointer found)
{
    g_free(((Found *)found)->name);
}

static GArray *found_new(void)
{
    GArray *found = g_array_new(FALSE, FALSE, sizeof(Found));
    g_array_set_clear_func(found, found_clear);
    return found;
}

static void add(GArray *found, const Symbol *function, const char *name)
{
    g_array_append_vals(found, &(Found){function->address, function->size, g_strdup(name)}, 1);
}

/* The words that a matching C++ symbol has to hold, the last first. A whole word follows its length
 * there. Template arguments, operators and the standard library's names are not spelt out. */
static GPtrArray *clues_of(const char *pattern)
{
    GPtrArray *clues = g_ptr_array_new_with_free_func(g_free);
    const char *at = g_str_has_prefix(pattern, "std::") ? "" : pattern;
    while (*at && !strchr("<{", *at) && !g_str_has_prefix(at, "operator")) {
        int length = (int)strspn(at, WORD_CHARACTERS);
        bool is_whole = (at == pattern || at[-1] == ':') && (!at[length] || at[length] == ':');
        if (length > 0)
            g_ptr_array_insert(clues, 0,
                               is_whole ? g_strdup_printf("%d%.*s", length, length, at)
                                        : g_strndup(at, length));
        at += MAX(length, 1);
    }
    return clues;
}

/* Demangling is dear, so only likely symbols get that far. A function's cold parts, and the
 * program's entry, are reached with no return address on the stack. */
static char *name_if_likely(const Symbol *function, const GPtrArray *clues)
{
    bool is_mangled = function->name[0] == '_' && function->name[1] == 'Z';
    for (guint i = 0; i < clues->len; i++) {
        const char *clue = clues->pdata[i];
        if (!strstr(function->name, is_mangled ? clue : clue + strspn(clue, G_CSET_DIGITS)))
            return NULL;
        /* Rust's older scheme writes a method's type and trait as one word. */
        is_mangled = is_mangled && !strchr(function->name, '$');
    }
    bool is_called = !strstr(function->name, ".cold") && !strstr(function->name, ".warm") &&
                     !strstr(function->name, ".__part.") && !g_str_equal(function->name, "_start");
    return is_called ? name_of_function(function->name) : NULL;
}

static void add_matches(GArray *found, const GArray *functions, const char *pattern)
{
    g_autoptr(GPtrArray) clues = clues_of(pattern);
    for (guint i = 0; i < functions->len; i++) {
        const Symbol *function = &g_array_index(functions, Symbol, i);
        __builtin_prefetch(function[MIN(LOOK_AHEAD, functions->len - 1 - i)].name);
        g_autofree char *name = name_if_likely(function, clues);
        if (name && pattern_matches(pattern, name))
            add(found, function, name);
    }
}

GArray *search_names(Symbols *symbols, const char *const *patterns)
{
    GArray *found = found_new();
    for (; patterns && *patterns; patterns++)
        add_matches(found, symbols_named(symbols), *patterns);
    return found;
}

GArray *search_overrides(Symbols *symbols, const Classes *classes, const char *method)
{
    GArray *found = found_new();
    g_autofree char *base = name_scope(method);
    const char *ending = method + strlen(base);
    g_autoptr(GPtrArray) clues = clues_of(ending);
    const GArray *functions = symbols_named(symbols);
    for (guint i = 0; i < functions->len; i++) {
        const Symbol *function = &g_array_index(functions, Symbol, i);
        g_autofree char *name = name_if_likely(function, clues);
        if (!name || !g_str_has_suffix(name, ending))
            continue;
        name[strlen(name) - strlen(ending)] = '\0';
        if (classes_derive(classes, name, base))
            add(found, function, name);
    }
    return found;
}

GArray *search_slots(Symbols *symbols, const char *method, int slot)
{
    g_autofree char *class = name_scope(method);
    g_autoptr(GArray) methods = tables_methods(symbols, class, slot);
    GArray *found = found_new();
    for (guint i = 0; i < methods->len; i++) {
        const Symbol *function = symbols_function_at(symbols, g_array_index(methods, guint64, i));
        if (function && function->address == g_array_index(methods, guint64, i))
            add(found, function, method);
    }
    return found;
}

typedef struct {
    GArray *found;
    Symbols *symbols;
    const char *text;
} Mentions;

static void add_if_mention(guint64 instruction, guint64 address, gpointer data)
{
    const Mentions *mentions = data;
    gsize length = strlen(mentions->text) + 1;
    gsize rest;
    const guint8 *target = symbols_bytes_at(mentions->symbols, address, &rest);
    bool is_text = target && rest >= length && memcmp(target, mentions->text, length) == 0;
    const Symbol *function = is_text ? symbols_function_at(mentions->symbols, instruction) : NULL;
    if (function && symbols_is_callable(mentions->symbols, function->address))
        add(mentions->found, function, mentions->text);
}

static void add_mentions_in(GArray *found, Symbols *symbols, guint64 start, const char *text)
{
    gsize size = 0;
    const guint8 *code = symbols_bytes_at(symbols, start, &size);
    prologue_visit_addresses(code, size, start, add_if_mention, &(Mentions){found, symbols, text});
}

GArray *search_mentions(Symbols *symbols, const char *text)
{
    GArray *found = found_new();
    size_t size = 0;
    const char *bytes = elf_rawfile(symbols_elf(symbols), &size);
    if (!bytes || !memmem(bytes, size, text, strlen(text) + 1))
        return found;
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(symbols_elf(symbols), i, &segment); i++)
        if (segment.p_type == PT_LOAD && segment.p_flags & PF_X)
            add_mentions_in(found, symbols, segment.p_vaddr, text);
    return found;
}
