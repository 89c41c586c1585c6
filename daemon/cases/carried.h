/* Copies of the user's files that a case read, laid out so that they find each other elsewhere. */
#pragma once

#include "daemon/config/config.h"

typedef struct {
    char *directory; /* stands for the compiler's, within the folder that was given */
    char *back;      /* leads from there to that folder, and ends in a slash */
    char *model;     /* from `directory` */
    char *root;      /* the original of the copy, with a slash */
    char *to_root;   /* from `directory` to the copy, likewise */
} Carried;

/* Copies `model` and the user's own among `inputs` into `folder`. If there are none, it copies
 * nothing and `carried` stays empty. Response files that `pipeline` names get paths into the copy.
 */
bool carried_copy(Carried *carried, const Config *config, const char *folder_of_compiler,
                  GHashTable *inputs, const Pipeline *pipeline, const char *model,
                  const char *folder, GError **error);
/* Has the paths in `text` lead into the copy. */
void carried_redirect(const Carried *carried, GString *text);
void carried_clear(Carried *carried);
