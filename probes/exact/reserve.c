#include "probes/exact/reserve.h"

#include "probes/exact/counts.h"
#include "probes/exact/kernel.h"

#include <sys/mman.h>

void *reserve(uint64_t address, size_t size)
{
    long start = kernel(SYS_mmap, address, size, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1);
    if (is_error(start) || (address && (uint64_t)start != address))
        refuse("the translator cannot reserve its address space");
    return (void *)start;
}

void *reserve_dense(uint64_t address, size_t size)
{
    void *start = reserve(address, size);
    kernel(SYS_madvise, start, size, MADV_HUGEPAGE);
    return start;
}
