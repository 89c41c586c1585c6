/* A folder that shows a finding with neither passwatch nor the repository. */
#pragma once

#include "daemon/config/config.h"

/* Makes `folder`, which is absolute, and waits for the running job before it fills it. With
 * `is_whole`, it takes no reduced model. */
bool repro_write(const Config *config, Store *store, gint64 id, const char *folder, bool is_whole,
                 GError **error);
