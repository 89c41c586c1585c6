/* Tells the pass that decided from those that pay for it. docs/findings.md has the reasoning. */
#pragma once

#include "reports/causes/changed.h"
#include "reports/causes/courses.h"
#include "schema/explanation.h"

typedef struct {
    const Courses *courses;
    const PassPair *payer; /* in which most of the cost lies. It gained */
    bool is_one_commit;
    const ChangedCode *changed; /* may be NULL */
    /* Takes a profile, at the price of a compile unless it is at hand. NULL when there is none. */
    const Profile *(*profile)(gpointer source, const PassPair *pass, int side);
    gpointer source;
} Inquiry;

/* Fills in the cause, the unit and the sizes. */
void cause_decide(const Inquiry *inquiry, Explanation *explanation);
