#include "probes/exact/loader.h"

#include "probes/exact/addresses.h"
#include "probes/exact/counts.h"
#include "probes/exact/kernel.h"
#include "probes/exact/mappings.h"
#include "probes/exact/regions.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    MOST_SEGMENTS = 128,
    FIRST_STACK_BYTES = 128 << 10,
    INTERRUPTS_ENABLED = 0x202,
};

typedef struct {
    Elf64_Ehdr header;
    Elf64_Phdr segments[MOST_SEGMENTS];
    char interpreter[PATH_MAX];
    uint64_t bias; /* from the file's addresses to those in memory */
} Image;

/* The next segment of a type, or with NULL the first. NULL after the last. */
static const Elf64_Phdr *next_segment(const Image *image, uint32_t type, const Elf64_Phdr *segment)
{
    const Elf64_Phdr *end = image->segments + image->header.e_phnum;
    for (segment = segment ? segment + 1 : image->segments; segment < end; segment++)
        if (segment->p_type == type)
            return segment;
    return NULL;
}

static bool read_at(long file, void *buffer, size_t size, uint64_t offset)
{
    return kernel(SYS_pread64, file, buffer, size, offset) == (long)size;
}

static bool read_image(long file, Image *image)
{
    Elf64_Ehdr *header = &image->header;
    if (!read_at(file, header, sizeof *header, 0) || memcmp(header->e_ident, ELFMAG, SELFMAG) != 0)
        return false;
    if (header->e_ident[EI_CLASS] != ELFCLASS64 || header->e_machine != EM_X86_64 ||
        header->e_phnum > MOST_SEGMENTS)
        refuse("the program, or one that it starts, is not for x86-64");
    if ((header->e_type != ET_EXEC && header->e_type != ET_DYN) ||
        !read_at(file, image->segments, header->e_phnum * sizeof(Elf64_Phdr), header->e_phoff))
        return false;
    memset(image->interpreter, 0, PATH_MAX);
    const Elf64_Phdr *name = next_segment(image, PT_INTERP, NULL);
    return !name || (name->p_filesz < PATH_MAX &&
                     read_at(file, image->interpreter, name->p_filesz, name->p_offset));
}

long loader_check(long file)
{
    Image image;
    if (!read_image(file, &image))
        return -ENOEXEC;
    return *image.interpreter ? kernel(SYS_access, image.interpreter, X_OK) : 0;
}

static uint64_t map(uint64_t start, uint64_t end, int protection, int flags, long file,
                    uint64_t offset)
{
    long result = mappings_map(start, end - start, protection,
                               flags | MAP_PRIVATE | (file < 0 ? MAP_ANONYMOUS : 0), file, offset);
    if (is_error(result))
        refuse("the translator cannot map the program");
    return result;
}

static void map_segment(long file, const Elf64_Phdr *segment, uint64_t bias)
{
    int protection = (segment->p_flags & PF_R ? PROT_READ : 0) |
                     (segment->p_flags & PF_W ? PROT_WRITE : 0) |
                     (segment->p_flags & PF_X ? PROT_EXEC : 0);
    uint64_t start = bias + segment->p_vaddr;
    uint64_t zeros = start + segment->p_filesz;
    uint64_t end = page_up(start + segment->p_memsz);
    uint64_t mapped = page_down(start);
    if (segment->p_filesz) {
        mapped = page_up(zeros);
        map(page_down(start), mapped, protection, MAP_FIXED | MAP_DENYWRITE, file,
            page_down(segment->p_offset));
        if (segment->p_memsz > segment->p_filesz && protection & PROT_WRITE)
            memset((void *)zeros, 0, mapped - zeros);
    }
    if (end > mapped)
        map(mapped, end, protection, MAP_FIXED, -1, 0);
}

static void load_image(long file, Image *image)
{
    if (!read_image(file, image))
        refuse("the translator cannot read the program or its dynamic linker");
    uint64_t start = UINT64_MAX;
    uint64_t end = 0;
    uint64_t alignment = PAGE;
    for (const Elf64_Phdr *segment = NULL; (segment = next_segment(image, PT_LOAD, segment));) {
        start = start == UINT64_MAX ? page_down(segment->p_vaddr) : start;
        end = page_up(segment->p_vaddr + segment->p_memsz);
        alignment = segment->p_align > alignment ? segment->p_align : alignment;
    }
    image->bias = 0;
    if (image->header.e_type == ET_DYN) {
        uint64_t room = map(0, end - start + alignment - PAGE, PROT_NONE, MAP_DENYWRITE, -1, 0);
        image->bias = (room - start + alignment - 1) & -alignment;
    }
    for (const Elf64_Phdr *segment = NULL; (segment = next_segment(image, PT_LOAD, segment));)
        map_segment(file, segment, image->bias);
    kernel(SYS_close, file);
}

static uint64_t address_of_headers(const Image *image)
{
    for (const Elf64_Phdr *segment = NULL; (segment = next_segment(image, PT_LOAD, segment));)
        if (image->header.e_phoff - segment->p_offset < segment->p_filesz)
            return image->bias + segment->p_vaddr + image->header.e_phoff - segment->p_offset;
    return 0;
}

static size_t count_words(char **words, size_t *bytes)
{
    size_t count = 0;
    for (; words[count]; count++)
        *bytes += strlen(words[count]) + 1;
    return count;
}

static uint64_t *put_words(uint64_t *pointers, char **text, char **words)
{
    for (; *words; words++) {
        *pointers++ = (uint64_t)*text;
        *text = put_text(*text, *words) + 1;
    }
    *pointers++ = 0;
    return pointers;
}

static void map_stack(const Image *program, uint64_t lowest)
{
    int protection = PROT_READ | PROT_WRITE;
    const Elf64_Phdr *wish = next_segment(program, PT_GNU_STACK, NULL);
    protection |= wish && wish->p_flags & PF_X ? PROT_EXEC : 0;
    /* It grows as the kernel's own does, up to the limit that the program sets. */
    map(page_down(lowest) - FIRST_STACK_BYTES, STACK_END, protection,
        MAP_FIXED_NOREPLACE | MAP_GROWSDOWN, -1, 0);
    regions_add((Region){.start = STACK_LIMIT, .end = STACK_END, .protection = protection});
}

static uint64_t fact_for(Elf64_auxv_t fact, const Image *program, uint64_t linker_bias,
                         const char *name)
{
    switch (fact.a_type) {
    case AT_PHDR:
        return address_of_headers(program);
    case AT_PHNUM:
        return program->header.e_phnum;
    case AT_ENTRY:
        return program->bias + program->header.e_entry;
    case AT_BASE:
        return linker_bias;
    case AT_EXECFN:
        return (uint64_t)name;
    default:
        return fact.a_un.a_val;
    }
}

static uint64_t build_stack(const Handover *handover, char **arguments, const Elf64_auxv_t *facts,
                            const Image *program, uint64_t linker_bias)
{
    size_t bytes = strlen(handover->name) + 1 + sizeof(uint64_t);
    size_t argument_count = count_words(arguments, &bytes);
    size_t words = 1 + argument_count + 1 + count_words(handover->environment, &bytes) + 1 + 2;
    for (const Elf64_auxv_t *fact = facts; fact->a_type != AT_NULL; fact++)
        words += 2;
    char *text = (char *)STACK_END - bytes;
    /* Copied, since a text's alignment decides how many instructions it takes to read. */
    char *platform = (char *)(((uint64_t)text - sizeof "x86_64") & -16UL);
    uint64_t *start = (uint64_t *)(((uint64_t)platform - words * sizeof *start) & -16UL);
    map_stack(program, (uint64_t)start);

    *start = argument_count;
    uint64_t *next =
        put_words(put_words(start + 1, &text, arguments), &text, handover->environment);
    put_text(text, handover->name);
    put_text(platform, "x86_64");
    for (const Elf64_auxv_t *fact = facts; fact->a_type != AT_NULL; fact++) {
        if (fact->a_type == AT_SYSINFO_EHDR)
            continue;
        *next++ = fact->a_type;
        *next++ = fact->a_type == AT_PLATFORM ? (uint64_t)platform
                                              : fact_for(*fact, program, linker_bias, text);
    }
    return (uint64_t)start;
}

void loader_load(Thread *thread, const Handover *handover, char **arguments,
                 const Elf64_auxv_t *facts)
{
    Image program;
    Image linker = {0};
    load_image(handover->file, &program);
    if (*program.interpreter)
        load_image(kernel(SYS_open, program.interpreter, O_RDONLY), &linker);
    const Image *first = *program.interpreter ? &linker : &program;
    thread->registers[REG_RIP] = first->bias + first->header.e_entry;
    thread->registers[REG_RSP] = build_stack(handover, arguments, facts, &program, linker.bias);
    thread->registers[REG_EFL] = INTERRUPTS_ENABLED;
}
