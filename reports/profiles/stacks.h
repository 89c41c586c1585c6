/* The stacks of two profiles as one tree. */
#pragma once

#include "reports/profiles/matching.h"

typedef struct Stack {
    const Match *match; /* NULL at the root */
    struct Stack *parent;
    GPtrArray *children; /* by name */
    guint depth;
    double own[SIDES];
    double inclusive[SIDES];
} Stack;

/* Each Stack before its children, starting with the root. A function that was inlined or split off
 * has none, so that both sides have one shape. */
GPtrArray *stacks_merge(const Matching *matching);
