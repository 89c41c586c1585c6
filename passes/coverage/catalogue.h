/* The functions in the files that a compiler ran, and the models that ran each.
 *
 * With debug information a function is what its source has once: its inlined copies, its clones and
 * a template's instances count as one, which ran if any of them did. Without, it is a symbol. */
#pragma once

#include "probes/symbols/symbols.h"
#include "schema/base/json.h"

#include <stdbool.h>

/* An executable or a library. */
typedef struct {
    char *path;
    double instructions; /* that all runs executed in it; 0 for a language's runtime */
    GArray *starts;      /* where its functions' code starts, in order */
    Symbols *symbols;    /* NULL for a runtime, or a file that is gone */
} Binary;

typedef struct {
    const Binary *binary; /* the first that has it */
    const char *symbol;   /* NULL where that was stripped */
    const char *file;     /* its source, or else the binary */
    int line;             /* 0 without debug information */
    GArray *models;       /* guint, rising: their positions in the catalogue; NULL for none */
} CompilerFunction;

typedef struct {
    GPtrArray *models;    /* their names */
    GPtrArray *functions; /* CompilerFunction */
    GHashTable *binaries; /* path -> Binary */
    GHashTable *by_key;
    GStringChunk *texts;
} Catalogue;

Catalogue *catalogue_new(void);
void catalogue_free(Catalogue *catalogue);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Catalogue, catalogue_free)

/* `executed` is as in executed.h. Runs that follow each other with one `model` add up. */
void catalogue_add_run(Catalogue *catalogue, const char *model, json_t *executed);
