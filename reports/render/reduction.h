/* A reduction in words, and a finding as a bug report. Every result is the caller's to free. */
#pragma once

#include "schema/finding.h"
#include "schema/reduction.h"

/* "4.20 KiB, 1.8% of 233 KiB" */
char *words_reduced_size(const Reduction *reduction);
/* "cse: 1.00 M → 1.30 M instructions, +12.0% of the total"; NULL for a failure. */
char *words_reduced_cost(const Reduction *reduction);
/* All that there is to say of it, in lines. */
char *words_reduction(const Reduction *reduction);

typedef struct {
    const Finding *finding;
    const Reduction *reduction; /* or NULL */
    const char *link;           /* to the culprit, or NULL */
    const char *build;          /* the command that builds a revision, or NULL */
    const char *commands;       /* for a shell, in which $BUILD is a build's folder; or NULL */
    const char *file;           /* the model's name in them */
    const char *text;           /* the model, if it is short text */
} BugReport;

/* For people who do not use passwatch. */
char *markdown_bug_report(const BugReport *report);
