/* A table has two words before its methods, and the second points to the class's type information,
 * whose second word points to its mangled name. An exported table is _ZTV + that name. */
#include "probes/hooks/tables.h"

#include "probes/hooks/patterns.h"
#include "probes/symbols/names.h"

#define TABLE_PREFIX "_ZTV"
#define WORD sizeof(guint64)

enum {
    LONGEST_NAME = 4096
};

static bool fits(const char *pattern, const char *mangled, gsize most)
{
    gsize length = strnlen(mangled, most);
    const char *word = pattern_last_word(pattern);
    if (!memmem(mangled, length, word, strlen(word)))
        return false;
    g_autofree char *whole = g_strndup(mangled, length);
    g_autofree char *name = name_of_class(g_strdelimit(whole, "@", '\0'));
    return pattern_matches(pattern, name);
}

static void add_exported(GHashTable *tables, Symbols *symbols, const char *pattern)
{
    g_autoptr(GArray) exported = symbols_objects(symbols, TABLE_PREFIX);
    for (guint i = 0; i < exported->len; i++) {
        const Symbol *table = &g_array_index(exported, Symbol, i);
        if (fits(pattern, table->name + strlen(TABLE_PREFIX), LONGEST_NAME))
            g_hash_table_add(tables, GSIZE_TO_POINTER(table->address));
    }
}

static void add_by_type(GHashTable *tables, Symbols *symbols, const GArray *pointers,
                        const char *pattern)
{
    g_autoptr(GHashTable) types = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < pointers->len; i++) {
        const Pointer *pointer = &g_array_index(pointers, Pointer, i);
        gsize size = 0;
        const char *text = (const char *)symbols_bytes_at(symbols, pointer->target, &size);
        if (text && (*text == 'N' || g_ascii_isdigit(*text)) &&
            fits(pattern, text, MIN(size, LONGEST_NAME)))
            g_hash_table_add(types, GSIZE_TO_POINTER(pointer->address - WORD));
    }
    for (guint i = 0; i < pointers->len; i++) {
        const Pointer *pointer = &g_array_index(pointers, Pointer, i);
        if (g_hash_table_contains(types, GSIZE_TO_POINTER(pointer->target)))
            g_hash_table_add(tables, GSIZE_TO_POINTER(pointer->address - WORD));
    }
}

GArray *tables_methods(Symbols *symbols, const char *pattern, int slot)
{
    GArray *methods = g_array_new(FALSE, FALSE, WORD);
    const char *word = pattern_last_word(pattern);
    if (!symbols_section_has(symbols_elf(symbols), ".dynstr", word) &&
        !symbols_section_has(symbols_elf(symbols), ".rodata", word))
        return methods;
    g_autoptr(GArray) pointers = symbols_pointers(symbols);
    g_autoptr(GHashTable) tables = g_hash_table_new(NULL, NULL);
    add_exported(tables, symbols, pattern);
    add_by_type(tables, symbols, pointers, pattern);
    for (guint i = 0; i < pointers->len; i++) {
        const Pointer *pointer = &g_array_index(pointers, Pointer, i);
        if (g_hash_table_contains(tables, GSIZE_TO_POINTER(pointer->address - (2 + slot) * WORD)))
            g_array_append_val(methods, pointer->target);
    }
    return methods;
}
