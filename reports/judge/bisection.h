/* Chooses the next revision to build. Position 0 is good and position `length` is bad. */
#pragma once

#include <glib.h>

typedef enum {
    REVISION_PLAIN = 0,
    REVISION_LIKELY = 1,   /* it changes code of the slow pass */
    REVISION_UNUSABLE = 2, /* it does not build, or the cases cannot be measured there */
} RevisionMark;

/* The builds allowed for a range: four more than halving it takes. */
guint bisection_allowance(guint length);
/* `marks` has length + 1 entries. Likely revisions go first, as far as `allowance` still lets the
 * rest be halved. 0 when there is nothing left to try. */
guint bisection_choose(const guint8 *marks, guint length, guint allowance);
