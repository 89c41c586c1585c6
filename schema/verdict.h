/* What a verdict covered. Green claims only the cases that were compared. */
#pragma once

#include "schema/json.h"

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

typedef struct {
    Fix fix;
    guint compared;        /* cases */
    GPtrArray *uncompared; /* Uncompared */
} Verdict;

Verdict *verdict_new(void);
void verdict_free(Verdict *verdict);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Verdict, verdict_free)
void verdict_leave_out(Verdict *verdict, const char *pipeline, const char *model,
                       const char *reason);

/* {"compared", "uncompared"}, and "fix" when that was asked for. */
json_t *verdict_to_json(const Verdict *verdict);
/* From any object with those members; NULL without them. */
Verdict *verdict_from_json(const json_t *json);
