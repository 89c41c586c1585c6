/* Finds the functions that a rule means, in one file. */
#pragma once

#include "probes/hooks/classes.h"

typedef struct {
    guint64 address;
    guint64 size;
    char *name; /* of its row, unless the rule gives another */
} Found;

/* Each gives a GArray of Found. A pattern may have `*` and `?`, and leave out template arguments.
 */
GArray *search_names(Symbols *symbols, const char *const *patterns);
/* `method` is Class::name. The rows are the overriding classes. */
GArray *search_overrides(Symbols *symbols, const Classes *classes, const char *method);
/* The same method of classes that the pattern names, by its place in their virtual tables. */
GArray *search_slots(Symbols *symbols, const char *method, int slot);
/* The functions that take the address of the string `text`. */
GArray *search_mentions(Symbols *symbols, const char *text);
