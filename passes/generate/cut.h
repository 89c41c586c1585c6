/* Cuts the distinct operators out of a real model. Each becomes a model of its own, with the
 * operator's attributes and weights, and the values that it took and gave in the whole model. */
#pragma once

#include "passes/checks/runners/runner.h"
#include "passes/generate/parts.h"

typedef struct {
    const char *path;             /* a model's file or folder */
    const char *output;           /* the pieces go under it, by format */
    const char *const *operators; /* only these; empty for all */
    guint32 seed;                 /* of the inputs, for a model that stores none */
    Runner runner;                /* without words, the format's own */
} CutOrder;

/* Adds the pieces' folders to `written`, and to `left_out` each "OPERATOR: cause" once. */
bool cut_model(const CutOrder *order, GPtrArray *written, GPtrArray *left_out, GError **error);
/* The parts are the operators of the main graph; what the others computed becomes an input. Where
 * the shape of that is neither declared nor learnt by a run, the model is not cut there, and
 * `error` says why even though `use` was called. */
bool cut_apart(const CutOrder *order, UseParts *use, gpointer data, GError **error);
