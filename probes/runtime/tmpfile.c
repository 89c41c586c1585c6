/* tmpfile(3) in TMPDIR, for where the sandbox has no /tmp to give. */
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

__attribute__((visibility("default"))) FILE *tmpfile(void)
{
    const char *folder = getenv("TMPDIR");
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/tmpfXXXXXX", folder && *folder ? folder : P_tmpdir);
    int file = mkstemp(path);
    if (file < 0)
        return NULL;
    unlink(path);
    return fdopen(file, "w+");
}

__attribute__((visibility("default"), alias("tmpfile"))) FILE *tmpfile64(void);
