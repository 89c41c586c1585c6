/* The functions and source lines of one executable or shared library.
 *
 * Addresses are the file's own, as `nm` prints them. Separate debug files on this machine are
 * found by build id and by debug link. One thread at a time may use a Symbols. */
#pragma once

#include <elfutils/libdw.h>
#include <glib.h>
#include <libelf.h>
#include <stdbool.h>

typedef struct Symbols Symbols;

typedef struct {
    guint64 address;
    guint64 size;
    const char *name; /* mangled, see names.h; NULL for a function whose name was stripped */
} Symbol;

typedef struct {
    guint64 address;
    guint64 target; /* in the file, unless another defines it */
} Pointer;

Symbols *symbols_open(const char *path, GError **error);
void symbols_free(Symbols *symbols);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Symbols, symbols_free)

/* Every function that has a name, aliases included, in no order. Holds Symbol. */
const GArray *symbols_named(Symbols *symbols);
/* Every function once, by address. The unwind tables give those without a name. Holds Symbol. */
const GArray *symbols_functions(Symbols *symbols);
/* The one of symbols_functions() that holds `address`, or NULL. */
const Symbol *symbols_function_at(Symbols *symbols, guint64 address);
/* The named data whose symbols start with `prefix`, in a new array of Symbol. */
GArray *symbols_objects(Symbols *symbols, const char *prefix);
/* False where the unwind tables say that the stack is not as a call leaves it. */
bool symbols_is_callable(Symbols *symbols, guint64 address);
/* The compile unit that holds `address`. Its addresses are the file's less `bias`. */
bool symbols_unit_at(Symbols *symbols, guint64 address, Dwarf_Die *unit, Dwarf_Addr *bias);
/* With -gsplit-dwarf a unit has only its lines, and this is the rest, from its .dwo file. */
Dwarf_Die symbols_whole_unit(Dwarf_Die *unit);
/* The path of a `file` that the unit names, from the folder in which it was compiled. */
char *symbols_source_path(Dwarf_Die *unit, const char *file);

/* The address at which the file's byte `offset` is loaded. False for a byte that is not. */
bool symbols_address_of(const Symbols *symbols, guint64 offset, guint64 *address);
/* The file's bytes from `address` to the end of their segment, or NULL. */
const guint8 *symbols_bytes_at(const Symbols *symbols, guint64 address, gsize *size);
/* Where in the file they start, or 0. */
guint64 symbols_offset_of(const Symbols *symbols, guint64 address);
/* The words that the loader fills in, in a new array of Pointer. */
GArray *symbols_pointers(const Symbols *symbols);
Elf *symbols_elf(const Symbols *symbols);
/* NULL without debug information. Its addresses are ours less `bias`. */
Dwarf *symbols_dwarf(Symbols *symbols, Dwarf_Addr *bias);

bool symbols_is_go(const Symbols *symbols);
/* 0 for a section that is missing. */
gsize symbols_section_size(Elf *elf, const char *name);
bool symbols_section_has(Elf *elf, const char *name, const char *text);
