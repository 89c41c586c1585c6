#include "probes/symbols/definitions.h"

#include <dwarf.h>

enum {
    DEEPEST_SCOPE = 1000,
    LONGEST_CHAIN = 16, /* of references from a copy to its function */
};

typedef struct {
    Symbols *symbols;
    Dwarf_Addr bias;
    void (*visit)(const Definition *definition, gpointer data);
    gpointer data;
} Walk;

static const char *text_of(Dwarf_Die *entry, unsigned name)
{
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr_integrate(entry, name, &attribute));
}

/* Code before an inlined copy's entry point was hoisted, and runs without it. The entry point
 * itself may lie outside the copy's code. */
static bool find_start(Dwarf_Die *entry, Dwarf_Addr *start)
{
    Dwarf_Addr entry_point = 0;
    dwarf_entrypc(entry, &entry_point);
    *start = 0;
    Dwarf_Addr base;
    Dwarf_Addr low;
    Dwarf_Addr high;
    for (ptrdiff_t next = 0; (next = dwarf_ranges(entry, next, &base, &low, &high)) > 0;) {
        if (low < high)
            *start = MAX(low, entry_point < high ? entry_point : 0);
        if (low < high && entry_point < high)
            break;
    }
    return *start != 0; /* else the linker dropped it */
}

/* elfutils takes the file 0 for none, but since DWARF 5 it is the unit's own. */
static void find_source(Dwarf_Die *entry, Definition *definition)
{
    Dwarf_Attribute attribute;
    Dwarf_Word index;
    Dwarf_Files *files;
    if (dwarf_formudata(dwarf_attr_integrate(entry, DW_AT_decl_file, &attribute), &index) != 0 ||
        !dwarf_cu_die(attribute.cu, &definition->unit, NULL, NULL, NULL, NULL, NULL, NULL) ||
        dwarf_getsrcfiles(&definition->unit, &files, NULL) != 0)
        return;
    definition->file = dwarf_filesrc(files, index, NULL, NULL);
    dwarf_decl_line(entry, &definition->line);
}

static void visit_copy(const Walk *walk, Dwarf_Die *copy)
{
    Dwarf_Addr start;
    if (!find_start(copy, &start))
        return;
    Dwarf_Die origin = *copy;
    Dwarf_Attribute attribute;
    for (int i = 0; i < LONGEST_CHAIN && dwarf_attr(&origin, DW_AT_abstract_origin, &attribute);
         i++)
        dwarf_formref_die(&attribute, &origin);
    Definition definition = {.address = start + walk->bias,
                             .origin = (guintptr)origin.addr,
                             .name = text_of(copy, DW_AT_name),
                             .symbol = text_of(copy, DW_AT_linkage_name),
                             .is_inlined = dwarf_tag(copy) == DW_TAG_inlined_subroutine};
    find_source(copy, &definition);
    /* GCC records no symbol for a C++ function that is local to its file. */
    const Symbol *own =
        definition.is_inlined ? NULL : symbols_function_at(walk->symbols, definition.address);
    if (!definition.symbol)
        definition.symbol = own && own->name ? own->name : definition.name;
    if (definition.name && definition.file)
        walk->visit(&definition, walk->data);
}

static void visit_children(const Walk *walk, Dwarf_Die *parent, int depth)
{
    Dwarf_Die entry;
    for (int end = dwarf_child(parent, &entry); !end; end = dwarf_siblingof(&entry, &entry)) {
        int tag = dwarf_tag(&entry);
        if (tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine)
            visit_copy(walk, &entry);
        if (depth < DEEPEST_SCOPE && dwarf_haschildren(&entry) > 0)
            visit_children(walk, &entry, depth + 1);
    }
}

void definitions_visit(Symbols *symbols, void (*visit)(const Definition *definition, gpointer data),
                       gpointer data)
{
    Walk walk = {.symbols = symbols, .visit = visit, .data = data};
    Dwarf *dwarf = symbols_dwarf(symbols, &walk.bias);
    Dwarf_Die unit;
    for (Dwarf_CU *next = NULL;
         dwarf && dwarf_get_units(dwarf, next, &next, NULL, NULL, &unit, NULL) == 0;) {
        Dwarf_Die whole = symbols_whole_unit(&unit);
        visit_children(&walk, &whole, 0);
    }
}
