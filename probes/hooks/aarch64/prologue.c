/* On arm64 a jump is one instruction, so just the first has to move, or the loop that starts there.
 * Each word keeps its place in the copy. A branch back follows, and then what the words need. */
#include "probes/hooks/prologue.h"

#include "probes/hooks/aarch64/fix.h"

#define ADVICE "; build with -fpatchable-function-entry=1"

enum {
    WORD = 4,
    X17 = 17,
    X30 = 30,
    LOAD = 0x58000000,          /* ldr xN, a place near by */
    BRANCH = 0x14000000,        /* b */
    RETURN_TO_X17 = 0xd65f0220, /* unlike br, it may lead anywhere in a guarded page */
    NEAR = 1 << 20,             /* what a branch reaches from any hook */
};

typedef struct {
    GArray *words; /* guint32 */
    GByteArray *fixes;
} Copy;

/* Where a branch has its distance; `bits` is 0 for another instruction. */
typedef struct {
    int start, bits;
} Distance;

static gint64 field(guint32 word, int start, int bits)
{
    return (gint32)(word << (32 - start - bits)) >> (32 - bits);
}

static guint32 word_at(const guint8 *code, gssize offset)
{
    guint32 word;
    memcpy(&word, code + offset, sizeof word);
    return word;
}

static Distance distance_in(guint32 word)
{
    if ((word & 0x7c000000) == BRANCH) /* b, bl */
        return (Distance){0, 26};
    if ((word & 0xff000000) == 0x54000000 || (word & 0x7e000000) == 0x34000000)
        return (Distance){5, 19};                                     /* b.cond, cbz, cbnz */
    return (Distance){5, (word & 0x7e000000) == 0x36000000 ? 14 : 0}; /* tbz, tbnz */
}

static gint64 target_of(guint32 branch, gssize offset)
{
    Distance distance = distance_in(branch);
    return offset + WORD * field(branch, distance.start, distance.bits);
}

static bool is_call(guint32 word)
{
    return (word & 0xfc000000) == 0x94000000 || (word & 0xfefff000) == 0xd63f0000; /* bl, blr */
}

/* Up to the last branch to the start, or each round would pay for the hook. Behind a call, such a
 * branch is the function's own tail call. */
static gssize bytes_to_move(const guint8 *code, gssize size)
{
    gssize moved = WORD;
    for (gssize at = 0; at + WORD <= size && !is_call(word_at(code, at)); at += WORD)
        if (distance_in(word_at(code, at)).bits && target_of(word_at(code, at), at) == 0)
            moved = at + WORD;
    return moved;
}

static void add(Copy *copy, guint32 word)
{
    g_array_append_val(copy->words, word);
}

static void add_fix(Copy *copy, Fix kind)
{
    g_byte_array_append(copy->fixes, &(guint8){copy->words->len * WORD + kind}, 1);
}

static void add_address(Copy *copy, gint64 target, Fix kind)
{
    add_fix(copy, kind);
    g_array_append_vals(copy->words, &target, sizeof target / WORD);
}

static void add_branch(Copy *copy, gint64 target)
{
    if (ABS(target) < NEAR) {
        add_fix(copy, FIX_BRANCH);
        add(copy, BRANCH | ((guint32)(target / WORD - copy->words->len) & 0x3ffffff));
    } else {
        add(copy, LOAD | 2 << 5 | X17);
        add(copy, RETURN_TO_X17);
        add_address(copy, target, FIX_ADDRESS);
    }
}

/* Makes the word at `offset` refer to what is added next. */
static void aim_at_end(Copy *copy, gssize offset, guint32 word, Distance distance)
{
    guint32 mask = ((1U << distance.bits) - 1) << distance.start;
    g_array_index(copy->words, guint32, offset / WORD) =
        (word & ~mask) | (guint32)(copy->words->len - offset / WORD) << distance.start;
}

/* False for a word that cannot move: a load from the code, or within a loop a jump by a table. */
static bool adapt(Copy *copy, guint32 word, gssize offset, gssize moved)
{
    Distance distance = distance_in(word);
    gint64 target = distance.bits ? target_of(word, offset) : 0;
    if ((word & 0x1f000000) == 0x10000000) { /* adr, adrp */
        bool is_page = word >> 31;
        target = field(word, 5, 19) * 4 + (word >> 29 & 3);
        aim_at_end(copy, offset, LOAD | (word & 31), (Distance){5, 19});
        add_address(copy, offset + target * (is_page ? 4096 : 1), is_page ? FIX_PAGE : FIX_ADDRESS);
    } else if (distance.bits && is_call(word)) {
        aim_at_end(copy, offset, BRANCH, distance);
        add(copy, LOAD | 2 << 5 | X30);
        add(copy, BRANCH | 3);
        add_address(copy, offset + WORD, FIX_ADDRESS);
        add_branch(copy, target);
    } else if (target < 0 || target >= moved) {
        aim_at_end(copy, offset, word, distance);
        add_branch(copy, target);
    }
    bool is_table = (word & 0xfffffc1f) == 0xd61f0000 && moved > WORD;
    return !is_table && (word & 0x3b000000) != 0x18000000;
}

const char *prologue_move(const guint8 *code, gsize size, gsize available, Prologue *prologue)
{
    if (available < WORD)
        return "has no code";
    gssize moved = bytes_to_move(code, (gssize)MIN(size, available));
    g_autoptr(GArray) words = g_array_new(FALSE, FALSE, WORD);
    g_autoptr(GByteArray) fixes = g_byte_array_new();
    Copy copy = {g_array_append_vals(words, code, moved / WORD), fixes};
    add_branch(&copy, moved);
    bool can_move = true;
    for (gssize at = 0; at < moved; at += WORD)
        can_move &= adapt(&copy, word_at(code, at), at, moved);
    if (!can_move || words->len * WORD > PROLOGUE_BYTES || fixes->len > PROLOGUE_FIXES)
        return moved > WORD ? "starts with a loop that cannot be moved" ADVICE
                            : "starts by loading a constant from its code" ADVICE;
    *prologue = (Prologue){.size = words->len * WORD, .fix_count = fixes->len};
    memcpy(prologue->original, code, JUMP_BYTES);
    memcpy(prologue->code, words->data, prologue->size);
    memcpy(prologue->fixes, fixes->data, fixes->len);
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
