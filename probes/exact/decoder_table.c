/* The instructions that compilers emit all the time. Any doubt is left to Zydis. */
#include "probes/exact/decoder.h"

enum {
    KNOWN = 1 << 0,
    MODRM = 1 << 1 | KNOWN,
    BYTE = 1 << 2 | KNOWN, /* an immediate of that size */
    WORD = 1 << 3 | KNOWN, /* of 32 bits, or 16 after a prefix */
    READS = 1 << 4,
    KILLS = 1 << 5,
    LOADS = 1 << 6,   /* overwrites the register in the ModRM byte */
    SPECIAL = 1 << 7, /* see refine() */
};

#define ARITHMETIC(first, flags)                                                                   \
    [(first)...(first) + 3] = MODRM | (flags), [(first) + 4] = BYTE | (flags),                     \
                         [(first) + 5] = WORD | (flags)
#define ESCAPED 0x100 /* after the byte 0x0f */

// clang-format off
static const uint8_t FORMS[2 * ESCAPED] = {
    ARITHMETIC(0x00, KILLS), ARITHMETIC(0x08, KILLS),     /* add, or */
    ARITHMETIC(0x10, READS), ARITHMETIC(0x18, READS),     /* adc, sbb */
    ARITHMETIC(0x20, KILLS), ARITHMETIC(0x28, KILLS),     /* and, sub */
    ARITHMETIC(0x30, KILLS), ARITHMETIC(0x38, KILLS),     /* xor, cmp */
    [0x50 ... 0x57] = KNOWN,                              /* push */
    [0x58 ... 0x5f] = KNOWN | SPECIAL,                    /* pop */
    [0x63] = MODRM | LOADS,                               /* movsxd */
    [0x68] = WORD, [0x6a] = BYTE,                         /* push */
    [0x69] = MODRM | WORD | KILLS,                        /* imul */
    [0x6b] = MODRM | BYTE | KILLS,
    [0x70 ... 0x7f] = BYTE | READS | SPECIAL,             /* jcc */
    [0x80] = MODRM | BYTE | SPECIAL,                      /* arithmetic */
    [0x81] = MODRM | WORD | SPECIAL,
    [0x83] = MODRM | BYTE | SPECIAL,
    [0x84 ... 0x85] = MODRM | KILLS,                      /* test */
    [0x86 ... 0x88] = MODRM, [0x8a] = MODRM,              /* xchg, mov */
    [0x89] = MODRM | SPECIAL,
    [0x8b] = MODRM | LOADS, [0x8d] = MODRM | LOADS,       /* mov, lea */
    [0x90] = KNOWN | SPECIAL,                             /* nop */
    [0x98 ... 0x99] = KNOWN,                              /* cdqe, cqo */
    [0xa8] = BYTE | KILLS, [0xa9] = WORD | KILLS,         /* test */
    [0xb0 ... 0xb7] = BYTE,                               /* mov */
    [0xb8 ... 0xbf] = WORD | SPECIAL,
    [0xc0 ... 0xc1] = MODRM | BYTE | SPECIAL,             /* shifts */
    [0xd0 ... 0xd3] = MODRM | SPECIAL,
    [0xc3] = KNOWN | SPECIAL,                             /* ret */
    [0xc6] = MODRM | BYTE | SPECIAL,                      /* mov */
    [0xc7] = MODRM | WORD | SPECIAL,
    [0xc9] = KNOWN,                                       /* leave */
    [0xe8 ... 0xe9] = WORD | SPECIAL,                     /* call, jmp */
    [0xeb] = BYTE | SPECIAL,
    [0xf6 ... 0xf7] = MODRM | SPECIAL,                    /* test, not, neg, mul, div */
    [0xfe ... 0xff] = MODRM | SPECIAL,                    /* inc, dec, call, jmp, push */

    [ESCAPED + 0x10 ... ESCAPED + 0x17] = MODRM,          /* SSE moves */
    [ESCAPED + 0x1e ... ESCAPED + 0x1f] = MODRM | SPECIAL, /* endbr64, nop */
    [ESCAPED + 0x28 ... ESCAPED + 0x2a] = MODRM,
    [ESCAPED + 0x40 ... ESCAPED + 0x4f] = MODRM | READS,  /* cmov */
    [ESCAPED + 0x50 ... ESCAPED + 0x6f] = MODRM,          /* SSE */
    [ESCAPED + 0x70 ... ESCAPED + 0x73] = MODRM | BYTE,
    [ESCAPED + 0x74 ... ESCAPED + 0x76] = MODRM,
    [ESCAPED + 0x7e ... ESCAPED + 0x7f] = MODRM,
    [ESCAPED + 0x80 ... ESCAPED + 0x8f] = WORD | READS | SPECIAL, /* jcc */
    [ESCAPED + 0x90 ... ESCAPED + 0x9f] = MODRM | READS,  /* setcc */
    [ESCAPED + 0xa3] = MODRM, [ESCAPED + 0xab] = MODRM,   /* bt, bts */
    [ESCAPED + 0xba] = MODRM | BYTE,
    [ESCAPED + 0xaf] = MODRM | KILLS,                     /* imul */
    [ESCAPED + 0xb6 ... ESCAPED + 0xb7] = MODRM | LOADS,  /* movzx */
    [ESCAPED + 0xbe ... ESCAPED + 0xbf] = MODRM | LOADS,  /* movsx */
    [ESCAPED + 0xc6] = MODRM | BYTE,                      /* SSE */
    [ESCAPED + 0xd1 ... ESCAPED + 0xf6] = MODRM,
    [ESCAPED + 0xf8 ... ESCAPED + 0xfe] = MODRM,
};
// clang-format on

enum {
    REX_B = 1,
    REX_X = 2,
    REX_R = 4,
    REX_W = 8,
};

typedef struct {
    unsigned opcode;
    unsigned form;
    uint8_t prefix; /* at most one */
    uint8_t rex;
    uint8_t modrm;
    uint8_t extra_bytes;
} Encoding;

static Register extended(unsigned number, bool is_high)
{
    return (number & 7) | is_high << 3;
}

static bool branches(const Encoding *encoding, Instruction *instruction, Operation operation)
{
    instruction->operation = operation;
    return !encoding->prefix;
}

/* What the opcode alone does not say. */
static bool refine(Encoding *encoding, Instruction *instruction)
{
    unsigned opcode = encoding->opcode;
    unsigned variant = encoding->modrm >> 3 & 7;
    bool is_high = encoding->rex & REX_B;
    switch (opcode) {
    case 0xb8 ... 0xbf:
        encoding->extra_bytes = encoding->rex & REX_W ? 4 : 0;
        /* fall through */
    case 0x58 ... 0x5f:
        instruction->killed = extended(opcode, is_high);
        return true;
    case 0x70 ... 0x7f:
    case ESCAPED + 0x80 ... ESCAPED + 0x8f:
        instruction->condition = opcode & 15;
        return branches(encoding, instruction, OP_BRANCH);
    case 0x80 ... 0x83:
        encoding->form |= variant == 2 || variant == 3 ? READS : KILLS;
        return true;
    case 0x89:
        if (encoding->modrm >= 0xc0 && variant != (encoding->modrm & 7))
            instruction->killed = extended(encoding->modrm, is_high);
        return true;
    case 0x90:
        instruction->operation = OP_NOTHING;
        return !encoding->rex;
    case ESCAPED + 0x1e:
        instruction->operation = OP_NOTHING;
        return encoding->prefix == 0xf3 && encoding->modrm == 0xfa;
    case ESCAPED + 0x1f:
        instruction->operation = OP_NOTHING;
        return true;
    case 0xc3:
        return branches(encoding, instruction, OP_RETURN);
    case 0xc6 ... 0xc7:
        return variant == 0;
    case 0xe8:
        return branches(encoding, instruction, OP_CALL);
    case 0xe9 ... 0xeb:
        return branches(encoding, instruction, OP_JUMP);
    case 0xf6 ... 0xf7:
        encoding->form |= variant == 2 ? 0 : KILLS;
        encoding->form |= variant > 1 ? 0 : opcode == 0xf6 ? BYTE : WORD;
        return true;
    case 0xfe ... 0xff:
        if (opcode == 0xff && (variant == 2 || variant == 4))
            return branches(encoding, instruction,
                            variant == 2 ? OP_INDIRECT_CALL : OP_INDIRECT_JUMP);
        return variant < 2 || (opcode == 0xff && variant == 6);
    default: /* shifts, of which two take in the carry */
        return variant != 2 && variant != 3;
    }
}

/* Gives the end of the ModRM byte and what belongs to it. */
static const uint8_t *read_operand(const uint8_t *at, const Encoding *encoding,
                                   Instruction *instruction)
{
    unsigned mode = *at >> 6;
    unsigned base = *at & 7;
    unsigned index = NO_REGISTER;
    instruction->modrm_at = at++ - instruction->bytes;
    instruction->is_relative = mode == 0 && base == RBP;
    if (mode != 3 && base == RSP) {
        index = *at >> 3 & 7;
        base = *at++ & 7;
    }
    /* Comparing three bits errs on the safe side, as does taking `ah` for either register. */
    unsigned loaded = encoding->modrm >> 3 & 7;
    bool may_be_high_byte = mode == 3 && !encoding->rex && base == loaded + 4;
    if (encoding->form & LOADS && loaded != base && loaded != index && !may_be_high_byte)
        instruction->killed = extended(loaded, encoding->rex & REX_R);
    return at + (mode == 1 ? 1 : mode == 2 || (mode == 0 && base == RBP) ? 4 : 0);
}

bool decode_by_table(const uint8_t *bytes, Instruction *instruction)
{
    const uint8_t *at = bytes;
    Encoding encoding = {0};
    if (*at == 0x66 || *at == 0x64 || ((*at & 0xfe) == 0xf2 && (at[1] == 0x0f || at[2] == 0x0f)))
        encoding.prefix = *at++;
    if ((*at & 0xf0) == 0x40)
        encoding.rex = *at++;
    encoding.opcode = *at++;
    if (encoding.opcode == 0x0f)
        encoding.opcode = ESCAPED + *at++;
    else if (encoding.prefix >= 0xf2)
        return false;
    encoding.form = FORMS[encoding.opcode];
    encoding.modrm = *at;
    *instruction = (Instruction){.bytes = bytes, .killed = NO_REGISTER};
    if (!encoding.form || (encoding.form & SPECIAL && !refine(&encoding, instruction)))
        return false;

    if ((encoding.form & MODRM) == MODRM)
        at = read_operand(at, &encoding, instruction);
    bool is_narrow = encoding.prefix == 0x66 && !(encoding.rex & REX_W);
    int32_t immediate = 0;
    if ((encoding.form & BYTE) == BYTE) {
        immediate = (*at++ ^ 0x80) - 0x80; /* with its sign */
    } else if ((encoding.form & WORD) == WORD) {
        __builtin_memcpy(&immediate, at, sizeof immediate);
        at += is_narrow ? 2 : 4;
    }
    if (instruction->operation >= OP_JUMP)
        instruction->operand = immediate;
    if (is_narrow || instruction->killed == RSP)
        instruction->killed = NO_REGISTER;
    instruction->length = at + encoding.extra_bytes - bytes;
    instruction->flag_use = encoding.form & READS   ? FLAGS_READ
                            : encoding.form & KILLS ? FLAGS_KILLED
                                                    : FLAGS_PASS;
    return true;
}
