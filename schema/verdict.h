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

typedef struct {
    guint compared;        /* cases */
    GPtrArray *uncompared; /* Uncompared */
} Verdict;

Verdict *verdict_new(void);
void verdict_free(Verdict *verdict);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Verdict, verdict_free)
void verdict_leave_out(Verdict *verdict, const char *pipeline, const char *model,
                       const char *reason);

/* {"compared", "uncompared"} */
json_t *verdict_to_json(const Verdict *verdict);
/* From any object with those members; NULL without them. */
Verdict *verdict_from_json(const json_t *json);
