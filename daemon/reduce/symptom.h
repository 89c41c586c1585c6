/* What a smaller model has to do in order to show the same finding, and not another one.
 *
 * A slowdown: both builds compile it; the same pass gains a like share of the compile, beyond what
 * it gains on an empty model; the whole compile still gains; and that lies in the same functions of
 * the compiler and of the input. A failure: the earlier build is clean, and the later one fails in
 * the same pass with the same words. */
#pragma once

#include "daemon/reduce/sides.h"
#include "schema/finding.h"
#include "schema/reduction.h"

typedef struct {
    const Finding *finding;
    ModelCost original;
    double patience;
    /* Of a slowdown: */
    const char *metric; /* "" for a failure */
    const char *passes[SIDES];
    const char *payer; /* the pass that gains most, interned */
    double rise;       /* of the whole compile, as a part of it */
    double start_up;   /* the gain on an empty model */
    /* Of a failure: */
    const char *aspect;
    char *signature;
} Symptom;

/* Measures the finding's own model, and fails unless that shows it. */
bool symptom_learn(Symptom *symptom, const Finding *finding, Sides *sides, GBytes *model,
                   GError **error);
void symptom_clear(Symptom *symptom);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Symptom, symptom_clear)

/* Then models have to be tried one at a time. */
bool symptom_is_timed(const Symptom *symptom);
/* Gives `cost` its figures wherever both builds compile the model. */
bool symptom_shows(const Symptom *symptom, Sides *sides, GBytes *model, ModelCost *cost);
