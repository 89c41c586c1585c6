/* Makes a used checkout as good as an empty folder, at less cost than removing it.
 *
 * `git clean` will not do: it leaves pipes, sockets, inner .git folders and closed folders. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Removes all but `folder`'s .git and the files and folders of `listing`, which is what
 * `git ls-tree -r -t` printed, and which this cuts up. Files that were touched after the index was
 * written go too. Git then has to restore what is missing. */
bool sweep_checkout(const char *folder, char *listing, GError **error);
