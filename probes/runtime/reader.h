/* How our code inside a compiler reads the calling thread's counters, and keeps its own work out
 * of them. Each counter source links its own reader. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <ucontext.h>

/* Prepares the calling thread, again after a fork. Returns the number of counters, or -1. */
int reader_open(const char *events);
/* Only the difference between two readings of one thread means anything. */
bool reader_read(uint64_t *counts);

/* Only PAPI has these two. The first learns what `empty_stretch` costs. The second is for the end
 * of a thread, once its passes are charged. */
void reader_calibrate(void (*empty_stretch)(void));
void reader_close(void);

/* Of the rest, only the first two do anything under PAPI and in a native run.
 *
 * The translator never counts the code of a library that was built with own_code.h. These are for
 * what such a library calls, and for the code that it writes. */

/* The thread's count stands still between the two. Pairs nest. */
void reader_pause(void);
void reader_resume(void);
/* Instructions that start in this range are never counted, until it is unmapped. */
void reader_disown(const void *code, size_t size);
/* Tells a profile the thread's innermost open pass; NULL for none. The name is copied. */
void reader_name_pass(const char *name, size_t length);
/* Says that `row`, or 0 for none, has all up to the reading `charged`. True if the counter will
 * give it the rest should the thread end without another boundary. */
bool reader_charge_rest(unsigned row, uint64_t charged);

/* Takes the thread's registers, in the order of a signal's context. */
typedef void ReaderVisitor(const greg_t *registers);
/* Has `visitor` called when a thread comes into this code from other watched code, and for one byte
 * each time that a thread comes to it. False where that cannot be done. */
bool reader_watch(const void *code, size_t size, ReaderVisitor *visitor);
/* Only under the translator. In a profiled run, has `sampler` called every few thousand
 * instructions, with their number. */
void reader_sample(void (*sampler)(uint64_t instructions));
