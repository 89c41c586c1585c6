/* Stands in front of malloc and mmap. Every byte is counted, and a sample of the blocks is followed
 * until it is freed. No block is moved or written to, so any allocator may lie behind. */
#include "probes/runtime/heap.h"

#include "probes/runtime/reader.h"

#include <errno.h>
#include <malloc.h>
#include <stdlib.h>
#include <sys/mman.h>

enum {
    SAMPLE_BYTES = 8 << 10, /* one block is followed for so many, and each that is as large */
    GRAIN = 16,
    PAGE_SHIFT = 12,
    BUCKETS = 1 << 21,
    BUCKET_BLOCKS = 4,
};

typedef struct {
    const void *_Atomic address;
    uint32_t grains;
    uint16_t owner;
    RowNumber row;
} Block;

/* Of one page of the heap, so that the table is only resident where the heap is. */
typedef Block Bucket[BUCKET_BLOCKS];

static Account *account;
static Bucket *buckets;
static _Atomic int64_t live; /* in this process, since the peak is that of the largest */
static _Thread_local struct {
    unsigned pauses;
    unsigned depth; /* an allocator's own calls for memory are not counted again */
    bool is_searching;
    unsigned seed;
    int64_t unsettled;
    int64_t until_sample;
} thread;

void reader_pause(void)
{
    thread.pauses++;
}

void reader_resume(void)
{
    thread.pauses--;
}

bool heap_is_paused(void)
{
    return thread.pauses > 0;
}

void *heap_find_next(const char *name)
{
    if (thread.is_searching)
        return NULL;
    thread.is_searching = true;
    void *next = dlsym(RTLD_NEXT, name);
    thread.is_searching = false;
    return next;
}

__attribute__((weak)) unsigned heap_owner(RowNumber row)
{
    return row;
}

__attribute__((destructor)) void heap_settle(void)
{
    if (!account || !thread.unsettled)
        return;
    account->allocated += thread.unsettled;
    account->holdings[runtime_working_row() % ACCOUNT_OWNERS].allocated += thread.unsettled;
    thread.unsettled = 0;
}

static int64_t raise_to(_Atomic int64_t *highest, int64_t level)
{
    for (int64_t known = *highest; level > known;)
        if (atomic_compare_exchange_weak(highest, &known, level))
            return level - known;
    return 0;
}

int64_t heap_claim_growth(int64_t resident)
{
    return account ? raise_to(&account->resident, resident) : 0;
}

static void hold(Holding *holding, int64_t bytes)
{
    holding->live_at_peak = account_held_at_peak(account, holding);
    holding->peak = account->peaks;
    holding->live += bytes;
    int64_t rise = raise_to(&account->highest, live += bytes);
    holding->raised += rise;
    account->peaks += rise > 0;
}

static Block *bucket_of(const void *address)
{
    return buckets[((uintptr_t)address >> PAGE_SHIFT) % BUCKETS];
}

/* The gaps vary, so that no pattern of allocations falls in step with them. */
static size_t weigh(size_t size)
{
    size_t weight = size >= SAMPLE_BYTES ? size / GRAIN * GRAIN : 0;
    for (; thread.until_sample < 0; weight += SAMPLE_BYTES)
        thread.until_sample += SAMPLE_BYTES / 2 + rand_r(&thread.seed) % SAMPLE_BYTES;
    return weight;
}

__attribute__((noinline)) static void follow(const void *address, size_t size)
{
    size_t weight = weigh(size);
    RowNumber row = runtime_working_row();
    unsigned owner = heap_owner(row) % ACCOUNT_OWNERS;
    heap_settle();
    account->holdings[owner].sampled += (int64_t)weight;
    for (Block *block = bucket_of(address), *end = block + BUCKET_BLOCKS; block < end; block++) {
        const void *none = NULL;
        if (!atomic_compare_exchange_strong(&block->address, &none, address))
            continue;
        block->grains = weight / GRAIN;
        block->owner = owner;
        block->row = row;
        hold(&account->holdings[owner], (int64_t)block->grains * GRAIN);
        return;
    }
}

/* Ends a call that began by raising the thread's depth. */
static void *take(void *address, size_t size)
{
    if (--thread.depth > 0 || thread.pauses > 0 || !address || address == MAP_FAILED || !size)
        return address;
    thread.unsettled += (int64_t)size;
    if (account && (size >= SAMPLE_BYTES || (thread.until_sample -= (int64_t)size) < 0))
        follow(address, size);
    return address;
}

static void give_back(const void *address)
{
    if (!account || !address)
        return;
    for (Block *block = bucket_of(address), *end = block + BUCKET_BLOCKS; block < end; block++) {
        if (atomic_load_explicit(&block->address, memory_order_relaxed) != address)
            continue;
        Holding *holding = &account->holdings[block->owner];
        int64_t bytes = (int64_t)block->grains * GRAIN;
        holding->passing += block->row == runtime_working_row() ? bytes : 0;
        hold(holding, -bytes);
        block->address = NULL;
    }
}

/* Gives `refusal` to the search for a definition, which may itself want memory. */
#define PASS_ON(refusal, name, ...)                                                                \
    __extension__({                                                                                \
        __typeof__(name) *next = NEXT(name);                                                       \
        next ? next(__VA_ARGS__) : (refusal);                                                      \
    })
#define ALLOCATE(size, name, ...) (thread.depth++, take(PASS_ON(NULL, name, __VA_ARGS__), size))

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
EXPORTED void *malloc(size_t size)
{
    return ALLOCATE(size, malloc, size);
}

EXPORTED void *calloc(size_t count, size_t size)
{
    return ALLOCATE(count * size, calloc, count, size);
}

EXPORTED void *realloc(void *address, size_t size)
{
    give_back(address);
    return ALLOCATE(size, realloc, address, size);
}

EXPORTED void *aligned_alloc(size_t alignment, size_t size)
{
    return ALLOCATE(size, aligned_alloc, alignment, size);
}

EXPORTED void *memalign(size_t alignment, size_t size)
{
    return ALLOCATE(size, memalign, alignment, size);
}

EXPORTED int posix_memalign(void **address, size_t alignment, size_t size)
{
    thread.depth++;
    int cause = PASS_ON(ENOMEM, posix_memalign, address, alignment, size);
    take(cause ? NULL : *address, size);
    return cause;
}

EXPORTED void free(void *address)
{
    give_back(address);
    PASS_ON((void)0, free, address);
}

/* Address space that cannot be written to is not memory yet. */
EXPORTED void *mmap(void *hint, size_t size, int protection, int flags, int file, off_t offset)
{
    bool is_memory = (flags & MAP_ANONYMOUS) && (protection & PROT_WRITE);
    return ALLOCATE(is_memory ? size : 0, mmap, hint, size, protection, flags, file, offset);
}

EXPORTED __typeof__(mmap) large_mmap __asm__("mmap64")
    __attribute__((alias("mmap"), nothrow, leaf));

EXPORTED int munmap(void *address, size_t size)
{
    give_back(address);
    return PASS_ON(-1, munmap, address, size);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

/* A child of fork() owns none of the blocks that it inherits. */
__attribute__((constructor)) static void start(void)
{
    int saved = errno;
    reader_pause();
    buckets = mmap(NULL, sizeof(Bucket[BUCKETS]), PROT_READ | PROT_WRITE,
                   MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (buckets != MAP_FAILED) {
        madvise(buckets, sizeof(Bucket[BUCKETS]), MADV_WIPEONFORK);
        madvise(buckets, sizeof(Bucket[BUCKETS]), MADV_NOHUGEPAGE);
        account = runtime_map(ACCOUNT_VARIABLE, sizeof *account);
    }
    reader_resume();
    errno = saved;
}
