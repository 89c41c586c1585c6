/* The runners that passwatch brings, and which of them suits a compiler or a file. */
#pragma once

#include "passes/models/model.h"

typedef struct {
    const char *name;
    const char *tool;
    const char *script;    /* in libexec/python; a runner without one runs programs */
    const char *reference; /* another runner, whose models this one takes too */
} RunnerKind;

/* NULL when `words` are the user's own command. */
const RunnerKind *runner_kind(const char *const *words);
bool runner_is_named(const char *const *words, const char *name);
/* Whether `words` are a runner's name or a command. An error says how to write them. */
bool runner_validate(const char *const *words, GError **error);
/* The runner's Python or lli for a compiler: that itself, one beside it, or NULL. */
char *runner_tool_beside(const char *const *words, const char *compiler);
/* The name of another implementation that executes this runner's model, or NULL. */
const char *runner_reference(const char *const *words, ModelFormat format);
/* The name of the format's own runner, or NULL. */
const char *runner_for_format(ModelFormat format);
/* The name of the runner that takes both files, by their content. */
const char *runner_for_files(const char *before, const char *after, GError **error);
