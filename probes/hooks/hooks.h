/* Where a pipeline's `functions` are in the files that its compiler loads. Each file is searched
 * once, and the answers hold for all runs of a case. */
#pragma once

#include "probes/hooks/rule.h"

typedef struct Hooks Hooks;

/* What became of a rule, in all runs so far. */
typedef struct {
    bool is_found;
    bool is_end_found; /* its `until` */
    bool is_hooked;
    bool is_reached;
    char *obstacle; /* why one of its functions has no hook, or NULL */
} RuleReport;

/* `rules` holds HookRule, and outlives the result. NULL on processors other than x86-64. */
Hooks *hooks_new(const GPtrArray *rules);
void hooks_free(Hooks *hooks);

/* Writes the sites of the files at `paths` into the exchange. */
void hooks_answer(Hooks *hooks, const GPtrArray *paths, Exchange *exchange);
/* Notes which sites the run reached. The next answer goes into a new exchange. */
void hooks_finish_run(Hooks *hooks, const Exchange *exchange);

const RuleReport *hooks_report(const Hooks *hooks, guint rule);
/* Whether any process has asked where its hooks go. */
bool hooks_were_asked(const Hooks *hooks);
/* Whether the rules match more functions than the exchange holds. */
bool hooks_are_too_many(const Hooks *hooks);
/* The paths of the files that were searched. */
const GPtrArray *hooks_files(const Hooks *hooks);
