/* Makes a used checkout as good as an empty folder, at less cost than removing it.
 *
 * `git clean` will not do: it leaves pipes, sockets, inner .git folders and closed folders. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Removes all but `folder`'s .git and the files and folders of `listing`, which is what
 * `git ls-tree -r -t` printed, and which this cuts up. Git then has to restore those that changed.
 */
bool sweep_checkout(const char *folder, char *listing, GError **error);
