/* A measurement that is missing. */
#pragma once

#include "reports/judge/line.h"

typedef enum {
    WANT_STORED,  /* the result at `at`, if the store has one */
    WANT_RESULT,  /* the same, measured if need be. For the builds, a build */
    WANT_TRIES,   /* `runs` more runs at `at`, or fewer if one fails */
    WANT_REPEATS, /* `runs` in all at both `low` and `high` */
    WANT_REBUILD, /* `low` and `high`, both built by this job */
    WANT_COMMITS, /* those inside the merge from `low` to `high`, on the line */
} WantKind;

typedef struct {
    WantKind kind;
    int at;
    int low, high; /* beside `at`: the range that it splits, if any */
    guint runs;
    bool is_counted; /* the kinds of run */
    bool is_native;
    bool is_checked;
    bool is_in_turn;
    bool is_bisection; /* it counts against the budget */
    GPtrArray *tracks;
} Want;
