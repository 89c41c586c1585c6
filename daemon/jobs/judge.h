/* The loop of every job: derive, plan, measure, until nothing is missing. Then tell. */
#pragma once

#include "daemon/jobs/load.h"

/* What lasts from one head of a job to the next. Start with zeros. */
typedef struct {
    double deadline;   /* of bisection, on the executor's clock; 0 until that starts */
    bool has_narrowed; /* a range, by a step of bisection */
    GArray *trail;     /* the revisions that bisection has tried on this line */
    GPtrArray *books;  /* as they stood in the end */
    GPtrArray *news;   /* the Findings that the last head had news of, with their ids */
} Judging;

void judging_clear(Judging *judging);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Judging, judging_clear)

/* Judges one scope, and stores its findings and marks. After a fault of the infrastructure it still
 * does so for the cases that were done with, and leaves `books` set. */
bool judge(Work *work, const Commits *commits, const Scope *scope, Judging *judging,
           GError **error);
