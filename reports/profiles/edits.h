/* Which lines a change touched, and where the others went. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct Edits Edits;

/* Reads what `git diff --unified=0 --no-prefix` prints. */
Edits *edits_parse(const char *diff);
void edits_free(Edits *edits);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Edits, edits_free)

/* A file's name in a diff's header. git quotes an unusual one as C does, and ends one that has a
 * space with a tab. */
char *edits_read_name(const char *text);

/* Files and lines are those after the change. */

/* Whether it added or rewrote any of these lines, or removed some between them. */
bool edits_touch(const Edits *edits, const char *path, int first, int last);
/* The line that this one was, or replaced; 0 for one that was only added. */
int edits_former_line(const Edits *edits, const char *path, int line);
const char *edits_former_file(const Edits *edits, const char *path);
