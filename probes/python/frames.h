/* The interpreter enters each Python function through our code (PEP 523), so that it can be a pass
 * and have a node in a profile, with no change to its source or its objects. */
#pragma once

#include "probes/hooks/exchange.h"
#include "probes/python/interpreter.h"

typedef Object *Stub(void *thread, Frame *frame, int throws, Evaluate *evaluate);

/* What is known of a code object. It is kept alive, so that no other gets its address. */
typedef struct {
    Object *code;
    SiteRange sites;
    bool has_run;
    bool is_built; /* its lines are sampled */
    Stub *stub;    /* or NULL */
} Function;

/* functions.c */

/* Makes the table, or doubles it. False without memory. */
bool functions_grow(void);
/* One that is not known has no `code`. */
Function *functions_find(const Object *code);
/* Adds it if need be. NULL without memory. Holds until the next is added. */
Function *functions_add(Object *code);
/* Runs the frame, through the function's stub if it has one. */
Object *functions_run(Function function, void *thread, Frame *frame, int throws);

/* passes.c */

/* Whether the pipeline names Python functions. */
bool passes_are_wanted(void);
/* Before the interpreter exists, when it does, and when it starts on the program. */
void passes_begin_start_up(void);
void passes_follow_collector(void);
void passes_end_start_up(void);
/* Finds the sites of the frame's code, and of all that is defined in it. */
void passes_learn(const Frame *frame);
Object *passes_run(Function function, void *thread, Frame *frame, int throws);

/* rehearsals.c. Comes before each pass, and returns in every copy that it makes. */
void rehearsals_make(void);

/* stubs.c, which only the translator's runtime has. */

/* Whether this run is profiled. */
__attribute__((weak)) bool stubs_start(void);
__attribute__((weak)) void stubs_assign(Function *function, const Frame *frame);
__attribute__((weak)) Object *stubs_run(Function function, void *thread, Frame *frame, int throws);
