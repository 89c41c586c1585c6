/* Puts together the steps that have one cause, and finds the finding that people know it by. */
#pragma once

#include "reports/judge/step.h"

typedef struct {
    FindingKind kind;
    int low, high;
    const Told *known;  /* NULL for a new one */
    GPtrArray *steps;   /* the narrowest first */
    GPtrArray *carried; /* the ToldSteps of `known` that this job has nothing new on */
    GPtrArray *lost;    /* those that it has, and those whose case has left the config */
} Group;

/* A Group for each cause in the Books, and for each finding of the line's own. */
GPtrArray *groups_find(const Line *line, const GPtrArray *books);
