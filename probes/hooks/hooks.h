/* Where a pipeline's `functions` are in the files that its compiler loads. Each file is searched
 * once, and the answers hold for all runs of a case. */
#pragma once

#include "probes/hooks/sites.h"

typedef struct Hooks Hooks;

/* `rules` holds HookRule, and outlives the result. `can_watch` says that the translator will count.
 * NULL on processors other than x86-64. */
Hooks *hooks_new(const GPtrArray *rules, bool can_watch, bool has_plugin);
void hooks_free(Hooks *hooks);
/* Shares searches with other processes through `folder`. `terms` has to change with the rules. */
void hooks_share(Hooks *hooks, const char *folder, const char *terms);

void hooks_start_run(const Hooks *hooks, Exchange *exchange);
/* Writes the sites of the files at `paths` into the exchange. */
void hooks_answer(Hooks *hooks, const GPtrArray *paths, Exchange *exchange);
/* Notes which sites the run reached. The next answer goes into a new exchange. */
void hooks_finish_run(Hooks *hooks, const Exchange *exchange);

const RuleReport *hooks_report(const Hooks *hooks, guint rule);
/* Whether any process has asked where its hooks go. */
bool hooks_were_asked(const Hooks *hooks);
bool hooks_met_unknown_python(const Hooks *hooks);
/* Whether the rules match more functions than the exchange holds. */
bool hooks_are_too_many(const Hooks *hooks);
/* The names of all functions that were searched, in a new array. */
GPtrArray *hooks_function_names(const Hooks *hooks);
