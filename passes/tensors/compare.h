/* Whether two executions gave the same outputs: types, shapes and values. */
#pragma once

#include "passes/tensors/gauge.h"

#define BY_TYPE (-1.0)

/* A value may be off by absolute + relative * |expected|. */
typedef struct {
    double absolute; /* or BY_TYPE */
    double relative; /* or BY_TYPE; never applies to integers */
} Tolerance;

#define TOLERANCE_ADVICE "write a number of 0 or more, as in 0.001, 1e-3 or 0.1%%"
bool tolerance_parse(const char *text, double *tolerance);

typedef struct {
    Tolerance tolerance;
    Tolerance least_by_type; /* for floats */
    bool is_quantized;       /* the model rounds to 8 or 16 bits on the way */
    bool prints_floats;      /* its text is numbers, whose digits the format leaves open */
    bool is_wide;            /* the inputs are so large that the expected outputs may overflow */
    const GArray *gauges;    /* Gauge for each output, on ordinary inputs; may be NULL */
    /* Lists of outputs from inputs that differ by rounding alone, or NULL. As far as those move
     * from the expected outputs, the actual ones may. */
    const GPtrArray *neighbours;
    bool excuses_jumps; /* also where a neighbour lies across a step, as of Floor or ArgMax */
} Allowance;

/* The first difference in words, or NULL when there is none. Names are those of `expected`. */
char *compare_outputs(const Allowance *allowance, const GPtrArray *expected,
                      const GPtrArray *actual);
