/* Runs inside the compiler. At each pass boundary it charges what the thread spent since the last
 * one to the innermost open pass, so a pass's figure never holds a nested pass. */
#include "probes/runtime/reader.h"
#include "probes/runtime/tally.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define EXPORTED __attribute__((visibility("default")))

typedef struct {
    bool is_open;
    bool is_main;
    int event_count;
    unsigned depth;
    uint64_t last[TALLY_EVENTS];
    uint16_t open_rows[TALLY_DEPTH];
} Thread;

static Tally *tally;
static const char *events;
static _Thread_local Thread thread;

/* The parent's open passes and readings are not the child's. */
static void forget_parent(void)
{
    thread.is_open = false;
    thread.depth = 0;
}

__attribute__((constructor)) static void map_tally(void)
{
    const char *path = getenv(TALLY_VARIABLE);
    events = getenv(EVENTS_VARIABLE);
    int file = path && events ? open(path, O_RDWR | O_CLOEXEC) : -1;
    if (file < 0)
        return;
    void *mapped = mmap(NULL, sizeof(Tally), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    close(file);
    if (mapped != MAP_FAILED)
        tally = mapped;
    pthread_atfork(NULL, NULL, forget_parent);
}

/* FNV-1a. At 64 bits two names never meet in practice, so rows are told apart by hash alone. */
static uint64_t hash_name(const char *name, size_t length)
{
    uint64_t hash = 0xcbf29ce484222325;
    for (size_t i = 0; i < length; i++)
        hash = (hash ^ (unsigned char)name[i]) * 0x100000001b3;
    return hash | 1ULL << 63;
}

static void name_row(TallyRow *row, const char *name, size_t length)
{
    size_t offset = atomic_fetch_add(&tally->name_bytes, length);
    if (offset + length > TALLY_NAME_BYTES) {
        tally->fault = TALLY_FULL;
        return;
    }
    memcpy(tally->names + offset, name, length);
    row->name_offset = offset;
    row->name_length = length;
}

static uint16_t find_row(const char *name, size_t length)
{
    uint64_t hash = hash_name(name, length);
    for (unsigned step = 0; step < TALLY_ROWS; step++) {
        uint16_t index = (hash + step) % TALLY_ROWS;
        TallyRow *row = &tally->rows[index];
        uint64_t found = atomic_load_explicit(&row->name_hash, memory_order_relaxed);
        if (!found && atomic_compare_exchange_strong(&row->name_hash, &found, hash)) {
            name_row(row, name, length);
            return index;
        }
        if (found == hash)
            return index;
    }
    tally->fault = TALLY_FULL;
    return 0;
}

static void charge_open_pass(void)
{
    if (!thread.is_open) {
        thread.is_open = true;
        thread.is_main = gettid() == getpid();
        thread.event_count = reader_open(events);
    }
    if (thread.event_count == 0)
        return;
    uint64_t now[TALLY_EVENTS] = {0};
    if (thread.event_count < 0 || !reader_read(now)) {
        tally->fault = TALLY_UNREADABLE;
        return;
    }
    if (thread.depth > 0) {
        TallyRow *row = &tally->rows[thread.open_rows[thread.depth - 1]];
        for (int i = 0; i < thread.event_count; i++)
            row->counts[i] += now[i] - thread.last[i];
        if (!thread.is_main)
            tally->on_other_threads += now[0] - thread.last[0];
    }
    memcpy(thread.last, now, sizeof now);
}

static void publish_running_pass(void)
{
    uint32_t row = thread.depth ? thread.open_rows[thread.depth - 1] + 1 : 0;
    atomic_store_explicit(&tally->running_row, row, memory_order_relaxed);
}

EXPORTED void passwatch_runtime_begin(const char *name, size_t length)
{
    if (!tally || tally->fault)
        return;
    if (thread.depth == TALLY_DEPTH) {
        tally->fault = TALLY_TOO_DEEP;
        return;
    }
    uint16_t row = find_row(name, length);
    charge_open_pass();
    thread.open_rows[thread.depth++] = row;
    publish_running_pass();
}

EXPORTED void passwatch_runtime_end(void)
{
    if (!tally || thread.depth == 0)
        return;
    charge_open_pass();
    thread.depth--;
    publish_running_pass();
}
