#include "reports/views/profile.h"

#include <math.h>

/* A factor is named when it is at least this part of the gain, on a logarithmic scale. */
#define NAMED_PART 0.25
/* A frame that changed by less than this part of the pass's change has no colour. */
#define COLDEST 0.02

Factors function_factors(const FunctionChange *function)
{
    Factors factors = {function->before == 0 && function->calls_before == 0, 1, 1};
    if (!(function->before > 0 && function->calls_before > 0 && function->calls_after > 0))
        return factors;
    double whole = function->after / function->before;
    double calls = function->calls_after / function->calls_before;
    if (log(calls) >= NAMED_PART * log(whole))
        factors.calls = calls;
    if (log(whole / calls) >= NAMED_PART * log(whole))
        factors.each_call = whole / calls;
    return factors;
}

bool profile_has_base(const ProfileDifference *profile)
{
    return !isnan(profile->before);
}

int frame_heat(const ProfileDifference *profile, double before, double after)
{
    double whole = fmax(fabs(profile->after - profile->before), profile->after / 100);
    double part = fmin(fabs(after - before) / whole, 1);
    if (!profile_has_base(profile) || !(part >= COLDEST))
        return 0;
    return (int)copysign(ceil(HOTTEST * sqrt(part)), after - before);
}
