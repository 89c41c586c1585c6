#include "probes/exact/functions.h"

#include "probes/exact/kernel.h"
#include "probes/exact/regions.h"

#include <elf.h>
#include <sys/mman.h>

/* .eh_frame_hdr, in the one encoding that linkers write. Its addresses count from its start. */
typedef struct {
    uint8_t form[4];
    int32_t frames;
    uint32_t count;
    struct {
        int32_t function;
        int32_t frame;
    } entries[];
} Table;

static const uint8_t USUAL_FORM[] = {1, 0x1b, 0x03, 0x3b};

static bool is_readable(uint64_t address)
{
    const Region *region = regions_find(address);
    return region && region->protection & PROT_READ;
}

static const Elf64_Ehdr *find_header(uint64_t address)
{
    const Region *region = regions_find(address);
    while (region && region->module && region->base != region->start)
        region = regions_find(region->start - 1);
    bool is_found = region && region->module && is_readable(region->start) &&
                    memcmp((const void *)region->start, ELFMAG, SELFMAG) == 0;
    return is_found ? (const Elf64_Ehdr *)region->start : NULL;
}

static const Table *find_table(const Elf64_Ehdr *header)
{
    const Elf64_Phdr *segments = (const Elf64_Phdr *)((const char *)header + header->e_phoff);
    if (!is_readable((uint64_t)(segments + header->e_phnum) - 1))
        return NULL;
    uint64_t bias = 0;
    for (int i = 0; i < header->e_phnum; i++) {
        if (segments[i].p_type == PT_LOAD && segments[i].p_offset == 0)
            bias = (uint64_t)header - segments[i].p_vaddr;
        if (segments[i].p_type == PT_GNU_EH_FRAME && is_readable(bias + segments[i].p_vaddr))
            return (const Table *)(bias + segments[i].p_vaddr);
    }
    return NULL;
}

bool function_starts_at(uint64_t address)
{
    const Elf64_Ehdr *header = find_header(address);
    const Table *table = header ? find_table(header) : NULL;
    if (!table || memcmp(table->form, USUAL_FORM, sizeof USUAL_FORM) != 0)
        return false;
    int64_t wanted = (int64_t)(address - (uint64_t)table);
    uint32_t low = 0;
    for (uint32_t high = table->count; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        if (table->entries[middle].function < wanted)
            low = middle + 1;
        else
            high = middle;
    }
    return low < table->count && table->entries[low].function == wanted;
}
