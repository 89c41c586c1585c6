/* Shrinks a finding's model for as long as the finding shows. */
#pragma once

#include "daemon/build/locks.h"
#include "daemon/git/repository.h"
#include "schema/finding.h"
#include "schema/reduction.h"

typedef struct {
    const Config *config;
    /* The caller holds the worker's lock. NULL for a finding between two folders, whose reduction
     * is not kept. */
    const Repository *repository;
    const Finding *finding; /* as measured */
    const char *output;     /* a file that always holds the best model so far; may be NULL */
    double seconds;         /* from when both revisions are built */
    Narrator narrator;
} ReduceOrder;

/* Fails for a finding that has no model or no two builds. `finding` may be NULL. */
bool reduce_is_possible(const Finding *finding, GError **error);
/* It goes on from the finding's kept reduction. Being stopped is no error, once the model has
 * been measured. */
Reduction *reduce_finding(const ReduceOrder *order, GError **error);
/* The work of a JOB_REDUCE. A finding that cannot be reduced is not tried again. */
bool reduce_as_job(ReduceOrder order, Store *store, gint64 finding, GError **error);
