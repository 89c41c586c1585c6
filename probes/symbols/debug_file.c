#include "probes/symbols/debug_file.h"

#include <fcntl.h>
#include <gelf.h>
#include <glib.h>
#include <stdbool.h>
#include <sys/mman.h>
#include <unistd.h>
#include <zstd.h>

enum {
    COMPRESSED_WITH_ZSTD = 2,
    ALIGNMENT = 16,
};

static bool write_at(int file, const void *bytes, size_t size, size_t place)
{
    for (ssize_t written; size > 0; bytes = (const char *)bytes + written, place += written) {
        if ((written = pwrite(file, bytes, size, (off_t)place)) <= 0)
            return false;
        size -= written;
    }
    return true;
}

/* Adds the section's plain bytes at the copy's end, and points `header` at them. */
static bool unpack(int copy, const char *file, Elf64_Shdr *header, size_t size)
{
    g_autofree char *plain = g_try_malloc(size);
    const char *packed = file + header->sh_offset + sizeof(Elf64_Chdr);
    if (!plain ||
        ZSTD_decompress(plain, size, packed, header->sh_size - sizeof(Elf64_Chdr)) != size)
        return false;
    header->sh_flags &= ~SHF_COMPRESSED;
    header->sh_offset = (lseek(copy, 0, SEEK_END) / ALIGNMENT + 1) * ALIGNMENT;
    header->sh_size = size;
    return write_at(copy, plain, size, header->sh_offset);
}

static int unpacked(Elf *elf)
{
    size_t size = 0;
    const char *file = elf_rawfile(elf, &size);
    const Elf64_Ehdr *head = file ? elf64_getehdr(elf) : NULL;
    int copy = -1;
    for (Elf_Scn *section = NULL; head && (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        GElf_Chdr packing;
        if (!gelf_getshdr(section, &header) || !(header.sh_flags & SHF_COMPRESSED) ||
            !gelf_getchdr(section, &packing) || packing.ch_type != COMPRESSED_WITH_ZSTD)
            continue;
        bool has_copy =
            copy >= 0 || write_at(copy = memfd_create("debug", MFD_CLOEXEC), file, size, 0);
        if (!has_copy || !unpack(copy, file, &header, packing.ch_size) ||
            !write_at(copy, &header, sizeof header,
                      head->e_shoff + elf_ndxscn(section) * sizeof header)) {
            if (copy >= 0)
                close(copy);
            return -1;
        }
    }
    return copy;
}

int debug_file_unpack(const char *path)
{
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return -1;
    Elf *elf = elf_begin(file, ELF_C_READ_MMAP, NULL);
    int copy = unpacked(elf);
    elf_end(elf);
    close(file);
    return copy;
}
