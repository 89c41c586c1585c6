#include "probes/exact/block.h"

#include "probes/exact/cache.h"
#include "probes/exact/profile.h"
#include "probes/exact/regions.h"

#define LOOK_AHEAD 12

static Region *find_code(uint64_t address)
{
    Region *region = regions_find(address);
    if (!region || !(region->protection & PROT_EXEC))
        return NULL;
    region->read_in = cache_generation;
    return region;
}

static bool holds(const Region *region, uint64_t address)
{
    return address - region->start < region->end - region->start;
}

static void read_one(const Block *block, uint64_t address, uint64_t end, Instruction *instruction)
{
    decode((const uint8_t *)address, end - address, instruction);
    if (instruction->operation == OP_USES_GS && block->is_own)
        instruction->operation = OP_PLAIN;
}

static bool kills_flags(const Region *region, uint64_t address)
{
    for (int i = 0; i < LOOK_AHEAD && holds(region, address); i++) {
        Instruction next;
        if (region->end - address <= LONGEST_INSTRUCTION ||
            !decode_by_table((const uint8_t *)address, &next))
            return false;
        if (next.flag_use != FLAGS_PASS)
            return next.flag_use == FLAGS_KILLED;
        if (next.operation > OP_CALL)
            return false;
        address = instruction_target(&next);
    }
    return false;
}

/* An instruction that lies across regions is a block of its own. */
static Operation read_across(Block *block, uint64_t end, Instruction *instruction)
{
    const Region *next;
    while (end < block->address + LONGEST_INSTRUCTION && (next = find_code(end))) {
        block->is_writable |= region_is_writable(next);
        end = next->end;
    }
    read_one(block, block->address, end, instruction);
    block->instructions = instruction->operation < OP_USES_GS;
    return instruction->operation;
}

Operation block_read(Block *block, Instruction instructions[MOST_INSTRUCTIONS])
{
    const Region *region = find_code(block->address);
    if (!region)
        return OP_CUT_SHORT;
    block->is_own = region->is_own;
    block->is_writable = region_is_writable(region);
    block->is_watched = region->is_watched;
    block->is_stop = region->is_watched && region->end - region->start == 1;
    bool kills = false;
    uint64_t address = block->address;
    Instruction *next = instructions;
    for (bool goes_on = true; goes_on; next++) {
        read_one(block, address, region->end, next);
        /* A profile needs a block to be of one piece, and a `rep` to be alone. */
        bool is_alone = block->is_writable || (is_profiling && next->operation == OP_REPEAT);
        if (next->operation >= OP_USES_GS || (is_alone && next > instructions))
            break;
        kills |= next->flag_use == FLAGS_KILLED;
        address = instruction_target(next);
        goes_on = (next->operation < OP_JUMP || (next->operation == OP_JUMP && !is_profiling)) &&
                  !is_alone && holds(region, address) &&
                  next + 1 < instructions + MOST_INSTRUCTIONS;
    }
    block->instructions = next - instructions;
    if (block->instructions == 0)
        return read_across(block, region->end, instructions);
    Operation last = next[-1].operation;
    if (!kills && !block->is_writable && (last <= OP_JUMP || last == OP_CALL))
        block->ends_before_kill = kills_flags(region, address);
    return last;
}

void block_read_again(const Block *block, Instruction instructions[MOST_INSTRUCTIONS])
{
    uint64_t address = block->address;
    for (Instruction *next = instructions; next < instructions + block->instructions; next++) {
        read_one(block, address, address + LONGEST_INSTRUCTION, next);
        address = instruction_target(next);
    }
}
