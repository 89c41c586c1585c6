#include "probes/exact/exec.h"

#include "probes/exact/carried.h"
#include "probes/exact/counts.h"
#include "probes/exact/kernel.h"
#include "probes/exact/loader.h"
#include "probes/exact/profile.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define SELF "/proc/self/exe"
#define HANDOVER "PASSWATCH_EXACT="
#define ESCAPE "_"

enum {
    SCRIPT_DEPTH = 5,
    SCRIPT_WORDS = 2 * SCRIPT_DEPTH, /* that interpreters add before the arguments */
    SCRIPT_LINE = 256,
    MOST_WORDS = 1 << 19,
};

/* The next translator's command, in the thread's exec_space. */
typedef struct {
    char lines[SCRIPT_DEPTH + 1][SCRIPT_LINE];
    const char *arguments[SCRIPT_WORDS + MOST_WORDS];
    char *environment[MOST_WORDS];
    char preload[CARRIED_PRELOAD_BYTES];
    char text[7 << 20];
} Command;
_Static_assert(sizeof(Command) <= sizeof(((Thread *)0)->exec_space), "a command fits");

char program_path[PATH_MAX];
static char translator_path[PATH_MAX];

bool exec_means_program(long folder, const char *path)
{
    if (!ends_with(path, "/exe") && strcmp(path, "exe") != 0)
        return false;
    char target[PATH_MAX];
    read_link(folder, path, target);
    if (strcmp(target, translator_path) != 0)
        return false;
    char own[32];
    put_text(put_number(put_text(own, "/"), kernel(SYS_getpid)), "/exe");
    if (!ends_with(path, "self/exe") && !ends_with(path, own))
        refuse("the program asks what another process runs");
    return true;
}

static long open_executable(const char *path)
{
    struct stat status;
    long result = kernel(SYS_stat, path, &status);
    if (result == 0)
        result = S_ISREG(status.st_mode) ? kernel(SYS_access, path, X_OK) : -EACCES;
    if (result < 0)
        return result;
    if ((status.st_mode & S_ISUID && status.st_uid != kernel(SYS_geteuid)) ||
        (status.st_mode & S_ISGID && status.st_gid != kernel(SYS_getegid)))
        refuse("the program starts another that changes its user or group");
    long file = kernel(SYS_open, path, O_RDONLY);
    if (file < 0)
        refuse("the program starts another that cannot be read");
    return file;
}

static bool is_blank(char letter)
{
    return letter == ' ' || letter == '\t';
}

/* Puts the interpreter of a "#!" line, and its one argument, before `words`. */
static const char **add_interpreter(char *line, const char **words)
{
    char *end = line;
    while (*end && *end != '\n')
        end++;
    while (is_blank(end[-1]))
        end--;
    *end = 0;
    char *name = line + 2;
    while (is_blank(*name))
        name++;
    char *argument = name;
    while (*argument && !is_blank(*argument))
        argument++;
    while (is_blank(*argument))
        *argument++ = 0;
    if (*argument)
        *--words = argument;
    *--words = name;
    return words;
}

/* Opens the machine code behind any scripts, and changes `words` as the kernel would. */
static long open_program(Command *command, const char *path, const char ***words)
{
    for (int depth = 0;; depth++) {
        long file = open_executable(exec_means_program(AT_FDCWD, path) ? program_path : path);
        if (file < 0)
            return file;
        char *line = memset(command->lines[depth], 0, SCRIPT_LINE);
        kernel(SYS_pread64, file, line, SCRIPT_LINE - 1, 0);
        long problem = memcmp(line, "#!", 2) != 0 ? loader_check(file)
                       : depth == SCRIPT_DEPTH    ? -ELOOP
                                                  : 1;
        if (problem == 0)
            return file;
        kernel(SYS_close, file);
        if (problem < 0)
            return problem;
        **words = path;
        *words = add_interpreter(line, *words);
        path = **words;
        if (!*path)
            return -ENOEXEC;
    }
}

static long copy_words(const void *to, char *const *from)
{
    char **words = (char **)to;
    words[0] = NULL;
    for (int i = 0; from && (i == 0 || words[i - 1]); i++) {
        if (i == MOST_WORDS - 3 - CARRIED_VARIABLES)
            return -E2BIG;
        if (!careful_copy(&words[i], &from[i], sizeof *words))
            return -EFAULT;
    }
    return 0;
}

/* The first variable holds the descriptor, the mask and the counts file; the second the name. */
static long write_environment(Command *command, const Thread *thread, long file, const char *name)
{
    char *end = put_text(put_number(put_text(command->text, HANDOVER), file), " ");
    end = put_text(put_text(put_number(end, thread->signals.mask), " "), counts_path) + 1;
    command->environment[0] = command->text;
    command->environment[1] = (char *)name;
    for (char **variable = command->environment + 1; *variable; variable++) {
        char *start = end;
        end = put_text(end, ESCAPE);
        size_t size = careful_copy_text(end, *variable, (char *)(command + 1) - end - 2);
        if (!size)
            return -E2BIG;
        *variable = start;
        end += size;
    }
    return 0;
}

static long hand_over(Thread *thread, const char **words, char **environment)
{
    bool has_slot = thread->slot_use != SLOT_FREE;
    if (!signals_block())
        return RESTART;
    lock();
    if (has_slot && !thread->is_borrowing)
        profile_write();
    unlock();
    uint64_t pauses = thread->slot.pauses;
    if (has_slot)
        counts_give_back(thread->slot_number);
    counts->unfinished_execs++;
    long result = kernel(SYS_execve, SELF, words, environment);
    if (result != -E2BIG)
        refuse("the translator cannot start itself again");
    counts->unfinished_execs--;
    thread->slot_number = counts_take_slot(&thread->slot, thread->slot_use);
    thread->slot.pauses = pauses;
    signals_unblock(thread);
    return result;
}

long exec_start(Thread *thread, const char *name, char *const *arguments, char *const *environment)
{
    Command *command = (Command *)thread->exec_space;
    const char **words = command->arguments + SCRIPT_WORDS;
    long result = copy_words(words, arguments);
    if (result == 0)
        result = copy_words(command->environment + 2, environment);
    if (result < 0)
        return result;
    carried_add(command->environment + 2, command->preload);
    if (!words[0]) {
        words[0] = "";
        words[1] = NULL;
    }
    long file = open_program(command, name, &words);
    if (file < 0)
        return file;
    result = write_environment(command, thread, file, name);
    if (result == 0)
        result = hand_over(thread, words, command->environment);
    kernel(SYS_close, file);
    return result;
}

long exec_replace(Thread *thread, int folder, const char *path, char *const *arguments,
                  char *const *environment)
{
    char given[PATH_MAX];
    char name[PATH_MAX + 32];
    char *end = name;
    if (!careful_copy_text(given, path, sizeof given))
        return kernel(SYS_access, path, F_OK);
    if (folder != AT_FDCWD && *given != '/')
        end = put_text(put_number(put_text(name, "/dev/fd/"), folder), *given ? "/" : "");
    put_text(end, given);
    return exec_start(thread, name, arguments, environment);
}

bool exec_take_over(char **environment, Handover *handover)
{
    static char name[PATH_MAX + 32];
    if (!*environment || strncmp(*environment, HANDOVER, strlen(HANDOVER)) != 0)
        return false;
    char *rest = *environment + strlen(HANDOVER);
    handover->file = (int)strtol(rest, &rest, 10);
    handover->signal_mask = strtoull(rest, &rest, 10);
    counts_open(rest + 1);
    put_text(name, environment[1] + strlen(ESCAPE));
    handover->name = name;
    handover->environment = environment + 2;
    read_link(AT_FDCWD, SELF, translator_path);
    path_of_descriptor(handover->file, program_path);

    /* In place, so that /proc shows the program's environment too. */
    char *end = *environment;
    char *old_end = environment[1] + strlen(environment[1]) + 1;
    for (char **variable = handover->environment; *variable; variable++) {
        size_t size = strlen(*variable + strlen(ESCAPE)) + 1;
        old_end = *variable + strlen(ESCAPE) + size;
        *variable = memmove(end, *variable + strlen(ESCAPE), size);
        end += size;
    }
    memset(end, 0, old_end - end);
    carried_remember(handover->environment);
    return true;
}
