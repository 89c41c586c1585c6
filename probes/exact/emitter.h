/* Writes the few x86-64 instructions that the translator adds. None changes the flags unless its
 * name says so. A register is one of the first eight unless a function says otherwise. */
#pragma once

#include "probes/exact/decoder.h"

/* No block's translation is longer, with what is written past its end. */
#define LONGEST_TRANSLATION 8192UL

typedef struct {
    uint8_t *at;
    int64_t shift; /* from there to where the code runs, when it is written elsewhere */
} Emitter;

static inline uint64_t emitter_place(const Emitter *emitter)
{
    return (uint64_t)emitter->at + emitter->shift;
}

#define EMIT(emitter, ...)                                                                         \
    emit_bytes(emitter, (const uint8_t[]){__VA_ARGS__}, sizeof((const uint8_t[]){__VA_ARGS__}))

static inline void emit_bytes(Emitter *emitter, const void *bytes, size_t size)
{
    __builtin_memcpy(emitter->at, bytes, size);
    emitter->at += size;
}

static inline void emit_32(Emitter *emitter, uint64_t value)
{
    emit_bytes(emitter, &value, 4);
}

/* A branch's or an operand's distance, as the last four bytes of an instruction. */
static inline void emit_distance(Emitter *emitter, uint64_t destination)
{
    emit_32(emitter, destination - emitter_place(emitter) - 4);
}

static inline void emit_jump(Emitter *emitter, uint64_t destination)
{
    EMIT(emitter, 0xe9);
    emit_distance(emitter, destination);
}

/* `opcode` on any 64-bit register and gs:[offset]. */
static inline void emit_with_gs(Emitter *emitter, uint8_t opcode, Register name, int32_t offset)
{
    EMIT(emitter, 0x65, 0x48 | name >> 3 << 2, opcode, (name & 7) << 3 | 4, 0x25);
    emit_32(emitter, offset);
}

static inline void emit_load(Emitter *emitter, Register name, int32_t offset)
{
    emit_with_gs(emitter, 0x8b, name, offset);
}

static inline void emit_store(Emitter *emitter, int32_t offset, Register name)
{
    emit_with_gs(emitter, 0x89, name, offset);
}

/* mov dword gs:[offset], value */
static inline void emit_set_gs(Emitter *emitter, int32_t offset, uint32_t value)
{
    EMIT(emitter, 0x65, 0xc7, 0x04, 0x25);
    emit_32(emitter, offset);
    emit_32(emitter, value);
}

static inline void emit_set(Emitter *emitter, Register name, uint64_t value)
{
    EMIT(emitter, 0x48, 0xb8 | name);
    emit_bytes(emitter, &value, 8);
}

/* lea name, [name + amount], on any register */
static inline void emit_add(Emitter *emitter, Register name, int8_t amount)
{
    EMIT(emitter, name >> 3 ? 0x4d : 0x48, 0x8d, 0x40 | (name & 7) << 3 | (name & 7));
    if ((name & 7) == RSP)
        EMIT(emitter, 0x24);
    EMIT(emitter, amount);
}

/* Goes to `otherwise` unless rcx, or ecx if not `is_wide`, is `value`. Changes rcx. */
static inline void emit_expect(Emitter *emitter, bool is_wide, uint32_t value, uint64_t otherwise)
{
    EMIT(emitter, is_wide ? 0x48 : 0x40, 0x8d, 0x89); /* lea rcx, [rcx - value] */
    emit_32(emitter, -value);
    EMIT(emitter, 0xe3, 5); /* jrcxz */
    emit_jump(emitter, otherwise);
}

/* Starts a branch of 8 bits, which emit_arrival() aims. */
static inline uint8_t *emit_skip(Emitter *emitter, uint8_t opcode)
{
    EMIT(emitter, opcode, 0);
    return emitter->at;
}

static inline void emit_arrival(const Emitter *emitter, uint8_t *skip)
{
    skip[-1] = emitter->at - skip;
}

/* A copy of an instruction that means the same in its new place. */
void emit_copy(Emitter *emitter, const Instruction *instruction);
/* The register that the copy of an instruction borrows, or NO_REGISTER. GS_SPILL has its value. */
Register emit_borrowed_by(const Instruction *instruction);
/* Loads rcx with an indirect branch's target. */
void emit_load_target(Emitter *emitter, const Instruction *branch);
