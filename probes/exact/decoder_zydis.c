#include "probes/exact/decoder.h"

#include <Zydis/Zydis.h>

#define STATUS_FLAGS                                                                               \
    (ZYDIS_CPUFLAG_CF | ZYDIS_CPUFLAG_PF | ZYDIS_CPUFLAG_AF | ZYDIS_CPUFLAG_ZF |                   \
     ZYDIS_CPUFLAG_SF | ZYDIS_CPUFLAG_OF)

static FlagUse flag_use(const ZydisDecodedInstruction *found)
{
    const ZydisAccessedFlags *flags = found->cpu_flags;
    ZydisInstructionCategory category = found->meta.category;
    /* A system call copies the flags, and a trap shows them to its handler. */
    if (flags->tested & STATUS_FLAGS || category == ZYDIS_CATEGORY_SYSCALL ||
        category == ZYDIS_CATEGORY_INTERRUPT)
        return FLAGS_READ;
    /* With a count of 0 these leave the flags alone. */
    if (category == ZYDIS_CATEGORY_SHIFT || category == ZYDIS_CATEGORY_ROTATE ||
        category == ZYDIS_CATEGORY_STRINGOP)
        return FLAGS_PASS;
    ZydisAccessedFlagsMask written =
        flags->modified | flags->set_0 | flags->set_1 | flags->undefined;
    return (written & STATUS_FLAGS) == STATUS_FLAGS ? FLAGS_KILLED : FLAGS_PASS;
}

static bool uses_gs(const ZydisDecodedInstruction *found)
{
    enum {
        MOVE_TO_SEGMENT = 0x8e,
        POP_GS = 0xa9,
        GS = 5
    };
    bool is_escaped = found->opcode_map == ZYDIS_OPCODE_MAP_0F;
    return found->attributes & ZYDIS_ATTRIB_HAS_SEGMENT_GS ||
           found->mnemonic == ZYDIS_MNEMONIC_RDGSBASE ||
           found->mnemonic == ZYDIS_MNEMONIC_WRGSBASE || found->mnemonic == ZYDIS_MNEMONIC_LGS ||
           (found->mnemonic == ZYDIS_MNEMONIC_POP && is_escaped && found->opcode == POP_GS) ||
           (found->mnemonic == ZYDIS_MNEMONIC_MOV && found->opcode == MOVE_TO_SEGMENT &&
            found->raw.modrm.reg == GS);
}

static Operation operation(const ZydisDecodedInstruction *found, bool is_relative)
{
    bool is_direct = found->raw.imm[0].is_relative;
    bool is_branch = found->meta.branch_type != ZYDIS_BRANCH_TYPE_NONE;
    /* Intel and AMD disagree on what a 16-bit branch is. */
    bool is_narrow = found->attributes & ZYDIS_ATTRIB_HAS_OPERANDSIZE && !found->raw.rex.W;
    if (found->meta.branch_type == ZYDIS_BRANCH_TYPE_FAR || (is_branch && is_narrow) ||
        (is_relative && found->address_width != 64))
        return OP_FOREIGN;
    if (uses_gs(found))
        return OP_USES_GS;
    switch (found->mnemonic) {
    case ZYDIS_MNEMONIC_NOP:
    case ZYDIS_MNEMONIC_ENDBR64:
        return OP_NOTHING;
    case ZYDIS_MNEMONIC_JMP:
        return is_direct ? OP_JUMP : OP_INDIRECT_JUMP;
    case ZYDIS_MNEMONIC_CALL:
        return is_direct ? OP_CALL : OP_INDIRECT_CALL;
    case ZYDIS_MNEMONIC_RET:
        return found->raw.imm[0].size ? OP_RETURN_AND_DROP : OP_RETURN;
    case ZYDIS_MNEMONIC_LOOP:
    case ZYDIS_MNEMONIC_LOOPE:
    case ZYDIS_MNEMONIC_LOOPNE:
    case ZYDIS_MNEMONIC_JECXZ:
    case ZYDIS_MNEMONIC_JRCXZ:
        return OP_LOOP;
    case ZYDIS_MNEMONIC_SYSCALL:
        return OP_SYSCALL;
    case ZYDIS_MNEMONIC_CPUID:
        return OP_CPUID;
    case ZYDIS_MNEMONIC_INT3:
        return OP_BREAKPOINT;
    case ZYDIS_MNEMONIC_UD2:
    case ZYDIS_MNEMONIC_HLT:
        return OP_UNDEFINED;
    case ZYDIS_MNEMONIC_XBEGIN:
    case ZYDIS_MNEMONIC_INT:
    case ZYDIS_MNEMONIC_INT1:
    case ZYDIS_MNEMONIC_SYSENTER:
    case ZYDIS_MNEMONIC_IRET:
    case ZYDIS_MNEMONIC_IRETD:
    case ZYDIS_MNEMONIC_IRETQ:
    case ZYDIS_MNEMONIC_UIRET:
        return OP_FOREIGN;
    default:
        break;
    }
    if (is_direct)
        return found->meta.category == ZYDIS_CATEGORY_COND_BR ? OP_BRANCH : OP_FOREIGN;
    if (found->meta.category == ZYDIS_CATEGORY_STRINGOP &&
        found->attributes & (ZYDIS_ATTRIB_HAS_REP | ZYDIS_ATTRIB_HAS_REPE | ZYDIS_ATTRIB_HAS_REPNE))
        return found->address_width == 64 ? OP_REPEAT : OP_FOREIGN;
    return OP_PLAIN;
}

void decode_by_zydis(const uint8_t *bytes, size_t available, Instruction *instruction)
{
    ZydisDecoder decoder;
    ZydisDecodedInstruction found;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    ZyanStatus status = ZydisDecoderDecodeInstruction(&decoder, NULL, bytes, available, &found);
    *instruction = (Instruction){.bytes = bytes, .killed = NO_REGISTER};
    if (ZYAN_FAILED(status)) {
        instruction->operation = status == ZYDIS_STATUS_NO_MORE_DATA ? OP_CUT_SHORT : OP_FOREIGN;
        return;
    }
    if (found.attributes & ZYDIS_ATTRIB_HAS_MODRM) {
        instruction->modrm_at = found.raw.modrm.offset;
        instruction->is_relative =
            found.raw.modrm.mod == 0 && found.raw.modrm.rm == RBP && found.raw.disp.size;
    }
    instruction->length = found.length;
    instruction->operation = operation(&found, instruction->is_relative);
    instruction->flag_use = flag_use(&found);
    if (instruction->operation >= OP_JUMP)
        instruction->operand = (int32_t)found.raw.imm[0].value.s;
    if (instruction->operation == OP_BRANCH)
        instruction->condition = found.opcode & 15;
}
