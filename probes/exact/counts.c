#include "probes/exact/counts.h"

#include "probes/exact/kernel.h"

#include <fcntl.h>
#include <limits.h>
#include <sys/mman.h>
#include <unistd.h>

#define REFUSAL_STATUS 125

CountsFile *counts;
char counts_path[PATH_MAX];

void counts_open(const char *path)
{
    long file = kernel(SYS_open, path, O_RDWR);
    long mapped = kernel(SYS_mmap, 0, sizeof *counts, PROT_READ | PROT_WRITE, MAP_SHARED, file);
    if (is_error(mapped) || kernel(SYS_lseek, file, 0, SEEK_END) < (long)sizeof *counts)
        refuse("the translator cannot open its counts file");
    kernel(SYS_close, file);
    /* Reading ahead would fill the holes with megabytes of zeros. */
    kernel(SYS_madvise, mapped, sizeof *counts, MADV_RANDOM);
    put_text(counts_path, path);
    counts = (CountsFile *)mapped;
}

unsigned counts_take_slot(CountSlot *place, SlotUse use)
{
    for (unsigned slot = 0; slot < COUNT_SLOTS; slot++) {
        uint8_t expected = SLOT_FREE;
        if (!atomic_compare_exchange_strong(&counts->uses[slot], &expected, use))
            continue;
        /* An old size of 0 asks for a second view of the page. */
        if (is_error(kernel(SYS_mremap, &counts->slots[slot], 0, sizeof *place,
                            MREMAP_MAYMOVE | MREMAP_FIXED, place)))
            break;
        return slot;
    }
    refuse("the program has more than 16,384 threads and killed processes");
}

void counts_give_back(unsigned slot)
{
    if (counts->slots[slot].open_row) /* it is read at the end, as a killed thread's is */
        return;
    uint64_t count = slot_count(&counts->slots[slot]);
    memset(&counts->slots[slot], 0, sizeof(CountSlot));
    counts->of_ended[counts->uses[slot]] += count;
    counts->uses[slot] = SLOT_FREE;
}

void refuse(const char *cause)
{
    char line[COUNTS_TEXT_BYTES];
    if (!counts)
        kernel(SYS_write, STDERR_FILENO, line, put_text(put_text(line, cause), "\n") - line);
    else if (!atomic_exchange(&counts->is_refused, true))
        put_text(counts->refusal, cause);
    for (;;)
        kernel(SYS_exit_group, REFUSAL_STATUS);
}
