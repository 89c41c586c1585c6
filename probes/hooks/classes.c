/* A class's type information is the object _ZTI + its mangled name. After two words it holds the
 * addresses of its bases' type information, among flags. */
#include "probes/hooks/classes.h"

#include "probes/symbols/names.h"

#include <gelf.h>

#define TYPE_PREFIX "_ZTI"

enum {
    WORD = 8,
    LONGEST_DESCENT = 64,
};

struct Classes {
    GHashTable *mangled;
    GHashTable *bases; /* name to a GPtrArray of names */
};

/* One file's type information. */
typedef struct {
    GHashTable *types; /* address to Symbol */
    GHashTable *words; /* the address of each word that may name a base, to the class's Symbol */
} Types;

Classes *classes_new(void)
{
    Classes *classes = g_new(Classes, 1);
    classes->mangled = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    classes->bases =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
    return classes;
}

void classes_free(Classes *classes)
{
    g_hash_table_unref(classes->mangled);
    g_hash_table_unref(classes->bases);
    g_free(classes);
}

static char *add_class(Classes *classes, const char *symbol)
{
    const char *start = symbol + strlen(TYPE_PREFIX);
    char *mangled = g_strndup(start, strcspn(start, ".@"));
    char *name = name_of_class(mangled);
    g_hash_table_insert(classes->mangled, g_strdup(name), mangled);
    return name;
}

static void add_base(Classes *classes, const Symbol *type, const char *base)
{
    if (!base || !g_str_has_prefix(base, TYPE_PREFIX))
        return;
    g_autofree char *name = add_class(classes, type->name);
    if (!g_hash_table_contains(classes->bases, name))
        g_hash_table_insert(classes->bases, g_strdup(name), g_ptr_array_new_with_free_func(g_free));
    g_ptr_array_add(g_hash_table_lookup(classes->bases, name), add_class(classes, base));
}

static const char *type_at(const Types *types, guint64 address)
{
    const Symbol *type = g_hash_table_lookup(types->types, GSIZE_TO_POINTER(address));
    return type ? type->name : NULL;
}

static void read_relocations(Classes *classes, const Types *types, Elf *elf, Elf_Scn *section,
                             const GElf_Shdr *header)
{
    Elf_Scn *table = elf_getscn(elf, header->sh_link);
    GElf_Shdr table_header = {0};
    gelf_getshdr(table, &table_header);
    Elf_Data *data = elf_getdata(section, NULL);
    GElf_Rela relocation;
    for (int i = 0; gelf_getrela(data, i, &relocation); i++) {
        const Symbol *type =
            g_hash_table_lookup(types->words, GSIZE_TO_POINTER(relocation.r_offset));
        GElf_Sym base;
        int index = (int)GELF_R_SYM(relocation.r_info);
        if (type && index == 0)
            add_base(classes, type, type_at(types, relocation.r_addend));
        else if (type && gelf_getsym(elf_getdata(table, NULL), index, &base))
            add_base(classes, type, elf_strptr(elf, table_header.sh_link, base.st_name));
    }
}

/* An address is in the file itself, or in a relocation for the loader. */
static void read_words(Classes *classes, const Types *types, Symbols *symbols, const Symbol *type)
{
    g_free(add_class(classes, type->name));
    gsize size = 0;
    const guint8 *bytes = symbols_bytes_at(symbols, type->address, &size);
    for (gsize at = 2UL * WORD; at + WORD <= MIN(size, type->size); at += WORD) {
        guint64 address;
        memcpy(&address, bytes + at, WORD);
        add_base(classes, type, type_at(types, address));
        g_hash_table_insert(types->words, GSIZE_TO_POINTER(type->address + at), (gpointer)type);
    }
}

void classes_read(Classes *classes, Symbols *symbols)
{
    g_autoptr(GArray) objects = symbols_objects(symbols, TYPE_PREFIX);
    g_autoptr(GHashTable) by_address = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) words = g_hash_table_new(NULL, NULL);
    Types types = {by_address, words};
    for (guint i = 0; i < objects->len; i++) {
        Symbol *type = &g_array_index(objects, Symbol, i);
        g_hash_table_insert(by_address, GSIZE_TO_POINTER(type->address), type);
    }
    for (guint i = 0; i < objects->len; i++)
        read_words(classes, &types, symbols, &g_array_index(objects, Symbol, i));
    Elf *elf = symbols_elf(symbols);
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; objects->len && (section = elf_nextscn(elf, section));)
        if (gelf_getshdr(section, &header) && header.sh_type == SHT_RELA)
            read_relocations(classes, &types, elf, section, &header);
}

static bool derives(const Classes *classes, const char *name, const char *base, int depth)
{
    if (g_str_has_prefix(name, base) && strchr("<", name[strlen(base)]))
        return g_hash_table_contains(classes->mangled, name);
    const GPtrArray *bases = g_hash_table_lookup(classes->bases, name);
    for (guint i = 0; bases && i < bases->len && depth < LONGEST_DESCENT; i++)
        if (!g_str_equal(bases->pdata[i], name) &&
            derives(classes, bases->pdata[i], base, depth + 1))
            return true;
    return false;
}

bool classes_derive(const Classes *classes, const char *name, const char *base)
{
    return derives(classes, name, base, 0);
}

GPtrArray *classes_ancestors(const Classes *classes, const char *name)
{
    GPtrArray *ancestors = g_ptr_array_new();
    if (g_hash_table_contains(classes->mangled, name))
        g_ptr_array_add(ancestors, (gpointer)name);
    for (guint i = 0; i < ancestors->len; i++) {
        const GPtrArray *bases = g_hash_table_lookup(classes->bases, ancestors->pdata[i]);
        for (guint j = 0; bases && j < bases->len; j++)
            if (!g_ptr_array_find_with_equal_func(ancestors, bases->pdata[j], g_str_equal, NULL))
                g_ptr_array_add(ancestors, bases->pdata[j]);
    }
    return ancestors;
}

GHashTable *classes_mangled(const Classes *classes)
{
    return classes->mangled;
}
