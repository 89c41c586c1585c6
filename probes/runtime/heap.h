/* Keeps the account, inside a compiler that runs natively. */
#pragma once

#include "probes/runtime/account.h"
#include "probes/runtime/runtime.h"

#include <dlfcn.h>

/* The definition that ours of `name` stands in front of. */
#define NEXT(name)                                                                                 \
    __extension__({                                                                                \
        static void *_Atomic known;                                                                \
        (__typeof__(name) *)(known ? known : (known = heap_find_next(#name)));                     \
    })

/* NULL when the search itself asks. */
void *heap_find_next(const char *name);

/* Enters what the thread has allocated under its running pass. */
void heap_settle(void);
/* By how much the largest process has grown since anyone asked, if this one has `resident` bytes.
 */
int64_t heap_claim_growth(int64_t resident);
/* Whether the thread is in passwatch's own work. */
bool heap_is_paused(void);
/* Who owns a block that is allocated now, in `row`. A profile has its own answer. */
unsigned heap_owner(RowNumber row);
