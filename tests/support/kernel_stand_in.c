/* Preloaded to show passwatch another kernel. LANDLOCK is the version that it reports, or -1 for
 * none; with NAMESPACES, it makes none, like a container. FILE_SYSTEM is the type of every folder
 * called .passwatch. */
#include <asm/statfs.h>
#include <dlfcn.h>
#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>

long syscall(long number, ...)
{
    long (*real)(long, ...) = NULL;
    *(void **)&real = dlsym(RTLD_NEXT, "syscall");
    va_list list;
    va_start(list, number);
    long words[6];
    for (int i = 0; i < 6; i++)
        words[i] = va_arg(list, long);
    va_end(list);
    const char *version = getenv("LANDLOCK");
    if (number != SYS_landlock_create_ruleset || words[0] || !version)
        return real(number, words[0], words[1], words[2], words[3], words[4], words[5]);
    errno = ENOSYS;
    return strtol(version, NULL, 10);
}

int unshare(int flags)
{
    errno = EPERM;
    return getenv("NAMESPACES") ? -1 : (int)syscall(SYS_unshare, flags);
}

int statfs(const char *path, struct statfs *disk)
{
    int code = (int)syscall(SYS_statfs, path, disk);
    const char *type = getenv("FILE_SYSTEM");
    if (type && strstr(path, ".passwatch"))
        disk->f_type = strtol(type, NULL, 0);
    return code;
}
