/* What a profile's figures say. */
#pragma once

#include "schema/profile.h"

enum {
    TOP_FUNCTIONS = 3 /* that go with a finding wherever it is shown */
};

/* Why a function gained, as factors. One that explains little of it, or is not known, is 1. */
typedef struct {
    bool is_new;
    double calls;
    double each_call;
} Factors;

Factors function_factors(const FunctionChange *function);
bool profile_has_base(const ProfileDifference *profile);

enum {
    HOTTEST = 4
};

/* From -HOTTEST for the frame that lost most of what the pass changed by, to HOTTEST. */
int frame_heat(const ProfileDifference *profile, double before, double after);
