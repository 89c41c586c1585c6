#include "passes/models/flatbuffer.h"

enum {
    OFFSET = 4,        /* bytes in an offset or a length */
    VTABLE_HEADER = 4, /* its own size and its table's, two bytes each */
    /* Many offsets may lead to one object, so a small file could ask for endless work. */
    MOST_VISITS_PER_BYTE = 16,
};

bool flat_require(FlatBuffer *buffer, bool holds, const char *fault)
{
    if (!holds && !buffer->fault)
        buffer->fault = fault;
    return !buffer->fault;
}

static bool contains(FlatBuffer *buffer, gsize at, gsize size)
{
    return flat_require(buffer, at <= buffer->size && size <= buffer->size - at,
                        "an offset leads outside the file");
}

static bool visit(FlatBuffer *buffer, gsize at, gsize size)
{
    buffer->visited += size;
    return contains(buffer, at, size) &&
           flat_require(buffer, buffer->visited / MOST_VISITS_PER_BYTE <= buffer->size,
                        "its offsets lead to the same data too often");
}

static guint64 load(FlatBuffer *buffer, gsize at, guint width)
{
    guint64 value = 0;
    if (visit(buffer, at, width))
        memcpy(&value, buffer->bytes + at, width);
    return GUINT64_FROM_LE(value);
}

static gsize follow(FlatBuffer *buffer, gsize at)
{
    gsize target = at + load(buffer, at, OFFSET);
    flat_require(buffer, target > at && target % OFFSET == 0, "an offset is zero or misaligned");
    return target;
}

static FlatTable follow_to_table(FlatBuffer *buffer, gsize from)
{
    gsize at = follow(buffer, from);
    gsize vtable = at - (gsize)(gint32)load(buffer, at, OFFSET);
    guint vtable_size = (guint)load(buffer, vtable, 2);
    gsize size = load(buffer, vtable + 2, 2);
    if (!contains(buffer, vtable, vtable_size) || !contains(buffer, at, size) ||
        !flat_require(buffer, vtable_size >= VTABLE_HEADER, "a table has no layout"))
        return (FlatTable){.buffer = buffer};
    return (FlatTable){buffer, at, vtable, (vtable_size - VTABLE_HEADER) / 2, (guint)size};
}

gsize flat_position(FlatTable table, guint field)
{
    if (field >= table.fields)
        return 0;
    gsize offset = load(table.buffer, table.vtable + VTABLE_HEADER + 2 * (gsize)field, 2);
    return offset ? table.at + offset : 0;
}

FlatTable flat_root(FlatBuffer *buffer)
{
    return follow_to_table(buffer, 0);
}

bool flat_has(FlatTable table, guint field)
{
    return flat_position(table, field) != 0;
}

gint64 flat_integer(FlatTable table, guint field, guint width)
{
    gsize at = flat_position(table, field);
    guint spare_bits = 64 - 8 * width;
    return at ? (gint64)(load(table.buffer, at, width) << spare_bits) >> spare_bits : 0;
}

FlatTable flat_table(FlatTable table, guint field)
{
    gsize at = flat_position(table, field);
    return at ? follow_to_table(table.buffer, at) : (FlatTable){.buffer = table.buffer};
}

FlatVector flat_vector(FlatTable table, guint field, guint width)
{
    gsize from = flat_position(table, field);
    if (from) {
        gsize at = follow(table.buffer, from);
        guint length = (guint)load(table.buffer, at, OFFSET);
        if (contains(table.buffer, at + OFFSET, (gsize)length * width))
            return (FlatVector){table.buffer, at + OFFSET, length};
    }
    return (FlatVector){.buffer = table.buffer};
}

const char *flat_string(FlatTable table, guint field)
{
    FlatVector text = flat_vector(table, field, 1);
    bool sound = text.at && visit(table.buffer, text.at, (gsize)text.length + 1) &&
                 flat_require(table.buffer, !table.buffer->bytes[text.at + text.length],
                              "a string has no end");
    return sound ? (const char *)table.buffer->bytes + text.at : "";
}

bool flat_within(FlatVector vector, guint index)
{
    return index < vector.length && !vector.buffer->fault;
}

static gsize element(FlatVector vector, gint64 index)
{
    flat_require(vector.buffer, index >= 0 && index < vector.length, "an index is out of range");
    return vector.at + (gsize)index * OFFSET;
}

FlatTable flat_table_at(FlatVector vector, gint64 index)
{
    return follow_to_table(vector.buffer, element(vector, index));
}

gint32 flat_int32_at(FlatVector vector, gint64 index)
{
    return (gint32)load(vector.buffer, element(vector, index), OFFSET);
}
