/* What a profiled run leaves in its folder: one file for each program that each process ran. A
 * process that a signal killed leaves none.
 *
 * The figures cover all threads, while the chosen pass was the innermost open one. A file is a
 * ProfileHeader and then its arrays, in the header's order. Indexes hold within one file. */
#pragma once

#include <stdint.h>

#define PROFILE_MAGIC UINT64_C(0x31666f7270777470)
#define PROFILE_NONE UINT32_MAX

typedef struct {
    uint64_t magic;
    uint32_t blocks;   /* ProfileBlock */
    uint32_t contexts; /* ProfileContext */
    uint64_t bytes;    /* of the pool, which holds paths that end in a zero byte, and lengths */
} ProfileHeader;

/* Instructions that follow each other and run together. Blocks may overlap or repeat: an
 * instruction ran as often as all the blocks that hold it. */
typedef struct {
    uint64_t offset;       /* of the first instruction in the module's file, or its address */
    uint64_t runs;         /* may be 0. A `rep` is a block of its own, which runs once a round */
    uint64_t calls;        /* the runs that opened a context */
    uint32_t module;       /* in the pool: the file's path, or "" for generated code */
    uint32_t instructions; /* how many */
    uint32_t lengths;      /* in the pool: one byte for each instruction */
    uint32_t is_own;       /* passwatch's own code, whose runs stay 0 */
} ProfileBlock;

/* A node of the call tree. Parents come before their children, and the first is the root.
 *
 * A call opens one, and so does a jump to a function's start, such as a tail call. A call through
 * the PLT opens just the real function's. A call that is already on the stack goes back to that
 * node, and a subtree with less than 1/200,000 of all instructions is folded into its parent. */
typedef struct {
    uint32_t parent;   /* PROFILE_NONE for the root, whose blocks are PROFILE_NONE too */
    uint32_t caller;   /* the block whose last instruction made the call */
    uint32_t function; /* its first block */
    uint32_t reserved;
    uint64_t calls;        /* 0 for a frame from before the pass */
    uint64_t instructions; /* without its children's */
} ProfileContext;
