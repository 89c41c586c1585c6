/* The equality test: whether a compiler's output computes what the original model does, and what
 * the model's stored data sets expect. */
#pragma once

#include "passes/checks/equality/original.h"

typedef enum {
    AGREES,
    DIFFERS,
    UNCHECKED,
} Agreement;

typedef struct {
    const char *name; /* of the check: "equality", or "expected outputs" */
    Agreement agreement;
    char *message;
    bool blames_compiler; /* it differs, and the original does not */
    bool blames_machine;  /* it is unchecked, and not for the model's sake */
    /* Of a difference; otherwise NULL. */
    char *disagreement; /* set if the original, too, differs from the reference under this runner */
    GPtrArray *inputs;
    GPtrArray *expected;
    GPtrArray *actual; /* also NULL when the output did not run */
} Judgment;

/* Judgments: "equality", and then "expected outputs" if the model has any. */
GPtrArray *equality_judge(Original *original, const char *output, GError **error);

/* Who is at fault, if that is known, and then `detail`. `pass` may be NULL. */
char *equality_accuse(const Judgment *judgment, const char *pass, const char *detail);

/* The judgments of an output that cannot even be made ready to run. */
GPtrArray *equality_condemn(const char *cause);
