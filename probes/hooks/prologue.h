/* Moves the first instructions of a function out of the way of a hook's jump. */
#pragma once

#include "probes/hooks/exchange.h"

#include <glib.h>

/* `code` is the function's `size` bytes and what follows them, `available` in all. Gives NULL, or
 * why the function cannot be hooked. */
const char *prologue_move(const guint8 *code, gsize size, gsize available, Prologue *prologue);
/* The length of the check with which a function of Go starts, or 0. It may grow the stack, and the
 * function then starts again. */
gsize prologue_stack_check(const guint8 *code, gsize available);

typedef void VisitAddress(guint64 instruction, guint64 address, gpointer data);
/* Visits what looks like an instruction that takes an address. `code` is at `start` in its file. */
void prologue_visit_addresses(const guint8 *code, gsize size, guint64 start, VisitAddress *visit,
                              gpointer data);
