/* An answer made of findings: to a question, or as a job's verdict. */
#pragma once

#include "schema/finding.h"
#include "schema/verdict.h"

typedef struct {
    char *revision;      /* that the answer is about, or NULL */
    char *status;        /* of that revision */
    GPtrArray *findings; /* what was asked for */
    GPtrArray *notes;    /* what else was seen */
    Verdict *verdict;    /* what a job compared; NULL for a question, or a job that came to none */
    char *problem;       /* why the job failed, or NULL */
} Report;

Report *report_new(void);
void report_free(Report *report);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Report, report_free)

/* The findings and then the notes, borrowed. */
GPtrArray *report_all(const Report *report);
/* What a job measured for `revision`: that itself, or a gate's merge of it. */
const char *report_measured(const Report *report);
bool report_has_uncompared(const Report *report);
/* Whether the job was asked about one finding, and that is not fixed. */
bool report_lacks_fix(const Report *report);
