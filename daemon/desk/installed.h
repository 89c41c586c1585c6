/* Measures the pipelines with the tools as installed. It stores nothing. */
#pragma once

#include "daemon/config/config.h"
#include "schema/result.h"

/* {build} stands for `folder`, and the document names `revision`. These and `pipelines` may be
 * NULL. */
ResultDocument *installed_measure(const Config *config, GStrv pipelines, const char *folder,
                                  const char *revision, int repeats, GError **error);
