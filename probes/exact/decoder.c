#include "probes/exact/decoder.h"

#include "probes/exact/addresses.h"
#include "probes/exact/kernel.h"

/* Zydis uses vector registers, which are the program's. */
static __attribute__((noinline)) void ask_zydis(const uint8_t *bytes, size_t available,
                                                Instruction *instruction)
{
    Vectors vectors;
    vectors_save(&vectors);
    decode_by_zydis(bytes, available, instruction);
    vectors_restore(&vectors);
}

void decode(const uint8_t *bytes, size_t available, Instruction *instruction)
{
    /* The table may read further than the instruction is long, but never into another page. */
    if ((uint64_t)bytes % PAGE >= PAGE - 16 || !decode_by_table(bytes, instruction) ||
        instruction->length > available)
        ask_zydis(bytes, available, instruction);
}
