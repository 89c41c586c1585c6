/* The code that a commit changed, and whether a pass runs it. */
#pragma once

#include "schema/profile.h"

typedef struct ChangedCode ChangedCode;

/* Reads what `git diff --unified=0 --no-prefix` prints. Comments, tests and files that are no
 * source code do not count. NULL when nothing else is left. */
ChangedCode *changed_code_parse(const char *diff);
void changed_code_free(ChangedCode *code);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ChangedCode, changed_code_free)

/* A changed constant or table has no line that runs, so the lines that name it stand for it. These
 * are the names, and that takes what `git grep --line-number --only-matching` prints for them, with
 * `prefix` before each file. */
GStrv changed_code_data(const ChangedCode *code);
void changed_code_add_uses(ChangedCode *code, const char *matches, const char *prefix);

typedef enum {
    REACH_UNKNOWN, /* there is no diff, or the profile has no lines */
    REACH_NONE,
    REACH_MAYBE, /* only a name or a file agrees */
    REACH_SOME,
    REACH_ALL,
} Reach;

/* How much of the changed code a profile of the later revision runs. Either may be NULL. */
Reach changed_code_reach(const ChangedCode *code, const Profile *profile);
bool changed_code_has(const ChangedCode *code, const Profile *profile,
                      const ProfileFunction *function);
/* Whether a changed file or function is called like the pass. `code` may be NULL. */
bool changed_code_names(const ChangedCode *code, const char *pass);
