/* The steps by which bisection came to a finding. */
#pragma once

#include "schema/finding.h"
#include "schema/store/store.h"

/* Adds the steps of a saved finding to those of earlier jobs. */
void store_add_steps(Store *store, const Finding *finding);
/* Fills the finding's `steps`, first step first. */
void store_read_steps(Store *store, Finding *finding);
