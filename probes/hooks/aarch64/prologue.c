/* On arm64 a jump is one instruction, so just the first has to move. */
#include "probes/hooks/prologue.h"

enum {
    X17 = 17,
    X30 = 30,
    LOAD = 0x58000000,          /* ldr xN, a place near by */
    BRANCH = 0x14000000,        /* b */
    RETURN_TO_X17 = 0xd65f0220, /* unlike br, it may lead anywhere in a guarded page */
    /* The copy's words. The last three pairs are addresses, which start at the function's. */
    MOVED = 0,
    GO_ON = 1,
    GO_AWAY = 3,
    NEXT = 6,
    TARGET = 8,
    WORDS = 10,
};

static gint64 field(guint32 word, int start, int bits)
{
    return (gint32)(word << (32 - start - bits)) >> (32 - bits);
}

static guint32 load(int from, int address, guint32 into)
{
    return LOAD | (guint32)(address - from) << 5 | into;
}

/* For a branch whose distance has `bits` from bit 5 on. */
static guint32 branch_away(guint32 word, int bits, gint64 *target)
{
    *target = 4 * field(word, 5, bits);
    return (word & ~(((1U << bits) - 1) << 5)) | GO_AWAY << 5;
}

const char *prologue_move(const guint8 *code, gsize size G_GNUC_UNUSED, gsize available,
                          Prologue *prologue)
{
    guint32 first;
    if (available < sizeof first)
        return "has no code";
    memcpy(&first, code, sizeof first);
    guint32 words[WORDS] = {first, load(GO_ON, NEXT, X17), RETURN_TO_X17,
                            load(GO_AWAY, TARGET, X17), RETURN_TO_X17};
    gint64 target = 0;
    bool is_page = false;
    if ((first & 0x1f000000) == 0x10000000) { /* adr, adrp */
        is_page = first >> 31;
        target = (field(first, 5, 19) * 4 + (first >> 29 & 3)) * (is_page ? 4096 : 1);
        words[MOVED] = load(MOVED, TARGET, first & 31);
    } else if ((first & 0x7c000000) == BRANCH) { /* b, bl */
        target = 4 * field(first, 0, 26);
        words[MOVED] = first >> 31 ? load(MOVED, NEXT, X30) : BRANCH | 1;
        words[GO_ON] = BRANCH | (GO_AWAY - GO_ON);
    } else if ((first & 0xff000000) == 0x54000000 || (first & 0x7e000000) == 0x34000000) {
        words[MOVED] = branch_away(first, 19, &target); /* b.cond, cbz, cbnz */
    } else if ((first & 0x7e000000) == 0x36000000) {
        words[MOVED] = branch_away(first, 14, &target); /* tbz, tbnz */
    } else if ((first & 0x3b000000) == 0x18000000) {
        return "starts by loading a constant from its code; build with "
               "-fpatchable-function-entry=1";
    }
    memcpy(words + NEXT, &(gint64){JUMP_BYTES}, sizeof target);
    memcpy(words + TARGET, &target, sizeof target);
    *prologue = (Prologue){.size = sizeof words,
                           .fix_count = 2,
                           .fixes = {NEXT * sizeof first, TARGET * sizeof first + is_page}};
    memcpy(prologue->original, code, JUMP_BYTES);
    memcpy(prologue->code, words, sizeof words);
    return NULL;
}

gsize prologue_stack_check(const guint8 *code G_GNUC_UNUSED, gsize available G_GNUC_UNUSED)
{
    return 0;
}

/* An address is made by adrp, and an add to its register that follows soon. */
void prologue_visit_addresses(const guint8 *code, gsize size, guint64 start, VisitAddress *visit,
                              gpointer data)
{
    guint64 pages[32] = {0};
    guint32 word;
    for (gsize at = 0; at + sizeof word <= size; at += sizeof word) {
        memcpy(&word, code + at, sizeof word);
        if ((word & 0x9f000000) == 0x90000000)
            pages[word & 31] =
                ((start + at) & ~4095ULL) + (field(word, 5, 19) * 4 + (word >> 29 & 3)) * 4096;
        else if ((word & 0xffc00000) == 0x91000000 && pages[word >> 5 & 31])
            visit(start + at, pages[word >> 5 & 31] + (word >> 10 & 4095), data);
    }
}
