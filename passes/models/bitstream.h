/* LLVM's container of nested blocks and records, from bytes that nobody vouches for. After the
 * first fault every block ends at once, so a caller looks at `fault` once, at the end. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct {
    const guint8 *bytes;
    guint64 at; /* bits */
    guint64 end;
    GHashTable *shared; /* a block's kind -> the abbreviations that all such blocks start with */
    GArray *record;     /* guint64: the last record's code, and then its operands */
    const char *fault;  /* NULL while all is well */
} Bitstream;

typedef struct {
    guint64 kind;
    guint width; /* of an entry's first field */
    guint64 end;
    GPtrArray *abbreviations;
} Block;

typedef enum {
    ENTRY_END,
    ENTRY_RECORD,
    ENTRY_BLOCK,
} Entry;

/* `bytes` start after the magic number. Gives the block around all others. */
Block bitstream_open(Bitstream *stream, const char *bytes, gsize size);
void bitstream_close(Bitstream *stream);
void block_close(Block *block);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Block, block_close)

/* Records `fault` unless `holds`. Returns whether all is still well. */
bool bitstream_require(Bitstream *stream, bool holds, const char *fault);
/* The next entry of `block`. For ENTRY_BLOCK it fills `inner`, which the caller reads or skips. */
Entry bitstream_next(Bitstream *stream, Block *block, Block *inner);
void bitstream_skip(Bitstream *stream, const Block *block);
