/* Which C++ classes derive from which, by the type information in a compiler's files. */
#pragma once

#include "probes/symbols/symbols.h"

typedef struct Classes Classes;

Classes *classes_new(void);
void classes_free(Classes *classes);
void classes_read(Classes *classes, Symbols *symbols);
/* Whether `name` is the class `base`, derives from it, or from an instance of that template. */
bool classes_derive(const Classes *classes, const char *name, const char *base);
/* The class, if it is known, and all that it derives from, the nearest first. Borrows the names. */
GPtrArray *classes_ancestors(const Classes *classes, const char *name);
/* Each class's name, to its name as its type information has it. */
GHashTable *classes_mangled(const Classes *classes);
