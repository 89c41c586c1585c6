/* The tally: a file that every process of a compiler maps and adds its passes' costs to.
 *
 * Nothing is buffered, so it survives fork, exec and a crash; nothing is locked or allocated, so
 * it disturbs neither the compiler's threads nor its heap. It starts as all zeros. */
#pragma once

#include <stdatomic.h>
#include <stdint.h>

#define TALLY_VARIABLE "PASSWATCH_TALLY"   /* the file's path */
#define EVENTS_VARIABLE "PASSWATCH_EVENTS" /* what to read at each boundary, one name a line */
#define LAYOUT_VARIABLE "PASSWATCH_LAYOUT" /* the seed of the heap layout */

/* Rows that a total leaves out. */
#define IMPORTS_ROW "(imports)"
#define COLLECTOR_ROW "(collector)"

enum {
    TALLY_EVENTS = 8,
    TALLY_ROWS = 1 << 14,
    TALLY_NESTINGS = 1 << 16,
    TALLY_NAME_BYTES = 1 << 22,
    TALLY_DEPTH = 1 << 18,
};

/* A row's number is 1 + its index. */
typedef uint16_t RowNumber;
#define NO_ROW 0

typedef enum {
    TALLY_SOUND,
    TALLY_FULL,
    TALLY_TOO_DEEP,
    TALLY_NOT_PATCHED,
    TALLY_TOO_MANY_CALLERS,
    TALLY_UNREADABLE,
} TallyFault;

typedef struct {
    _Atomic uint64_t name_hash; /* 0 while the row is free */
    uint32_t name_offset;
    _Atomic uint32_t name_length;
    _Atomic uint64_t unseen_ends; /* its runs that have not ended, or ended at an unknown time */
    _Atomic uint64_t unsure;      /* the first event, over runs that may have been shorter */
    _Atomic uint64_t counts[TALLY_EVENTS];
} TallyRow;

/* What one pass, with all inside it, spent under another or at the top. */
typedef struct {
    _Atomic uint32_t rows;  /* the parent's number << 16 | the pass's; 0 while it is free */
    _Atomic uint64_t spent; /* of the first event */
} TallyNesting;

typedef struct {
    _Atomic uint32_t fault;
    _Atomic RowNumber running_row;
    _Atomic RowNumber broken_row; /* left by an exception or a jump, with no pass begun since */
    _Atomic uint32_t name_bytes;
    _Atomic uint64_t on_other_threads; /* the first event, over passes off the main thread */
    TallyRow rows[TALLY_ROWS];
    TallyNesting nestings[TALLY_NESTINGS];
    char names[TALLY_NAME_BYTES];
} Tally;
