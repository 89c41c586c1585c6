/* Reads what a profiled run left in its folder (probes/exact/profile_format.h). */
#pragma once

#include "probes/exact/profile_format.h"

#include <glib.h>

/* One program of one process. Every index and offset in it has been checked. */
typedef struct {
    ProfileHeader header;
    const ProfileBlock *blocks;
    const ProfileContext *contexts;
    const char *pool;
    char *bytes; /* that hold them */
} Recording;

/* A Recording for each file. */
GPtrArray *recordings_read(const char *folder, GError **error);

/* The path of the block's file, or "" for generated code. */
const char *recording_module(const Recording *recording, const ProfileBlock *block);
/* The length of each of its instructions. */
const guint8 *recording_lengths(const Recording *recording, const ProfileBlock *block);
