/* Writes FlatBuffers front to back, parents before their children.
 *
 * A slot is four bytes that hold a scalar or the offset of a child. Each call appends a child and
 * points the given slot at it. Fields are numbered as in the schema, from 0. */
#pragma once

#include "passes/models/flatbuffer.h"

typedef struct {
    GByteArray *bytes;
    guint at;
} Slot;

/* Starts an empty buffer. Yields the slot for the root table. */
Slot slot_root(GByteArray *bytes, const char *identifier);
/* A table with room for `fields` fields, all absent. */
Slot slot_put_table(Slot slot, guint fields);
/* Another buffer's table, byte for byte. Its fields that are offsets have to be put again. */
Slot slot_put_copy(Slot slot, FlatTable table);
/* Makes a field of `table` present. */
Slot slot_field(Slot table, guint field);
/* A vector of `count` slots. */
Slot slot_put_slots(Slot slot, guint count);
Slot slot_element(Slot vector, guint index);

/* Narrower integers and booleans are read from the low end. */
void slot_put_integer(Slot slot, gint32 value);
void slot_put_float(Slot slot, float value);
void slot_put_vector(Slot slot, const void *elements, guint count, guint width);
void slot_put_string(Slot slot, const char *text);
