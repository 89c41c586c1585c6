/* A regression that is reverted while another of the same size lands looks like no change at all.
 * So the commits that take back a culprit's lines are judged too, wherever the nights fall. */
#pragma once

#include "daemon/bisect/work.h"

bool reverts_judge(Work *work, GError **error);
