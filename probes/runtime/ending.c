/* A pass may end the program, also in the ways that run no destructor. */
#include "probes/runtime/runtime.h"

#include <sys/syscall.h>
#include <unistd.h>

__attribute__((destructor)) static void finish(void)
{
    runtime_finish();
}

EXPORTED _Noreturn void leave(int status) __asm__("_exit");
EXPORTED _Noreturn void leave_as_in_c99(int status) __asm__("_Exit")
    __attribute__((alias("_exit")));

void leave(int status)
{
    runtime_finish();
    for (;;)
        syscall(SYS_exit_group, status);
}
