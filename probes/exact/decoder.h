/* Reads what the translator has to know of one instruction.
 *
 * Decoding is most of translating, so a table handles the common instructions and Zydis the rest.
 * A test holds the table to Zydis on whole libraries. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define LONGEST_INSTRUCTION 15

/* As the processor numbers them. */
typedef enum {
    RAX,
    RCX,
    RDX,
    RBX,
    RSP,
    RBP,
    RSI,
    RDI,
    R11 = 11,
    NO_REGISTER = 16,
} Register;

typedef enum {
    /* A block goes on after these. */
    OP_PLAIN,
    OP_NOTHING,
    OP_REPEAT, /* a string instruction with `rep` */
    /* It ends with these. */
    OP_JUMP,
    OP_BRANCH,
    OP_LOOP, /* `loop` and `jrcxz`, which have no long form */
    OP_CALL,
    OP_INDIRECT_JUMP,
    OP_INDIRECT_CALL,
    OP_RETURN,
    OP_RETURN_AND_DROP,
    OP_SYSCALL,
    OP_CPUID,
    OP_BREAKPOINT,
    OP_UNDEFINED, /* `ud2` and `hlt`, after which there is seldom code */
    /* It ends before these. */
    OP_USES_GS,
    OP_FOREIGN, /* far branches, transactions, 32-bit system calls, or unknown to Zydis */
    OP_CUT_SHORT,
} Operation;

typedef enum {
    FLAGS_PASS,   /* reads none of the six status flags, and may leave some as they were */
    FLAGS_READ,   /* reads some */
    FLAGS_KILLED, /* reads none and overwrites all */
} FlagUse;

typedef struct {
    const uint8_t *bytes;
    int32_t operand; /* a branch's distance, or what a return drops */
    uint8_t length;
    uint8_t operation; /* Operation */
    uint8_t flag_use;  /* FlagUse */
    uint8_t modrm_at;  /* 0 if there is no such byte */
    uint8_t condition; /* of OP_BRANCH */
    uint8_t killed;    /* a Register that it overwrites and does not read; only the table knows */
    bool is_relative;  /* its memory operand counts from the next instruction */
} Instruction;

/* An instruction that is longer than `available` is OP_CUT_SHORT. */
void decode(const uint8_t *bytes, size_t available, Instruction *instruction);

/* The two halves of decode(). The first may read 16 bytes, and gives false if it does not know. */
bool decode_by_table(const uint8_t *bytes, Instruction *instruction);
void decode_by_zydis(const uint8_t *bytes, size_t available, Instruction *instruction);

static inline uint64_t instruction_end(const Instruction *instruction)
{
    return (uint64_t)instruction->bytes + instruction->length;
}

static inline uint64_t instruction_target(const Instruction *instruction)
{
    return instruction_end(instruction) + instruction->operand;
}
