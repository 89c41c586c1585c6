/* The courses of one case at two revisions, side by side. */
#pragma once

#include "reports/profiles/matching.h"
#include "schema/course.h"

#define NOWHERE_IN_COURSE G_MAXUINT

/* One pass at both revisions. Places are among the slices of the later course, or else of the
 * earlier one. */
typedef struct {
    const char *name;
    const char *former; /* its name at the earlier revision */
    guint number;
    double cost[2];
    guint runs[2];
    guint first;
    guint last;
    guint parts; /* where its counts begin to differ; NOWHERE_IN_COURSE if they hardly do */
} PassPair;

typedef struct {
    const Course *sides[2]; /* both with the names of the later one */
    GPtrArray *passes;      /* PassPair, by number */
    guint measures;         /* 0 unless both have sizes */
} Courses;

/* Renumbers `before`, and adds its names to `after`. A pass that runs in the place of one that has
 * gone counts as that one. Both have to outlive the result. */
Courses *courses_new(Course *before, Course *after);
void courses_free(Courses *courses);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Courses, courses_free)

const PassPair *courses_find(const Courses *courses, const char *name);
/* The pass that gained most; NULL when none did. */
const PassPair *courses_largest_gain(const Courses *courses);
/* What `pass` gained on each unit, by number; with NULL, what all did. To be freed. */
double *courses_gain_by_unit(const Courses *courses, const PassPair *pass);
/* The unit on which it gained most, or NULL. To be freed. */
char *courses_unit_that_gained(const Courses *courses, const PassPair *payer);

/* The passes that run after `pass` and got dearer. */
typedef struct {
    guint count;
    double gain;
} Victims;

Victims courses_victims(const Courses *courses, const PassPair *pass);

/* Rows in parentheses are the work around the passes, and decide nothing. */
bool pass_can_decide(const PassPair *pass);
double pass_gain(const PassPair *pass);
/* The logarithm of its cost's ratio; infinite for one that is new. */
double pass_rise(const PassPair *pass);
