/* Starting Python and importing often cost more than the compile. So at its first pass a process
 * may fork copies of itself, one after another, that each finish the compile as one more repeat.
 * A checkpoint before and after each has the counts read. */
#include "probes/python/frames.h"

#include "probes/hooks/inside/inside.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    MOST_FILES = 64,
    TASKS_OF_ONE_THREAD = 3, /* links of their folder in /proc */
    SMALL_OBJECT_STEP = 16,
    LARGEST_SMALL_OBJECT = 512,
    MOST_FILLERS = 128,
    MOST_SPENT_NUMBERS = 900, /* Python 3.13 gives one class at most 1,000 */
    IS_IMMUTABLE = 1 << 8,    /* among a class's flags */
    IS_ON_HEAP = 1 << 9,
};

/* A copy shares the positions of open files with us. */
typedef struct {
    off_t positions[MOST_FILES];
} Files;

static bool can_be_rewound(int file, Files *files)
{
    struct stat status;
    int flags = fcntl(file, F_GETFL);
    if (file <= STDERR_FILENO || flags & O_ASYNC) /* as the lifeline to passwatch is */
        return true;
    if (file >= MOST_FILES || fstat(file, &status) != 0 || !S_ISREG(status.st_mode) ||
        flags & O_APPEND)
        return false;
    files->positions[file] = lseek(file, 0, SEEK_CUR);
    return true;
}

/* A copy is the whole compile only if nothing else has a part in it. */
static bool stands_alone(Files *files)
{
    struct stat tasks;
    siginfo_t child;
    bool is_alone = getsid(0) == getpid() && stat("/proc/self/task", &tasks) == 0 &&
                    tasks.st_nlink == TASKS_OF_ONE_THREAD &&
                    waitid(P_ALL, 0, &child, WEXITED | WNOHANG | WNOWAIT) != 0 && errno == ECHILD;
    DIR *folder = is_alone ? opendir("/proc/self/fd") : NULL;
    if (!folder)
        return false;
    for (int file = 0; file < MOST_FILES; file++)
        files->positions[file] = -1;
    for (const struct dirent *entry; is_alone && (entry = readdir(folder));) {
        int file = (int)strtol(entry->d_name, NULL, 10);
        is_alone = file == dirfd(folder) || can_be_rewound(file, files);
    }
    closedir(folder);
    return is_alone;
}

static void drop_numbers_from(Object *class)
{
    if ((PyType_GetFlags(class) & (IS_ON_HEAP | IS_IMMUTABLE)) == IS_ON_HEAP) {
        PyType_Modified(class);
        return;
    }
    Object *heirs = PyObject_CallMethod(&PyType_Type, "__subclasses__", "O", class);
    for (ssize_t i = 0; heirs && i < PyList_Size(heirs); i++)
        drop_numbers_from(PyList_GetItem(heirs, i));
    Py_DecRef(heirs);
}

/* Python caches attributes by their names' addresses and their classes' numbers, and two that meet
 * there can cost a percent. Copies that all shared such a mishap would confirm it as a slowdown. */
static void renumber_classes(int spent)
{
    drop_numbers_from(&PyBaseObject_Type);
    Object *spender =
        PyObject_CallMethod(&PyType_Type, "__new__", "Os(){}", &PyType_Type, "spender");
    for (; spender && spent > 0; spent--) {
        PyType_Modified(spender);
        python_member(spender, "__repr__");
    }
}

/* As the heap's layout differs among processes, each copy's objects get other addresses. */
static void become_copy(unsigned seed)
{
    int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);
    if (nowhere < 0)
        _exit(EXIT_FAILURE);
    dup2(nowhere, STDOUT_FILENO);
    dup2(nowhere, STDERR_FILENO);
    close(nowhere);
    renumber_classes(rand_r(&seed) % MOST_SPENT_NUMBERS);
    for (size_t size = SMALL_OBJECT_STEP; size <= LARGEST_SMALL_OBJECT; size += SMALL_OBJECT_STEP)
        for (int count = rand_r(&seed) % MOST_FILLERS; count > 0; count--)
            PyObject_Malloc(size);
}

static bool checkpoint(void)
{
    SiteRange none;
    return hook_ask("", 0, 0, &none);
}

void rehearsals_make(void)
{
    Files files;
    unsigned count = exchange->rehearsals;
    exchange->rehearsals = 0;
    if (count == 0 || runtime_top() || !stands_alone(&files) || !checkpoint())
        return;
    for (unsigned i = 0; i < count; i++) {
        pid_t copy = fork();
        if (copy == 0) {
            become_copy(exchange->layout + i + 1);
            return;
        }
        int status = -1;
        if (copy > 0)
            TEMP_FAILURE_RETRY(waitpid(copy, &status, 0));
        for (int file = 0; file < MOST_FILES; file++)
            if (files.positions[file] >= 0)
                lseek(file, files.positions[file], SEEK_SET);
        if (status != 0 || !checkpoint())
            return;
    }
}
