/* The ways in which a case can fail, and how often its runs showed each. A failure is known by its
 * aspect: the name of a check, or CRASH. */
#pragma once

#include "schema/checks.h"
#include "schema/result.h"

/* Also that of a build which fails. */
#define CRASH ""

typedef struct {
    const char *aspect; /* interned */
    guint shown;
    guint absent;
    guint unknown; /* runs that could not tell */
    /* Of the first run that showed it: */
    char *message;
    const char *pass; /* interned */
    bool is_slow;     /* it timed out */
    /* Of the first that could not make the check: */
    char *obstacle;
    bool blames_machine;
} Sightings;

/* Start with zeros. */
typedef struct {
    guint count;
    guint finished;   /* to their end, each repeat counted */
    guint checked;    /* those that made the checks */
    GArray *failures; /* Sightings, of the aspects that not every run was clean in */
} Runs;

void runs_add(Runs *runs, const CaseResult *result, bool is_checked);
void runs_clear(Runs *runs);
/* It borrows the texts. */
Sightings runs_sightings(const Runs *runs, const char *aspect);

/* A result without the size of an output is not. */
bool result_is_empty(const CaseResult *result);
/* The runs that a revision has to pass to be called free of a failure that showed `shown` times
 * in `runs`. */
guint failure_tries(guint shown, guint runs);
