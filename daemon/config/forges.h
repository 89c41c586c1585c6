/* How the forges differ. */
#pragma once

#include <stdbool.h>

typedef struct {
    const char *type;        /* as a config names it */
    const char *default_url; /* of its API, or NULL */
    const char *public_host; /* where a repository is known to be on it */
    const char *files;       /* the path from a project's page to a revision's files */

    const char *token_header; /* NULL for a bearer token */
    const char *accept;       /* these two headers may be NULL */
    const char *version_header;
    int pause; /* seconds that it wants after each write */

    const char *account; /* the API's path to the token's user */
    /* The API's path to a project, and paths from there. {pull}, {commit} and {comment} are filled
     * in. */
    const char *projects;
    const char *open_pulls;
    const char *pulls_of_commit;
    const char *comments;
    const char *comment;
    const char *edit_method; /* of a comment */

    /* Its words for a status. */
    const char *context_key;
    const char *failure;
    const char *error;
    const char *superseded;

    bool escapes_project;       /* the slash in its name too */
    bool redirects_only_reads;  /* of a project that was renamed */
    bool refuses_fork_statuses; /* with 404 */
    bool fails_unknown_commits; /* with 500 */
} Forge;

/* It ends with a NULL type. */
extern const Forge FORGES[];
