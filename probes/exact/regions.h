/* What the program has mapped, as the translator has seen it happen.
 *
 * Regions are sorted and do not overlap. The cache is flushed before a region that it was
 * translated from changes, so no translation outlives its code. All of this needs the lock. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/mman.h>

typedef struct {
    uint64_t start;
    uint64_t end;
    uint64_t base;    /* where the file's first byte would lie */
    uint64_t origin;  /* stands for the file and `base`; 0 once the bytes may be others */
    uint32_t module;  /* the profile's name for the file, or 0 */
    unsigned read_in; /* the generation of the cache that last translated from it */
    uint8_t protection;
    bool is_shared;
    bool is_own;       /* passwatch's code, which is not counted */
    bool is_watched;   /* see visits.h */
    bool is_as_mapped; /* neither split nor changed since */
} Region;

static inline bool region_is_writable(const Region *region)
{
    return region->protection & PROT_WRITE || region->is_shared;
}

void regions_start(void);
/* NULL where nothing is mapped. Holds until the next change. */
Region *regions_find(uint64_t address);
/* The same, or else the first region after the address. */
Region *regions_next(uint64_t address);
/* The highest free place between the bounds, or 0. */
uint64_t regions_find_room(uint64_t size, uint64_t lowest, uint64_t highest);

bool regions_are_translated(uint64_t start, uint64_t end);
/* Comes before any change to the range's contents, rights or owner. */
void regions_will_change(uint64_t start, uint64_t end);
void regions_add(Region region);
void regions_remove(uint64_t start, uint64_t end);
void regions_protect(uint64_t start, uint64_t end, uint8_t protection);
void regions_disown(uint64_t start, uint64_t end);
void regions_watch(uint64_t start, uint64_t end);
