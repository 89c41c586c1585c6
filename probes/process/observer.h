/* Which paths a program and its descendants name to the kernel.
 *
 * A seccomp filter holds each call that takes a path until a thread of ours has noted it. Nothing
 * runs inside the program, so a static one is watched like any other, and no count changes. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef enum {
    USE_LOOKED_UP = 1,
    USE_OPENED = 2,
    USE_WRITTEN = 4, /* or made, moved or removed */
} PathUse;

typedef struct Observer Observer;

Observer *observer_start(void);
/* For process_run(), between fork and exec. One program at a time can be watched. */
void observer_enter_as_child(const Observer *observer);
/* How many calls were held so far. Each costs the program some microseconds. */
guint observer_calls(const Observer *observer);
/* Frees the observer. Gives absolute paths, as they were spelled, with their PathUses; or NULL
 * where the kernel would not tell. */
GHashTable *observer_finish(Observer *observer);
/* Adds to such a table, which takes `path`. */
void observer_add_use(GHashTable *uses, char *path, PathUse use);
