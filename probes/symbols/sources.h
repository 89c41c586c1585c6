/* Which functions of the source an instruction belongs to: the one that has a symbol, and those
 * that were inlined into it. A lambda counts as a part of the function that it is written in. */
#pragma once

#include "probes/symbols/symbols.h"

/* The texts last as long as the Sources. */
typedef struct {
    const char *function; /* NULL for the first place, which is in the symbol's function */
    const char *file;     /* may be NULL */
    int line;      /* of the instruction, or of the call that the next place was inlined at */
    bool is_entry; /* an inlined function starts at this instruction */
} SourcePlace;

typedef struct Sources Sources;

/* Borrows `symbols`. */
Sources *sources_new(Symbols *symbols);
void sources_free(Sources *sources);

/* Replaces the SourcePlaces of `places`, outermost first. Without debug information there is just
 * one, with no file. */
void sources_find(Sources *sources, guint64 address, GArray *places);

/* The name of the function that a symbol is a part of. `is_part` says that it is not all of it, so
 * that entering it is no call of that function. To be freed. */
char *source_function_of(const char *symbol, bool *is_part);

typedef struct {
    guint64 start;
    guint64 end;
} SourceSpan;

/* Where one function was inlined into another, its host. */
typedef struct {
    const char *name;
    const GArray *spans; /* SourceSpan; none for the note that a function was inlined at all */
    const GArray *host;  /* SourceSpan, from its entry on */
} InlinedCopy;

/* Visits the copies in the whole file, host by host and outer ones first. Whole names are dear, so
 * `wants` first sees each without its scope. */
void sources_visit_inlined(Sources *sources, bool (*wants)(const char *bare_name, gpointer data),
                           void (*visit)(const InlinedCopy *copy, gpointer data), gpointer data);
