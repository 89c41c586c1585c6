/* The site: the one path, `build` in the config's workshop, at which every revision is built and
 * measured.
 *
 * Executables find their libraries by absolute paths into the folder that they were built in, so a
 * copy elsewhere would run another revision's code. Instead the checkout and each revision's
 * artifacts are trees in `trees` beside it, and one tree at a time is renamed to the site.
 *
 * Slurm jobs use the site too, and may outlive the worker. They are ended before it changes. */
#pragma once

#include "daemon/config/config.h"

/* Ends whatever else is at work in the site. */
typedef bool VacateSite(const Config *config, GError **error);

char *site_path(const Config *config);
/* Where a tree lies while it is not at the site. */
char *site_tree(const Config *config, const char *name);
/* Sends the tree at the site back, and brings the tree `name` there if there is one. */
bool site_occupy(const Config *config, const char *name, VacateSite *vacate, GError **error);
/* Where the tree is at present. */
char *site_locate(const Config *config, const char *name);
/* The names of the trees that start with a hash, wherever they are. */
GStrv site_revision_trees(const Config *config);
/* Removes a tree, never leaving part of it under its name. */
void site_discard(const Config *config, const char *path);
/* Removes all but the `keep` most recently used entries of `folder` whose names start with a hash.
 */
void site_trim(const Config *config, const char *folder, guint keep);
