/* A finding's two builds, on which many threads try models.
 *
 * The site holds one build at a time, so all who measure at a moment measure the same side. */
#pragma once

#include "daemon/build/locks.h"
#include "daemon/executors/executor.h"
#include "reports/profiles/matching.h"

typedef struct {
    const Config *config;
    Executor *executor;        /* has built both; NULL where they are folders */
    const char *builds[SIDES]; /* hashes, or folders */
    const Case *item;
    const char *file;    /* of its model */
    char *scratch;       /* a folder */
    char *name;          /* of a trial's file */
    GAsyncQueue *places; /* the folders that no trial is in */
    guint cores;         /* one for each folder */
    double peak;         /* of the memory of any trial */
    gint64 deadline;     /* on the monotonic clock */
    GMutex lock;
    GCond was_left;
    int present;
    guint users;
    Lock machine; /* while there are users */
} Sides;

/* The members up to `file` are the caller's to fill. It starts with one core. */
bool sides_open(Sides *sides, GError **error);
/* Takes as many as the config allows, and the memory that trials have needed. */
bool sides_take_cores(Sides *sides, GError **error);
void sides_close(Sides *sides);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Sides, sides_close)
/* Where a build is, while no trial runs. */
char *sides_locate(const Sides *sides, int side);
/* 0 once the time is up, or this process was asked to stop. */
double sides_seconds_left(const Sides *sides);

/* One model in the place of the case's. */
typedef struct {
    Sides *sides;
    char *place;
    Case item;
    double patience; /* seconds for one process; 0: as long as is left */
    bool is_timed;   /* so it needs the machine alone */
} Trial;

/* Waits for a free core. */
Trial trial_of(Sides *sides, GBytes *model);
void trial_end(Trial *trial);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Trial, trial_end)

/* What the measuring process prints when it is started with `words`; NULL when it fails. */
GBytes *trial_ask(const Trial *trial, int side, const char *const *words);
CaseResult *trial_measure(const Trial *trial, int side, Repeats repeats);
