#include "passes/generate/flatbuilder.h"

G_STATIC_ASSERT(G_BYTE_ORDER == G_LITTLE_ENDIAN);

enum {
    SLOT = 4,
    VTABLE_HEAD = 2,     /* entries: its own size, and the table's */
    DATA_ALIGNMENT = 16, /* what runtimes ask of weights */
};

/* Yields where the zeros start. */
static guint append_zeros(GByteArray *bytes, guint count)
{
    guint start = bytes->len;
    g_byte_array_set_size(bytes, start + count);
    memset(bytes->data + start, 0, count);
    return start;
}

/* Appends a head of four bytes, then `size` zeros at a multiple of `alignment`. */
static Slot put_child(Slot slot, gint32 head, guint size, guint alignment)
{
    append_zeros(slot.bytes, -(slot.bytes->len + SLOT) % alignment);
    Slot child = {slot.bytes, append_zeros(slot.bytes, SLOT + size)};
    slot_put_integer(child, head);
    slot_put_integer(slot, (gint32)(child.at - slot.at));
    return child;
}

static void put_entry(GByteArray *bytes, guint vtable, guint index, guint16 value)
{
    memcpy(bytes->data + vtable + index * sizeof value, &value, sizeof value);
}

Slot slot_root(GByteArray *bytes, const char *identifier)
{
    Slot root = {bytes, append_zeros(bytes, SLOT)};
    g_byte_array_append(bytes, (const guint8 *)identifier, SLOT);
    return root;
}

Slot slot_put_table(Slot slot, guint fields)
{
    guint vtable_size = (VTABLE_HEAD + fields) * sizeof(guint16);
    append_zeros(slot.bytes, -(slot.bytes->len + vtable_size) % SLOT);
    guint vtable = append_zeros(slot.bytes, vtable_size);
    put_entry(slot.bytes, vtable, 0, vtable_size);
    put_entry(slot.bytes, vtable, 1, (1 + fields) * SLOT);
    return put_child(slot, (gint32)vtable_size, fields * SLOT, SLOT);
}

Slot slot_put_copy(Slot slot, FlatTable table)
{
    guint vtable_size = (VTABLE_HEAD + table.fields) * sizeof(guint16);
    /* Its fields of 8 bytes stay aligned. */
    append_zeros(slot.bytes, (table.at - slot.bytes->len - vtable_size) % sizeof(gint64));
    g_byte_array_append(slot.bytes, table.buffer->bytes + table.vtable, vtable_size);
    Slot copy = put_child(slot, (gint32)vtable_size, 0, SLOT);
    g_byte_array_append(slot.bytes, table.buffer->bytes + table.at + SLOT,
                        MAX(table.size, SLOT) - SLOT);
    return copy;
}

Slot slot_field(Slot table, guint field)
{
    guint32 vtable_size;
    memcpy(&vtable_size, table.bytes->data + table.at, SLOT);
    Slot slot = slot_element(table, field);
    put_entry(table.bytes, table.at - vtable_size, VTABLE_HEAD + field, slot.at - table.at);
    return slot;
}

Slot slot_put_slots(Slot slot, guint count)
{
    return put_child(slot, (gint32)count, count * SLOT, SLOT);
}

Slot slot_element(Slot vector, guint index)
{
    return (Slot){vector.bytes, vector.at + (1 + index) * SLOT};
}

void slot_put_integer(Slot slot, gint32 value)
{
    memcpy(slot.bytes->data + slot.at, &value, SLOT);
}

void slot_put_float(Slot slot, float value)
{
    memcpy(slot.bytes->data + slot.at, &value, SLOT);
}

void slot_put_vector(Slot slot, const void *elements, guint count, guint width)
{
    put_child(slot, (gint32)count, 0, width == 1 ? DATA_ALIGNMENT : MAX(width, SLOT));
    g_byte_array_append(slot.bytes, elements, count * width);
}

void slot_put_string(Slot slot, const char *text)
{
    guint length = strlen(text);
    put_child(slot, (gint32)length, 0, SLOT);
    g_byte_array_append(slot.bytes, (const guint8 *)text, length + 1);
}
