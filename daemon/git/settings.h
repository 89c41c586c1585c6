/* Git's addresses and settings. Settings go through the environment, since a command line would
 * show credentials to every user. */
#pragma once

#include <glib.h>
#include <stdbool.h>

bool git_address_is_path(const char *url);
/* An absolute path, for which a relative one starts at `folder`; or a URL without credentials. */
char *git_address(const char *url, const char *folder);
void git_configure(GStrv *environment, const char *key, const char *value);
/* Has git use the credentials in `url`, if it has any, for every address on that host. */
void git_add_credentials(GStrv *environment, const char *url);
/* Each "KEY\nVALUE" that holds in `folder`: either its repository's own, or all others. */
GPtrArray *git_list_settings(GStrv environment, const char *folder, bool of_repository);
/* Sets those. Credentials in an `insteadOf` go to helpers; yields whether there were any. */
bool git_take_settings(GStrv *environment, const GPtrArray *settings);
/* Does that with the user's and the system's settings, in place of their files, where need be.
 * Yields a descriptor that has to stay open while the environment is used, or -1. */
int git_hide_users_tokens(GStrv *environment, const char *folder);
/* Where Git LFS is installed: turns it on, with its files in the folder `store`. */
void git_use_large_files(GStrv *environment, const char *store);
/* Lets git read the objects in another repository's folder. */
void git_lend_objects(GStrv *environment, const char *objects);
