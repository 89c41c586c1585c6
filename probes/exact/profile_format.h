/* What a profiled run leaves in its folder: one file for each program that each process ran. The
 * files add up to the run's total. A process that a signal killed leaves none.
 *
 * A file is a ProfileHeader and then its arrays, in the header's order, with no padding. Indexes
 * hold within one file. */
#pragma once

#include <stdint.h>

#define PROFILE_MAGIC UINT64_C(0x31666f7270777470)
#define PROFILE_NO_PARENT UINT32_MAX

typedef struct {
    uint64_t magic;
    uint32_t blocks;   /* ProfileBlock */
    uint32_t counts;   /* ProfileCount */
    uint32_t contexts; /* ProfileContext */
    uint32_t bytes;    /* of the pool, which holds names that end in a zero byte, and lengths */
} ProfileHeader;

/* Instructions that follow each other and always run together. Blocks may overlap or repeat, and
 * one may never have run: an instruction ran as often as all the blocks that hold it. */
typedef struct {
    uint64_t offset;       /* of the first instruction in the module's file */
    uint32_t module;       /* in the pool: the file's path, or "" for generated code */
    uint32_t instructions; /* how many */
    uint32_t lengths;      /* in the pool: one byte for each instruction */
    uint32_t reserved;
} ProfileBlock;

/* One block within one pass, on all threads. */
typedef struct {
    uint32_t pass; /* in the pool: the innermost open pass, or "" for none */
    uint32_t block;
    uint64_t runs;  /* each further round of a `rep` instruction is a run of a block of its own */
    uint64_t calls; /* the runs that came from a call, be it through the PLT */
} ProfileCount;

/* A node of one pass's call tree. Parents come before their children.
 *
 * A tree holds whole stacks, so it starts with a trunk of callers that have no instructions. A
 * recursive call goes back to the function's earlier node, a tail call stays in its caller's, and
 * a subtree with less than 1/20,000 of the pass is folded into its parent. */
typedef struct {
    uint32_t parent; /* PROFILE_NO_PARENT for the pass's root, whose block means nothing */
    uint32_t pass;
    uint32_t block; /* the function's first */
    uint32_t reserved;
    uint64_t calls;
    uint64_t instructions; /* without its children's */
} ProfileContext;
