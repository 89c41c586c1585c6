/* A Prologue's fix is the offset of a word plus one of these. Each is written as if the function
 * and its copy both lay at 0. */
#pragma once

typedef enum {
    FIX_ADDRESS, /* of two words */
    FIX_PAGE,    /* the same, rounded down to 4 KiB */
    FIX_BRANCH,
    FIX_MASK
} Fix;
