/* The files around a measurement. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <time.h>

/* This user's folder under TMPDIR. LD_PRELOAD can hold its path, which has no space or colon.
 * A TMPDIR inside that folder is itself the root. */
char *files_scratch_root(GError **error);
/* An empty folder in the root, whose path depends on `name` alone. */
char *files_new_scratch(const char *name, GError **error);
/* Sets `error` from errno, as "cannot ACTION PATH: cause", and yields false. */
bool files_fail(GError **error, const char *action, const char *path);
bool files_make_folder(const char *path, GError **error);
/* For a folder among other users'. Fails if one of them has made it. */
bool files_make_private(const char *path, GError **error);
/* What follows `folder` and its slash in `path`: "" for the folder itself, and NULL for a path that
 * lies elsewhere or a folder that is NULL. Links are not followed. */
const char *files_within(const char *path, const char *folder);
/* These two take paths that are absolute and canonical, and spell the root folder as "". */
/* Cuts `folder` short until `path` is within it. */
void files_widen(char *folder, const char *path);
/* The relative path from the folder `start` up to `top` and down to `end`; "." for no step. */
char *files_route(const char *start, const char *top, const char *end);

static inline gint64 files_nanoseconds(struct timespec time)
{
    return time.tv_sec * G_GINT64_CONSTANT(1000000000) + time.tv_nsec;
}

/* With its dot, or "". */
const char *files_extension(const char *path);
/* A regular file's bytes; for any other path, ERROR_INPUT. An error names only the cause. */
GBytes *files_map(const char *path, GError **error);
/* The same, but an error starts with the path. */
GBytes *files_read(const char *path, GError **error);
/* Neither atomic nor synced. */
bool files_write(const char *path, const void *bytes, gsize size, GError **error);
/* Atomic. An error is ERROR_INPUT. */
bool files_replace(const char *path, GBytes *bytes, GError **error);
void files_remove_tree(const char *path);
/* The same, where what is left would be trusted. */
bool files_remove_surely(const char *path, GError **error);
/* Of a file's bytes, or of a folder's names, links, bytes and rights to execute. */
char *files_digest(const char *path, GError **error);
/* Whether `output` or the state of `folder`'s disk says that a failure came from a full disk. */
bool files_disk_is_full(const char *folder, const char *output);
