/* What a verdict covered. Green claims only the cases that were compared. */
#pragma once

#include "schema/base/json.h"

#define NO_EARLIER_RESULT "there is no earlier result"

/* A case that has no verdict, or only part of one. */
typedef struct {
    char *pipeline;
    char *model;
    char *reason;
} Uncompared;

/* The answer to whether a finding is fixed. */
typedef struct {
    gint64 finding;  /* 0 when nobody asked */
    char *remainder; /* what is left of it; NULL when it is fixed */
} Fix;

/* A case that writes something else than at the revision that it was compared with. */
typedef struct {
    char *pipeline;
    char *model;
    char *first_pass; /* whose result differs; NULL where that is not known */
    char *since;      /* that revision; not stored */
} ChangedOutput;

/* How the geometric mean of a pipeline's cases moved, as fractions. */
typedef struct {
    char *pipeline;
    char *metric;
    double change;
    double low, high; /* its 99% interval */
    guint cases;
    guint better, worse; /* by half a threshold or more */
} Mean;

/* A merge that a gate made and measured in place of its head. Only the mirror has it. */
typedef struct {
    char *base;
    char *commit; /* NULL where the head itself was measured */
} Merged;

typedef struct {
    Fix fix;
    Merged merged;
    char *basis;            /* what a comparison was of, unless that was the merge; else NULL */
    guint compared;         /* cases */
    guint compared_in_part; /* those, and the uncompared that only lack a part; not stored */
    GPtrArray *uncompared;  /* Uncompared */
    GPtrArray *means;
    GPtrArray *outputs_changed; /* ChangedOutput */
    guint outputs_unknown; /* of compared cases that write none, or not the same one each time */
    /* The smallest change in a total that the noisiest compared case could have shown, as a
     * fraction; 0 without any. */
    double resolution;
    char *noise; /* which case that is, and what would steady it; NULL unless noise decides */
} Verdict;

Verdict *verdict_new(void);
void verdict_free(Verdict *verdict);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Verdict, verdict_free)
void verdict_leave_out(Verdict *verdict, const char *pipeline, const char *model,
                       const char *reason);
ChangedOutput *verdict_add_output(Verdict *verdict, const char *pipeline, const char *model,
                                  const char *first_pass);
Mean *verdict_add_mean(Verdict *verdict, const char *pipeline, const char *metric);
/* By pipeline, and then as in the table of metrics. */
void verdict_sort_means(Verdict *verdict);

/* The members that docs/commands.md lists; "fix" only when that was asked for. */
json_t *verdict_to_json(const Verdict *verdict);
/* From any object with those members; NULL without them. */
Verdict *verdict_from_json(const json_t *json);
