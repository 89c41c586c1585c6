#include "reports/profiles/nature.h"

#include "schema/base/each.h"
#include "schema/metric.h"

#define MOSTLY 0.5
/* In nanoseconds: what one takes at worst in a virtual machine, with giving its page back. */
#define DEAREST_FAULT 10000

typedef enum {
    KEPT,
    PASSING,
    TOUCHED,
    WAITING,
    FAULTS,
    KERNEL,
    SLOWER,
    NO_NATURE,
} Nature;

static const struct {
    const char *name;
    const char *text;
} NATURES[] = {
    [KEPT] = {"kept", "The memory is kept: it outlives the pass."},
    [PASSING] = {"passing", "The memory is passing: the pass frees it again."},
    [TOUCHED] = {"touched", "More pages are touched, as of a static table or a reserved arena."},
    [WAITING] = {"waiting",
                 "The time goes to waiting, as for a lock, a thread, a disk or a timer."},
    [FAULTS] = {"page_faults", "The time goes to page faults."},
    [KERNEL] = {"kernel", "The time goes to the kernel, in system calls."},
    [SLOWER] = {"slower_instructions",
                "The same instructions run slower, as after misses of a cache or a branch."},
    [NO_NATURE] = {NULL, NULL},
};

static Nature nature_of(const char *metric, double gain, const double *parts)
{
    Unit unit = metric_find(metric)->unit;
    if (unit == UNIT_BYTES)
        return parts[PART_PASSING] >= MOSTLY * gain ? PASSING : KEPT;
    if (unit != UNIT_SECONDS)
        return g_str_equal(metric, PAGE_FAULTS) ? TOUCHED : NO_NATURE;
    if (g_str_equal(metric, WALL_TIME) && parts[PART_WAITING] >= MOSTLY * gain)
        return WAITING;
    if (parts[PART_FAULTS] * DEAREST_FAULT >= gain)
        return FAULTS;
    return parts[PART_KERNEL] >= MOSTLY * gain ? KERNEL : SLOWER;
}

static void to_seconds(double *before, double *after)
{
    *before /= 1e9;
    *after /= 1e9;
}

void profile_apply_metric(ProfileDifference *difference, const Profile *before,
                          const Profile *after)
{
    double gain = difference->after - difference->before;
    double parts[PARTS];
    for (guint i = 0; i < PARTS; i++)
        parts[i] = after->parts[i] - before->parts[i];
    if (gain > 0)
        difference->nature =
            g_strdup(NATURES[nature_of(metric_base(difference->metric), gain, parts)].name);
    if (metric_find(difference->metric)->unit != UNIT_SECONDS)
        return;
    to_seconds(&difference->before, &difference->after);
    FOR_EACH (FunctionChange, function, difference->functions)
        to_seconds(&function->before, &function->after);
    FOR_EACH (FrameChange, frame, difference->frames)
        to_seconds(&frame->before, &frame->after);
}

const char *profile_nature_text(const ProfileDifference *difference)
{
    Nature nature = 0;
    while (nature < NO_NATURE && g_strcmp0(NATURES[nature].name, difference->nature) != 0)
        nature++;
    return NATURES[nature].text;
}
