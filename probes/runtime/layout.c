/* Gives each repeat its own heap layout before the compiler starts.
 *
 * Addresses feed hash tables, so any commit can move a pass's count by moving the heap. Repeats
 * with one layout would hide that noise and pass it off as a slowdown. */
#include "probes/runtime/reader.h"
#include "probes/runtime/tally.h"

#include <stdlib.h>
#include <sys/mman.h>

enum {
    BLOCKS = 32,
    LARGEST_BLOCK = 512,
    LARGEST_SHIFT =
        100 << 10, /* under malloc's threshold for mmap, so that the heap itself moves */
    LARGEST_GAP = 4 << 20,
};

/* Volatile, or the optimiser would drop allocations that nothing reads. */
static void *volatile blocks[BLOCKS + 2];

static void vary_layout(const char *text)
{
    unsigned seed = strtoul(text, NULL, 10) * 2654435761U + 1;

    blocks[BLOCKS] = malloc(1 + rand_r(&seed) % LARGEST_SHIFT);
    for (int i = 0; i < BLOCKS; i++)
        blocks[i] = malloc(1 + rand_r(&seed) % LARGEST_BLOCK);
    /* The holes change the distances between the compiler's first objects. */
    for (int i = 0; i < BLOCKS; i += 2)
        free(blocks[i]);
    /* The gap moves large blocks, and libraries that are loaded later. */
    blocks[BLOCKS + 1] =
        mmap(NULL, 1 + rand_r(&seed) % LARGEST_GAP, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

__attribute__((constructor)) static void start_layout(void)
{
    reader_pause();
    const char *text = getenv(LAYOUT_VARIABLE);
    if (text)
        vary_layout(text);
    reader_resume();
}
