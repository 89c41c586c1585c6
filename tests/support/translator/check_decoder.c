/* check_decoder LIBRARY...: holds the decoder's table to Zydis, on every instruction of the
 * libraries and on random bytes. Prints how many there were, and how many the table knew. */
#include "probes/exact/decoder.h"

#include <Zydis/Zydis.h>
#include <elf.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

static long instructions;
static long known;

static bool is_part_of(ZydisRegister part, ZydisRegister whole)
{
    return ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, part) == whole;
}

static bool kills(const uint8_t *bytes, ZydisRegister whole)
{
    ZydisDecoder decoder;
    ZydisDecodedInstruction found;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    ZydisDecoderDecodeFull(&decoder, bytes, LONGEST_INSTRUCTION, &found, operands);
    bool is_written = false;
    for (const ZydisDecodedOperand *one = operands; one < operands + found.operand_count; one++) {
        if (one->type == ZYDIS_OPERAND_TYPE_MEMORY &&
            (is_part_of(one->mem.base, whole) || is_part_of(one->mem.index, whole)))
            return false;
        if (one->type != ZYDIS_OPERAND_TYPE_REGISTER || !is_part_of(one->reg.value, whole))
            continue;
        if (one->actions != ZYDIS_OPERAND_ACTION_WRITE || one->size < 32)
            return false;
        is_written = true;
    }
    return is_written;
}

/* Gives the instruction's length. What is not valid faults the same wherever it is copied. */
static int check(const uint8_t *bytes)
{
    Instruction ours;
    Instruction theirs;
    decode_by_zydis(bytes, LONGEST_INSTRUCTION, &theirs);
    instructions++;
    if (theirs.length == 0 || !decode_by_table(bytes, &ours))
        return theirs.length ? theirs.length : 1;
    known++;
    if (ours.length == theirs.length && ours.operation == theirs.operation &&
        ours.operand == theirs.operand && ours.condition == theirs.condition &&
        ours.modrm_at == theirs.modrm_at && ours.is_relative == theirs.is_relative &&
        ours.flag_use == theirs.flag_use &&
        (ours.killed == NO_REGISTER || kills(bytes, ZYDIS_REGISTER_RAX + ours.killed)))
        return ours.length;
    for (int i = 0; i < theirs.length; i++)
        fprintf(stderr, "%02x ", bytes[i]);
    exit(1);
}

static void check_library(const char *path)
{
    int file = open(path, O_RDONLY);
    if (file < 0)
        exit(2);
    const uint8_t *bytes = mmap(NULL, lseek(file, 0, SEEK_END), PROT_READ, MAP_PRIVATE, file, 0);
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)bytes;
    const Elf64_Shdr *sections = (const Elf64_Shdr *)(bytes + header->e_shoff);
    for (const Elf64_Shdr *section = sections; section < sections + header->e_shnum; section++)
        for (uint64_t at = 0; section->sh_flags & SHF_EXECINSTR && at < section->sh_size;)
            at += check(bytes + section->sh_offset + at);
}

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++)
        check_library(argv[i]);
    printf("%ld %ld\n", instructions, known);

    /* With prefixes far more often than by chance. */
    static const uint8_t LEADS[] = {0x66, 0xf3, 0xf2, 0x64, 0x48, 0x45, 0x0f, 0x0f};
    unsigned seed = 1;
    for (int round = 0; round < 2000000; round++) {
        uint8_t bytes[2 * LONGEST_INSTRUCTION] = {0};
        for (int i = 0; i < 8; i++)
            bytes[i] = i < round % 4 ? LEADS[rand_r(&seed) % sizeof LEADS] : rand_r(&seed) >> 8;
        check(bytes);
    }
    return 0;
}
