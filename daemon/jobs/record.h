/* Stores what a job has learnt, and has the findings follow. */
#pragma once

#include "daemon/bisect/work.h"
#include "schema/store/judgements.h"

/* The case's evidence is whole up to the position. */
typedef struct {
    const Case *item;
    int position;
    Drifted drift;
    const char *reason; /* why it was not compared, or NULL */
} Judged;

/* Stores the repeats, the evidence and each Judged of `judged` (may be NULL) together with the
 * findings that follow. Then the job knows what is stored, and nothing else. */
bool record_evidence(Work *work, const GArray *judged, GError **error);
/* Inside the caller's transaction. */
void record_judged(Work *work, const Judged *judged);
/* Marks the range's commits as lying between two revisions that were compared. */
bool record_covered(Work *work, Range range, GError **error);
