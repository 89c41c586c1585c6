/* Who lies where in a translated process.
 *
 * The program's libraries, the code cache and the translator all lie below 2 GB, so that each
 * reaches the others with 32 bits. Code further up runs too, through longer sequences.
 * No place is random, so a run with one layout repeats exactly. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define PAGE 4096UL

#define LIBRARIES_START 0x10000000UL /* leaves room for an executable with fixed addresses */
#define LIBRARIES_END 0x60000000UL
#define CACHE_START LIBRARIES_END
#define STUBS_START 0x76000000UL
#define CACHE_END 0x7e000000UL /* where exact.cmake links the translator */
#define TRANSLATOR_END 0x7f000000UL
#define HEAP_START 0x555500000000UL
#define MAPPINGS_START 0x560000000000UL
#define MAPPINGS_END 0x6e0000000000UL
#define STACK_LIMIT (MAPPINGS_END + (1UL << 30))
#define STACK_END 0x6f0000000000UL

static inline uint64_t page_down(uint64_t address)
{
    return address & -PAGE;
}

static inline uint64_t page_up(uint64_t address)
{
    return page_down(address + PAGE - 1);
}

static inline bool is_near(uint64_t address)
{
    return address < 1UL << 31;
}
