/* A case's passes as the tree in which they ran. */
#pragma once

#include "schema/result.h"

typedef struct {
    const char *pass;
    guint depth; /* 0 at the top */
    double own;
    double inclusive;        /* with the passes that it ran */
    double inclusive_before; /* of the same passes in an earlier result */
} PassNode;

/* The PassNodes in one metric, each before those that it ran, and the dearest first. They borrow
 * from `result`. `before` may be NULL. */
GArray *pass_tree(const CaseResult *result, const CaseResult *before, const char *metric);
bool pass_tree_is_nested(const GArray *tree);
/* Keeps the `count` passes with the highest cost of their own, and those that ran them. */
void pass_tree_cut(GArray *tree, guint count);
