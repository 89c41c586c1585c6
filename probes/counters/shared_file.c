#include "probes/counters/shared_file.h"

#include "probes/process/process.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* 0, or an errno. */
static int map(SharedFile *shared, int file, gsize reserved)
{
    if (ftruncate(file, (off_t)shared->size) != 0)
        return errno;
    int cause = posix_fallocate(file, 0, (off_t)reserved);
    if (cause)
        return cause;
    void *bytes = mmap(NULL, shared->size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (bytes == MAP_FAILED)
        return errno;
    shared->bytes = bytes;
    return 0;
}

bool shared_file_create(SharedFile *shared, const char *folder, const char *name, gsize size,
                        gsize reserved, GError **error)
{
    *shared = (SharedFile){.path = g_build_filename(folder, name, NULL), .size = size};
    unlink(shared->path); /* which is quicker than cutting it short, on some file systems by far */
    int file = open(shared->path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    int cause = file < 0 ? errno : map(shared, file, reserved);
    if (file >= 0)
        close(file);
    return !cause || probes_fail(error, "cannot create %s: %s", shared->path, g_strerror(cause));
}

bool shared_file_is_whole(const SharedFile *shared, GError **error)
{
    struct stat status;
    return (stat(shared->path, &status) == 0 && (gsize)status.st_size == shared->size) ||
           probes_fail(error, "the compiler overwrote %s", shared->path);
}

void shared_file_clear(SharedFile *shared)
{
    if (shared->bytes)
        munmap(shared->bytes, shared->size);
    g_free(shared->path);
}
