/* One entry of a pipeline's `functions`: which functions are passes, and what their rows are
 * called. docs/passes.md describes the keys. */
#pragma once

#include "probes/hooks/exchange.h"

#include <glib.h>

#define PARENT_PLACEHOLDER "{parent}"
#define STAR_PLACEHOLDER "{*}"

typedef struct {
    GStrv functions; /* patterns, of which any may match */
    char *mentions;  /* for a file in which none does, unless one did before */
    char *overrides; /* in place of those two */
    char *until;
    char *file;
    char *row;
    char *attribute; /* with NAMED_BY_ATTRIBUTE */
    Naming naming;   /* for a name that the pass's object has */
    int slot;        /* 1 + the functions' place in their classes' virtual tables, or 0 */
    bool is_optional;
    bool replaces_plugin; /* it applies only where the preset's plugin is not loaded */
} HookRule;

void hook_rule_free(HookRule *rule);
bool hook_rule_overrides_natively(const HookRule *rule);
/* What the rule looks for, as its author wrote it. To be freed. */
char *hook_rule_describe(const HookRule *rule);
