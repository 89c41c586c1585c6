/* Unpacks protocol buffers that nobody vouches for, and makes messages of our own. */
#pragma once

#include <glib.h>
#include <protobuf-c/protobuf-c.h>

/* Free the result with protobuf_c_message_free_unpacked(). */
ProtobufCMessage *protobuf_unpack(const ProtobufCMessageDescriptor *type, const char *bytes,
                                  gsize size, GError **error);
GBytes *protobuf_pack(const ProtobufCMessage *message);

/* Our messages lie in an arena, a list that frees its blocks with g_free(). */
typedef GPtrArray Arena;
/* Filled with zeros. */
void *arena_allocate(Arena *arena, gsize count, gsize size);
void *arena_new_message(Arena *arena, const ProtobufCMessageDescriptor *type);
