/* Reads FlatBuffers that nobody vouches for. Every access is checked. After the first fault, and
 * for a field that is absent, tables and vectors are empty and numbers are 0, so a caller reads on
 * and looks at `fault` once, at the end. Fields are numbered as in the schema, from 0. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct {
    const guint8 *bytes;
    gsize size;
    gsize visited;     /* bytes, counted again on each visit */
    const char *fault; /* NULL while all is well */
} FlatBuffer;

typedef struct {
    FlatBuffer *buffer;
    gsize at;
    gsize vtable;
    guint fields;
    guint size; /* bytes, from `at` */
} FlatTable;

typedef struct {
    FlatBuffer *buffer;
    gsize at;
    guint length;
} FlatVector;

/* Records `fault` unless `holds`. Returns whether all is still well. */
bool flat_require(FlatBuffer *buffer, bool holds, const char *fault);

FlatTable flat_root(FlatBuffer *buffer);
/* Where the field lies in the buffer, or 0. */
gsize flat_position(FlatTable table, guint field);
bool flat_has(FlatTable table, guint field);
/* A signed integer of `width` bytes. */
gint64 flat_integer(FlatTable table, guint field, guint width);
FlatTable flat_table(FlatTable table, guint field);
const char *flat_string(FlatTable table, guint field);
/* A vector whose elements are `width` bytes each; tables take 4. */
FlatVector flat_vector(FlatTable table, guint field, guint width);
/* The condition of a loop. A fault ends it, so that a corrupt length costs no time. */
bool flat_within(FlatVector vector, guint index);
FlatTable flat_table_at(FlatVector vector, gint64 index);
gint32 flat_int32_at(FlatVector vector, gint64 index);
