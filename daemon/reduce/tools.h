/* Drives the reducers that are programs of their own. Their test is a script that asks us. */
#pragma once

#include "daemon/reduce/search.h"

typedef struct {
    const char *program;
    const char *package; /* Debian's */
    /* Its arguments. It starts beside the model, and {result} is a file that it may write. */
    const char *arguments;
    bool wants_failure; /* of its test, for a model that shows the finding */
} Tool;

/* The programs of this name, in the order to try them. No sandbox is around a reducer, so none is
 * one that a build could have written. */
GPtrArray *tool_find(const Sides *sides, const char *name);
/* Runs it on the best model. An error says what to install, or how the tool failed. `unit` stands
 * for {unit}. */
bool tool_reduce(Search *search, const Tool *tool, const char *unit, GError **error);
