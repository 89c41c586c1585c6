/* Finds virtual methods that have lost their names, through their classes' tables. */
#pragma once

#include "probes/symbols/symbols.h"

/* The addresses at `slot` in the tables of the classes that fit `pattern`. Holds guint64. */
GArray *tables_methods(Symbols *symbols, const char *pattern, int slot);
