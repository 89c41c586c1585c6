/* Runs a build's command in a sandbox. As a program's first words, that holds on any node. */
#pragma once

#include "probes/process/sandbox.h"

/* The exit status when the sandbox could not be entered, which is no fault of the command. */
#define CONFINED_FAILURE 125
#define CONFINED_FAILURE_MARK "passwatch could not start this in its sandbox: "

/* `description` is the sandbox as JSON. With `"lists_denials": true` in it, a command that fails is
 * followed by what it was denied. The command also gets a TMPDIR of its own. Ends as it does. */
int confined_run(const char *description, char **argv);

/* Gives confined children a /tmp within `scratch`, where the system allows that. Of the real one
 * they see what `words`, the environment or the sandbox name, but no other scratch folder. */
bool confined_make_tmp(const Sandbox *sandbox, const char *scratch, const char *words);
/* Removes what they left there. */
void confined_empty_tmp(void);
