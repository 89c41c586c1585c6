/* Moving an instruction changes only an operand that counts from the instruction itself. Below
 * 2 GB a new distance mends that; further up, a borrowed register holds the address. */
#include "probes/exact/emitter.h"

#include "probes/exact/addresses.h"
#include "probes/exact/switch.h"

enum {
    FS_PREFIX = 0x64,
    ADDRESS_PREFIX = 0x67,
    SHORT_VEX = 0xc5,
};

static uint64_t operand_address(const Instruction *instruction)
{
    int32_t distance;
    __builtin_memcpy(&distance, instruction->bytes + instruction->modrm_at + 1, sizeof distance);
    return instruction_end(instruction) + distance;
}

static bool is_rex(uint8_t byte)
{
    return (byte & 0xf0) == 0x40;
}

static bool is_legacy_prefix(uint8_t byte)
{
    return (byte & 0xe7) == 0x26 || (byte & 0xfc) == 0x64 || byte == 0xf0 || (byte & 0xfe) == 0xf2;
}

/* The offset of what follows the prefixes: an opcode, or the first byte of a vector prefix. */
static int prefixes_end(const Instruction *instruction)
{
    int end = 0;
    while (is_legacy_prefix(instruction->bytes[end]) || is_rex(instruction->bytes[end]))
        end++;
    return end;
}

/* VEX, EVEX or XOP, but not the short VEX. 0x8f is also `pop`, whose ModRM byte comes next. */
static bool has_long_vex(const Instruction *instruction, int at)
{
    uint8_t byte = instruction->bytes[at];
    return byte == 0xc4 || byte == 0x62 || (byte == 0x8f && instruction->modrm_at > at + 1);
}

Register emit_borrowed_by(const Instruction *instruction)
{
    if (!instruction->is_relative || is_near(operand_address(instruction)))
        return NO_REGISTER;
    /* No instruction with a memory operand uses these three without naming them. */
    const uint8_t *bytes = instruction->bytes;
    int at = prefixes_end(instruction);
    unsigned named = 1U << (bytes[instruction->modrm_at] >> 3 & 7);
    if (bytes[at] == SHORT_VEX || has_long_vex(instruction, at))
        named |= 1U << (~bytes[at + (bytes[at] == SHORT_VEX ? 1 : 2)] >> 3 & 7);
    return !(named & 1U << RSI) ? RSI : !(named & 1U << RDI) ? RDI : RBP;
}

static uint8_t *copy(Emitter *emitter, const uint8_t *bytes, unsigned length)
{
    uint8_t *start = emitter->at;
    if (length && (uint64_t)bytes % PAGE <= PAGE - 16)
        __builtin_memcpy(start, bytes, 16);
    else
        __builtin_memcpy(start, bytes, length);
    emitter->at += length;
    return start;
}

static void copy_far(Emitter *emitter, const Instruction *instruction, Register borrowed)
{
    emit_store(emitter, GS_SPILL, borrowed);
    emit_set(emitter, borrowed, operand_address(instruction));
    uint8_t *bytes = copy(emitter, instruction->bytes, instruction->length);
    uint8_t *modrm = bytes + instruction->modrm_at;
    *modrm = 0x80 | (*modrm & 0x38) | borrowed;
    __builtin_memset(modrm + 1, 0, 4);
    /* The bit that extends the base register meant nothing until now. */
    int at = prefixes_end(instruction);
    if (has_long_vex(instruction, at))
        bytes[at + 1] |= 0x20;
    else if (at > 0 && is_rex(bytes[at - 1]))
        bytes[at - 1] &= ~1;
    emit_load(emitter, borrowed, GS_SPILL);
}

void emit_copy(Emitter *emitter, const Instruction *instruction)
{
    Register borrowed = emit_borrowed_by(instruction);
    if (borrowed != NO_REGISTER) {
        copy_far(emitter, instruction, borrowed);
        return;
    }
    uint8_t *bytes = copy(emitter, instruction->bytes, instruction->length);
    if (instruction->is_relative) {
        uint32_t distance = operand_address(instruction) - emitter_place(emitter);
        __builtin_memcpy(bytes + instruction->modrm_at + 1, &distance, sizeof distance);
    }
}

void emit_load_target(Emitter *emitter, const Instruction *branch)
{
    const uint8_t *modrm = branch->bytes + branch->modrm_at;
    bool is_far = branch->is_relative && !is_near(operand_address(branch));
    if (is_far)
        emit_set(emitter, RCX, operand_address(branch));
    for (const uint8_t *prefix = branch->bytes; prefix < modrm - 1; prefix++)
        if (*prefix == FS_PREFIX || *prefix == ADDRESS_PREFIX)
            EMIT(emitter, *prefix);
    if (is_far) {
        EMIT(emitter, 0x48, 0x8b, 0x09); /* mov rcx, [rcx] */
        return;
    }
    uint8_t extensions = branch->modrm_at > 1 && is_rex(modrm[-2]) ? modrm[-2] & 3 : 0;
    EMIT(emitter, 0x48 | extensions, 0x8b, (*modrm & 0xc7) | RCX << 3);
    if (branch->is_relative)
        emit_distance(emitter, operand_address(branch));
    else
        copy(emitter, modrm + 1, branch->length - branch->modrm_at - 1);
}
