/* A history as a list of events. Any list is valid, since an event that does not fit does nothing,
 * so a failing one can be shrunk by leaving events out. */
#pragma once

#include "tests/simulator/truth.h"

typedef struct {
    guint kind;
    guint32 choices; /* seeds all that the event chooses */
} Event;

GArray *script_draw(GRand *dice, FindingOrigin origin);
void script_play(Trial *trial, const GArray *events);
