/* This process's side of the counts file.
 *
 * An instruction is in one slot or in one total, never both. A run is a measurement only if no
 * process refused it, and each program that was started checked in. */
#pragma once

#include "probes/exact/counts_format.h"

extern CountsFile *counts;
extern char counts_path[];

void counts_open(const char *path);
/* Maps a free slot, all zeros, at `place`. Gives its number. */
unsigned counts_take_slot(CountSlot *place, SlotUse use);
void counts_give_back(unsigned slot);

/* Ends this process, and tells passwatch that the run cannot be counted faithfully. */
_Noreturn void refuse(const char *cause);
