/* The counts file, which every process of a translated run maps.
 *
 * Threads count straight into it, so nothing is lost when one is killed. It starts as zeros but for
 * the settings, and most of it stays a hole. */
#pragma once

#include <stdatomic.h>
#include <stdint.h>

enum {
    COUNT_SLOTS = 1 << 14,
    COUNT_CELLS = 16, /* blocks take turns, or each add would wait for the last */
    COUNTS_TEXT_BYTES = 4096,
};

/* One thread's count. Its gs register points just past it. */
typedef struct {
    _Alignas(4096) uint64_t cells[COUNT_CELLS];
    uint64_t pauses; /* how many are open */
    uint64_t paused_at;
    /* For a thread that ends in a pass: the pass's row in the tally, and the count that it has. */
    uint64_t open_row;
    uint64_t charged;
} CountSlot;

typedef enum {
    SLOT_FREE,
    SLOT_OF_MAIN_THREAD,
    SLOT_OF_OTHER_THREAD,
    SLOT_USES,
} SlotUse;

typedef struct {
    _Atomic uint64_t of_ended[SLOT_USES]; /* the instructions of slots that were given back */
    _Atomic uint32_t unfinished_execs;    /* programs that were started and have not checked in */
    _Atomic uint32_t is_refused;
    uint64_t heap_shift;
    char refusal[COUNTS_TEXT_BYTES];
    char profile_folder[COUNTS_TEXT_BYTES]; /* "" for no profile */
    char profile_pass[COUNTS_TEXT_BYTES];
    char saved_folder[COUNTS_TEXT_BYTES]; /* "" to translate everything; see saved.h */
    _Atomic uint8_t uses[COUNT_SLOTS];    /* SlotUse */
    CountSlot slots[COUNT_SLOTS];
} CountsFile;

/* In the folder of saved caches: this comes before the name of one that the run has written. */
#define SAVED_ANEW "new-"

/* A system call that only the translator answers. Its first argument is a request. */
#define TRANSLATOR_CALL 0x7077

typedef enum {
    ASK_MODE,      /* gives a TranslatorMode */
    ASK_DISOWN,    /* code, size */
    ASK_NAME_PASS, /* name, length */
    ASK_CATCH_UP,  /* the count is brought up to date, and the profile follows `pauses` */
    ASK_WATCH,     /* code, size, visitor; see visits.h */
    ASK_SAMPLES,   /* nothing, nothing, visitor */
    ASK_END_VISIT,
} TranslatorRequest;

typedef enum {
    TRANSLATOR_COUNTS = 1,
    TRANSLATOR_PROFILES,
} TranslatorMode;

static inline uint64_t slot_count(const CountSlot *slot)
{
    uint64_t sum = 0;
    for (int i = 0; i < COUNT_CELLS; i++)
        sum += slot->cells[i];
    return slot->pauses ? slot->paused_at : sum;
}
