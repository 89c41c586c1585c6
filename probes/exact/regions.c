#include "probes/exact/regions.h"

#include "probes/exact/addresses.h"
#include "probes/exact/cache.h"
#include "probes/exact/counts.h"
#include "probes/exact/kernel.h"
#include "probes/exact/reserve.h"

#define MOST_REGIONS (1 << 20)

static Region *regions;
static Region *regions_end;

void regions_start(void)
{
    regions = regions_end = reserve(0, MOST_REGIONS * sizeof *regions);
}

static Region *first_ending_after(uint64_t address)
{
    Region *low = regions;
    for (Region *high = regions_end; low < high;) {
        Region *middle = low + (high - low) / 2;
        if (middle->end > address)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

Region *regions_find(uint64_t address)
{
    static Region *last;
    if (!last || last >= regions_end || address < last->start || address >= last->end)
        last = first_ending_after(address);
    return last < regions_end && last->start <= address ? last : NULL;
}

Region *regions_next(uint64_t address)
{
    Region *next = first_ending_after(address);
    return next < regions_end ? next : NULL;
}

uint64_t regions_find_room(uint64_t size, uint64_t lowest, uint64_t highest)
{
    Region *next = first_ending_after(highest);
    uint64_t top = next < regions_end && next->start < highest ? next->start : highest;
    for (; next > regions && top - next[-1].end < size; next--)
        top = next[-1].start;
    return top >= lowest && top - lowest >= size ? top - size : 0;
}

bool regions_are_translated(uint64_t start, uint64_t end)
{
    for (Region *at = first_ending_after(start); at < regions_end && at->start < end; at++)
        if (at->read_in == cache_generation)
            return true;
    return false;
}

void regions_will_change(uint64_t start, uint64_t end)
{
    if (start < TRANSLATOR_END && end > CACHE_START)
        refuse("the program wants the addresses at which the translator lies");
    if (regions_are_translated(start, end))
        cache_flush();
}

/* Puts `count` regions, to be filled in, in place of those from `first` up to `last`. */
static void replace(Region *first, Region *last, int count)
{
    if (regions_end + count > regions + MOST_REGIONS)
        refuse("the program has more than a million mappings");
    memmove(first + count, last, (regions_end - last) * sizeof *regions);
    regions_end += first + count - last;
}

/* Gives the first region from `address` on, having split one that lay across it. */
static Region *split(uint64_t address)
{
    Region *at = first_ending_after(address);
    if (at == regions_end || at->start >= address)
        return at;
    at->is_as_mapped = false;
    replace(at, at, 1);
    at[0].end = at[1].start = address;
    return at + 1;
}

void regions_remove(uint64_t start, uint64_t end)
{
    Region *first = split(start);
    replace(first, split(end), 0);
}

/* A heap grows by many small mappings, which would make each search long. */
static void join_data(Region *second)
{
    if (second == regions || second == regions_end)
        return;
    Region *first = second - 1;
    if (first->end != second->start || first->protection != second->protection ||
        (first->protection & (PROT_WRITE | PROT_EXEC)) != PROT_WRITE || first->base ||
        second->base || first->is_shared || second->is_shared || first->is_own || second->is_own)
        return;
    first->end = second->end;
    replace(second, second + 1, 0);
}

void regions_add(Region region)
{
    Region *at = split(region.start);
    replace(at, split(region.end), 1);
    *at = region;
    join_data(at + 1);
    join_data(at);
}

void regions_protect(uint64_t start, uint64_t end, uint8_t protection)
{
    for (Region *at = split(start), *last = split(end); at < last; at++) {
        at->protection = protection;
        at->origin = protection & PROT_WRITE ? 0 : at->origin;
        at->is_as_mapped = false;
    }
}

void regions_disown(uint64_t start, uint64_t end)
{
    regions_will_change(start, end);
    for (Region *at = split(start), *last = split(end); at < last; at++)
        at->is_own = true;
}

void regions_watch(uint64_t start, uint64_t end)
{
    regions_will_change(start, end);
    for (Region *at = split(start), *last = split(end); at < last; at++)
        at->is_watched = true;
}
