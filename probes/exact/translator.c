#include "probes/exact/translator.h"

#include "probes/exact/addresses.h"
#include "probes/exact/cache.h"
#include "probes/exact/emitter.h"
#include "probes/exact/profile.h"
#include "probes/exact/regions.h"
#include "probes/exact/thread.h"

enum {
    SHORT_JUMP = 0xeb,
    JRCXZ = 0xe3,
    CACHE_LINE = 64,
};

typedef struct {
    Emitter out;
    Block *block;
    const Instruction *instructions;
    int counted;      /* instructions, by the code so far */
    uint32_t stretch; /* of a watched block */
    Exit exits[5];
    int exit_count;
    uint64_t fault; /* the place to explain, or 0 */
    Undo undo;
} Translation;

/* Says how to undo the code from here on, should it fault in the name of instruction `index`. */
static void may_fault(Translation *t, int index, Register spilled, int stack_excess)
{
    if (emitter_place(&t->out) > t->fault)
        return;
    const Instruction *instruction = &t->instructions[index];
    t->undo = (Undo){(uint64_t)instruction->bytes, spilled, stack_excess,
                     t->block->is_own ? 0 : t->counted - index,
                     !t->block->is_own && instruction->operation == OP_REPEAT};
}

/* A branch that the cache aims, and may aim again while other threads run it. */
static void emit_exit(Translation *t, ExitKind kind, uint64_t target, const Instruction *condition)
{
    while ((emitter_place(&t->out) + (condition ? 2 : 1)) % CACHE_LINE > CACHE_LINE - 4)
        EMIT(&t->out, 0x90);
    if (condition)
        EMIT(&t->out, 0x0f, 0x80 | condition->condition);
    else
        EMIT(&t->out, kind == EXIT_CALL ? 0xe8 : 0xe9);
    t->exits[t->exit_count++] = (Exit){target, emitter_place(&t->out), kind, condition};
    emit_32(&t->out, 0);
}

/* Code that leaves the block with rcx restored. It is jumped over, and its place is the result. */
static uint64_t emit_side_exit(Translation *t, ExitKind kind)
{
    uint8_t *skip = emit_skip(&t->out, SHORT_JUMP);
    uint64_t place = emitter_place(&t->out);
    emit_load(&t->out, RCX, GS_SPILL);
    emit_exit(t, kind, t->block->address, NULL);
    emit_arrival(&t->out, skip);
    return place;
}

/* Entries */

static void emit_target_check(Emitter *out, uint64_t address, uint64_t otherwise)
{
    emit_load(out, RCX, GS_TARGET);
    emit_expect(out, is_near(address), address, otherwise);
    if (!is_near(address)) {
        emit_load(out, RCX, GS_TARGET + 4);
        emit_expect(out, false, address >> 32, otherwise);
    }
    emit_load(out, RCX, GS_SPILL);
}

/* A return lands after the call that last used its place on the stack, which may be another. */
static void emit_landing(Emitter *out, uint64_t address)
{
    EMIT(out, 0x51, 0x48, 0x8b, 0x4c, 0x24, 8); /* push rcx; mov rcx, [rsp + 8] */
    emit_expect(out, is_near(address), address, (uint64_t)missed_landing);
    if (!is_near(address)) {
        EMIT(out, 0x8b, 0x4c, 0x24, 12); /* mov ecx, [rsp + 12] */
        emit_expect(out, false, address >> 32, (uint64_t)missed_landing);
    }
    EMIT(out, 0x59); /* pop rcx */
    emit_add(out, RSP, 8);
}

static void emit_entry(Translation *t)
{
    Block *block = t->block;
    if (block->entry == BY_INDIRECT_JUMP || block->entry == BY_INDIRECT_CALL)
        emit_target_check(&t->out, block->address, *cache_table_cell(block));
    if (block->entry == BY_CALL || block->entry == BY_INDIRECT_CALL)
        EMIT(&t->out, 0x65, 0x67, 0x8f, 0x04, 0x24); /* pop gs:[esp]: the landing, to the shadow */
    if (block->entry == BY_RETURN)
        emit_landing(&t->out, block->address);
    block->body = emitter_place(&t->out) - block->start;
}

static void emit_bytes_check(Translation *t)
{
    const Instruction *only = t->instructions;
    uint64_t changed = emit_side_exit(t, EXIT_CHANGED);
    emit_store(&t->out, GS_SPILL, RCX);
    for (int at = 0, step; at < only->length; at += step) {
        /* Aligned, since the program may have the alignment check on. */
        step = only->length - at < 4 || (uint64_t)(only->bytes + at) % 4 ? 1 : 4;
        uint32_t value = only->bytes[at];
        emit_set(&t->out, RCX, (uint64_t)only->bytes + at);
        if (step == 4) {
            __builtin_memcpy(&value, only->bytes + at, 4);
            EMIT(&t->out, 0x8b, 0x09); /* mov ecx, [rcx] */
        } else {
            EMIT(&t->out, 0x0f, 0xb6, 0x09); /* movzx ecx, byte [rcx] */
        }
        emit_expect(&t->out, false, value, changed);
    }
    emit_load(&t->out, RCX, GS_SPILL);
}

static void emit_stretch_check(Translation *t)
{
    uint64_t another = emit_side_exit(t, EXIT_VISIT);
    emit_store(&t->out, GS_SPILL, RCX);
    emit_load(&t->out, RCX, GS(stretch));
    emit_set_gs(&t->out, GS(stretch), t->stretch);
    emit_expect(&t->out, false, t->stretch, another);
    emit_load(&t->out, RCX, GS_SPILL);
    if (t->block->is_stop)
        emit_set_gs(&t->out, GS(stretch), 0);
}

/* Counting */

/* A move to the field at `offset` of the trace entry that rcx points at. */
static void emit_to_trace(Emitter *out, uint8_t rex, uint8_t opcode, Register name, int offset)
{
    EMIT(out, 0x65, rex, opcode, 0x80 | (name & 7) << 3 | RCX);
    emit_32(out, GS(trace[TRACE_ENTRIES]) + offset);
}

static void emit_hand_to_trace(Emitter *out, int offset)
{
    emit_load(out, R11, GS(coming) + offset);
    emit_to_trace(out, 0x4c, 0x89, R11, offset);
    emit_with_gs(out, 0xc7, RAX, GS(coming) + offset); /* mov, of 0 */
    emit_32(out, 0);
}

static void emit_trace_entry(Translation *t)
{
    Emitter *out = &t->out;
    emit_store(out, GS_SPILL, RCX);
    emit_load(out, RCX, GS(trace_offset));
    EMIT(out, JRCXZ, 2); /* into the side exit */
    emit_side_exit(t, EXIT_TRACE_FULL);
    emit_store(out, GS(second_spill), R11);
    emit_to_trace(out, 0x40, 0xc7, RAX, offsetof(TraceEntry, block));
    emit_32(out, t->block->tag);
    emit_to_trace(out, 0x40, 0x89, RSP, offsetof(TraceEntry, stack_pointer));
    emit_hand_to_trace(out, offsetof(TraceEntry, caller));
    emit_hand_to_trace(out, offsetof(TraceEntry, instructions));
    emit_add(out, RCX, sizeof(TraceEntry));
    emit_store(out, GS(trace_offset), RCX);
    emit_load(out, R11, GS(second_spill));
    emit_load(out, RCX, GS_SPILL);
}

static int32_t count_cell(const Block *block)
{
    if (is_profiling)
        return GS(coming.instructions);
    return GS(slot.cells) + (int)((block->start * 0x9e3779b1U) >> 16) % COUNT_CELLS * 8;
}

static int32_t runs_cell(const Block *block)
{
    return GS(runs) + (int)(block->tag & TAG_NUMBER) * 8;
}

/* `free` is a register that may be overwritten; NO_REGISTER if the flags may. */
static void emit_increase(Emitter *out, int32_t cell, int8_t amount, Register free)
{
    if (free == NO_REGISTER) {
        emit_with_gs(out, 0x83, RAX, cell); /* add */
        EMIT(out, amount);
        return;
    }
    emit_load(out, free, cell);
    emit_add(out, free, amount);
    emit_store(out, cell, free);
}

typedef struct {
    int before; /* an instruction's index */
    Register free;
    bool spills;
} CountPlace;

/* An add is cheapest, but changes the flags, so it has to stand where they are dead. */
static CountPlace choose_count_place(const Translation *t)
{
    int count = t->block->instructions;
    CountPlace place = {0, RCX, true};
    for (int i = 0; i < count; i++) {
        const Instruction *instruction = &t->instructions[i];
        if (instruction->flag_use == FLAGS_KILLED)
            return (CountPlace){i, NO_REGISTER, false};
        if (place.spills && instruction->killed != NO_REGISTER)
            place = (CountPlace){i, instruction->killed, false};
    }
    if (t->block->ends_before_kill && t->instructions[count - 1].flag_use == FLAGS_PASS)
        return (CountPlace){count - 1, NO_REGISTER, false};
    return place;
}

static void emit_count(Translation *t, CountPlace place)
{
    t->counted = t->block->instructions;
    if (place.spills)
        emit_store(&t->out, GS_SPILL, place.free);
    emit_increase(&t->out, count_cell(t->block), (int8_t)t->counted, place.free);
    if (is_profiling)
        emit_increase(&t->out, runs_cell(t->block), 1, place.free);
    if (place.spills)
        emit_load(&t->out, place.free, GS_SPILL);
}

/* Changes rcx. */
static void emit_increase_by_rax(Emitter *out, int32_t cell)
{
    emit_load(out, RCX, cell);
    EMIT(out, 0x48, 0x8d, 0x0c, 0x08); /* lea rcx, [rax + rcx] */
    emit_store(out, cell, RCX);
}

/* Each round counts, as it does for a debugger, or a larger copy would cost nothing more. */
static void emit_repeat(Translation *t, const Instruction *instruction)
{
    Emitter *out = &t->out;
    uint8_t *none = emit_skip(out, JRCXZ);
    emit_store(out, GS_TARGET, RCX);
    emit_copy(out, instruction);
    emit_store(out, GS_SPILL, RAX);
    emit_load(out, RAX, GS_TARGET);
    emit_store(out, GS_TARGET, RCX);
    EMIT(out, 0x48, 0xf7, 0xd1, 0x48, 0x8d, 0x04, 0x08); /* not rcx; lea rax, [rax + rcx] */
    emit_increase_by_rax(out, count_cell(t->block));
    if (is_profiling)
        emit_increase_by_rax(out, runs_cell(t->block));
    emit_load(out, RCX, GS_TARGET);
    emit_load(out, RAX, GS_SPILL);
    emit_arrival(out, none);
}

/* Branches */

/* The program's return address goes on its stack. A real call follows, so that the processor
 * predicts the return. */
static void emit_return_address(Translation *t, int index, Register spilled)
{
    uint64_t address = instruction_end(&t->instructions[index]);
    may_fault(t, index, spilled, 0);
    EMIT(&t->out, 0x68); /* push */
    emit_32(&t->out, address);
    if (!is_near(address)) {
        EMIT(&t->out, 0xc7, 0x44, 0x24, 4); /* mov dword [rsp + 4] */
        emit_32(&t->out, address >> 32);
    }
    may_fault(t, index, spilled, 8);
}

/* With the target in rcx, whose own value is spilled. */
static void emit_indirect_jump(Emitter *out)
{
    emit_store(out, GS_TARGET, RCX);
    EMIT(out, 0x0f, 0xb7, 0xc9, 0x8b, 0x0c, 0x8d); /* movzx ecx, cx; mov ecx, [table + rcx * 4] */
    emit_32(out, (uint64_t)jump_table);
    EMIT(out, 0xff, 0xe1); /* jmp rcx */
}

static void emit_indirect_call(Translation *t, int index)
{
    Emitter *out = &t->out;
    emit_store(out, GS_TARGET, RCX);
    EMIT(out, 0xb9, 0, 0, 0, 0);                         /* mov ecx, 0 */
    EMIT(out, 0x65, 0xf2, 0x0f, 0x38, 0xf1, 0x0c, 0x25); /* crc32 ecx, dword gs:[target] */
    emit_32(out, GS_TARGET);
    EMIT(out, 0x0f, 0xb7, 0xc9, 0x8b, 0x0c, 0x8d); /* movzx ecx, cx; mov ecx, [table + rcx * 4] */
    emit_32(out, (uint64_t)call_table);
    emit_return_address(t, index, RCX);
    EMIT(out, 0xff, 0xd1); /* call rcx */
}

static void emit_loop(Translation *t, const Instruction *loop)
{
    emit_copy(&t->out, loop);
    uint8_t *taken = t->out.at;
    emit_exit(t, EXIT_JUMP, instruction_end(loop), NULL);
    emit_arrival(&t->out, taken);
    emit_exit(t, EXIT_JUMP, instruction_target(loop), NULL);
}

static void emit_instruction(Translation *t, int index)
{
    static const ExitKind EXITS[] = {
        [OP_SYSCALL] = EXIT_SYSCALL, [OP_CPUID] = EXIT_CPUID, [OP_BREAKPOINT] = EXIT_BREAKPOINT};
    const Instruction *instruction = &t->instructions[index];
    Emitter *out = &t->out;
    if (t->fault)
        may_fault(t, index, emit_borrowed_by(instruction), 0);
    switch (instruction->operation) {
    case OP_PLAIN:
    case OP_UNDEFINED:
        emit_copy(out, instruction);
        break;
    case OP_REPEAT:
        if (t->block->is_own)
            emit_copy(out, instruction);
        else
            emit_repeat(t, instruction);
        break;
    case OP_BRANCH:
        emit_exit(t, EXIT_JUMP, instruction_target(instruction), instruction);
        emit_exit(t, EXIT_JUMP, instruction_end(instruction), NULL);
        break;
    case OP_LOOP:
        emit_loop(t, instruction);
        break;
    case OP_CALL:
        emit_return_address(t, index, NO_REGISTER);
        emit_exit(t, EXIT_CALL, instruction_target(instruction), NULL);
        break;
    case OP_INDIRECT_JUMP:
    case OP_INDIRECT_CALL:
        emit_store(out, GS_SPILL, RCX);
        may_fault(t, index, RCX, 0);
        emit_load_target(out, instruction);
        if (instruction->operation == OP_INDIRECT_JUMP)
            emit_indirect_jump(out);
        else
            emit_indirect_call(t, index);
        break;
    case OP_RETURN:
        EMIT(out, 0x65, 0x67, 0xff, 0x34, 0x24, 0xc3); /* push gs:[esp]; ret */
        break;
    case OP_RETURN_AND_DROP:
        emit_store(out, GS_SPILL, RCX);
        EMIT(out, 0x59, 0x48, 0x8d, 0xa4, 0x24); /* pop rcx; lea rsp, [rsp + dropped] */
        emit_32(out, (uint16_t)instruction->operand);
        emit_indirect_jump(out);
        break;
    case OP_SYSCALL:
    case OP_CPUID:
    case OP_BREAKPOINT:
        emit_exit(t, EXITS[instruction->operation], instruction_end(instruction), NULL);
        break;
    default: /* a jump or a `nop` counts, and leaves no code */
        break;
    }
}

static void emit_block(Translation *t)
{
    const Block *block = t->block;
    emit_entry(t);
    if (block->instructions == 0) {
        emit_exit(t, EXIT_JUMP, block->address, NULL);
        return;
    }
    if (block->is_writable)
        emit_bytes_check(t);
    if (block->tag & TAG_IS_TRACED)
        emit_trace_entry(t);
    if (block->is_watched)
        emit_stretch_check(t);
    if (block->tag & TAG_MAY_ENTER) {
        emit_with_gs(&t->out, 0xc7, RAX, GS(coming.caller)); /* mov */
        emit_32(&t->out, block->tag);
    }
    CountPlace place = block->is_own ? (CountPlace){.before = -1} : choose_count_place(t);
    for (int i = 0; i < block->instructions; i++) {
        if (i == place.before)
            emit_count(t, place);
        emit_instruction(t, i);
    }
    const Instruction *last = &t->instructions[block->instructions - 1];
    if (last->operation <= OP_JUMP || last->operation == OP_UNDEFINED)
        emit_exit(t, EXIT_JUMP, instruction_target(last), NULL);
}

static const Block *add_block(Block *block, const Instruction *instructions)
{
    block->start = (uint64_t)cache_cursor;
    Translation t = {.out.at = cache_cursor, .block = block, .instructions = instructions};
    if (block->is_watched)
        t.stretch = regions_find(block->address)->start;
    if (is_profiling && block->instructions > 0)
        block->tag = profile_add_block(block, instructions);
    emit_block(&t);
    cache_cursor = t.out.at;
    return cache_add_block(*block, t.exits, t.exit_count);
}

const Block *translate(uint64_t address, Entry entry, int exit, Operation *obstacle)
{
    Instruction instructions[MOST_INSTRUCTIONS];
    Block block = {.address = address, .entry = entry};
    Operation last = block_read(&block, instructions);
    *obstacle = last;
    if (block.instructions == 0)
        return NULL;
    if (exit >= 0)
        cache_prepare_link(exit);
    const Block *first = add_block(&block, instructions);
    /* A real call returns to the code right after it, so that has to be there from the start. */
    while (last == OP_CALL || last == OP_INDIRECT_CALL) {
        block = (Block){.address = instruction_end(&instructions[block.instructions - 1]),
                        .entry = BY_RETURN};
        /* Without instructions it only jumps on, which also ends a chain that goes in a circle. */
        bool is_new = cache_has_room() && !cache_find(block.address, BY_RETURN);
        last = is_new ? block_read(&block, instructions) : OP_CUT_SHORT;
        add_block(&block, instructions);
    }
    return first;
}

Undo translator_undo(const Block *block, uint64_t place)
{
    Instruction instructions[MOST_INSTRUCTIONS];
    uint8_t scratch[LONGEST_TRANSLATION];
    Block same = *block;
    block_read_again(block, instructions);
    Translation t = {.out = {scratch, (int64_t)(block->start - (uint64_t)scratch)},
                     .block = &same,
                     .instructions = instructions,
                     .fault = place};
    emit_block(&t);
    return t.undo;
}
