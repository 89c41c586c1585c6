/* The system calls that change the program's memory. Each needs the lock.
 *
 * The translator chooses the address wherever the program leaves that open. It never lets the
 * kernel replace a mapping unasked, so one that it does not know of is safe. */
#pragma once

#include <stdint.h>

void mappings_start(uint64_t heap_shift);
long mappings_map(uint64_t address, uint64_t size, long protection, long flags, long file,
                  uint64_t offset);
long mappings_unmap(uint64_t address, uint64_t size);
/* `number` is mprotect's or pkey_mprotect's. */
long mappings_protect(long number, uint64_t address, uint64_t size, long protection, long key);
long mappings_remap(uint64_t address, uint64_t size, uint64_t new_size, long flags,
                    uint64_t new_address);
long mappings_advise(uint64_t address, uint64_t size, long advice);
long mappings_move_break(uint64_t wanted);
