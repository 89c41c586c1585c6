/* Which lines a change touched, and where the others went. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Where a count is 0, its line is the one before the gap. */
typedef struct {
    int old_line;
    int old_count;
    int line;
    int count;
    const char *heading; /* the declaration that it lies in, or "" */
    char **text;         /* its lines, each with its sign */
    guint length;
} Hunk;

/* A file that is added or deleted is ABSENT_FILE on one side. */
#define ABSENT_FILE "/dev/null"

typedef struct {
    char *former;
    char *name;
    GPtrArray *hunks;
} EditedFile;

typedef struct {
    GPtrArray *files;
    GHashTable *by_name;
    GStrv lines;
} Edits;

/* Reads what `git diff --unified=0 --no-prefix` prints. */
Edits *edits_parse(const char *diff);
void edits_free(Edits *edits);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Edits, edits_free)

/* Files and lines are those after the change. */

/* Whether it added or rewrote any of these lines, or removed some between them. */
bool edits_touch(const Edits *edits, const char *path, int first, int last);
/* The line that this one was, or replaced; 0 for one that was only added. */
int edits_former_line(const Edits *edits, const char *path, int line);
const char *edits_former_file(const Edits *edits, const char *path);
