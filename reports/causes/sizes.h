/* What the program's sizes say of a pass that got dearer: whether it is given more, and by whom. */
#pragma once

#include "reports/causes/courses.h"
#include "schema/explanation.h"

/* Shares are of the pass's gain, on the units on which it gained most. */
typedef struct {
    double same_share;     /* where its input has the same sizes */
    double larger_share;   /* where its input has grown enough to account for the gain */
    const PassPair *maker; /* after which the input is larger, and stays so; or NULL */
    double maker_share;
    guint unit;    /* on which that shows best */
    bool is_stark; /* there, the maker alone brings most of the excess, and at least doubles it */
    /* The first pass to leave another size, if up to there the two compiles are one. Then it is the
     * first to decide anything else. NULL if there is none, or if they had already parted. */
    const PassPair *first;
    bool is_one_compiler; /* up to where the sizes part, most passes have the same counts */
} SizeEvidence;

SizeEvidence sizes_weigh(const Courses *courses, const PassPair *payer);

/* The largest excess that a pass leaves in a unit. */
typedef struct {
    guint measure;
    double factor; /* 1 when it adds to none */
} Excess;

Excess sizes_left_by(const Courses *courses, guint unit, const PassPair *pass);
/* The points at which the size moves most, with those of `pass` and the dearest of `payer`. */
void sizes_draw(const Courses *courses, guint unit, guint measure, const PassPair *pass,
                const PassPair *payer, SizeCurve *drawn);
