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
/* As git_configure(), for a setting of the user's, which may be an address with credentials. */
void git_take_setting(GStrv *environment, const char *key, const char *value);
/* Where Git LFS is installed: turns it on, with its files in the folder `store`. */
void git_use_large_files(GStrv *environment, const char *store);
/* Lets git read the objects in another repository's folder. */
void git_lend_objects(GStrv *environment, const char *objects);
