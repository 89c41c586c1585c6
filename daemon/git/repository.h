/* The watched repository, through our own mirror of it. The repository itself is only read.
 *
 * Only repository_resolve() takes a name from outside; everything else takes full hashes. */
#pragma once

#include "daemon/config/config.h"
#include "schema/revision.h"

/* A file in the mirror: git spoke of damage, so the next fetch makes it anew. */
#define DAMAGE_MARK "passwatch-damaged"

/* What the worker has found out about a local repository. Any pointer may be NULL. */
typedef struct {
    char *origin;       /* what it was cloned from */
    char *objects;      /* the folder of a partial clone's objects */
    bool lacks_folders; /* of old revisions, and not just their files */
    GStrv environment;  /* in place of the repository's: it also reaches the clone's remotes */
} Clone;

typedef struct {
    const Config *config;
    char *address; /* an absolute path, or a URL without credentials */
    bool is_local;
    char *mirror;
    GStrv environment;
    int settings; /* a file that the environment names, or -1 */
    Clone *clone;
} Repository;

Repository *repository_new(const Config *config, GError **error);
void repository_free(Repository *repository);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Repository, repository_free)

/* Runs git in `directory` with the arguments up to NULL. Yields its output, less the last newline.
 */
G_GNUC_NULL_TERMINATED
char *repository_git(const Repository *repository, const char *directory, GError **error, ...);

/* The same for a list of words, with a standard input that may be NULL. */
char *repository_run(const Repository *repository, const char *directory, const char *const *words,
                     const char *input, GError **error);
/* The same for its effect alone: yields whether it succeeded. */
#define repository_do(...) repository_discard(repository_git(__VA_ARGS__))
bool repository_discard(char *output);
/* This process's environment, without secrets and without what ties git to one repository. */
GStrv repository_outside_environment(const Config *config);

/* Where history is read without a fetch: a local repository itself, or else the mirror. */
const char *repository_nearest(const Repository *repository);
/* The branch's tip in the repository itself, without fetching. */
char *repository_peek(const Repository *repository, GError **error);
/* Refuses what git could take for an option, and what is too long. NULL passes. */
bool repository_name_is_plausible(const char *name, GError **error);
/* The hash of any name that git knows. Fetches nothing, so any process may ask. */
char *repository_resolve(const Repository *repository, const char *name, GError **error);
/* Refuses a name that no fetch could resolve. NULL passes. */
bool repository_may_have(const Repository *repository, const char *name, GError **error);

/* These change the mirror, so they are the worker's. */
bool repository_fetch(const Repository *repository, GError **error);
/* Resolves `name`, fetches it if need be, and keeps it through any force-push. */
char *repository_obtain(const Repository *repository, const char *name, GError **error);

char *repository_tip(const Repository *repository, GError **error);
/* A Revision for each commit that `bad` has and `good` lacks; for `bad` alone if `good` is NULL.
 * None when the repository in `folder` lacks them. */
GPtrArray *repository_between(const Repository *repository, const char *folder, const char *good,
                              const char *bad);
/* A Revision for each of the hashes, one to a line, that git knows. They are read where
 * repository_resolve() reads. */
GPtrArray *repository_describe(const Repository *repository, const char *hashes);
/* The commits that `A..B` names, as hashes, read where repository_resolve() reads. */
GStrv repository_range(const Repository *repository, const char *range, GError **error);
/* The files at `hash` that look like the source of `pass`. */
GStrv repository_find_source(const Repository *repository, const char *hash, const char *pass);
/* Runs git in the mirror with `words`, limited to `paths`. NULL when it fails. */
char *repository_git_on_paths(const Repository *repository, const char *const *words, GStrv paths);
