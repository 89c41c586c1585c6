/* The history as git has it. */
#pragma once

#include "daemon/git/history.h"
#include "daemon/git/repository.h"

/* Of the mirror, so it is the worker's. `repository` has to outlive it. */
History *git_history_new(const Repository *repository);
/* For any process. It reads a local repository itself, and its `fetch` only gives the tip. */
History *git_history_for_reading(const Repository *repository);
