/* Answers the line's questions about commits from the history, each once. */
#pragma once

#include "daemon/measure/work.h"

/* The answers last until commits_close(). */
Commits commits_open(Work *work);
void commits_close(Commits *commits);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Commits, commits_close)

/* Makes a revision for each commit inside the merge or the gate from `good` to `bad`: `good` with
 * the commits up to that one merged in. They are kept, so that a later job finds the same. */
void commits_open_merge(const Commits *commits, const char *good, const char *bad);
/* A line of `branch`, with the revisions inside each merge that this job has opened, or in which a
 * step of `told` lies. */
Line *commits_line(const Commits *commits, FindingOrigin origin, const Branch *branch,
                   const GPtrArray *told);
