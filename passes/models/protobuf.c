/* protobuf-c recurses and allocates without limit, and gives no cause for a failure. So we walk
 * the wire format first. */
#include "passes/models/protobuf.h"

#include "schema/base/error.h"

enum {
    DEEPEST_NESTING = 100, /* the limit of Google's own parser */
    MOST_MESSAGES = 5000000,
};

typedef struct {
    const guint8 *at;
    guint messages;
} Walk;

static bool read_varint(Walk *walk, const guint8 *end, guint64 *value)
{
    *value = 0;
    for (guint shift = 0; shift < 64 && walk->at < end; shift += 7) {
        guint8 byte = *walk->at++;
        *value |= (guint64)(byte & 0x7F) << shift;
        if (byte < 0x80)
            return true;
    }
    return false;
}

/* Steps to the `size` bytes that remain of the next field. */
static bool read_header(Walk *walk, const guint8 *end, guint64 *key, guint64 *size)
{
    guint64 value = 0;
    if (!read_varint(walk, end, key))
        return false;
    switch (*key & 7) {
    case PROTOBUF_C_WIRE_TYPE_VARINT:
        *size = 0;
        return read_varint(walk, end, &value);
    case PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED:
        return read_varint(walk, end, size);
    case PROTOBUF_C_WIRE_TYPE_32BIT:
        *size = 4;
        return true;
    case PROTOBUF_C_WIRE_TYPE_64BIT:
        *size = 8;
        return true;
    default:
        return false;
    }
}

static bool walk_message(Walk *walk, const ProtobufCMessageDescriptor *type, const guint8 *end,
                         guint depth, GError **error)
{
    if (depth > DEEPEST_NESTING)
        return fail(error, ERROR_INPUT, "nested deeper than the limit of %d", DEEPEST_NESTING);
    if (++walk->messages > MOST_MESSAGES)
        return fail(error, ERROR_INPUT, "more parts than the limit of %d", MOST_MESSAGES);
    guint64 seen = 0;
    while (walk->at < end) {
        guint64 key;
        guint64 size;
        if (!read_header(walk, end, &key, &size) || size > (gsize)(end - walk->at))
            return fail(error, ERROR_INPUT, "a field of %s is cut short", type->short_name);
        const guint8 *next = walk->at + size;
        const ProtobufCFieldDescriptor *field =
            protobuf_c_message_descriptor_get_field(type, (guint)(key >> 3));
        if (field && field->type == PROTOBUF_C_TYPE_MESSAGE) {
            /* No writer repeats a single message, and merging the copies takes quadratic time. */
            guint64 bit = (guint64)1 << ((field - type->fields) % 64);
            if (field->label != PROTOBUF_C_LABEL_REPEATED && (seen & bit))
                return fail(error, ERROR_INPUT, "the field %s appears twice", field->name);
            seen |= bit;
            if (!walk_message(walk, field->descriptor, next, depth + 1, error))
                return false;
        }
        walk->at = next;
    }
    return true;
}

ProtobufCMessage *protobuf_unpack(const ProtobufCMessageDescriptor *type, const char *bytes,
                                  gsize size, GError **error)
{
    const guint8 *start = (const guint8 *)bytes;
    if (!walk_message(&(Walk){.at = start}, type, start + size, 1, error))
        return NULL;
    ProtobufCMessage *message = protobuf_c_message_unpack(type, NULL, size, start);
    if (!message)
        g_set_error(error, PASSWATCH_ERROR, ERROR_INPUT, "a field has the wrong type");
    return message;
}

GBytes *protobuf_pack(const ProtobufCMessage *message)
{
    guint8 *bytes = g_malloc(protobuf_c_message_get_packed_size(message));
    return g_bytes_new_take(bytes, protobuf_c_message_pack(message, bytes));
}

void *arena_allocate(Arena *arena, gsize count, gsize size)
{
    void *block = g_malloc0_n(count, size);
    g_ptr_array_add(arena, block);
    return block;
}

void *arena_new_message(Arena *arena, const ProtobufCMessageDescriptor *type)
{
    void *message = arena_allocate(arena, 1, type->sizeof_message);
    protobuf_c_message_init(type, message);
    return message;
}
