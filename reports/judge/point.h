/* A point: all runs of one case at one revision, under today's terms. */
#pragma once

#include "reports/judge/failure.h"

/* The rows that a case has in one metric. Row 0 is the total. */
typedef struct {
    const char *metric; /* interned, as the passes are */
    GPtrArray *passes;
    GHashTable *places; /* pass -> its row */
} Rows;

/* Repeats count against each other only if one sitting took them, since the machine and the
 * toolchain may change between two. Times also have to be taken in turn with each other. */
typedef struct {
    gint64 id;   /* of the process that took them; 0 for a first result */
    int partner; /* the position with which they took turns, or NOWHERE */
} Sitting;

/* The values of one metric in one result. A row from `count` on has none. */
typedef struct {
    const Rows *rows;
    Sitting sitting;
    guint repeats;
    guint count;
    guint *ends; /* of each row's values */
    double *values;
    double *means;
} Take;

typedef struct {
    int position;
    bool is_sought;   /* in the store */
    bool is_tried;    /* it has a result, though perhaps one without figures */
    GPtrArray *takes; /* oldest first */
    gint64 output;    /* a mark of it, or 0 */
    gint64 inputs;    /* the list of what it read */
    bool is_empty;    /* the compiler wrote nothing */
    CaseStatus status;
    char *obstacle; /* why it has no figures, or NULL */
    Runs earlier;   /* as the store has them */
    Runs own;       /* of this job */
} Point;

Rows *rows_new(const char *metric);
void rows_free(Rows *rows);
/* Adds the row if it is new. */
guint rows_place(Rows *rows, const char *pass);
/* 0 for a pass that it lacks. */
guint rows_find(const Rows *rows, const char *pass);

/* NULL when the result lacks the metric. */
Take *take_new(Rows *rows, const CaseResult *result, Sitting sitting);
/* 0 for a row without values, which `has_row` tells apart. */
double take_mean(const Take *take, guint row);
double take_value(const Take *take, guint row, guint repeat);
bool take_has_row(const Take *take, guint row);
/* Adds the values of a row to `result`. */
void take_copy_row(const Take *take, guint row, CaseResult *result);

Point *point_new(int position);
void point_free(Point *point);
/* Takes `take`, in place of one from the same sitting. */
void point_add_take(Point *point, Take *take);
/* The take that gives its level best: the latest with repeats, or else the latest. May be NULL. */
const Take *point_level(const Point *point, const Rows *rows);
