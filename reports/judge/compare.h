/* Judges one case at two revisions. Pure functions over the repeats.
 *
 * A change counts when it reaches the threshold, a fraction of the case's total, whether it is the
 * total's own or one pass's. A growth exponent has a threshold of its own. */
#pragma once

#include "schema/finding.h"
#include "schema/result.h"

enum {
    /* A series that flips between two levels splits six and six by revision once in 2,048 times. */
    REPEATS_FOR_ALARM = 6
};

typedef struct {
    GHashTable *thresholds; /* metric name -> double, over the defaults; may be NULL */
    guint series_count;     /* how many series the whole run judges */
    guint fewest_repeats;   /* on each side, before a series may be called slower or faster */
    /* Each of these may be left out: */
    bool judges_stalls;     /* a time that has no threshold still counts as a stall */
    bool has_stalled;       /* people were told of a stall in it */
    const GPtrArray *noise; /* CaseResult: the case's repeats at other revisions */
    bool pairs_renames;     /* a pass that comes is set against one of like cost that goes */
    bool trusts_means;      /* the change is known already, so the threshold alone decides */
} Criteria;

/* The threshold in force, as a fraction of the total; 0 when the metric is not judged. */
double criteria_threshold(const Criteria *criteria, const char *counters, const char *metric);
/* Whether every judged metric ignores load, so that repeats need not be taken in turn. */
bool criteria_is_steady(const Criteria *criteria, const char *counters);

/* A Change for every judged series. Each metric's rows stand together, the total first. */
GPtrArray *compare_results(const CaseResult *before, const CaseResult *after,
                           const Criteria *criteria);
/* The same for one metric. */
GPtrArray *compare_metric(const CaseResult *before, const CaseResult *after, const char *metric,
                          const Criteria *criteria);
bool changes_any(const GPtrArray *changes, Direction direction);
/* Whether more repeats could still change what the rows amount to. */
bool changes_are_in_doubt(const GPtrArray *changes);

/* Whether it moved enough to be worth measuring again. */
bool change_is_suspect(const Change *row);
bool change_is_notable_rename(const Change *row);
/* Whether it is of a pass that stays under the threshold although it about doubled, or stalled. */
bool change_is_small_slowdown(const Change *row);
