#include "passes/models/bitstream.h"

// clang-format off
enum { END_BLOCK, ENTER_BLOCK, DEFINE_ABBREVIATION, PLAIN_RECORD, FIRST_ABBREVIATION };
enum { LITERAL, FIXED, VARIABLE, ARRAY, CHARACTER, BLOB };
enum { BLOCK_INFO = 0, SET_BLOCK_KIND = 1 };
enum { TOP_WIDTH = 2, WORD = 32, LONGEST_ABBREVIATION = 256, MOST_ABBREVIATIONS = 1024 };
// clang-format on

typedef struct {
    guint encoding;
    guint64 value; /* a literal's, or a width */
} Operand;

bool bitstream_require(Bitstream *stream, bool holds, const char *fault)
{
    if (!holds && !stream->fault)
        stream->fault = fault;
    return !stream->fault;
}

static bool has_bits(Bitstream *stream, guint64 count)
{
    return bitstream_require(stream, count <= stream->end - stream->at, "it ends too early");
}

static guint64 read_fixed(Bitstream *stream, guint width)
{
    if (!has_bits(stream, width))
        return 0;
    guint64 bits = 0;
    guint shift = stream->at % 8;
    memcpy(&bits, stream->bytes + stream->at / 8, (shift + width + 7) / 8);
    stream->at += width;
    return GUINT64_FROM_LE(bits) >> shift & (((guint64)1 << width) - 1);
}

/* Each chunk's highest bit says that another follows. */
static guint64 read_variable(Bitstream *stream, guint width)
{
    guint64 goes_on = (guint64)1 << (width - 1);
    guint64 value = 0;
    for (guint shift = 0; bitstream_require(stream, shift < 64, "a number has no end");
         shift += width - 1) {
        guint64 chunk = read_fixed(stream, width);
        value |= (chunk & ~goes_on) << shift;
        if (!(chunk & goes_on))
            break;
    }
    return value;
}

static void align(Bitstream *stream)
{
    read_fixed(stream, -stream->at % WORD);
}

static GPtrArray *abbreviations_new(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
}

static void define_abbreviation(Bitstream *stream, GPtrArray *abbreviations)
{
    guint64 count = read_variable(stream, 5);
    if (!bitstream_require(stream,
                           count <= LONGEST_ABBREVIATION && abbreviations->len < MOST_ABBREVIATIONS,
                           "its abbreviations are too long or too many"))
        return;
    GArray *operands = g_array_new(FALSE, FALSE, sizeof(Operand));
    g_ptr_array_add(abbreviations, operands);
    while (count-- > 0) {
        Operand operand = {read_fixed(stream, 1) ? LITERAL : (guint)read_fixed(stream, 3), 0};
        bool has_width = operand.encoding == FIXED || operand.encoding == VARIABLE;
        if (operand.encoding == LITERAL || has_width)
            operand.value = read_variable(stream, has_width ? 5 : 8);
        if (has_width && operand.value == 0)
            operand.encoding = LITERAL;
        bitstream_require(stream,
                          !has_width || (operand.value <= WORD &&
                                         (operand.encoding != VARIABLE || operand.value > 1)),
                          "a field has an impossible width");
        g_array_append_val(operands, operand);
    }
}

static void append_scalar(Bitstream *stream, Operand operand)
{
    guint64 value = operand.value;
    if (operand.encoding == VARIABLE)
        value = read_variable(stream, (guint)operand.value);
    else if (operand.encoding != LITERAL)
        value = read_fixed(stream, operand.encoding == FIXED ? (guint)operand.value : 6);
    g_array_append_val(stream->record, value);
}

static void append_array(Bitstream *stream, Operand element)
{
    guint64 count = read_variable(stream, 6);
    /* Literals take no room, so their number is not bounded by the file's size. */
    count = element.encoding == LITERAL ? MIN(count, LONGEST_ABBREVIATION) : count;
    while (count-- > 0 && !stream->fault)
        append_scalar(stream, element);
}

static void skip_blob(Bitstream *stream)
{
    guint64 size = MIN(read_variable(stream, 6), stream->end);
    align(stream);
    stream->at += has_bits(stream, 8 * size) ? 8 * size : 0;
    align(stream);
}

static void read_record(Bitstream *stream, const Block *block, guint64 identifier)
{
    g_array_set_size(stream->record, 0);
    if (identifier == PLAIN_RECORD) {
        append_scalar(stream, (Operand){VARIABLE, 6});
        append_array(stream, (Operand){VARIABLE, 6});
        return;
    }
    guint64 index = identifier - FIRST_ABBREVIATION;
    if (!bitstream_require(stream, index < block->abbreviations->len, "an abbreviation is unknown"))
        return;
    const GArray *operands = block->abbreviations->pdata[index];
    for (guint i = 0; i < operands->len; i++) {
        Operand operand = g_array_index(operands, Operand, i);
        if (operand.encoding == ARRAY && i + 1 < operands->len)
            append_array(stream, g_array_index(operands, Operand, ++i));
        else if (operand.encoding == BLOB)
            skip_blob(stream);
        else
            append_scalar(stream, operand);
    }
    bitstream_require(stream, stream->record->len > 0, "a record is empty");
}

static gpointer key_of(guint64 kind)
{
    return GSIZE_TO_POINTER(kind);
}

static Block enter(Bitstream *stream)
{
    Block block = {.kind = read_variable(stream, 8), .abbreviations = abbreviations_new()};
    guint64 width = read_variable(stream, 4);
    align(stream);
    guint64 size = WORD * read_fixed(stream, WORD);
    bitstream_require(stream, width >= TOP_WIDTH && width <= WORD,
                      "a field has an impossible width");
    block.width = (guint)width;
    block.end = stream->at + (has_bits(stream, size) ? size : 0);
    const GPtrArray *shared = g_hash_table_lookup(stream->shared, key_of(block.kind));
    for (guint i = 0; shared && i < shared->len; i++)
        g_ptr_array_add(block.abbreviations, g_array_ref(shared->pdata[i]));
    return block;
}

/* Its abbreviations are for the kind of block that its last record named. */
static void read_block_info(Bitstream *stream, const Block *block)
{
    GPtrArray *target = NULL;
    for (guint64 identifier; !stream->fault && (identifier = read_fixed(stream, block->width));) {
        if (identifier == DEFINE_ABBREVIATION && target) {
            define_abbreviation(stream, target);
            continue;
        }
        read_record(stream, block, identifier);
        const guint64 *record = (const guint64 *)stream->record->data;
        if (stream->record->len == 2 && record[0] == SET_BLOCK_KIND) {
            target = abbreviations_new();
            g_hash_table_insert(stream->shared, key_of(record[1]), target);
        }
    }
    align(stream);
}

Entry bitstream_next(Bitstream *stream, Block *block, Block *inner)
{
    /* The outermost block has no mark at its end, but may have padding. */
    while (!stream->fault && (block->width != TOP_WIDTH || stream->at < stream->end)) {
        guint64 identifier = read_fixed(stream, block->width);
        if (identifier == END_BLOCK) {
            align(stream);
            return ENTRY_END;
        }
        if (identifier == DEFINE_ABBREVIATION) {
            define_abbreviation(stream, block->abbreviations);
        } else if (identifier == ENTER_BLOCK) {
            block_close(inner);
            *inner = enter(stream);
            if (inner->kind != BLOCK_INFO)
                return stream->fault ? ENTRY_END : ENTRY_BLOCK;
            read_block_info(stream, inner);
        } else {
            read_record(stream, block, identifier);
            return stream->fault ? ENTRY_END : ENTRY_RECORD;
        }
    }
    return ENTRY_END;
}

void bitstream_skip(Bitstream *stream, const Block *block)
{
    stream->at = block->end;
}

Block bitstream_open(Bitstream *stream, const char *bytes, gsize size)
{
    *stream = (Bitstream){
        .bytes = (const guint8 *)bytes,
        .end = 8 * (guint64)size,
        .shared = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref),
        .record = g_array_new(FALSE, FALSE, sizeof(guint64))};
    return (Block){.width = TOP_WIDTH, .end = stream->end, .abbreviations = abbreviations_new()};
}

void bitstream_close(Bitstream *stream)
{
    g_hash_table_unref(stream->shared);
    g_array_unref(stream->record);
}

void block_close(Block *block)
{
    g_clear_pointer(&block->abbreviations, g_ptr_array_unref);
}
