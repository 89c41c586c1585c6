#include "passes/profiles/recording.h"

#include "probes/process/process.h"

static void recording_free(gpointer recording)
{
    g_free(((Recording *)recording)->bytes);
    g_free(recording);
}

static bool has_valid_blocks(const Recording *recording)
{
    guint64 pool = recording->header.bytes;
    for (guint i = 0; i < recording->header.blocks; i++) {
        const ProfileBlock *block = &recording->blocks[i];
        if (block->module >= pool || (guint64)block->lengths + block->instructions > pool)
            return false;
    }
    return true;
}

static bool has_valid_contexts(const Recording *recording)
{
    for (guint i = 1; i < recording->header.contexts; i++) {
        const ProfileContext *context = &recording->contexts[i];
        if (context->parent >= i || context->function >= recording->header.blocks ||
            (context->caller >= recording->header.blocks && context->caller != PROFILE_NONE))
            return false;
    }
    return true;
}

/* The compiler could have written anything there. The bytes end in a zero beyond `size`. */
static bool unpack(Recording *recording, gsize size)
{
    ProfileHeader *header = &recording->header;
    if (size < sizeof *header)
        return false;
    memcpy(header, recording->bytes, sizeof *header);
    gsize contexts = sizeof *header + header->blocks * sizeof(ProfileBlock);
    gsize pool = contexts + header->contexts * sizeof(ProfileContext);
    if (header->magic != PROFILE_MAGIC || pool > size || header->bytes != size - pool)
        return false;
    recording->blocks = (const void *)(recording->bytes + sizeof *header);
    recording->contexts = (const void *)(recording->bytes + contexts);
    recording->pool = recording->bytes + pool;
    return has_valid_blocks(recording) && has_valid_contexts(recording);
}

static bool add_recording(GPtrArray *recordings, const char *path, GError **error)
{
    Recording *recording = g_new0(Recording, 1);
    g_ptr_array_add(recordings, recording);
    gsize size;
    return g_file_get_contents(path, &recording->bytes, &size, error) &&
           (unpack(recording, size) || probes_fail(error, "%s is no whole profile", path));
}

GPtrArray *recordings_read(const char *folder, GError **error)
{
    g_autoptr(GPtrArray) recordings = g_ptr_array_new_with_free_func(recording_free);
    g_autoptr(GDir) files = g_dir_open(folder, 0, error);
    if (!files)
        return NULL;
    for (const char *name; (name = g_dir_read_name(files));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        if (!add_recording(recordings, path, error))
            return NULL;
    }
    return g_steal_pointer(&recordings);
}

const char *recording_module(const Recording *recording, const ProfileBlock *block)
{
    return recording->pool + block->module;
}

const guint8 *recording_lengths(const Recording *recording, const ProfileBlock *block)
{
    return (const guint8 *)recording->pool + block->lengths;
}
