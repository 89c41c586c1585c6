/* Every call into passwatch: what a user can ask of it, and what a user gets to see. */
#pragma once

#include "schema/finding.h"
#include "schema/verdict.h"
#include "tests/simulator/world.h"

typedef struct {
    GError *error;
    Verdict *verdict;    /* may be NULL */
    GPtrArray *findings; /* those that the job reports */
    int kills;
} Answer;

void answer_clear(Answer *answer);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Answer, answer_clear)

/* An alert. */
typedef struct {
    gint64 finding;
    char event[16];
} News;

/* Gives the world a config and an empty store. */
void product_open(World *world);
void product_close(World *world);
bool product_is_sound(const World *world);

/* A job that is killed is taken up again, as the daemon would. */
Answer product_perform(World *world, Job order);
void product_accept(World *world, const Finding *finding);
bool product_import(World *world, ResultDocument *document);

/* Those of the branch, or the imported ones, in any state. */
GPtrArray *product_findings(const World *world);
/* Delivers the next alert; false when none waits. */
bool product_next_alert(World *world, News *news);
