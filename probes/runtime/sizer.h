/* A sizer tells units and sizes for a compiler that has only hooks, and so calls no probe itself.
 * The runtime loads it into the compiler while a finding is explained, and counts none of its work.
 */
#pragma once

#define PASSWATCH_TYPES_ONLY
#include "../passwatch_probe.h"

#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct {
    void *arguments[2]; /* of its hooked function */
    bool is_call;       /* the pass is that call, and does not outlast it */
} SizedPass;

/* Called just before a pass begins, and just before it ends. */
__attribute__((visibility("default"))) void passwatch_sizer(const struct PasswatchCourse *course,
                                                            const SizedPass *pass, bool has_run);

#ifdef __cplusplus
}
#endif
