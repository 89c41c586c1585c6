/* The program's system calls.
 *
 * Most go to the kernel as they are. The translator takes those that touch what it owns: memory,
 * signals, threads, the running program's name. It refuses those that would let code run, or
 * change, behind its back. */
#pragma once

#include "probes/exact/thread.h"

/* Makes the call that the thread's registers describe, as the `syscall` instruction would. */
void syscalls_make(Thread *thread);
