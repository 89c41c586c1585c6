/* Turns the recordings of a run into a Profile.
 *
 * Blocks say exactly what each of the revision's functions and lines ran. Contexts give the stacks,
 * and say which line called a library. A routine's inlined functions share each of its contexts in
 * the proportions that they have over all of them. */
#pragma once

#include "passes/profiles/code.h"

Profile *profile_collect(const GPtrArray *recordings, const Surroundings *surroundings);
