/* Adds a finding's reduced model to the corpus. */
#pragma once

#include "daemon/config/config.h"
#include "schema/finding.h"
#include "schema/reduction.h"

/* Copies it to where its pipeline finds it, and gives its name there. */
char *adopt_model(const Config *config, const Finding *finding, const Reduction *reduction,
                  GError **error);
