/* When schedules fire. The store keeps the moment up to which each has had its slots. */
#pragma once

#include "daemon/config/config.h"

/* Queues one job for each schedule with a slot up to `now`, however many slots it missed. */
void schedules_fire(const Config *config, Store *store, gint64 now);
gint64 schedules_next_slot(Store *store, const Schedule *schedule, gint64 now);
