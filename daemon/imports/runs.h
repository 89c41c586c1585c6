/* The imported runs in the order of their history, during one import's transaction. They are a line
 * on which nothing can be measured. */
#pragma once

#include "reports/judge/step.h"
#include "schema/store/imports.h"

typedef struct {
    Store *store;
    GPtrArray *runs;       /* ImportedRun: all of them, oldest first */
    GHashTable *documents; /* run id -> ResultDocument, for the runs that are new */
    Line *line;            /* of their revisions */
    GStringChunk *names;   /* of its tracks */
    GHashTable *books;     /* the key of a case on a machine -> the Books of its track */
    GHashTable *told;      /* the same -> its ToldSteps; NULL until they are needed */
} Imports;

/* NULL for a run that was there before. */
const ResultDocument *imports_document(const Imports *imports, const ImportedRun *run);
/* Adds the track if it is new. */
Books *imports_books(Imports *imports, SeriesKey key);
GPtrArray *imports_told(Imports *imports, SeriesKey key);

/* Each adds the steps that the new runs bear on. */
void imports_find_failures(Imports *imports);
void imports_find_costs(Imports *imports);
