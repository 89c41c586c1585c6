/* An answer made of findings, and the words that every format uses for one.
 * The words hold foreign text as it came; each format makes that safe in its own way. */
#pragma once

#include "schema/finding.h"

typedef struct {
    char *revision;      /* that the answer is about, or NULL */
    char *status;        /* of that revision */
    GPtrArray *findings; /* what was asked for */
    GPtrArray *notes;    /* what else was seen */
} Report;

Report *report_new(void);
void report_free(Report *report);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Report, report_free)
json_t *report_to_json(const Report *report);

/* "slowdown", "broken build" */
char *words_kind(const Finding *finding);
/* "cse +25.0% instructions in O2 on a.bc" */
char *words_effect(const Finding *finding);
/* "Slowdown at 1a2b3c: cse +25.0% instructions in O2 on a.bc" */
char *words_headline(const Finding *finding);
/* "fixed by 1a2b3c", "accepted: why", and the like; NULL when there is nothing to add. */
char *words_state(const Finding *finding);
/* The command that reproduces it, or NULL. */
char *words_reproduce(const Finding *finding);

/* One series as the cells of a table. */
#define SERIES_HEADINGS "pipeline|model|pass|metric|>before|>after|>change|>±|>of total"
GStrv words_series(const Change *row);
