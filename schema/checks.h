/* The checks of our own that a result names only when they fail, or never. No rule gets these
 * names. */
#pragma once

/* Every case has it: an output that was there has to stay. */
#define OUTPUT_CHECK "output"
/* The produced program has to succeed. */
#define RUN_CHECK "run"
