/* Builds and measures on this machine. */
#pragma once

#include "daemon/executors/executor.h"

/* `repository` has to outlive it. */
Executor *local_executor_new(const Config *config, const Repository *repository, gint64 job,
                             GError **error);
/* For a command that holds the worker's lock: builds the revision if need be, and brings it to the
 * site. A failed build is an error. */
bool local_provide(const Config *config, const Repository *repository, const char *hash,
                   GError **error);

/* These are an Executor's, for a tree that is in place. `build` may be NULL. */

/* Cases run side by side, unless they mind the load or their times are being confirmed. */
GPtrArray *local_measure(const Config *config, const char *build, const GPtrArray *cases,
                         Repeats repeats, GError **error);
char *local_ask(const Config *config, const char *build, const Case *item, const char *const *words,
                GError **error);
/* Any thread may call this, with what one case printed. */
typedef bool TakeAnswer(const char *output, gpointer data, GError **error);
/* Asks side by side. An error names its model. */
bool local_ask_all(const Config *config, const char *build, const GPtrArray *cases,
                   const char *const *words, TakeAnswer *take, gpointer data, GError **error);
GPtrArray *local_next_batch(const Config *config, const GPtrArray *cases, guint *done);
