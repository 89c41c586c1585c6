/* The search for a small model. Reducers offer models, and it keeps the best. */
#pragma once

#include "daemon/reduce/symptom.h"
#include "passes/generate/parts.h"

typedef struct Search Search;

struct Search {
    Sides *sides;
    const Symptom *symptom;
    /* Called after each try, by one thread at a time. */
    void (*report)(const Search *search, bool is_better);
    gpointer data;
    const char *reducer; /* that is at work */
    gint64 turn_ends;    /* its turn, on the monotonic clock */

    GBytes *best;
    ModelCost cost; /* of the best */
    GArray *family; /* ModelCost of each model that both builds compiled */
    guint tries;
    GHashTable *answers; /* by the digest of a model */
    GMutex lock;
};

/* The members up to `data` are the caller's to fill. */
void search_start(Search *search, GBytes *original, ModelCost cost);
void search_clear(Search *search);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Search, search_clear)

/* Of the reducer's turn. */
double search_seconds_left(const Search *search);
/* Whether the model shows the finding. Any thread may ask. */
bool search_offer(Search *search, GBytes *model);
/* Leaves out halves, then quarters and so on, on every core. `search` is a Search. */
UseParts search_halve;
