#include "probes/exact/mappings.h"

#include "probes/exact/addresses.h"
#include "probes/exact/counts.h"
#include "probes/exact/kernel.h"
#include "probes/exact/profile.h"
#include "probes/exact/regions.h"
#include "probes/exact/saved.h"

#define OWN_CODE_NAME_ONLY
#include "probes/runtime/own_code.h"

#include <sys/mman.h>

#define RIGHTS (PROT_READ | PROT_WRITE | PROT_EXEC)
#define HUGE_PAGE (2UL << 20)

static uint64_t heap_start;
static uint64_t heap_end;

void mappings_start(uint64_t heap_shift)
{
    heap_start = heap_end = HEAP_START + heap_shift;
    mappings_map(HEAP_START, page_up(heap_shift), PROT_READ | PROT_WRITE,
                 MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
}

static long map_anywhere(bool is_code, uint64_t size, long protection, long flags, long file,
                         uint64_t offset)
{
    /* Like the kernel, this lets a large mapping have huge pages. */
    uint64_t alignment = size >= HUGE_PAGE && (is_code || size % HUGE_PAGE == 0) ? HUGE_PAGE : PAGE;
    uint64_t padded = page_up(size) + alignment - PAGE;
    uint64_t room = is_code ? regions_find_room(padded, LIBRARIES_START, LIBRARIES_END) : 0;
    room = room ? room : regions_find_room(padded, MAPPINGS_START, MAPPINGS_END);
    long start = room ? kernel(SYS_mmap, (room + alignment - 1) & -alignment, size, protection,
                               flags | MAP_FIXED_NOREPLACE, file, offset)
                      : -ENOMEM;
    return is_error(start) ? kernel(SYS_mmap, 0, size, protection, flags, file, offset) : start;
}

/* Linkers put notes right after the program headers. */
static bool has_own_note(long file)
{
    char head[2048];
    long size = kernel(SYS_pread64, file, head, sizeof head, 0);
    for (long at = 0; at + (long)sizeof OWN_CODE_NOTE <= size; at += 4)
        if (memcmp(head + at, OWN_CODE_NOTE, sizeof OWN_CODE_NOTE) == 0)
            return true;
    return false;
}

long mappings_map(uint64_t address, uint64_t size, long protection, long flags, long file,
                  uint64_t offset)
{
    /* The dynamic linker is the last to use MAP_DENYWRITE, and does so for every library. */
    bool is_code = protection & PROT_EXEC || flags & MAP_DENYWRITE;
    if (flags & MAP_FIXED)
        regions_will_change(address, address + page_up(size));
    long start = address || flags & (MAP_FIXED | MAP_FIXED_NOREPLACE | MAP_32BIT)
                     ? kernel(SYS_mmap, address, size, protection, flags, file, offset)
                     : map_anywhere(is_code, size, protection, flags, file, offset);
    if (is_error(start))
        return start;
    Region region = {.start = start,
                     .end = start + page_up(size),
                     .protection = protection & RIGHTS,
                     .is_shared = flags & MAP_SHARED,
                     .is_as_mapped = true};
    if (!(flags & MAP_ANONYMOUS) && is_code) {
        region.base = start - offset;
        region.origin = region_is_writable(&region) ? 0 : saved_origin_of(file, region.base);
        region.module = profile_name_module(file);
        region.is_own = protection & PROT_EXEC && has_own_note(file);
    }
    regions_add(region);
    return start;
}

long mappings_unmap(uint64_t address, uint64_t size)
{
    if (regions_are_translated(address, address + page_up(size)))
        saved_write();
    regions_will_change(address, address + page_up(size));
    long result = kernel(SYS_munmap, address, size);
    if (result == 0)
        regions_remove(address, address + page_up(size));
    return result;
}

long mappings_protect(long number, uint64_t address, uint64_t size, long protection, long key)
{
    uint64_t start = protection & PROT_GROWSDOWN && address > STACK_LIMIT ? STACK_LIMIT : address;
    uint64_t end = address + page_up(size);
    regions_will_change(start, end);
    long result = kernel(number, address, size, protection, key);
    /* The kernel stops at a hole, and leaves changed what came before it. */
    if (result == -ENOMEM && protection & PROT_WRITE)
        for (Region *at; start < end && (at = regions_find(start)); start = at->end)
            if (at->protection & PROT_EXEC)
                refuse("the program made part of its code writable by a call that failed");
    if (result == 0)
        regions_protect(start, end, protection & RIGHTS);
    return result;
}

/* Grows in place if it can, as the kernel would. */
static long remap_anywhere(uint64_t address, uint64_t size, uint64_t new_size)
{
    long start = kernel(SYS_mremap, address, size, new_size, 0);
    if (start != -ENOMEM)
        return start;
    long room = map_anywhere(false, new_size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (is_error(room))
        return room;
    start = kernel(SYS_mremap, address, size, new_size, MREMAP_MAYMOVE | MREMAP_FIXED, room);
    if (is_error(start))
        kernel(SYS_munmap, room, new_size);
    return start;
}

long mappings_remap(uint64_t address, uint64_t size, uint64_t new_size, long flags,
                    uint64_t new_address)
{
    regions_will_change(address, address + page_up(size));
    if (flags & MREMAP_FIXED)
        regions_will_change(new_address, new_address + page_up(new_size));
    long start = flags == MREMAP_MAYMOVE
                     ? remap_anywhere(address, size, new_size)
                     : kernel(SYS_mremap, address, size, new_size, flags, new_address);
    const Region *old = regions_find(address);
    if (is_error(start) || !old)
        return start;
    Region region = {.start = start,
                     .end = start + page_up(new_size),
                     .protection = old->protection,
                     .is_shared = old->is_shared};
    if (!(flags & MREMAP_DONTUNMAP))
        regions_remove(address, address + page_up(size));
    regions_add(region);
    return start;
}

long mappings_advise(uint64_t address, uint64_t size, long advice)
{
    if (advice == MADV_DONTNEED || advice == MADV_FREE || advice == MADV_WIPEONFORK)
        regions_will_change(address, address + page_up(size));
    return kernel(SYS_madvise, address, size, advice);
}

long mappings_move_break(uint64_t wanted)
{
    uint64_t mapped = page_up(heap_end);
    long result = wanted < heap_start || wanted > MAPPINGS_START ? -ENOMEM : 0;
    if (result == 0 && page_up(wanted) > mapped)
        result = mappings_map(mapped, page_up(wanted) - mapped, PROT_READ | PROT_WRITE,
                              MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);
    else if (result == 0 && page_up(wanted) < mapped)
        result = mappings_unmap(page_up(wanted), mapped - page_up(wanted));
    if (!is_error(result))
        heap_end = wanted;
    return (long)heap_end;
}
