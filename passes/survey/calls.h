/* Who calls whom among a compiler's own functions. Libraries between them are passed through, and
 * what runs in Python's imports is left out. */
#pragma once

#include "schema/profile.h"

typedef struct Callee Callee;

typedef struct {
    Callee *callee;
    double cost; /* with all that it calls, as every cost here */
    double calls;
} Call;

struct Callee {
    const char *name; /* as the profile has it; NULL for the root */
    const char *file; /* may be NULL */
    double cost;
    double calls;
    GPtrArray *made; /* Call, the dearest first */
};

/* Holds Callee, the root first. Its names are the profile's. */
GPtrArray *calls_of_profile(const Profile *profile);
