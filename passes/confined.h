/* Runs a build's command in a sandbox. As a program's first words, that holds on any node. */
#pragma once

/* The exit status when the sandbox could not be entered, which is no fault of the command. */
#define CONFINED_FAILURE 125
#define CONFINED_FAILURE_MARK "passwatch could not start this in its sandbox: "

/* `description` is the sandbox as JSON. The command also gets a TMPDIR of its own. Ends as the
 * command does. */
int confined_run(const char *description, char **argv);
