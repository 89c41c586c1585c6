/* A change as it is shown: with its sign, and its place among others. */
#pragma once

#include "schema/base/each.h"
#include "schema/finding.h"

typedef enum {
    SIGN_NOISE,       /* under the threshold */
    SIGN_UNCONFIRMED, /* it reaches the threshold, without the repeats to prove it */
    SIGN_WORSE,
    SIGN_BETTER,
    SIGN_COUNT,
} Sign;

typedef struct {
    Change change; /* its texts are borrowed */
    Sign sign;
    double weight;     /* confirmed changes weigh most and noise least, each by its size */
    guint cases;       /* that it is the sum of */
    guint moved_cases; /* those of them in which it is no noise */
} ChangeView;

/* One case in one metric. */
typedef struct {
    ChangeView first; /* the total, or the pass that was asked for */
    GArray *passes;   /* ChangeView of the others that moved, heaviest first */
    double weight;
    const char *machine; /* or NULL */
} CaseView;

/* Of a confirmed difference: a rise is worse, except in a score. */
Sign sign_of(const char *metric, double delta);
ChangeView change_view(const Change *change, bool is_confirmed);
bool change_reaches_threshold(const Change *change);
/* Whether the passes' figures are parts of the total, as a peak or a size is not. */
bool metric_adds_up(const char *metric);

GArray *change_views_new(void);
/* Heaviest first. */
void change_views_sort(GArray *views);

GArray *case_views_new(void);
/* Adds the case whose ChangeViews are `changes`. What it needs of their texts goes into `texts`. */
void case_views_add(GArray *cases, const GArray *changes, const char *machine, GStringChunk *texts);
/* Heaviest first. */
void case_views_sort(GArray *cases);
bool case_view_has_moved(const CaseView *view);

/* A copy of `text`, which may be NULL, that lasts as long as `texts`. */
char *view_keep(GStringChunk *texts, const char *text);
