/* How a rule names a function of a profile, and which method it overrides. */
#pragma once

#include "passes/survey/calls.h"

typedef struct Spelling Spelling;

/* `recordings` holds the run's Recording, and `python_names` is its file of Python's functions. */
Spelling *spelling_new(const GPtrArray *recordings, const char *python_names);
void spelling_free(Spelling *spelling);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Spelling, spelling_free)

/* To be freed. */
char *spelling_of(const Spelling *spelling, const Callee *function);
/* Entries of `functions` that would each cover it with other classes' methods of its name, the
 * narrowest first. */
GStrv spelling_families(const Spelling *spelling, const Callee *function);
