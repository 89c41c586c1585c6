/* The equality test on two models, without a config. */
#pragma once

#include "passes/checks/equality/equality.h"

/* The Judgments of `other` against the order's model. It finds the order's file, and of the runner
 * takes only the tool and the timeout. `command` is NULL for the runner that suits the two. */
GPtrArray *equal_judge(OriginalOrder order, const char *other, const char *command, Runner runner,
                       GError **error);
