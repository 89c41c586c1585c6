/* Where a file's functions were written, and where their code starts. */
#pragma once

#include "probes/symbols/symbols.h"

/* One copy of a function's code: its own, a clone, or one inlined into another function. */
typedef struct {
    guint64 address;
    guint64 origin;     /* equal for some of the copies of one function, and for no others */
    const char *name;   /* as written, without its scope */
    const char *symbol; /* mangled where the language mangles */
    const char *file;   /* as `unit` names it; see symbols_source_path() */
    Dwarf_Die unit;
    int line;
    bool is_inlined;
} Definition;

/* Visits nothing in a file without debug information. */
void definitions_visit(Symbols *symbols, void (*visit)(const Definition *definition, gpointer data),
                       gpointer data);
