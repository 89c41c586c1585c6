/* A file that this process and the compiler's all map. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct {
    char *path;
    void *bytes;
    gsize size;
} SharedFile;

/* Makes it anew, all zeros. The first `reserved` bytes get their room on the disk at once, since a
 * full disk would otherwise crash whoever writes them. */
bool shared_file_create(SharedFile *shared, const char *folder, const char *name, gsize size,
                        gsize reserved, GError **error);
/* Fails if the file no longer has its size, so that reading the bytes could crash. */
bool shared_file_is_whole(const SharedFile *shared, GError **error);
void shared_file_clear(SharedFile *shared);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SharedFile, shared_file_clear)
