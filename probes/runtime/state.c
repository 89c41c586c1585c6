#include "probes/runtime/state.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

Tally *tally;
_Thread_local Thread thread;

void *runtime_map(const char *variable, size_t size)
{
    const char *path = getenv(variable);
    int file = path ? open(path, O_RDWR | O_CLOEXEC) : -1;
    if (file < 0)
        return NULL;
    void *mapped = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    close(file);
    return mapped == MAP_FAILED ? NULL : mapped;
}

void runtime_fail(TallyFault fault)
{
    tally->fault = fault;
}

/* At 64 bits two names never meet in practice, so rows are told apart by hash alone. */
static uint64_t hash_name(const char *name, size_t length)
{
    uint64_t hash = length;
    uint64_t word;
    for (; length >= sizeof word; name += sizeof word, length -= sizeof word) {
        memcpy(&word, name, sizeof word);
        hash = (hash ^ word) * GOLDEN_RATIO;
        hash ^= hash >> 32;
    }
    for (word = 0; length > 0; length--)
        word = word << 8 | (unsigned char)*name++;
    hash = (hash ^ word) * GOLDEN_RATIO;
    return (hash ^ hash >> 32) | 1ULL << 63;
}

static void name_row(TallyRow *row, const char *name, size_t length)
{
    size_t offset = atomic_fetch_add(&tally->name_bytes, length);
    if (offset + length > TALLY_NAME_BYTES) {
        runtime_fail(TALLY_FULL);
        return;
    }
    memcpy(tally->names + offset, name, length);
    row->name_offset = offset;
    row->name_length = length;
}

RowNumber runtime_row(const char *name, size_t length)
{
    uint64_t hash = hash_name(name, length);
    for (unsigned step = 0; step < TALLY_ROWS && !tally->fault; step++) {
        unsigned index = (hash + step) % TALLY_ROWS;
        TallyRow *row = &tally->rows[index];
        uint64_t found = atomic_load_explicit(&row->name_hash, memory_order_relaxed);
        if (!found && atomic_compare_exchange_strong(&row->name_hash, &found, hash)) {
            name_row(row, name, length);
            return index + 1;
        }
        if (found == hash)
            return index + 1;
    }
    if (!tally->fault)
        runtime_fail(TALLY_FULL);
    return NO_ROW;
}

RowNumber runtime_row_named(const char *name)
{
    return runtime_row(name, strlen(name));
}

const char *runtime_row_name(RowNumber row, size_t *length)
{
    *length = tally->rows[row - 1].name_length;
    return tally->names + tally->rows[row - 1].name_offset;
}

OpenPass *runtime_top(void)
{
    return thread.depth ? &thread.stack->passes[thread.depth - 1] : NULL;
}

OpenPass *runtime_below(const OpenPass *pass)
{
    return pass > thread.stack->passes ? (OpenPass *)pass - 1 : NULL;
}

RowNumber runtime_working_row(void)
{
    return thread.process || !tally ? running_row() : tally->running_row;
}
