/* One case of one finding, while it is explained. */
#pragma once

#include "daemon/explain/explain.h"
#include "daemon/explain/profiles.h"
#include "daemon/queue/queue.h"
#include "reports/causes/changed.h"
#include "reports/profiles/matching.h"

typedef struct {
    const Explainer *explainer;
    const Finding *finding;
    const Case *item;
    ProfiledPair pair;
    ChangedCode *changed; /* NULL unless one commit is the culprit, and it changed code */
    /* What is found: */
    Explanation *explanation;
    ProfileDifference *profile;
    char *outputs[2]; /* where they are text */
    bool has_outputs; /* they were looked at */
} Subject;

#define explainer_say(explainer, ...)                                                              \
    queue_say((explainer)->config, (explainer)->store, (explainer)->job->id, __VA_ARGS__)
const char *subject_revision(const Subject *subject, int side);
/* What this machine stored of one metric of the case, or NULL. A NULL `pass` gives all rows. */
CaseResult *subject_result(const Subject *subject, int side, const char *pass, const char *metric);
/* What the measuring process prints for the case, when started with the words up to NULL. NULL when
 * that fails, which must not cost the finding. */
G_GNUC_NULL_TERMINATED char *subject_ask(const Subject *subject, int side, ...);
/* The Steps of a trace, or NULL. */
GPtrArray *subject_trace(const Subject *subject, int side);

/* compile.c: the profile and the cause of a row of the compiler's cost. */
void explain_compile(Subject *subject, const Change *row);
/* produced.c: the same for a row of the produced code's. `takes_profile` is false for one that does
 * not lead. */
void explain_produced(Subject *subject, const Change *row, bool takes_profile);
/* costs.c: the profile of a row of memory or time, in place of any other. */
void explain_by_samples(Subject *subject, const Change *row);
/* Whether a profile of instructions, which may be NULL, accounts for a rise in time. */
bool instructions_explain(const ProfileDifference *profile, const Change *row);
/* coarse.c: a course for a compiler that marks no passes, from the case's stored result. With
 * `steps`, which may be NULL, it has their sizes. NULL without a result. */
Course *course_of_result(const Subject *subject, int side, const char *metric,
                         const GPtrArray *steps);
/* For a compiler that reports only times: names the pass whose time grew most. */
void explain_by_times(Subject *subject);
