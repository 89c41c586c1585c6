#include "probes/hooks/prologue.h"

#include <Zydis/Zydis.h>

#define ADVICE "; use the exact counter, or build with -fpatchable-function-entry=5"

enum {
    JUMP = 0xe9,
    SHORT_JUMP = 0xeb,
    CALL = 0xe8,
    SHORT_BRANCH = 0x70, /* plus the condition */
    BRANCH = 0x80,       /* after 0x0f */
    LEA = 0x8d,
    LEA_BYTES = 6, /* the opcode, the byte that says "from rip", and the distance */
    GO_CHECK_INSTRUCTIONS = 5,
    MOST_MOVED = 160, /* bytes: a short branch's reach, and a little */
};

typedef struct {
    gssize offset;
    ZydisDecodedInstruction decoded;
} Instruction;

typedef struct {
    const guint8 *code;
    gssize moved; /* how many of its bytes */
    GByteArray *copy;
    GByteArray *fixes;
    gssize places[MOST_MOVED]; /* where each instruction is in the copy */
} Move;

static bool decode(const guint8 *code, gssize offset, gsize size, Instruction *instruction)
{
    ZydisDecoder decoder;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    instruction->offset = offset;
    return (gsize)offset < size &&
           ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(&decoder, NULL, code + offset, size - offset,
                                                      &instruction->decoded));
}

static gssize end_of(const Instruction *instruction)
{
    return instruction->offset + instruction->decoded.length;
}

static bool is_branch(const Instruction *instruction)
{
    return instruction->decoded.raw.imm[0].is_relative;
}

static gssize target_of(const Instruction *instruction)
{
    const ZydisDecodedInstructionRaw *raw = &instruction->decoded.raw;
    return end_of(instruction) + (is_branch(instruction) ? raw->imm[0].value.s : raw->disp.value);
}

/* The jump may cover the padding behind a short function. -1 when there is too little. */
static gssize bytes_under_jump(const guint8 *code, gsize size, gsize available)
{
    Instruction at;
    gssize end = 0;
    for (; end < JUMP_BYTES; end = end_of(&at))
        if (!decode(code, end, available, &at) ||
            ((gsize)end >= size && at.decoded.mnemonic != ZYDIS_MNEMONIC_NOP &&
             at.decoded.mnemonic != ZYDIS_MNEMONIC_INT3))
            return -1;
    return end;
}

/* A loop that starts under the jump has to move as a whole. -1 when it cannot. */
static gssize with_loops(const guint8 *code, gsize size, gssize least)
{
    gssize moved = least;
    bool has_table = false;
    Instruction at;
    for (gssize offset = 0; decode(code, offset, size, &at); offset = end_of(&at)) {
        has_table |= at.decoded.mnemonic == ZYDIS_MNEMONIC_JMP && !is_branch(&at);
        if (is_branch(&at) && offset >= moved && target_of(&at) > 0 && target_of(&at) < moved)
            moved = end_of(&at);
    }
    return moved > least && (has_table || moved > MOST_MOVED) ? -1 : moved;
}

static void add(Move *move, const char *bytes, gsize size)
{
    g_byte_array_append(move->copy, (const guint8 *)bytes, size);
}

/* Writes the distance from the copy's end to `target` into the copy at `field`. */
static void aim(Move *move, guint8 field, gssize target, bool may_be_moved)
{
    bool is_moved = may_be_moved && target >= 0 && target < move->moved;
    gint32 distance = (gint32)((is_moved ? move->places[target] : target) - move->copy->len);
    memcpy(move->copy->data + field, &distance, sizeof distance);
    if (!is_moved)
        g_byte_array_append(move->fixes, &field, 1);
}

static void add_distance(Move *move, gssize target, bool may_be_moved)
{
    add(move, "\0\0\0", 4);
    aim(move, move->copy->len - 4, target, may_be_moved);
}

/* A call's return address is to lie in the function, where an exception finds its handlers. */
static bool returns_to_function(const Move *move, const Instruction *at)
{
    const ZydisDecodedInstructionRaw *raw = &at->decoded.raw;
    bool uses_stack = !is_branch(at) && raw->modrm.mod != 3 && raw->modrm.rm == 4 &&
                      raw->sib.base == 4 && !raw->rex.B;
    return at->decoded.mnemonic == ZYDIS_MNEMONIC_CALL && end_of(at) == move->moved && !uses_stack;
}

static bool add_branch(Move *move, const Instruction *at)
{
    guint8 opcode = at->decoded.opcode;
    if (opcode == CALL)
        add(move, returns_to_function(move, at) ? "\xe9" : "\xe8", 1);
    else if (opcode == JUMP || opcode == SHORT_JUMP)
        add(move, "\xe9", 1);
    else if (opcode >> 4 == SHORT_BRANCH >> 4 || opcode >> 4 == BRANCH >> 4)
        add(move, (char[]){0x0f, (char)(BRANCH | (opcode & 0xf))}, 2);
    else
        return false;
    add_distance(move, target_of(at), opcode != CALL);
    return true;
}

static bool add_instruction(Move *move, const Instruction *at)
{
    move->places[at->offset] = move->copy->len;
    if (returns_to_function(move, at)) {
        add(move, "\x50\x48\x8d\x05", 4); /* push rax; lea rax, [rip + ...] */
        add_distance(move, move->moved, false);
        add(move, "\x48\x87\x04\x24", 4); /* xchg [rsp], rax */
    }
    if (is_branch(at))
        return add_branch(move, at);
    guint start = move->copy->len;
    add(move, (const char *)move->code + at->offset, at->decoded.length);
    if (returns_to_function(move, at))
        move->copy->data[start + at->decoded.raw.modrm.offset] += (4 - 2) << 3; /* now a jump */
    if (at->decoded.attributes & ZYDIS_ATTRIB_IS_RELATIVE)
        aim(move, start + at->decoded.raw.disp.offset, target_of(at), false);
    return true;
}

static bool copy_instructions(Move *move)
{
    g_byte_array_set_size(move->copy, 0);
    g_byte_array_set_size(move->fixes, 0);
    Instruction at;
    for (gssize offset = 0; decode(move->code, offset, move->moved, &at); offset = end_of(&at))
        if (!add_instruction(move, &at) || move->copy->len > PROLOGUE_BYTES - JUMP_BYTES)
            return false;
    add(move, "\xe9", 1);
    add_distance(move, move->moved, false);
    return move->fixes->len <= PROLOGUE_FIXES;
}

const char *prologue_move(const guint8 *code, gsize size, gsize available, Prologue *prologue)
{
    gssize least = bytes_under_jump(code, size, available);
    if (least < 0)
        return "is shorter than the 5 bytes of a jump" ADVICE;
    g_autoptr(GByteArray) copy = g_byte_array_new();
    g_autoptr(GByteArray) fixes = g_byte_array_new();
    Move move = {code, with_loops(code, MIN(size, available), least), copy, fixes, {0}};
    /* The second round knows where forward branches lead. */
    for (int round = 0; round < 2; round++)
        if (move.moved < 0 || !copy_instructions(&move))
            return "starts with a loop that cannot be moved" ADVICE;
    *prologue = (Prologue){.size = copy->len, .fix_count = fixes->len};
    memcpy(prologue->original, code, JUMP_BYTES);
    memcpy(prologue->code, copy->data, copy->len);
    memcpy(prologue->fixes, fixes->data, fixes->len);
    return NULL;
}

gsize prologue_stack_check(const guint8 *code, gsize available)
{
    Instruction at;
    bool compares_limit = false; /* which is at r14 + 16 */
    gssize offset = 0;
    for (int i = 0; i < GO_CHECK_INSTRUCTIONS && decode(code, offset, available, &at); i++) {
        offset = end_of(&at);
        if (compares_limit && at.decoded.mnemonic == ZYDIS_MNEMONIC_JBE)
            return offset;
        const ZydisDecodedInstructionRaw *raw = &at.decoded.raw;
        compares_limit = at.decoded.mnemonic == ZYDIS_MNEMONIC_CMP && raw->rex.B &&
                         raw->modrm.rm == 6 && raw->disp.value == 16;
    }
    return 0;
}

void prologue_visit_addresses(const guint8 *code, gsize size, guint64 start, VisitAddress *visit,
                              gpointer data)
{
    for (gsize at = 0; at + LEA_BYTES <= size; at++) {
        const guint8 *lea = memchr(code + at, LEA, size - LEA_BYTES + 1 - at);
        if (!lea)
            return;
        at = lea - code;
        gint32 distance;
        memcpy(&distance, lea + 2, sizeof distance);
        if ((lea[1] & 0xc7) == 5)
            visit(start + at, start + at + LEA_BYTES + distance, data);
    }
}
