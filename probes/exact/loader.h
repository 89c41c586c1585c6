/* Does the kernel's part of exec: maps a program and its dynamic linker, and builds their stack.
 *
 * The program is not told of the vdso, whose clocks would loop a varying number of times. */
#pragma once

#include "probes/exact/exec.h"

#include <elf.h>

/* 0, or the negative errno with which the kernel would turn the file down. */
long loader_check(long file);
/* Sets the thread's registers to the program's start. `facts` is the translator's own auxv. */
void loader_load(Thread *thread, const Handover *handover, char **arguments,
                 const Elf64_auxv_t *facts);
