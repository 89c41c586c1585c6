/* single_step PROGRAM ARGUMENT...: prints how many instructions a debugger sees the program run. */
#include <stdio.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    pid_t child = fork();
    if (child == 0) {
        ptrace(PTRACE_TRACEME, 0, NULL, NULL);
        _exit(argc < 2 || execv(argv[1], argv + 1));
    }
    int status;
    long steps = 0;
    for (; waitpid(child, &status, 0) == child && WIFSTOPPED(status); steps++)
        ptrace(PTRACE_SINGLESTEP, child, NULL, NULL);
    printf("%ld\n", steps);
    return status != 0;
}
