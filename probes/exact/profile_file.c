/* Writes a profile without its small contexts, and without the blocks that nothing needs. */
#include "probes/exact/counts.h"
#include "probes/exact/kernel.h"
#include "probes/exact/profile_data.h"
#include "probes/exact/reserve.h"

#include <fcntl.h>
#include <limits.h>

#define SMALLEST_SHARE 200000

typedef struct {
    ProfileHeader sizes;
    ProfileBlock *blocks;
    ProfileContext *contexts;
    uint32_t *block_numbers; /* 1 + the new one, by the old */
} Kept;

static uint32_t keep_block(Kept *kept, const Profile *profile, uint32_t number)
{
    if (number == PROFILE_NONE)
        return number;
    if (!kept->block_numbers[number]) {
        kept->blocks[kept->sizes.blocks] = profile->blocks[number];
        kept->block_numbers[number] = ++kept->sizes.blocks;
    }
    return kept->block_numbers[number] - 1;
}

static void keep_contexts(Kept *kept, const Profile *profile)
{
    uint32_t count = profile->sizes.contexts;
    /* First each subtree's instructions, then the kept context that stands for it. */
    uint64_t *notes = reserve(0, count * sizeof *notes);
    for (uint32_t i = count; i-- > 0;) {
        notes[i] += profile->contexts[i].instructions;
        if (i > 0)
            notes[profile->contexts[i].parent] += notes[i];
    }
    uint64_t smallest = notes[0] / SMALLEST_SHARE;
    for (uint32_t i = 0; i < count; i++) {
        ProfileContext context = profile->contexts[i];
        if (i > 0 && notes[i] <= smallest) {
            notes[i] = notes[context.parent];
            kept->contexts[notes[i]].instructions += context.instructions;
            continue;
        }
        if (i > 0)
            context.parent = notes[context.parent];
        context.caller = keep_block(kept, profile, context.caller);
        context.function = keep_block(kept, profile, context.function);
        notes[i] = kept->sizes.contexts;
        kept->contexts[kept->sizes.contexts++] = context;
    }
}

static long create_file(const char *folder)
{
    char path[PATH_MAX + 32];
    long file = -EEXIST;
    for (uint64_t number = 0; file == -EEXIST; number++) {
        put_number(put_text(put_text(path, folder), "/"), number);
        file = kernel(SYS_open, path, O_WRONLY | O_CREAT | O_EXCL, 0600);
    }
    return file;
}

static void write_all(long file, const void *bytes, size_t size)
{
    if (!transfer(SYS_write, file, bytes, size))
        refuse("its profile cannot be written");
}

void profile_file_write(const Profile *profile, const char *folder)
{
    ProfileHeader sizes = profile->sizes;
    Kept kept = {.sizes = {.magic = PROFILE_MAGIC, .bytes = sizes.bytes},
                 .blocks = reserve(0, (sizes.blocks + 1) * sizeof(ProfileBlock)),
                 .contexts = reserve(0, sizes.contexts * sizeof(ProfileContext)),
                 .block_numbers = reserve(0, (sizes.blocks + 1) * sizeof(uint32_t))};
    for (uint32_t i = 0; i < sizes.blocks; i++)
        if (profile->blocks[i].runs)
            keep_block(&kept, profile, i);
    keep_contexts(&kept, profile);
    long file = create_file(folder);
    write_all(file, &kept.sizes, sizeof kept.sizes);
    write_all(file, kept.blocks, kept.sizes.blocks * sizeof *kept.blocks);
    write_all(file, kept.contexts, kept.sizes.contexts * sizeof *kept.contexts);
    write_all(file, profile->pool, sizes.bytes);
    kernel(SYS_close, file);
}
